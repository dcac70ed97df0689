apiVersion: stile.dev/v1alpha1
kind: Inventory
components:
  - name: kiln
    namespace: kilns
    cluster: prod
    deployer: flux
    chart: kiln-operator
    repository: oci://registry.example.org/charts
    version: 1.8.2
    pin: {file: apps/kiln.yaml, line: 9}
    latest: 2.1.0
    latestMinor: 1.9.4
    latestPatch: 1.8.3
    skipped: ["the values in Secret kilns/kiln: it was not found"]
skipped:
  - {file: apps/loom.yaml, line: 3, cause: Its source was not found.}
cluster:
  kubeVersion: v1.34.3
  nodes:
    - count: 3
      osImage: Ubuntu 24.04.1 LTS
      operatingSystem: linux
      architecture: arm64
      kernelVersion: 6.8.0-1021-aws
      kubeletVersion: v1.34.3
      containerRuntimeVersion: containerd://2.0.5
