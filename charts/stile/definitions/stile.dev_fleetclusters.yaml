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
    - jsonPath: .spec.wave
      name: Wave
      type: string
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
    - jsonPath: .status.verdict
      name: Verdict
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .spec.mode
      name: Mode
      priority: 1
      type: string
    - jsonPath: .status.controllerVersion
      name: Controller
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'A FleetCluster is a cluster that takes PlatformReleases: the
          hub''s own, or a member of its fleet.'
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
              fleet:
                description: Fleet may be left out on a hub that has only one.
                maxLength: 63
                type: string
              git:
                description: Git is the repository that holds the cluster's pins.
                properties:
                  branch:
                    description: Branch is the repository's default one if left out.
                    maxLength: 253
                    type: string
                  cluster:
                    description: Cluster is the repository's name for the cluster,
                      where it has several.
                    maxLength: 253
                    type: string
                  folder:
                    description: Folder is the part of the repository that is read,
                      from its top.
                    maxLength: 1000
                    type: string
                  secretName:
                    description: |-
                      SecretName is a Secret in this namespace, with the keys of Flux's GitRepository: username and password, or
                      identity and known_hosts; and ca.crt.
                    maxLength: 253
                    minLength: 1
                    type: string
                  url:
                    description: URL has no password.
                    maxLength: 2000
                    pattern: ^(https?://|ssh://([A-Za-z0-9_][A-Za-z0-9._-]*@)?)[A-Za-z0-9\[][^/@?#\s]*/[^?#\s]+$
                    type: string
                required:
                - url
                type: object
              kubeconfig:
                description: Kubeconfig is the way to the cluster. It may run no program
                  and name no file.
                properties:
                  key:
                    default: kubeconfig
                    type: string
                  secretName:
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - secretName
                type: object
              mode:
                default: Local
                description: A Mode says who acts on a cluster.
                enum:
                - Local
                - Push
                - Pull
                - GitOps
                type: string
              pinnedVersion:
                description: PinnedVersion wins over its wave's, and over the channel.
                  The cluster still takes that version's hotfixes.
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
                  that the hub's own cluster is read as and that its plans run as.
                maxLength: 253
                minLength: 1
                type: string
              wave:
                description: Wave is one of its fleet's. With none, the hub's own
                  cluster gets a plan for each release, which a person commences.
                maxLength: 63
                minLength: 1
                type: string
            type: object
            x-kubernetes-validations:
            - message: the mode Local needs a serviceAccountName, and no other takes
                one
              rule: has(self.serviceAccountName) == (self.mode == 'Local')
            - message: the modes Push and GitOps need a kubeconfig, and no other takes
                one
              rule: has(self.kubeconfig) == (self.mode in ['Push', 'GitOps'])
            - message: the mode GitOps needs git, and no other takes it
              rule: has(self.git) == (self.mode == 'GitOps')
            - message: a cluster other than the hub's own needs a wave
              rule: has(self.wave) || self.mode == 'Local'
          status:
            description: |-
              FleetClusterStatus is what a cluster runs, and what it could. The hub writes the Direction, and whoever acts on the
              cluster the rest. They share one object, so that a go-ahead is either taken up or taken back, and never both.
            properties:
              answered:
                description: Answered is the serial of the last assignment that the
                  cluster was looked at after.
                format: int64
                type: integer
              assessment:
                description: An Assessment is a cluster's own check of a release,
                  and the outline of its plan. It holds no value of a chart.
                properties:
                  digest:
                    description: Digest identifies what the plan would do and what
                      was found. It is empty where there is no plan that can run.
                    type: string
                  eta:
                    description: ETA is the sum of the steps' estimates.
                    type: string
                  findings:
                    description: Findings are the gravest. OmittedFindings counts
                      the rest.
                    items:
                      description: A FindingSummary is a finding, or under the hazard
                        "record" a step that a record asks for.
                      properties:
                        accepted:
                          type: boolean
                        component:
                          type: string
                        hazard:
                          type: string
                        message:
                          type: string
                        object:
                          description: Object is such as Deployment kilns/kiln.
                          type: string
                        severity:
                          type: string
                        steps:
                          items:
                            description: Advice is one thing to do about a finding.
                            properties:
                              description:
                                type: string
                              run:
                                description: Run is a shell command. stile shows it,
                                  and never runs it.
                                type: string
                            required:
                            - description
                            type: object
                          maxItems: 10
                          type: array
                      required:
                      - component
                      - hazard
                      - message
                      - severity
                      type: object
                    maxItems: 50
                    type: array
                  fixes:
                    description: Fixes are the kinds that the plan makes.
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
                  moves:
                    items:
                      description: A MoveSummary is one component's way to a release.
                      properties:
                        from:
                          description: From is empty for an install.
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        rollback:
                          description: Rollback is the outlook, as stile check gives
                            it.
                          type: string
                        to:
                          type: string
                        verdict:
                          type: string
                      required:
                      - name
                      - verdict
                      type: object
                    maxItems: 500
                    type: array
                  needsPerson:
                    description: NeedsPerson says why no policy lets the plan go ahead
                      unread, such as a manual step or a downgrade.
                    type: string
                  obstacle:
                    description: Obstacle says why there is none. No approval gets
                      past it.
                    type: string
                  omittedFindings:
                    format: int32
                    type: integer
                  skipped:
                    description: Skipped lists what could not be checked.
                    items:
                      type: string
                    maxItems: 50
                    type: array
                  steps:
                    items:
                      description: A StepSummary is a step of a plan that lies in
                        another cluster.
                      properties:
                        component:
                          type: string
                        eta:
                          type: string
                        id:
                          maxLength: 100
                          type: string
                        manual:
                          description: Manual marks one that a person must do and
                            confirm.
                          type: boolean
                        name:
                          type: string
                        oneWay:
                          description: OneWay marks a step that cannot be undone.
                            The first of those is the point of no return.
                          type: boolean
                        startedAt:
                          format: date-time
                          type: string
                        status:
                          description: The rest is empty until the plan has begun.
                          enum:
                          - NotStarted
                          - Scheduled
                          - InProgress
                          - Stuck
                          - Paused
                          - Completed
                          - Failed
                          - Aborted
                          type: string
                        took:
                          type: string
                      required:
                      - eta
                      - id
                      - name
                      type: object
                    maxItems: 1000
                    type: array
                  version:
                    type: string
                required:
                - version
                type: object
              assignment:
                description: An Assignment is all that a cluster is told. With no
                  release, it only asks for a fresh look.
                properties:
                  accept:
                    items:
                      type: string
                    type: array
                  approvedBy:
                    description: ApprovedBy is the person who has let the cluster's
                      own plan go ahead.
                    type: string
                  askedAt:
                    format: date-time
                    type: string
                  attempt:
                    description: Attempt is the number of the one that may be made,
                      and Digest that of the assessment which it must still match.
                    format: int32
                    type: integer
                  confirm:
                    description: Confirm lists the manual steps that are done, and
                      Accept the violations that hold nothing up.
                    items:
                      type: string
                    type: array
                  digest:
                    type: string
                  estimates:
                    description: Estimates are the times that other clusters' steps
                      have taken.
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
                  generation:
                    description: Generation is that of the cluster's spec which a
                      go-ahead is for. After an edit, such as a pin, it is void.
                    format: int64
                    type: integer
                  onFailure:
                    description: OnFailure says what becomes of a failed plan's earlier
                      steps. The step that failed is rolled back in any case.
                    enum:
                    - RollBack
                    - Stop
                    type: string
                  order:
                    description: An Order is what a cluster is to do about its release.
                    enum:
                    - Wait
                    - Proceed
                    - Abort
                    type: string
                  release:
                    description: Release is the name of the PlatformRelease.
                    type: string
                  serial:
                    description: Serial rises whenever the hub wants an answer, and
                      AskedAt is when, by the hub's clock.
                    format: int64
                    type: integer
                  version:
                    type: string
                  windows:
                    description: Windows are the wave's, for a cluster that has none
                      of its own.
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
                    type: array
                required:
                - askedAt
                - serial
                type: object
              attempt:
                description: Attempt is the last that the cluster has made at a release.
                properties:
                  digest:
                    description: Digest is that of the assessment that it was begun
                      on.
                    type: string
                  endedAt:
                    description: EndedAt is empty for as long as the plan, or its
                      way back, may act.
                    format: date-time
                    type: string
                  message:
                    type: string
                  misbehaved:
                    description: Misbehaved says that one of them is not excused by
                      the cluster's own settings. It counts toward the failure budget.
                    type: boolean
                  needsPerson:
                    description: NeedsPerson says that it waits for a step to be confirmed,
                      or a violation to be accepted.
                    type: boolean
                  number:
                    description: Number counts the cluster's attempts at this version,
                      from 1.
                    format: int32
                    type: integer
                  rolledBack:
                    description: RolledBack says that the cluster is as it was before.
                    type: boolean
                  startedAt:
                    format: date-time
                    type: string
                  status:
                    description: Status is its plan's, and Failed from the moment
                      that a step is given up.
                    enum:
                    - NotStarted
                    - Scheduled
                    - InProgress
                    - Stuck
                    - Paused
                    - Completed
                    - Failed
                    - Aborted
                    type: string
                  steps:
                    items:
                      description: A StepSummary is a step of a plan that lies in
                        another cluster.
                      properties:
                        component:
                          type: string
                        eta:
                          type: string
                        id:
                          maxLength: 100
                          type: string
                        manual:
                          description: Manual marks one that a person must do and
                            confirm.
                          type: boolean
                        name:
                          type: string
                        oneWay:
                          description: OneWay marks a step that cannot be undone.
                            The first of those is the point of no return.
                          type: boolean
                        startedAt:
                          format: date-time
                          type: string
                        status:
                          description: The rest is empty until the plan has begun.
                          enum:
                          - NotStarted
                          - Scheduled
                          - InProgress
                          - Stuck
                          - Paused
                          - Completed
                          - Failed
                          - Aborted
                          type: string
                        took:
                          type: string
                      required:
                      - eta
                      - id
                      - name
                      type: object
                    maxItems: 1000
                    type: array
                  version:
                    maxLength: 63
                    type: string
                  violations:
                    items:
                      description: A Violation is a breach of a rule of conduct.
                      properties:
                        component:
                          type: string
                        from:
                          format: date-time
                          type: string
                        id:
                          description: ID is RULE:COMPONENT:STEP, with the step that
                            ran or was next.
                          type: string
                        message:
                          type: string
                        reason:
                          type: string
                        rule:
                          type: string
                        to:
                          format: date-time
                          type: string
                      required:
                      - component
                      - from
                      - id
                      - rule
                      type: object
                    maxItems: 50
                    type: array
                  work:
                    description: Work identifies the steps as they were planned. The
                      hub runs no plan that was edited in the cluster.
                    type: string
                required:
                - digest
                - number
                - startedAt
                - status
                - version
                type: object
              availableVersion:
                description: AvailableVersion is the release that it is offered.
                type: string
              channel:
                description: Channel is that of this release.
                enum:
                - stable
                - candidate
                - edge
                type: string
              conditions:
                description: Conditions are Connected, Authenticated, ControllersHealthy
                  and CRDsRegistered.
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
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              controllerVersion:
                description: ControllerVersion is that of the stile which acts on
                  the cluster.
                type: string
              facts:
                description: ClusterFacts are what a release's compatibility is held
                  against.
                properties:
                  components:
                    items:
                      description: An InstalledComponent is one that a cluster has.
                      properties:
                        chart:
                          description: Chart is left out where it is Name.
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        version:
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 500
                    type: array
                  crds:
                    description: CRDs answers for each that a release asks for.
                    items:
                      description: A CRDFact says whether a cluster serves a version
                        of a CRD.
                      properties:
                        name:
                          description: Name is such as certificates.cert-manager.io.
                          type: string
                        served:
                          type: boolean
                        version:
                          type: string
                      required:
                      - name
                      - served
                      - version
                      type: object
                    maxItems: 500
                    type: array
                  distribution:
                    type: string
                  id:
                    description: ID is the UID of the cluster's kube-system namespace.
                    type: string
                  incomplete:
                    description: Incomplete says that it may have other components
                      too.
                    type: boolean
                  kubeVersion:
                    type: string
                required:
                - kubeVersion
                type: object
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
                description: Plan names the UpdatePlan, in the cluster itself, for
                  the release on offer or the one that is under way.
                type: string
              reason:
                description: Reason is what a cluster that is Waiting waits for.
                enum:
                - EarlierWave
                - BurnIn
                - Approval
                - Window
                - Concurrency
                - Paused
                - Halted
                - NoWave
                type: string
              since:
                description: Since is when it reached that version.
                format: date-time
                type: string
              state:
                description: A ClusterState is how a cluster stands in its fleet.
                enum:
                - UpToDate
                - BurningIn
                - Assessing
                - Waiting
                - Updating
                - NeedsPerson
                - Failed
                - Pinned
                - Inadmissible
                - Unhealthy
                - Unreachable
                type: string
              verdict:
                description: Verdict is that of the Assessment.
                maxLength: 63
                type: string
              version:
                description: Version is the release that it runs. It is empty until
                  the cluster has taken one, or is found to match one.
                maxLength: 253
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
