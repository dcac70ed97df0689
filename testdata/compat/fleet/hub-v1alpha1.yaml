# A hub in the middle of a rollout, with every key of a Fleet and of its members. Later versions of stile must read this
# file as it is: add another, never edit it.
apiVersion: stile.dev/v1alpha1
kind: Fleet
metadata: {name: shop, generation: 4}
spec:
  waves:
    - {name: canary, burnIn: 24h, maxConcurrent: 2, failureBudget: 1, maxUnhealthy: 10%, minClusters: 1}
    - {name: prod, approval: Manual, windows: [{days: [Sat], start: "02:00", end: "06:00", timeZone: Europe/Oslo}]}
    - {name: frozen, pinnedVersion: 1.0.0}
  paused: false
  policy: {fixes: [applyCRDs, keep], onFailure: Stop}
  discovery:
    repository: oci://registry.example.org/charts
    chart: forge-operator
    name: forge
    namespace: forges
    versions: ">=1.0.0 <2.0.0"
    channelAnnotation: example.org/channel
    interval: 1h
    serviceAccountName: upgrader
  agentTimeout: 10m
  approvals:
    - {type: Wave, version: 1.1.0, wave: prod, unproven: true, by: operator, at: "2026-12-01T09:00:00Z"}
    - {type: Expedite, version: 1.1.0, wave: prod, by: operator, at: "2026-12-01T09:00:00Z", reason: an urgent fix}
    - type: Resume
      version: 1.1.0
      failures: [{cluster: canary-1/canary-1, attempt: 1}]
      by: operator
      at: "2026-12-01T09:30:00Z"
    - type: Cluster
      version: 1.1.0
      cluster: canary-1/canary-1
      attempt: 2
      digest: sha256:5c1e
      confirm: [forge-rotate]
      accept: ["unavailable:forge:forge-upgrade"]
      by: operator
      at: "2026-12-01T09:31:00Z"
status:
  observedGeneration: 4
  clusters: 3
  message: "Release 1.1.0, wave canary: It is burning in on 1 cluster."
  conditions: [{type: Discovered, status: "True", reason: Read, message: "", lastTransitionTime: "2026-11-01T00:00:00Z"}]
  rollouts:
    - version: 1.2.0
      channel: stable
      halt: {at: "2026-11-30T10:00:00Z", wave: prod, message: 1 cluster of the wave prod failed or misbehaved.}
      failures: [{cluster: gone/gone, attempt: 1, fault: Misbehaved, wave: prod}]
    - version: 1.1.0
      channel: stable
      failures: [{cluster: canary-1/canary-1, attempt: 1, wave: canary}]
      took: 4m
      steps: [{id: forge-upgrade, took: 4m}]
      waves:
        - name: canary
          phase: BurningIn
          message: It is burning in on 1 cluster.
          updated: 1
          startedAt: "2026-12-01T08:00:00Z"
          healthySince: "2026-12-01T10:00:00Z"
          burnInEnds: "2026-12-02T10:00:00Z"
        - {name: prod, phase: Waiting, pending: 1}
        - {name: frozen, phase: Unproven, passedOver: 1}
    - version: 1.0.0
      channel: stable
      waves: [{name: frozen, phase: Done, updated: 1, burntInAt: "2026-11-02T00:00:00Z", burntIn: 1}]
---
apiVersion: stile.dev/v1alpha1
kind: PlatformRelease
metadata: {name: forge-operator-1.1.0}
spec:
  version: 1.1.0
  components: [{name: forge, namespace: forges, repository: "oci://registry.example.org/charts", version: 1.1.0}]
  compatibility: {crds: [{name: anvils.example.org, version: v1}]}
---
apiVersion: stile.dev/v1alpha1
kind: PlatformRelease
metadata: {name: forge-operator-1.2.0}
spec:
  version: 1.2.0
  components: [{name: forge, namespace: forges, repository: "oci://registry.example.org/charts", version: 1.2.0}]
