# Every key of PlatformRelease and FleetCluster. Later versions of stile must read this file as it is: add another,
# never edit it.
apiVersion: stile.dev/v1alpha1
kind: PlatformRelease
metadata: {name: platform-2026.12.0}
spec:
  version: 2026.12.0
  channel: candidate
  components:
    - name: forge
      namespace: forges
      repository: oci://registry.example.org/charts
      chart: forge-operator
      version: 0.9.0
      values: {anvils: {count: 3}}
  records:
    forge: |
      apiVersion: stile.dev/v1alpha1
      kind: ComponentUpgrades
      component: forge
      transitions:
        - {from: ">=0.8.0 <0.9.0", to: ">=0.9.0 <0.10.0", verdict: safe, verifiedBy: a rehearsal, summary: No change.}
  compatibility:
    kubernetes: ">=1.32.0 <1.36.0"
    distributions: [eks, gke]
    companions: [{component: bellows, atLeast: 2.1.0, optional: true}]
    crds: [{name: anvils.example.org, version: v1}]
---
apiVersion: stile.dev/v1alpha1
kind: PlatformRelease
metadata: {name: platform-2026.12.0-hotfix.1}
spec:
  version: 2026.12.0-hotfix.1
  withdrawn: true
  recipe: |
    apiVersion: stile.dev/v1alpha1
    kind: RecipeResult
    componentRefs:
      - {name: forge, namespace: forges, type: Helm, source: "https://charts.example.org", version: 0.9.1}
    deploymentOrder: [forge]
---
apiVersion: stile.dev/v1alpha1
kind: FleetCluster
metadata: {name: prod-1, namespace: default}
spec:
  channel: stable
  pinnedVersion: 2026.12.0
  distribution: eks
  serviceAccountName: upgrader
  plans:
    accept: [secret-regenerated]
    settle: 1m
    windows: [{days: [Sat], start: "22:00", end: "04:00", timeZone: Europe/Oslo}]
    blockingOperations: [{apiVersion: velero.io/v1, kind: Restore, expression: 'object.status.phase == "InProgress"'}]
    conduct: {onViolation: Report}
status:
  observedGeneration: 1
  version: 2026.9.0
  since: "2026-09-05T22:10:00Z"
  availableVersion: 2026.12.0
  plan: prod-1-2026.12.0
  message: The plan prod-1-2026.12.0 waits to be commenced.
  passedOver: [{version: 2027.3.0, field: compatibility.kubernetes, message: It needs a later Kubernetes.}]
  controllerVersion: v0.1.0
