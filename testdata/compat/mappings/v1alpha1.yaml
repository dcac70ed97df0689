apiVersion: stile.dev/v1alpha1
kind: ConditionMapping
objects:
  - apiVersion: example.org/v1
    kind: KilnCluster
    namespace: kilns
    name: main
    labelSelector: tier=main
    component: kilns/kiln-operator
    version: .status.history[0].version
    available: Ready or Ready=Unknown
    progressing: Reconciling
    degraded: Stalled
    updatesNodes: true
