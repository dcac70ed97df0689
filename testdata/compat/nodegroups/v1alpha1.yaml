apiVersion: stile.dev/v1alpha1
kind: NodeGroup
metadata:
  name: gpu
spec:
  selector:
    matchLabels: {example.com/pool: gpu}
    matchExpressions:
      - {key: example.com/spare, operator: DoesNotExist}
  order: 10
  maxUnavailable: 25%
  topologyKey: topology.kubernetes.io/zone
  timePerNode: 12m
  returnTimeout: 1h
  drain:
    deleteEmptyDirData: true
    evictUnmanagedPods: true
    gracePeriod: 2m
    terminatingTimeout: 5m
  updater:
    job:
      metadata:
        labels: {team: platform}
      spec:
        template:
          spec:
            containers:
              - name: update
                image: example.com/update:1
---
apiVersion: stile.dev/v1alpha1
kind: NodeGroup
metadata:
  name: default
spec:
  maxUnavailable: 2
  updater:
    external: {}
