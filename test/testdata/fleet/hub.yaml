# A hub on 2 March 2026 at noon: its canary burns 1.5.0 in, and each other cluster waits for something else.
apiVersion: stile.dev/v1alpha1
kind: Fleet
metadata: {name: shop}
spec:
  waves:
    - {name: canary, burnIn: 24h}
    - {name: staging, burnIn: 48h, maxConcurrent: 2}
    - name: prod
      approval: Manual
      windows: [{days: [Sat], start: "02:00", end: "06:00"}]
status:
  rollouts:
    - version: 1.5.0
      channel: stable
      waves:
        - {name: canary, phase: BurningIn, startedAt: "2026-03-02T09:46:00Z", healthySince: "2026-03-02T10:00:00Z"}
---
apiVersion: stile.dev/v1alpha1
kind: PlatformRelease
metadata: {name: platform-1.4.0}
spec:
  version: 1.4.0
  components: [{name: kiln, namespace: kilns, repository: "https://charts.example.org", version: 1.9.0}]
---
apiVersion: stile.dev/v1alpha1
kind: PlatformRelease
metadata: {name: platform-1.5.0}
spec:
  version: 1.5.0
  components: [{name: kiln, namespace: kilns, repository: "https://charts.example.org", version: 2.0.0}]
  compatibility: {kubernetes: ">=1.33.0"}
---
apiVersion: stile.dev/v1alpha1
kind: PlatformRelease
metadata: {name: platform-1.6.0}
spec:
  version: 1.6.0
  components: [{name: kiln, namespace: kilns, repository: "https://charts.example.org", version: 2.1.0}]
  channel: edge
---
apiVersion: stile.dev/v1alpha1
kind: FleetCluster
metadata: {name: canary-1, namespace: canary-1}
spec: {wave: canary, mode: Push, kubeconfig: {secretName: kubeconfig}}
status:
  version: 1.5.0
  facts: {kubeVersion: v1.34.2}
  conditions:
    - {type: Connected, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: Authenticated, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: ControllersHealthy, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: CRDsRegistered, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
  since: "2026-03-02T09:59:00Z"
  attempt:
    version: 1.5.0
    number: 1
    digest: 5c1e
    status: Completed
    startedAt: "2026-03-02T09:46:00Z"
    endedAt: "2026-03-02T09:59:00Z"
    steps: [{id: kiln-upgrade, name: Upgrade kiln to 2.0.0, eta: 12m, status: Completed, took: 13m}]
---
apiVersion: stile.dev/v1alpha1
kind: FleetCluster
metadata: {name: staging-1, namespace: staging-1}
spec: {wave: staging, mode: Pull}
status:
  version: 1.4.0
  facts: {kubeVersion: v1.34.2}
  conditions:
    - {type: Connected, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: Authenticated, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: ControllersHealthy, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: CRDsRegistered, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
  answered: 3
  assignment: {serial: 3, askedAt: "2026-03-02T12:00:00Z", release: platform-1.5.0, version: 1.5.0, order: Wait}
  verdict: clear
  assessment:
    version: 1.5.0
    digest: 5c1e
    eta: 12m
    moves: [{name: kiln, from: 1.9.0, to: 2.0.0, verdict: clear, rollback: clean}]
    steps: [{id: kiln-upgrade, name: Upgrade kiln to 2.0.0, eta: 12m}]
---
apiVersion: stile.dev/v1alpha1
kind: FleetCluster
metadata: {name: staging-2, namespace: staging-2}
spec: {wave: staging, mode: Push, kubeconfig: {secretName: kubeconfig}}
status:
  version: 1.4.0
  facts: {kubeVersion: v1.34.2}
  conditions:
    - {type: Connected, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: Authenticated, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: ControllersHealthy, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: CRDsRegistered, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
  verdict: manual
  assessment:
    version: 1.5.0
    digest: 9f3a
    eta: 20m
    fixes: [backUp, recreate]
    needsPerson: It has a manual step.
    moves: [{name: kiln, from: 1.9.0, to: 2.0.0, verdict: manual, rollback: one-way}]
    findings:
      - component: kiln
        hazard: immutable-field
        severity: error
        object: Deployment kilns/kiln
        message: Its spec.selector changes, so the upgrade would fail half way.
        steps: [{description: Delete it just before upgrading., run: kubectl -n kilns delete deployment kiln}]
    skipped: [The Pots of kiln (list is forbidden).]
    steps:
      - {id: kiln-rotate-keys, name: Rotate the keys of kiln, eta: 5m, manual: true}
      - {id: kiln-recreate, name: Delete the Deployment kilns/kiln, eta: 1m}
      - {id: kiln-upgrade, name: Upgrade kiln to 2.0.0, eta: 14m, oneWay: true}
---
apiVersion: stile.dev/v1alpha1
kind: FleetCluster
metadata: {name: prod-1, namespace: prod-1}
spec: {wave: prod, mode: Push, kubeconfig: {secretName: kubeconfig}}
status:
  version: 1.4.0
  facts: {kubeVersion: v1.34.2}
  conditions:
    - {type: Connected, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: Authenticated, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: ControllersHealthy, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: CRDsRegistered, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
  verdict: clear
  assessment:
    version: 1.5.0
    digest: 5c1e
    eta: 12m
    moves: [{name: kiln, from: 1.9.0, to: 2.0.0, verdict: clear, rollback: clean}]
    steps: [{id: kiln-upgrade, name: Upgrade kiln to 2.0.0, eta: 12m}]
---
apiVersion: stile.dev/v1alpha1
kind: FleetCluster
metadata: {name: prod-2, namespace: prod-2}
spec: {wave: prod, mode: Push, kubeconfig: {secretName: kubeconfig}, pinnedVersion: 1.4.0}
status:
  version: 1.4.0
  facts: {kubeVersion: v1.34.2}
  conditions:
    - {type: Connected, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: Authenticated, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: ControllersHealthy, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: CRDsRegistered, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
---
apiVersion: stile.dev/v1alpha1
kind: FleetCluster
metadata: {name: prod-3, namespace: prod-3}
spec: {wave: prod, mode: Push, kubeconfig: {secretName: kubeconfig}}
status:
  version: 1.4.0
  facts: {kubeVersion: v1.32.9}
  conditions:
    - {type: Connected, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: Authenticated, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: ControllersHealthy, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: CRDsRegistered, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
---
apiVersion: stile.dev/v1alpha1
kind: FleetCluster
metadata: {name: prod-4, namespace: prod-4}
spec: {wave: prod, mode: Push, kubeconfig: {secretName: kubeconfig}}
status:
  version: 1.4.0
  facts: {kubeVersion: v1.34.2}
  conditions:
    - {type: Connected, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: Authenticated, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
    - {type: ControllersHealthy, status: "False", reason: Unavailable, message: kiln has 0 of 2 pods available.,
       lastTransitionTime: "2026-03-02T08:15:00Z"}
    - {type: CRDsRegistered, status: "True", reason: Seen, message: "", lastTransitionTime: "2026-02-20T09:00:00Z"}
