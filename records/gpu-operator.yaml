apiVersion: stile.dev/v1alpha1
kind: ComponentUpgrades
component: gpu-operator
# Versions are dates, so stepLimit cannot count releases. Each transition blocks a start older than the release before.
charts:
  - name: gpu-operator
    repositories: [https://helm.ngc.nvidia.com/nvidia]
    knownBy: app-version
requires:
  - versions: ">=25.3.0"
    kubernetes: ">=1.29.0"
    references: &notes [https://github.com/NVIDIA/cloud-native-docs/blob/main/gpu-operator/release-notes.rst]
transitions:
  - from: "<22.9.0"
    to: ">=23.3.0 <26.8.0"
    <<: &one-release-at-a-time
      verdict: blocked
      summary: NVIDIA supports upgrades of the GPU Operator only to the next release, and this move skips one.
      references: [https://github.com/NVIDIA/cloud-native-docs/blob/main/gpu-operator/life-cycle-policy.rst]
      stepsByDeployer:
        - steps: [{id: stop-at-each, description: Upgrade through every release on the way., when: before}]
  - from: "<23.3.0"
    to: ">=23.6.0 <26.8.0"
    <<: *one-release-at-a-time
  - from: "<23.6.0"
    to: ">=23.9.0 <26.8.0"
    <<: *one-release-at-a-time
  - from: "<23.9.0"
    to: ">=24.3.0 <26.8.0"
    <<: *one-release-at-a-time
  - from: ">=23.9.0 <24.3.0"
    to: ">=24.3.0 <24.6.0"
    verdict: manual
    summary: The release after 23.9 changes its CRDs, and drops PodSecurityPolicies, which Kubernetes 1.25 has removed.
    references: *notes
    stepsByDeployer:
      - steps: [{id: apply-crds, description: Apply the new chart's CRDs., when: before, settledBy: [crd-stale]}]
  - from: "<24.3.0"
    to: ">=24.6.0 <26.8.0"
    <<: *one-release-at-a-time
  - from: "<24.6.0"
    to: ">=24.9.0 <26.8.0"
    <<: *one-release-at-a-time
  - from: "<24.9.0"
    to: ">=25.3.0 <26.8.0"
    <<: *one-release-at-a-time
  - from: "<25.3.0"
    to: ">=25.10.0 <26.8.0"
    <<: *one-release-at-a-time
  - from: "<25.10.0"
    to: ">=26.3.0 <26.8.0"
    <<: *one-release-at-a-time
  - from: "<26.3.0"
    to: ">=26.7.0 <26.8.0"
    <<: *one-release-at-a-time
notes:
  - at: 24.9.0
    summary: A hook now upgrades the CRDs by default.
    references: *notes
  - at: 25.3.0
    summary: Drivers from R570 on install the open kernel modules by default.
    references: *notes
  - at: 25.10.0
    summary: GPUs reach containers through CDI by default, and the runtime is configured with drop-in files.
    references: *notes
