# A plan as a cluster stores it while it runs, with every action and every key of the status.
apiVersion: stile.dev/v1alpha1
kind: UpdatePlan
metadata:
  name: prod-1-kiln-1.9.4
  namespace: stile-system
  generation: 3
  annotations: {stile.dev/created-by: operator, stile.dev/digest: "sha256:5c1e"}
spec:
  cluster: prod-1
  source: kiln-2.0.0
  target: kiln-1.9.4
  rollbackOf: prod-1-kiln-2.0.0
  settle: 30s
  abort: true
  conduct: {onViolation: Hold, accepted: ["unavailable:kiln:upgrade"]}
  components:
    - {id: kiln, name: kiln, namespace: kilns, deployer: helm, storageDriver: configmap}
  steps:
    - id: look
      name: Look at the kilns
      commence: true
      confirmed: true
      commencedBy: operator
      skipGates: [window, health]
      description: [Every firing has to end first.]
      constraints: [No firing may begin.]
      granularity: cluster
      duration: {eta: 5m0s}
      impact: {users: minor, workloads: none, info: [Firings wait.]}
      reversible: true
      expect:
        release: {absent: true}
        objects:
          - {apiVersion: v1, kind: ConfigMap, namespace: kilns, name: glazes, absent: true}
          - {apiVersion: apps/v1, kind: Deployment, namespace: kilns, name: kiln, generation: 4}
      checks:
        - description: No Pot is hot.
          apiVersion: example.org/v1
          kind: Pot
          namespace: kilns
          labelSelector: tier=main
          expression: object.status.heat < 40
      action:
        manual: {instructions: Let every firing end., blocks: true}
    - &step
      id: back-up
      name: Back up the pots
      commence: true
      component: kiln
      granularity: cluster
      duration: {eta: 4s}
      impact: {users: none, workloads: none}
      reversible: true
      action:
        backUp:
          objects: [&glazes {apiVersion: v1, kind: ConfigMap, namespace: kilns, name: glazes}]
          crds: [pots.example.org]
    - <<: *step
      id: crds
      name: Apply the CRDs
      action:
        applyCRDs:
          chart: {path: charts/kiln, name: kiln, version: 1.9.4}
          values: {set: [{path: [crds, enabled], value: true}]}
          crds: [pots.example.org]
    - {<<: *step, id: adopt, name: Adopt the glazes, action: {adopt: {objects: [*glazes]}}}
    - {<<: *step, id: keep, name: Keep the glazes, action: {keep: {objects: [*glazes]}}}
    - {<<: *step, id: patch, name: Patch the glazes, action: {patch: {object: *glazes, type: merge, patch: '{"data":null}'}}}
    - {<<: *step, id: delete, name: Delete the glazes, action: {delete: {object: *glazes}}}
    - {<<: *step, id: restore, name: Restore the pots, action: {restore: {plan: prod-1-kiln-2.0.0, step: back-up}}}
    - <<: *step
      id: recreate
      name: Recreate StatefulSet/oven
      action:
        recreate:
          object: {apiVersion: apps/v1, kind: StatefulSet, namespace: kilns, name: oven}
          orphan: true
          podSelector: app=oven
    - <<: *step
      id: rewrite
      name: Rewrite the stored manifest
      action:
        rewriteManifest: {apis: [{kind: PodDisruptionBudget, from: policy/v1beta1, to: policy/v1}]}
    - <<: *step
      id: pin
      name: Pin kiln at 1.9.4
      action:
        editPin: {cluster: prod, from: 2.0.0, to: 1.9.4, via: commit}
    - <<: *step
      id: upgrade
      name: Upgrade kiln to 1.9.4
      action:
        upgrade:
          chart: {repository: "https://charts.example.org", name: kiln, version: 1.9.4}
          serverSide: true
          forceConflicts: true
          healthCheck: |
            apiVersion: chainsaw.kyverno.io/v1alpha1
            kind: Test
            metadata: {name: kiln}
            spec: {steps: [{try: [{assert: {resource: {apiVersion: apps/v1, kind: Deployment, metadata: {name: kiln}}}}]}]}
          wayBack:
            outlook: one-way
            reasons: [The pots are stored as v2.]
            byHand: [{instructions: Restore the pots.}]
    - <<: *step
      id: roll-back
      name: Roll kiln back to 1.8.2
      action:
        rollBack: {from: 1.9.4, to: {version: 1.8.2, revision: 6}}
    - {<<: *step, id: uninstall, name: Uninstall kiln, action: {uninstall: {version: 1.8.2}}}
    - id: nodes-gpu
      name: Update the nodes of gpu
      commence: true
      granularity: machine
      duration: {eta: 24m0s}
      impact: {users: none, workloads: major}
      reversible: false
      action:
        updateNodes: {group: gpu, version: "1.35", planned: {order: 10, maxUnavailable: 25%}, nodes: 8, rounds: 4}
status:
  status: Stuck
  message: The node gpu-3 has not come back.
  step: nodes-gpu
  progress: 2/15
  observedGeneration: 3
  startedAt: "2026-12-01T09:40:00Z"
  endedAt: "2026-12-01T10:40:00Z"
  suspended: kiln
  violations:
    - id: "unavailable:kiln:upgrade"
      rule: unavailable
      component: kiln
      from: "2026-12-01T09:47:00Z"
      to: "2026-12-01T09:49:00Z"
      reason: NoPods
      message: 0 of 2 pods are available.
  conditions:
    - {type: Ready, status: "False", reason: Stuck, message: A node is away., lastTransitionTime: "2026-12-01T10:30:00Z"}
  steps:
    - {number: 1, id: look, name: Look at the kilns, status: Scheduled, gate: checks, waiting: true, message: A Pot is hot.}
    - number: 2
      id: back-up
      name: Back up the pots
      status: Completed
      startedAt: "2026-12-01T09:41:00Z"
      duration: 4s
      checkpoint:
        fix: {part: back-1, backup: take-1, uid: 0b1f, generation: 2, objects: 500, continue: next-page}
    - number: 11
      id: pin
      name: Pin kiln at 1.9.4
      status: Completed
      checkpoint:
        pin: {commit: 5c1e77aa, branch: stile/kiln-1.9.4, edited: true, asked: 5c1e}
    - number: 12
      id: upgrade
      name: Upgrade kiln to 1.9.4
      status: Failed
      failure: {at: "2026-12-01T09:50:00Z", cause: Deployment/kiln is not ready., fixes: 1, rollback: Succeeded}
      checkpoint:
        release: {version: 2.0.0, revision: 8, pin: 2.0.x, secret: prod-1-kiln-1.9.4-before}
        reached: Applied
    - number: 15
      id: nodes-gpu
      name: Update the nodes of gpu
      status: Stuck
      phase: Acting
      checkpoint:
        nodes: {size: 8, unreplaced: [gpu-3]}
