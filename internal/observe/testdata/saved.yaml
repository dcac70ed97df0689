apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: dns}
status:
  versions: [{name: coredns, version: other}, {name: operator, version: 4.20.0}]
  conditions:
  - {type: Available, status: "True"}
  - {type: Progressing, status: "True", reason: Rolling, lastTransitionTime: "2026-03-01T11:00:00Z"}
---
# Its ClusterOperator speaks for it.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: dns-default, namespace: openshift-dns}
status: {desiredNumberScheduled: 3}
---
apiVersion: example.org/v1
kind: Kiln
metadata: {name: kiln, namespace: kilns}
status:
  version: 2.1.0
  conditions:
  - {type: Ready, status: True}
  - {type: Synced, status: "False", reason: GitUnreachable, lastTransitionTime: "2026-03-01T10:00:00Z"}
---
# The Kiln of its name speaks for it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: kiln, namespace: kilns}
status: {replicas: 1}
---
# One release, over two namespaces, half way through an upgrade, and with a subchart.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: a-dashboard
  namespace: monitoring
  labels: {helm.sh/chart: dashboard-9.0.0}
  annotations: {meta.helm.sh/release-name: metrics, meta.helm.sh/release-namespace: monitoring}
status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: exporter
  namespace: kube-system
  labels: {helm.sh/chart: metrics-stack-2.0.0}
  annotations: {meta.helm.sh/release-name: metrics, meta.helm.sh/release-namespace: monitoring}
status: {desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: server
  namespace: monitoring
  labels: {helm.sh/chart: metrics-stack-3.0.0_build}
  annotations: {meta.helm.sh/release-name: metrics, meta.helm.sh/release-namespace: monitoring}
status: {replicas: 2, updatedReplicas: 1, availableReplicas: 1}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: prod-queue, namespace: argocd}
spec:
  destination: {namespace: queues}
  source: {repoURL: "https://charts.example.org", chart: queue, targetRevision: 1.4.0, helm: {releaseName: queue}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: broker
  namespace: queues
  labels: {helm.sh/chart: queue-1.4.0}
  annotations: {argocd.argoproj.io/tracking-id: "prod-queue:apps/StatefulSet:queues/broker"}
status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: one, namespace: blue, labels: {app.kubernetes.io/instance: cache, app.kubernetes.io/version: "7.2"}}
status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: two, namespace: green, labels: {app.kubernetes.io/name: cache, app.kubernetes.io/version: "7.4"}}
status:
  replicas: 1
  updatedReplicas: 1
  conditions: [{type: Available, status: "False", lastTransitionTime: "2026-03-01T11:20:00Z"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  replicas: 4
  template: {spec: {containers: [{name: coredns, image: "example.org:5000/coredns:v1.12.0"}]}}
status: {replicas: 4, updatedReplicas: 4, availableReplicas: 3}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unapplied}
