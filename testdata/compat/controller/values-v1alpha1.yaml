accounts: [{namespace: stile-system, name: upgrader}]
agent:
  cluster: edge-1
  account: upgrader
  trustedRepositories: ["oci://registry.example.org/charts"]
image:
  repository: registry.example.org/stile
  tag: v0.1.0
  digest: sha256:daf2f5f1fac8914fac0682b060edf7ce21e111581af2cec026cd701ae5c26c1c
  pullSecrets: [{name: registry}]
replicas: 1
leaseDuration: 30s
volume: {claim: stile}
charts: {caConfigMap: company-ca}
webhook: {url: "https://stile.example.org:9444", port: 9444, guardAll: true}
metrics: {serviceMonitor: true, prometheusRule: true, labels: {team: platform}}
resources: {requests: {cpu: 100m}, limits: {memory: 2Gi}}
priorityClassName: system-cluster-critical
nodeSelector: {example.org/pool: system}
tolerations: [{key: dedicated, operator: Exists}]
env: [{name: HTTPS_PROXY, value: "http://proxy.example.org:3128"}]
