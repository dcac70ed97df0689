# The image's tag is the chart's version unless it is set.
tag: ""
strategy: RollingUpdate
# The workload whose pods never get ready.
broken: ""
workloads:
  web: {kind: Deployment, replicas: 4}
  operator: {kind: Deployment, replicas: 1}
  store: {kind: StatefulSet, replicas: 2}
  ledger: {kind: StatefulSet, replicas: 1}
  agent: {kind: DaemonSet}
