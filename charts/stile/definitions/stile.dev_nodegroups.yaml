---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodegroups.stile.dev
spec:
  group: stile.dev
  names:
    categories:
    - stile
    kind: NodeGroup
    listKind: NodeGroupList
    plural: nodegroups
    singular: nodegroup
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.order
      name: Order
      type: integer
    - jsonPath: .spec.maxUnavailable
      name: Max Unavailable
      type: string
    - jsonPath: .spec.topologyKey
      name: Topology
      type: string
    - jsonPath: .spec.timePerNode
      name: Per Node
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.selector.matchLabels
      name: Labels
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A NodeGroup selects nodes, and says when and how they are updated.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: NodeGroupSpec is which nodes a group has, and how they are
              updated.
            properties:
              drain:
                description: Drain says which pods may be evicted, and how long they
                  are waited for. No setting overrides a budget.
                properties:
                  deleteEmptyDirData:
                    description: DeleteEmptyDirData evicts pods with an emptyDir volume,
                      whose data is lost. Without it they hold up the drain.
                    type: boolean
                  evictUnmanagedPods:
                    description: EvictUnmanagedPods evicts pods that no controller
                      makes again. Without it they hold up the drain.
                    type: boolean
                  gracePeriod:
                    description: GracePeriod replaces each pod's own time to shut
                      down.
                    pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$
                    type: string
                  terminatingTimeout:
                    description: |-
                      TerminatingTimeout is how long an evicted pod is waited for after its grace period. If left out, there is no
                      limit while the node is Ready.
                    pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$
                    type: string
                type: object
              maxUnavailable:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  MaxUnavailable is a number of nodes, or a percentage of the group that is rounded down. It is 1 at least, and
                  if left out.
                maxLength: 4
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: is too large
                  rule: type(self) != int || self >= 0 && self <= 1000000
              order:
                description: Order places the group among the workers, lowest first.
                  Groups without one follow. Ties go by name, default last.
                format: int32
                type: integer
              returnTimeout:
                description: |-
                  ReturnTimeout is how long a drained node may take to be Ready at the target before it stops the group. If left
                  out, it is twice TimePerNode, and five minutes more at least.
                pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$
                type: string
              selector:
                description: Selector picks nodes by their labels. A node that several
                  groups select belongs to the one that goes first.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              timePerNode:
                description: TimePerNode is how long one node is expected to take,
                  from cordon to uncordon. It is 5m if left out.
                pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$
                type: string
              topologyKey:
                description: TopologyKey is a node label. Only nodes that agree in
                  it are updated together.
                maxLength: 317
                pattern: ^([a-z0-9.-]+/)?[A-Za-z0-9]([A-Za-z0-9_.-]*[A-Za-z0-9])?$
                type: string
              updater:
                description: Updater is external if left out.
                maxProperties: 1
                properties:
                  external:
                    description: External leaves the drained node to something else,
                      and waits until it is at the target or has been replaced.
                    type: object
                  job:
                    description: |-
                      Job is a Job template, with metadata and spec, that is run once on each node. Its containers get STILE_NODE,
                      STILE_NODE_GROUP and STILE_KUBE_VERSION. It runs in the plan's namespace, as the plan's service account.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name must have no dot, and 63 characters at most
          rule: size(self.metadata.name) <= 63 && !self.metadata.name.contains('.')
        - message: control-plane and default take no selector, and every other group
            needs one
          rule: has(self.spec.selector) != (self.metadata.name in ['control-plane',
            'default'])
        - message: 'the control plane goes first, one node at a time: it takes no
            order or maxUnavailable'
          rule: self.metadata.name != 'control-plane' || !has(self.spec.order) &&
            (!has(self.spec.maxUnavailable) || string(self.spec.maxUnavailable) ==
            '1')
        - fieldPath: .spec.maxUnavailable
          message: must be a number from 1, or 1% to 100%
          rule: '!has(self.spec.maxUnavailable) || (type(self.spec.maxUnavailable)
            == int ? self.spec.maxUnavailable >= 1 && self.spec.maxUnavailable <=
            1000000 : self.spec.maxUnavailable.matches(''^(100|[1-9][0-9]?)%$''))'
        - fieldPath: .spec.selector
          message: an operator is In or NotIn, with values, or Exists or DoesNotExist,
            with none
          rule: '!has(self.spec.selector) || !has(self.spec.selector.matchExpressions)
            || self.spec.selector.matchExpressions.all(e, has(e.values) && size(e.values)
            > 0 ? e.operator == ''In'' || e.operator == ''NotIn'' : e.operator ==
            ''Exists'' || e.operator == ''DoesNotExist'')'
    served: true
    storage: true
    subresources: {}
