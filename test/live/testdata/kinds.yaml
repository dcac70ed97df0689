# An object of each built-in kind that has frozen fields, and the values that some of its fields may take, frozen or
# not. null leaves the field out. The values include each default, spelt out. NAME stands for the object's name.
- object:
    apiVersion: apps/v1
    kind: Deployment
    spec: &workload
      selector: {matchLabels: {app: a}}
      template:
        metadata: {labels: {app: a, tier: b}}
        spec: {containers: [{name: main, image: "app:1"}]}
  fields:
    <<: &workloadFields
      spec.selector:
        - {matchLabels: {app: a}}
        - {matchLabels: {app: a}, matchExpressions: []}
        - {matchLabels: {app: a, tier: b}}
        - {matchLabels: {tier: b}}
        - {matchExpressions: [{key: app, operator: In, values: [a]}]}
      spec.template.metadata.labels.extra: [null, x]
      spec.template.spec.containers.0.image: ["app:1", "app:2"]
      spec.minReadySeconds: [null, 5]
    spec.replicas: [null, 2]
    spec.revisionHistoryLimit: [null, 3]
    spec.strategy:
      - null
      - {type: Recreate}
      - {type: RollingUpdate}
      - {rollingUpdate: {maxSurge: 1}}
      - {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}
- object: {apiVersion: apps/v1, kind: ReplicaSet, spec: *workload}
  fields: *workloadFields
- object: {apiVersion: apps/v1, kind: DaemonSet, spec: *workload}
  fields:
    <<: *workloadFields
    spec.updateStrategy: [null, {type: OnDelete}, {type: RollingUpdate}]
- object: {apiVersion: apps/v1, kind: StatefulSet, spec: *workload}
  fields:
    <<: *workloadFields
    spec.serviceName: [null, a, b]
    spec.podManagementPolicy: [null, OrderedReady, Parallel]
    spec.revisionHistoryLimit: [null, 10, 3]
    spec.ordinals: [null, {start: 1}]
    spec.persistentVolumeClaimRetentionPolicy: [null, {whenDeleted: Delete}]
    spec.updateStrategy:
      [null, {type: OnDelete}, {type: RollingUpdate}, {type: RollingUpdate, rollingUpdate: {partition: 1}}]
    spec.volumeClaimTemplates:
      - null
      - []
      - [{metadata: {name: data}, spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
      - [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, creationTimestamp: null}, spec: *claim}]
      - [{metadata: {name: data, annotations: {}}, spec: {<<: *claim, volumeMode: Filesystem}}]
      - [{metadata: {name: data}, spec: {<<: *claim, resources: {requests: {storage: 1024Mi}}}}]
      - [{metadata: {name: data}, spec: {<<: *claim, resources: {requests: {storage: 2Gi}}}}]
      - [{metadata: {name: data}, spec: {<<: *claim, storageClassName: ""}}]
      - [{metadata: {name: data, labels: {chart: app-2}}, spec: *claim}]
- object:
    apiVersion: batch/v1
    kind: Job
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "app:1"}]}}}
  fields:
    spec.completions: [null, 1, 2]
    spec.parallelism: [null, 1, 2]
    spec.completionMode: [null, NonIndexed, Indexed]
    spec.backoffLimit: [null, 2]
    spec.suspend: [null, true]
    spec.ttlSecondsAfterFinished: [null, 60, 86400]
    spec.managedBy: [null, example.org/queue]
    spec.podFailurePolicy:
      - null
      - {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}
      - {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]}
    spec.template.metadata: [null, {name: once}, {labels: {chart: app-2}}, {annotations: {sum: "1"}}]
    spec.template.spec.nodeSelector: [null, {}, {zone: a}]
    spec.template.spec.tolerations: [null, [], [{operator: Exists}]]
    spec.template.spec.dnsPolicy: [null, ClusterFirst, Default]
    spec.template.spec.securityContext: [null, {}, {runAsUser: 1}]
    spec.template.spec.serviceAccountName: [null, a]
    spec.template.spec.serviceAccount: [null, a]
    spec.template.spec.terminationGracePeriodSeconds: [null, 30, 5]
    spec.template.spec.volumes:
      - null
      - [{name: v}]
      - [{name: v, emptyDir: {}}]
      - [{name: v, secret: {secretName: s}}]
      - [{name: v, secret: {secretName: s, defaultMode: 420}}]
    spec.template.spec.containers.0.image: ["app:1", "app:2", app]
    spec.template.spec.containers.0.imagePullPolicy: [null, IfNotPresent, Always]
    spec.template.spec.containers.0.resources: [null, {}, {limits: {cpu: 1}}, {limits: {cpu: 1000m}}]
    spec.template.spec.containers.0.ports: [null, [{containerPort: 80}], [{containerPort: 80, protocol: TCP}]]
    spec.template.spec.containers.0.lifecycle:
      [null, {preStop: {httpGet: {port: 80}}}, {preStop: {httpGet: {port: 80, path: /, scheme: HTTP}}}]
    spec.template.spec.containers.0.livenessProbe:
      [null, {httpGet: {port: 80}}, {httpGet: {port: 80, path: /}, periodSeconds: 10}, {grpc: {port: 80}}]
- object:
    apiVersion: v1
    kind: Pod
    spec: {automountServiceAccountToken: false, containers: [{name: main, image: "app:1"}]}
  fields:
    metadata.labels: [null, {app: a}]
    spec.containers.0.image: ["app:1", "app:2", app]
    spec.containers.0.args: [null, [], [run]]
    spec.restartPolicy: [null, Always, Never]
    spec.enableServiceLinks: [null, true, false]
    spec.activeDeadlineSeconds: [null, 10, 20]
