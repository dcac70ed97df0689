apiVersion: stile.dev/v1alpha1
kind: ComponentUpgrades
component: karpenter
charts:
  - name: karpenter
    repositories: [oci://public.ecr.aws/karpenter]
    knownBy: app-version
requires:
  - versions: ">=1.0.0"
    kubernetes: ">=1.25.0"
    references: &v1 [https://github.com/aws/karpenter-provider-aws/blob/main/website/content/en/v1.0/upgrading/v1-migration.md]
  - versions: ">=0.37.0 <1.0.5"
    testedOn: "<1.31.0"
    references: &matrix [https://github.com/aws/karpenter-provider-aws/blob/main/website/content/en/preview/upgrading/compatibility.md]
  - versions: ">=1.0.5 <1.2.0"
    testedOn: "<1.32.0"
    references: *matrix
  - versions: ">=1.2.0 <1.5.0"
    testedOn: "<1.33.0"
    references: *matrix
  - versions: ">=1.5.0 <1.6.0"
    testedOn: "<1.34.0"
    references: *matrix
  - versions: ">=1.6.0 <1.9.0"
    testedOn: "<1.35.0"
    references: *matrix
  - versions: ">=1.9.0 <1.13.0"
    testedOn: "<1.36.0"
    references: *matrix
  - versions: ">=1.13.0 <1.15.0"
    testedOn: "<1.37.0"
    references: *matrix
transitions:
  - from: "<0.32.0"
    to: ">=0.32.0 <0.33.0"
    verdict: manual
    requiredStop: true
    summary: Only 0.32 serves both the alpha and the beta APIs, so that is where objects and nodes move between them.
    references: &guide [https://github.com/aws/karpenter-provider-aws/blob/main/website/content/en/preview/upgrading/upgrade-guide.md]
    stepsByDeployer:
      - steps:
          - id: follow-beta-migration
            description: Upgrade by upstream's v1beta1 migration procedure, since the installation changes too.
            when: before
          - id: replace-alpha-objects
            description: Replace every Provisioner, AWSNodeTemplate and Machine with its beta successor.
            reason: From 0.33 on they do not work.
            when: after
  - from: "<0.33.0"
    to: ">=1.0.0 <1.1.0"
    verdict: blocked
    summary: The migration to 1.0 starts from 0.33 to 0.37.
    references: *v1
    stepsByDeployer:
      - steps: [{id: stop-before-v1, description: Upgrade to a version from 0.33 to 0.37 first., when: before}]
  - from: ">=0.33.0 <1.0.0"
    to: ">=1.0.0 <1.1.0"
    verdict: manual
    requiredStop: true
    summary: Only 1.0 converts between the v1beta1 and v1 APIs. It also drains expired nodes at once.
    references: *v1
    stepsByDeployer:
      - steps:
          - id: take-newest-patch
            description: Upgrade the controller and its CRDs to the newest patch of the minor that runs.
            reason: That patch is the one that you can roll back to.
            when: before
          - id: attach-v1-policy
            description: Attach upstream's IAM policy for v1, as its migration guide shows.
            when: before
          - id: replace-annotations
            description: Replace the do-not-evict and do-not-consolidate annotations with karpenter.sh/do-not-disrupt.
            when: before
          - id: apply-v1-crds
            description: Apply the CRDs of the newest 1.0.
            when: before
  - from: "<1.1.0"
    to: ">=1.1.0 <1.15.0"
    verdict: manual
    summary: Karpenter 1.1 drops the v1beta1 API and the annotation that carried a NodePool's kubelet settings.
    references: *v1
    checks:
      - id: kubelet-migrated
        description: No NodePool keeps its kubelet settings in the v1beta1 compatibility annotation.
        apiVersion: karpenter.sh/v1
        kind: NodePool
        expression: >-
          !has(object.metadata.annotations) ||
          !('compatibility.karpenter.sh/v1beta1-kubelet-conversion' in object.metadata.annotations)
      - id: node-class-named
        description: Every NodePool's nodeClassRef has a group and a kind.
        apiVersion: karpenter.sh/v1
        kind: NodePool
        expression: >-
          has(object.spec.template.spec.nodeClassRef.group) && object.spec.template.spec.nodeClassRef.group != '' &&
          has(object.spec.template.spec.nodeClassRef.kind) && object.spec.template.spec.nodeClassRef.kind != ''
      - id: only-v1-stored
        description: Karpenter's CRDs list only v1 as stored.
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        expression: >-
          !(object.spec.group in ['karpenter.sh', 'karpenter.k8s.aws']) || !('v1beta1' in object.status.storedVersions)
    stepsByDeployer:
      - steps:
          - id: move-to-v1
            description: Move your manifests to v1, with group and kind in every nodeClassRef.
            when: before
            settledBy: [node-class-named, crd-version-unserved]
          - id: move-kubelet
            description: Copy each NodePool's kubelet settings to its EC2NodeClass, then remove the annotation.
            reason: In the other order, the nodes drift and are replaced.
            when: before
            settledBy: [kubelet-migrated]
          - id: check-stored-versions
            description: Run 1.0.6 or later until the three CRDs list only v1 as stored.
            run: >-
              kubectl get crd nodepools.karpenter.sh nodeclaims.karpenter.sh ec2nodeclasses.karpenter.k8s.aws
              -o custom-columns=NAME:.metadata.name,STORED:.status.storedVersions
            when: before
            settledBy: [only-v1-stored]
notes:
  - at: 1.6.0
    summary: Open capacity reservations are only used where an EC2NodeClass selects them, and are billed either way.
    references: *guide
  - at: 1.7.0
    summary: The controller's IAM role needs iam:ListInstanceProfiles.
    references: *guide
  - at: 1.8.4
    summary: Do not stop at 1.8.4, which may fail to schedule pods that have topology spread constraints.
    references: *guide
  - at: 1.11.0
    summary: For placement groups, the controller's IAM role needs new permissions.
    references: *guide
  - at: 1.12.0
    summary: >-
      A new hash marks the existing nodes as drifted. The controller's IAM role needs ec2:DescribeInstanceStatus for
      its interruption handling.
    references: *guide
