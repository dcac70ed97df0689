---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: fleetclusters.stile.dev
spec:
  group: stile.dev
  names:
    categories:
    - stile
    kind: FleetCluster
    listKind: FleetClusterList
    plural: fleetclusters
    singular: fleetcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.channel
      name: Channel
      type: string
    - jsonPath: .spec.pinnedVersion
      name: Pinned
      type: string
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.availableVersion
      name: Available
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .status.controllerVersion
      name: Controller
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'A FleetCluster is a cluster that takes PlatformReleases: the
          one that the controller runs in.'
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
            description: FleetClusterSpec says which releases a cluster takes, and
              how.
            properties:
              channel:
                default: stable
                description: A Channel says how proven a release is, and how proven
                  a cluster wants it.
                enum:
                - stable
                - candidate
                - edge
                type: string
              distribution:
                description: Distribution is for a cluster that does not tell its
                  own.
                type: string
              pinnedVersion:
                description: PinnedVersion wins over the channel. The cluster still
                  takes that version's hotfixes.
                maxLength: 63
                pattern: ^v?(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)(-[0-9a-z]+([.-][0-9a-z]+)*)?$
                type: string
              plans:
                description: PlanSettings go into each plan that is made for a cluster.
                properties:
                  accept:
                    description: Accept lists findings and records, as --accept takes
                      them.
                    items:
                      type: string
                    type: array
                  blockingOperations:
                    description: BlockingOperations also keep a guarded HelmRelease
                      or Application from changing its version.
                    items:
                      description: An ObjectCondition is a CEL expression over each
                        object of a kind.
                      properties:
                        apiVersion:
                          type: string
                        description:
                          description: Description says it in words.
                          type: string
                        expression:
                          description: Expression is CEL over the variable "object".
                          type: string
                        kind:
                          type: string
                        labelSelector:
                          type: string
                        namespace:
                          description: Namespace is empty for all of them.
                          type: string
                      required:
                      - apiVersion
                      - expression
                      - kind
                      type: object
                    maxItems: 50
                    type: array
                  conduct:
                    description: A ConductPolicy says what follows from a component's
                      misbehaviour during the run.
                    properties:
                      accepted:
                        description: Accepted lists the ids of the violations that
                          hold nothing up.
                        items:
                          type: string
                        type: array
                      onViolation:
                        description: OnViolation is Hold, the default, to keep the
                          next step waiting until a violation is accepted, or Report.
                        enum:
                        - Hold
                        - Report
                        type: string
                    type: object
                  settle:
                    description: Settle is how long a component must stay healthy
                      before its step is completed.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration, such as 30s
                      rule: duration(self) >= duration('0s')
                  windows:
                    items:
                      description: A Window is a time of the week.
                      properties:
                        days:
                          description: Days are those on which it opens. With none,
                            it opens every day.
                          items:
                            enum:
                            - Mon
                            - Tue
                            - Wed
                            - Thu
                            - Fri
                            - Sat
                            - Sun
                            type: string
                          maxItems: 7
                          type: array
                        end:
                          description: 'End is when it closes: on the next day, unless
                            it is after Start.'
                          pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                          type: string
                        start:
                          description: Start is when it opens, as 22:00.
                          pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                          type: string
                        timeZone:
                          description: TimeZone is an IANA name, and UTC if left out.
                          type: string
                      required:
                      - end
                      - start
                      type: object
                    maxItems: 50
                    type: array
                type: object
              serviceAccountName:
                description: ServiceAccountName is the account, in this namespace,
                  that the cluster is read as and that its plans run as.
                maxLength: 253
                minLength: 1
                type: string
            required:
            - serviceAccountName
            type: object
          status:
            description: FleetClusterStatus is what a cluster runs, and what it could.
            properties:
              availableVersion:
                description: AvailableVersion is the release that it is offered.
                type: string
              controllerVersion:
                description: ControllerVersion is that of the stile which wrote this
                  status.
                type: string
              message:
                type: string
              observedGeneration:
                format: int64
                type: integer
              passedOver:
                description: PassedOver lists the newer releases that the cluster
                  does not admit, the newest first.
                items:
                  description: PassedOver is a release, with the first line of its
                    compatibility that a cluster fails.
                  properties:
                    field:
                      description: Field is such as compatibility.kubernetes.
                      type: string
                    message:
                      type: string
                    version:
                      type: string
                  required:
                  - field
                  - message
                  - version
                  type: object
                type: array
              plan:
                description: Plan names the UpdatePlan for that release, or the one
                  that is under way.
                type: string
              since:
                description: Since is when it reached that version.
                format: date-time
                type: string
              version:
                description: Version is the release that it runs. It is empty until
                  the cluster has taken one, or is found to match one.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name may have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