- object: {apiVersion: v1, kind: Service, spec: {ipFamilyPolicy: SingleStack, ports: [{port: 80}]}}
  fields:
    spec.type: [null, ClusterIP, NodePort, LoadBalancer]
    spec.clusterIP: [null, "", None, IP.11, IP.12]
    spec.loadBalancerClass: [null, null, example.org/a]
    spec.selector: [null, {app: a}]
    spec.ports.0.port: [80, 81]
- object: {apiVersion: v1, kind: Service, spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]}}
  fields:
    spec.loadBalancerClass: [null, example.org/a, example.org/b]
    spec.externalTrafficPolicy: [null, Local, Local]
    spec.healthCheckNodePort: [null, 30011, 30012]
- object: {apiVersion: v1, kind: Secret}
  fields:
    type: [null, Opaque, example.org/other]
    immutable: [null, false, true, true]
    data: [null, {}, {a: eA==}, {a: eQ==}]
    stringData: [null, {a: x}]
    metadata.labels: [null, {app: a}]
- object: {apiVersion: v1, kind: ConfigMap}
  fields:
    immutable: [null, false, true, true]
    data: [null, {}, {a: x}, {a: z}]
    binaryData: [null, {b: eA==}]
    metadata.labels: [null, {app: a}]
- object: {apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: 5}}}
  fields:
    spec.scopes: [null, [BestEffort], [BestEffort, Terminating], [Terminating, BestEffort]]
    spec.hard.pods: [5, 6]
- object: {apiVersion: v1, kind: PersistentVolumeClaim, spec: *claim}
  fields:
    spec.storageClassName: [null, "", a, b]
    spec.accessModes: [[ReadWriteOnce], [ReadWriteMany], [ReadWriteOnce, ReadWriteMany]]
    spec.resources.requests.storage: [1Gi, 1024Mi, 2Gi]
    spec.volumeMode: [null, Filesystem, Block]
    spec.volumeName: [null, a, b]
    spec.selector: [null, {matchLabels: {app: a}}]
    spec.dataSource: [null, {kind: PersistentVolumeClaim, name: a}, {kind: PersistentVolumeClaim, name: b}]
    metadata.labels: [null, {app: a}]
- object:
    apiVersion: v1
    kind: PersistentVolume
    spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}
  fields:
    spec.hostPath.path: [/a, /b]
    spec.hostPath.type: [null, "", Directory]
    spec.volumeMode: [null, Filesystem, Block]
    spec.capacity.storage: [1Gi, 2Gi]
    spec.storageClassName: [null, a]
    spec.nodeAffinity:
      - null
      - {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}
      - {required: {nodeSelectorTerms: [{matchExpressions: [{key: b, operator: Exists}]}]}}
- object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.org/a}
  fields:
    provisioner: [example.org/a, example.org/b]
    parameters: [null, {}, {a: x}, {a: z}]
    reclaimPolicy: [null, Delete, Retain]
    volumeBindingMode: [null, Immediate, WaitForFirstConsumer]
    allowVolumeExpansion: [null, true]
    mountOptions: [null, [ro]]
- object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {}}
  fields:
    spec.attachRequired: [null, true, false]
    spec.volumeLifecycleModes: [null, [Persistent], [Ephemeral], [Persistent, Ephemeral]]
    spec.fsGroupPolicy: [null, File]
    spec.podInfoOnMount: [null, true]
    spec.storageCapacity: [null, true]
    spec.requiresRepublish: [null, true]
    spec.seLinuxMount: [null, true]
- object: &binding
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: a}
  fields: &bindingFields
    roleRef.name: [a, b]
    roleRef.kind: [ClusterRole, Role]
    roleRef.apiGroup: [null, "", rbac.authorization.k8s.io]
    subjects: [null, [{kind: User, name: nobody}]]
- object: {<<: *binding, kind: ClusterRoleBinding}
  fields: *bindingFields
- object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 1}
  fields:
    value: [null, 0, 1, 2]
    preemptionPolicy: [null, PreemptLowerPriority, Never]
    description: [null, words]
- object: {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.org/a}}
  fields:
    spec.controller: [example.org/a, example.org/b]
    spec.parameters: [null, {kind: Settings, name: a}]
- object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a}
  fields:
    handler: [a, b]
    overhead: [null, {podFixed: {cpu: 1}}]
    scheduling: [null, {nodeSelector: {zone: a}}]
- object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: []}
  fields:
    addressType: [IPv4, IPv6]
    ports: [null, [{port: 80}]]
- object:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: things.NAME.example.org}
    spec:
      group: NAME.example.org
      scope: Cluster
      names: {kind: Thing, plural: things}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  fields:
    spec.scope: [Cluster, Namespaced]
    spec.names.kind: [Thing, Item]
    spec.names.shortNames: [null, [th]]
- object:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
    spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: a}}]}}
  fields:
    metadata.labels: [null, {app: a}]
    spec.devices.requests.0.exactly.deviceClassName: [a, b]
    spec.devices.requests.0.exactly.count: [null, 1, 2]
- object:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    spec: {spec: {devices: {requests: [{name: gpu, firstAvailable: [{name: any, deviceClassName: a}]}]}}}
  fields:
    spec.metadata: [null, {labels: {app: a}}]
    spec.spec.devices.requests.0.firstAvailable.0.allocationMode: [null, ExactCount, All]
    spec.spec.devices.requests.0.firstAvailable.0.count: [null, 1]
