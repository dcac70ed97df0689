---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: fleets.stile.dev
spec:
  group: stile.dev
  names:
    categories:
    - stile
    kind: Fleet
    listKind: FleetList
    plural: fleets
    singular: fleet
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.clusters
      name: Clusters
      type: integer
    - jsonPath: .spec.paused
      name: Paused
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A Fleet is the order in which clusters take a release, and what
          each wave must show before the next one starts.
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
            description: FleetSpec is how releases are rolled out.
            properties:
              agentTimeout:
                description: 'AgentTimeout is how long an agent may take to answer
                  before its cluster is unreachable: 5m if left out.'
                type: string
                x-kubernetes-validations:
                - message: must be a duration of 1s at least, such as 5m
                  rule: duration(self) >= duration('1s')
              approvals:
                description: Approvals are what people have allowed. stile fleet approve,
                  expedite and resume add them.
                items:
                  description: An Approval is one thing that a person has allowed
                    of a release.
                  properties:
                    accept:
                      items:
                        type: string
                      type: array
                    at:
                      format: date-time
                      type: string
                    attempt:
                      description: Attempt and Digest tell which plan of the cluster
                        was read. Another is not approved.
                      format: int32
                      type: integer
                    by:
                      description: By is the user who gave it. The hub's admission
                        policy keeps it true.
                      maxLength: 500
                      type: string
                    cluster:
                      description: Cluster is NAMESPACE/NAME.
                      maxLength: 127
                      type: string
                    confirm:
                      description: Confirm lists that plan's manual steps that are
                        done, and Accept its violations that hold nothing up.
                      items:
                        type: string
                      type: array
                    digest:
                      maxLength: 100
                      type: string
                    failures:
                      description: Failures are those that no longer count toward
                        a budget.
                      items:
                        description: An AttemptRef names one thing that went wrong
                          with an attempt at a release.
                        properties:
                          attempt:
                            format: int32
                            type: integer
                          cluster:
                            description: Cluster is NAMESPACE/NAME.
                            type: string
                          fault:
                            description: Fault is left out where its plan has failed.
                            enum:
                            - Misbehaved
                            - Undone
                            type: string
                        required:
                        - attempt
                        - cluster
                        type: object
                      type: array
                    reason:
                      maxLength: 500
                      type: string
                    type:
                      description: An ApprovalType is what an approval allows.
                      enum:
                      - Wave
                      - Cluster
                      - Expedite
                      - Resume
                      type: string
                    unproven:
                      description: Unproven lets that wave start even if the one before
                        it has proved nothing.
                      type: boolean
                    version:
                      description: A PlatformVersion is a semantic version in lower
                        case. 1.4.2-hotfix.1 follows 1.4.2.
                      maxLength: 63
                      pattern: ^v?(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)(-[0-9a-z]+([.-][0-9a-z]+)*)?$
                      type: string
                    wave:
                      description: Wave is the one that may start, or whose burn-in
                        is cut short. An Expedite with none is for every wave.
                      maxLength: 63
                      type: string
                  required:
                  - at
                  - by
                  - type
                  - version
                  type: object
                  x-kubernetes-validations:
                  - message: an approval of the type Wave needs a wave
                    rule: self.type != 'Wave' || has(self.wave)
                  - message: an approval of the type Cluster needs a cluster, an attempt
                      and a digest
                    rule: self.type != 'Cluster' || has(self.cluster) && has(self.attempt)
                      && has(self.digest)
                  - message: an approval of the type Expedite needs a reason
                    rule: self.type != 'Expedite' || has(self.reason)
                maxItems: 500
                type: array
                x-kubernetes-list-type: atomic
              discovery:
                description: Discovery makes a release of each new version of a chart.
                properties:
                  channelAnnotation:
                    description: 'ChannelAnnotation is the chart''s annotation that
                      names its channel: stile.dev/channel if left out.'
                    type: string
                  chart:
                    maxLength: 180
                    minLength: 1
                    type: string
                  interval:
                    description: 'Interval is how often the repository is read: 10m
                      if left out.'
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of 1s at least, such as 10m
                      rule: duration(self) >= duration('1s')
                  name:
                    description: Name is that of the Helm release, where that is not
                      Chart.
                    maxLength: 53
                    type: string
                  namespace:
                    maxLength: 63
                    minLength: 1
                    type: string
                  repository:
                    description: Repository is the address of a chart repository or
                      an OCI folder, with no login.
                    maxLength: 2000
                    pattern: ^(https?|oci)://[^/@?#\s]+(/[^?#\s]*)?$
                    type: string
                  serviceAccountName:
                    description: ServiceAccountName is one of the controller's accounts
                      in stile-system. Its imagePullSecrets are the logins.
                    maxLength: 253
                    type: string
                  versions:
                    description: Versions is a range as a record writes it, such as
                      ">=1.4.0 <2.0.0".
                    type: string
                required:
                - chart
                - namespace
                - repository
                type: object
              paused:
                description: Paused starts no plan, and has those that are under way
                  pause before their next step.
                type: boolean
              policy:
                description: A FleetPolicy is what may happen to a cluster with no
                  person asked.
                properties:
                  fixes:
                    description: Fixes are the kinds that a plan may make. A plan
                      with any other waits for approval.
                    items:
                      description: A FixKind is the key of a fix in a step's action.
                      enum:
                      - backUp
                      - restore
                      - applyCRDs
                      - migrateObjects
                      - adopt
                      - keep
                      - recreate
                      - delete
                      - patch
                      - rewriteManifest
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                  onFailure:
                    description: OnFailure is RollBack if left out.
                    enum:
                    - RollBack
                    - Stop
                    type: string
                type: object
              waves:
                description: Waves take each release in this order.
                items:
                  description: A Wave is a group of clusters that take a release together.
                  properties:
                    approval:
                      description: Approval is Manual where it takes no release until
                        a person says so, and Automatic if left out.
                      enum:
                      - Automatic
                      - Manual
                      type: string
                    burnIn:
                      description: BurnIn is how long it must stay healthy on a release
                        before the next wave starts.
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration, such as 24h
                        rule: duration(self) >= duration('0s')
                    failureBudget:
                      anyOf:
                      - type: integer
                      - type: string
                      description: 'FailureBudget is how many of its clusters may
                        fail or misbehave before the release is halted: 0 if left
                        out.'
                      pattern: ^([1-9]?[0-9]|100)%$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be from 0 to 1000000, or a percentage
                        rule: type(self) in [string] || self >= 0 && self <= 1000000
                    maxConcurrent:
                      anyOf:
                      - type: integer
                      - type: string
                      description: 'MaxConcurrent is how many of its clusters may
                        be upgraded at once, as 5 or 10%: 1 if left out.'
                      pattern: ^([1-9][0-9]?|100)%$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be from 1 to 1000000, or a percentage
                        rule: type(self) in [string] || self >= 1 && self <= 1000000
                    maxUnhealthy:
                      anyOf:
                      - type: integer
                      - type: string
                      description: |-
                        MaxUnhealthy is how many of the clusters that took a release may have trouble without the burn-in starting over:
                        0 if left out.
                      pattern: ^([1-9]?[0-9]|100)%$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be from 0 to 1000000, or a percentage
                        rule: type(self) in [string] || self >= 0 && self <= 1000000
                    minClusters:
                      description: 'MinClusters is how many must have burnt a release
                        in for the next wave to need no approval: 1 if left out.'
                      format: int32
                      minimum: 0
                      type: integer
                    name:
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                      type: string
                    pinnedVersion:
                      description: PinnedVersion is for its clusters that have no
                        pin of their own.
                      maxLength: 63
                      pattern: ^v?(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)(-[0-9a-z]+([.-][0-9a-z]+)*)?$
                      type: string
                    windows:
                      description: Windows are the times at which its clusters may
                        be upgraded. With none, they may at any time.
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
                            description: 'End is when it closes: on the next day,
                              unless it is after Start.'
                            pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                            type: string
                          start:
                            description: Start is when it opens, as 22:00.
                            pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                            type: string
                          timeZone:
                            description: TimeZone is an IANA name, and UTC if left
                              out.
                            type: string
                        required:
                        - end
                        - start
                        type: object
                      maxItems: 50
                      type: array
                  required:
                  - name
                  type: object
                maxItems: 50
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: two waves have one name
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
            required:
            - waves
            type: object
          status:
            description: FleetStatus is all that the hub remembers of a fleet, beside
              each cluster's own status.
            properties:
              clusters:
                format: int32
                type: integer
              conditions:
                description: Conditions has Discovered, for a fleet that discovers
                  releases.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              message:
                type: string
              observedGeneration:
                format: int64
                type: integer
              rollouts:
                description: Rollouts are those of the releases that a cluster runs
                  or waits for, and those with failures. The newest is first.
                items:
                  description: A Rollout is one release's way through the waves.
                  properties:
                    channel:
                      description: Channel is the release's. After a promotion, the
                        clusters that see it anew go wave by wave too.
                      enum:
                      - stable
                      - candidate
                      - edge
                      type: string
                    failures:
                      description: Failures are the attempts that have failed or misbehaved.
                      items:
                        description: A FailedAttempt is one that counts toward its
                          wave's budget, unless an approval forgives it.
                        properties:
                          attempt:
                            format: int32
                            type: integer
                          cluster:
                            description: Cluster is NAMESPACE/NAME.
                            type: string
                          fault:
                            description: Fault is left out where its plan has failed.
                            enum:
                            - Misbehaved
                            - Undone
                            type: string
                          wave:
                            type: string
                        required:
                        - attempt
                        - cluster
                        - wave
                        type: object
                      type: array
                    halt:
                      description: Halt is set from the moment that a wave is past
                        its failure budget, until a person resumes the release.
                      properties:
                        at:
                          format: date-time
                          type: string
                        message:
                          type: string
                        wave:
                          type: string
                      required:
                      - at
                      - message
                      - wave
                      type: object
                    steps:
                      items:
                        description: A StepTime is how long a step takes, its settling
                          included.
                        properties:
                          id:
                            type: string
                          took:
                            type: string
                        required:
                        - id
                        - took
                        type: object
                      type: array
                    took:
                      description: Took is the median time that clusters' plans have
                        taken, and Steps that of each step.
                      type: string
                    version:
                      type: string
                    waves:
                      items:
                        description: WaveStatus is how one wave stands with one release.
                        properties:
                          burnInEnds:
                            format: date-time
                            type: string
                          burntIn:
                            format: int32
                            type: integer
                          burntInAt:
                            description: BurntInAt is when its clusters were seen
                              to be healthy after that, and BurntIn how many were.
                            format: date-time
                            type: string
                          healthySince:
                            description: HealthySince is when the burn-in last began,
                              and BurnInEnds when it is over if there is no trouble.
                            format: date-time
                            type: string
                          message:
                            type: string
                          name:
                            type: string
                          passedOver:
                            format: int32
                            type: integer
                          pending:
                            format: int32
                            type: integer
                          phase:
                            description: A WavePhase is where a wave is with a release.
                            enum:
                            - Waiting
                            - AwaitingApproval
                            - Updating
                            - Troubled
                            - BurningIn
                            - Unproven
                            - Done
                            type: string
                          startedAt:
                            description: StartedAt is when the first of its clusters
                              was let go. From then on, the waves before it have had
                              their say.
                            format: date-time
                            type: string
                          updated:
                            description: Updated counts its clusters that run the
                              release, Pending those that it still waits for, and
                              PassedOver the rest.
                            format: int32
                            type: integer
                        required:
                        - name
                        - phase
                        type: object
                      type: array
                  required:
                  - version
                  type: object
                type: array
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
