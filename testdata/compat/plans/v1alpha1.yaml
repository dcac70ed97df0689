# An UpdatePlan of stile.dev/v1alpha1. Every later stile must read it the same.
apiVersion: stile.dev/v1alpha1
kind: UpdatePlan
metadata:
  name: prod-1-kiln-2.0.0
  namespace: stile-system
spec:
  cluster: prod-1
  clusterID: 7d0c1b1e-0000-4000-8000-000000000001
  source: kiln-1.9.4
  target: kiln-2.0.0
  serviceAccountName: upgrades
  accepted: ["upstream-notes:kiln"]
  skipped: ["kiln: the Pots of März"]
  settle: 30s
  windows:
    - {days: [Sat, Sun], start: "02:00", end: "06:00", timeZone: Europe/Berlin}
  blockingOperations:
    - apiVersion: velero.io/v1
      kind: Restore
      expression: object.status.phase == 'InProgress'
  conduct:
    onViolation: Hold
  components:
    - id: kiln
      name: kiln
      namespace: kilns
      deployer: flux
      storageNamespace: flux-system
      owner: {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, namespace: flux-system, name: kiln}
      dependsOn: [certs]
    - {id: certs, name: certs, namespace: certs, deployer: helm}
  steps:
    - id: kiln-before
      name: "kiln: take the record's steps"
      commence: false
      granularity: cluster
      duration: {eta: 0s}
      impact: {users: none, workloads: none}
      reversible: true
      action:
        manual: {cause: The log changes., instructions: Let every firing end., run: kubectl get firings -A}
    - id: kiln-migrate-pots
      name: Migrate pots to v1
      commence: false
      component: kiln
      granularity: cluster
      duration: {eta: 22s, deadline: 11m0s, info: [2s to edit the CRD, 20s to write 1000 custom resources]}
      impact: {users: none, workloads: none}
      reversible: false
      expect:
        kubeVersion: "1.34"
        release: {version: 1.9.4, revision: 7}
        unused: [lids.example.org]
      checks:
        - {apiVersion: example.org/v1, kind: Pot, expression: has(object.spec.heat)}
      action:
        migrateObjects: {crd: pots.example.org, version: v1}
    - id: kiln-pin
      name: Pin kiln at 2.0.0
      commence: false
      suspend: true
      component: kiln
      granularity: cluster
      duration: {eta: 1m0s}
      impact: {users: none, workloads: none}
      reversible: true
      action:
        editPin: {folder: clusters/prod, file: apps/kiln.yaml, from: 1.9.4, to: 2.0.0, via: pull-request}
    - id: kiln-recreate-kiln
      name: Recreate Deployment/kiln
      commence: false
      joined: true
      suspend: true
      component: kiln
      granularity: cluster
      duration: {eta: 4s, deadline: 11m0s}
      impact:
        users: major
        workloads: major
        outages: [{apiVersion: apps/v1, kind: Deployment, namespace: kilns, name: kiln}]
      reversible: true
      expect:
        objects: [{apiVersion: apps/v1, kind: Deployment, namespace: kilns, name: kiln, uid: 0b1f}]
      action:
        recreate:
          object: {apiVersion: apps/v1, kind: Deployment, namespace: kilns, name: kiln}
    - id: kiln-upgrade
      name: Upgrade kiln to 2.0.0
      commence: false
      joined: true
      component: kiln
      granularity: cluster
      duration: {eta: 42s, deadline: 11m0s}
      impact: {users: none, workloads: minor}
      reversible: true
      action:
        upgrade:
          from: 1.9.4
          chart: {repository: "oci://registry.example.org/charts", name: kiln, version: 2.0.0, digest: "sha256:0f"}
          values:
            unset: [[historyDays]]
            set:
              - {path: [history, bytes], value: 9007199254740993}
              - {path: [db, password], secretKeyRef: {name: prod-1-kiln-2.0.0-values, key: kiln.db.password}}
          wayBack:
            outlook: manual
            fixes:
              - recreate:
                  object: {apiVersion: apps/v1, kind: Deployment, namespace: kilns, name: kiln}