---
apiVersion: stile.dev/v1alpha1
kind: FleetCluster
metadata: {name: canary-1, namespace: canary-1, generation: 1}
spec: {fleet: shop, wave: canary, mode: Push, kubeconfig: {secretName: canary-1, key: value}}
status:
  state: BurningIn
  message: It runs 1.1.0, and its wave is burning that in.
  assignment: {serial: 9, askedAt: "2026-12-01T09:50:00Z"}
  observedGeneration: 1
  answered: 9
  version: 1.1.0
  channel: stable
  since: "2026-12-01T09:50:00Z"
  plan: canary-1-1.1.0-2
  controllerVersion: v0.1.0
  conditions:
    - {type: Connected, status: "True", reason: Answers, message: "", lastTransitionTime: "2026-11-01T00:00:00Z"}
    - {type: Authenticated, status: "True", reason: Accepted, message: "", lastTransitionTime: "2026-11-01T00:00:00Z"}
    - {type: ControllersHealthy, status: "True", reason: Available, message: "", lastTransitionTime: "2026-12-01T09:49:00Z"}
    - {type: CRDsRegistered, status: "True", reason: Established, message: "", lastTransitionTime: "2026-11-01T00:00:00Z"}
  facts:
    id: 0b6f5c1e-0000-4000-8000-000000000001
    kubeVersion: v1.34.3
    distribution: eks
    incomplete: true
    components: [{name: forge, namespace: forges, chart: forge-operator, version: 1.1.0}]
    crds: [{name: anvils.example.org, version: v1, served: true}]
  attempt:
    version: 1.1.0
    number: 2
    digest: sha256:5c1e
    work: sha256:77aa
    status: Completed
    message: Every step is done.
    needsPerson: false
    rolledBack: false
    misbehaved: true
    startedAt: "2026-12-01T09:40:00Z"
    endedAt: "2026-12-01T09:50:00Z"
    steps:
      - {id: forge-rotate, name: Rotate the keys, component: forge, eta: 5m, manual: true, status: Completed}
      - {id: forge-upgrade, name: Upgrade forge, eta: 3m, oneWay: true, status: Completed, startedAt: "2026-12-01T09:46:00Z", took: 4m}
    violations:
      - id: "unavailable:forge:forge-upgrade"
        rule: unavailable
        component: forge
        from: "2026-12-01T09:47:00Z"
        to: "2026-12-01T09:49:00Z"
        reason: NoPods
        message: 0 of 2 pods are available.
---
apiVersion: stile.dev/v1alpha1
kind: FleetCluster
metadata: {name: prod-1, namespace: prod-1, generation: 1}
spec:
  wave: prod
  mode: GitOps
  kubeconfig: {secretName: prod-1}
  git: {url: "ssh://git@example.org/platform.git", branch: main, folder: clusters/prod-1, cluster: prod, secretName: git}
status:
  state: Waiting
  reason: BurnIn
  availableVersion: 1.1.0
  passedOver: [{version: 2.0.0, field: compatibility.kubernetes, message: It needs a later Kubernetes.}]
  assignment:
    serial: 3
    askedAt: "2026-12-01T08:00:00Z"
    release: forge-operator-1.1.0
    version: 1.1.0
    order: Wait
    generation: 1
    attempt: 1
    digest: sha256:9d02
    approvedBy: operator
    confirm: [forge-rotate]
    accept: [unavailable]
    windows: [{start: "02:00", end: "06:00"}]
    onFailure: Stop
    estimates: [{id: forge-upgrade, took: 4m}]
  observedGeneration: 1
  answered: 3
  version: 1.0.0
  conditions:
    - {type: Connected, status: "True", reason: Answers, message: "", lastTransitionTime: "2026-11-01T00:00:00Z"}
    - {type: Authenticated, status: "True", reason: Accepted, message: "", lastTransitionTime: "2026-11-01T00:00:00Z"}
    - {type: ControllersHealthy, status: "True", reason: Available, message: "", lastTransitionTime: "2026-11-01T00:00:00Z"}
    - {type: CRDsRegistered, status: "True", reason: Established, message: "", lastTransitionTime: "2026-11-01T00:00:00Z"}
  facts: {kubeVersion: v1.34.3, crds: [{name: anvils.example.org, version: v1, served: true}]}
  verdict: manual
  assessment:
    version: 1.1.0
    digest: sha256:9d02
    obstacle: ""
    needsPerson: ""
    fixes: [applyCRDs]
    eta: 4m
    moves: [{name: forge, namespace: forges, from: 1.0.0, to: 1.1.0, verdict: manual, rollback: clean}]
    findings:
      - component: forge
        hazard: crd-stale
        severity: error
        object: CustomResourceDefinition anvils.example.org
        message: Its spec changes in crds/.
        accepted: false
        steps: [{description: Apply the new chart's crds/ first., run: stile crds forge}]
    omittedFindings: 1
    skipped: [The Anvils of forge (list is forbidden).]
    steps: [{id: forge-upgrade, name: Upgrade forge, eta: 4m}]
---
apiVersion: stile.dev/v1alpha1
kind: FleetCluster
metadata: {name: edge-1, namespace: edge-1}
spec: {wave: frozen, mode: Pull}
