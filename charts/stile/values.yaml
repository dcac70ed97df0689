# The service accounts that plans may run as. The controller may impersonate these and no others.
#   - {namespace: stile-system, name: upgrader}
accounts: []

# Makes the controller the agent of a cluster in the mode Pull. stile fleet join sets these, and the Secret stile-hub.
agent:
  # The name of its FleetCluster on the hub.
  cluster: ""
  # The one of the accounts, in stile-system, that the cluster is read and upgraded as.
  account: upgrader
  # It installs only from these repositories and the folders below them, whatever the hub says.
  trustedRepositories: []

image:
  # Where `ko build` has pushed the image.
  repository: ko.local/stile
  # The chart's appVersion, if empty.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullSecrets: []

replicas: 2

# How long the standby waits for a leader that has died, and a run for the cluster's Lease.
leaseDuration: 15s

volume:
  # A PersistentVolumeClaim for backups and recordings. Two replicas need ReadWriteMany.
  # With none, a step that must make a backup waits.
  claim: ""

charts:
  # A ConfigMap whose key ca.crt holds the authority of your chart repositories.
  caConfigMap: ""

webhook:
  # Where the API server reaches a controller that runs outside the cluster, as https://HOST:PORT.
  url: ""
  port: 9443
  # Guard every HelmRelease and Application, except those labelled stile.dev/guard=false.
  # Otherwise only those labelled stile.dev/guard=true are.
  guardAll: false

metrics:
  # These two need the Prometheus operator's CRDs.
  serviceMonitor: false
  prometheusRule: false
  # Labels for both, such as the one that your Prometheus selects by.
  labels: {}

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 1Gi}
priorityClassName: ""
nodeSelector: {}
tolerations: []
# Such as HTTPS_PROXY.
env: []
