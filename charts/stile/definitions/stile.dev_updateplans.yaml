---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: updateplans.stile.dev
spec:
  group: stile.dev
  names:
    categories:
    - stile
    kind: UpdatePlan
    listKind: UpdatePlanList
    plural: updateplans
    singular: updateplan
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.target
      name: Target
      type: string
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .status.progress
      name: Done
      type: string
    - jsonPath: .status.step
      name: Step
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .spec.source
      name: Source
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'An UpdatePlan is an upgrade of one cluster as data: what happens,
          in which order, who feels it and how long it takes.'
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
            description: UpdatePlanSpec is what is to be done, and how much of it
              may go ahead.
            properties:
              abort:
                description: Abort ends the plan as soon as it is between steps, or
                  at one that is only waiting.
                type: boolean
              accepted:
                description: Accepted lists the findings and records that were accepted
                  in planning, as --accept takes them.
                items:
                  type: string
                type: array
              blockingOperations:
                description: BlockingOperations keep a step from starting while they
                  run.
                items:
                  description: An ObjectCondition is a CEL expression over each object
                    of a kind.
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
              cluster:
                description: Cluster is the name that people know the cluster by.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: cluster cannot change
                  rule: self == oldSelf
              clusterID:
                description: ClusterID is the UID of the cluster's kube-system namespace.
                  Where it is set, the plan runs nowhere else.
                type: string
              components:
                description: Components are those that the steps change, and those
                  that they depend on.
                items:
                  description: A Component is one installed thing, and the way to
                    whatever owns it.
                  properties:
                    dependsOn:
                      description: DependsOn holds the ids of the components that
                        must be healthy for it to be changed.
                      items:
                        type: string
                      type: array
                    deployer:
                      enum:
                      - helm
                      - helmfile
                      - flux
                      - argocd
                      - argocd-helm
                      - terraform
                      - fleet
                      - kustomize
                      - k3s
                      type: string
                    id:
                      description: 'ID is what steps know it by: its name, and its
                        namespace too where two share that.'
                      maxLength: 100
                      type: string
                    name:
                      description: Name is that of its Helm release.
                      type: string
                    namespace:
                      type: string
                    owner:
                      description: Owner is the HelmRelease, Application or like object
                        that declares it.
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - apiVersion
                      - kind
                      - name
                      type: object
                    storageDriver:
                      description: StorageDriver is configmap where Helm does not
                        store the release in Secrets.
                      enum:
                      - secret
                      - configmap
                      type: string
                    storageNamespace:
                      description: StorageNamespace holds the Helm release, where
                        that is not Namespace.
                      type: string
                  required:
                  - deployer
                  - id
                  - name
                  - namespace
                  type: object
                maxItems: 500
                type: array
                x-kubernetes-list-map-keys:
                - id
                x-kubernetes-list-type: map
              conduct:
                description: A ConductPolicy says what follows from a component's
                  misbehaviour during the run.
                properties:
                  accepted:
                    description: Accepted lists the ids of the violations that hold
                      nothing up.
                    items:
                      type: string
                    type: array
                  onViolation:
                    description: OnViolation is Hold, the default, to keep the next
                      step waiting until a violation is accepted, or Report.
                    enum:
                    - Hold
                    - Report
                    type: string
                type: object
              rollbackOf:
                description: RollbackOf names the plan that this one is the way back
                  from. It waits for neither health nor a window.
                maxLength: 253
                type: string
              serviceAccountName:
                description: |-
                  ServiceAccountName is the account, in the plan's namespace, that the controller runs the plan as. The controller
                  leaves a plan without one alone.
                maxLength: 253
                type: string
              settle:
                description: Settle is how long a component must stay healthy before
                  its step is completed.
                pattern: ^([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m|h)){1,2}([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m))?$
                type: string
              skipped:
                description: Skipped lists what could not be checked in planning.
                items:
                  type: string
                type: array
              source:
                description: Source names what runs before the plan.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: source cannot change
                  rule: self == oldSelf
              steps:
                description: Steps run strictly in this order.
                items:
                  description: A Step is one thing that a plan does.
                  properties:
                    action:
                      description: An Action is what a step does. Exactly one field
                        is set.
                      maxProperties: 1
                      minProperties: 1
                      properties:
                        adopt:
                          description: Adopt hands objects to the component's Helm
                            release.
                          properties:
                            objects:
                              items:
                                description: An ObjectRef names an object.
                                properties:
                                  apiVersion:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                  namespace:
                                    description: Namespace is empty for a cluster-scoped
                                      object.
                                    type: string
                                required:
                                - apiVersion
                                - kind
                                - name
                                type: object
                              type: array
                          required:
                          - objects
                          type: object
                        applyCRDs:
                          description: ApplyCRDs puts CRDs of a chart in place, server-side,
                            and waits until they are served.
                          properties:
                            chart:
                              description: A Chart is one version of a Helm chart.
                              properties:
                                digest:
                                  description: Digest identifies its content, however
                                    it was packed. It is empty only where the chart
                                    could not be read.
                                  type: string
                                name:
                                  type: string
                                path:
                                  description: Path is where a chart that was at hand
                                    lay. stile apply keeps a copy in the cluster for
                                    whoever takes over.
                                  type: string
                                repository:
                                  description: Repository is empty for a chart that
                                    was at hand. It never holds a login.
                                  type: string
                                version:
                                  type: string
                              required:
                              - name
                              - version
                              type: object
                            crds:
                              items:
                                type: string
                              minItems: 1
                              type: array
                            values:
                              description: Values are those of the upgrade, for CRDs
                                that are templates.
                              properties:
                                set:
                                  description: Set lists the values that come or change.
                                  items:
                                    description: A Value is what stands at a path.
                                      With neither Value nor SecretKeyRef it is null,
                                      which deletes a chart's default.
                                    properties:
                                      path:
                                        description: A ValuePath is a path of map
                                          keys in a chart's values.
                                        items:
                                          type: string
                                        minItems: 1
                                        type: array
                                      secretKeyRef:
                                        description: SecretKeyRef stands for a value
                                          that looks secret. The key holds it as JSON.
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      value:
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - path
                                    type: object
                                  type: array
                                unset:
                                  description: Unset lists the paths of the values
                                    that go.
                                  items:
                                    description: A ValuePath is a path of map keys
                                      in a chart's values.
                                    items:
                                      type: string
                                    minItems: 1
                                    type: array
                                  type: array
                              type: object
                          required:
                          - chart
                          - crds
                          type: object
                        backUp:
                          description: BackUp saves objects, and reads them back.
                          properties:
                            crds:
                              description: CRDs names those that are saved with all
                                their objects.
                              items:
                                type: string
                              type: array
                            objects:
                              items:
                                description: An ObjectRef names an object.
                                properties:
                                  apiVersion:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                  namespace:
                                    description: Namespace is empty for a cluster-scoped
                                      object.
                                    type: string
                                required:
                                - apiVersion
                                - kind
                                - name
                                type: object
                              type: array
                          type: object
                        delete:
                          description: Delete removes an object that is in the way.
                            A CRD takes its objects with it.
                          properties:
                            object:
                              description: An ObjectRef names an object.
                              properties:
                                apiVersion:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  description: Namespace is empty for a cluster-scoped
                                    object.
                                  type: string
                              required:
                              - apiVersion
                              - kind
                              - name
                              type: object
                          required:
                          - object
                          type: object
                        editPin:
                          description: |-
                            EditPin changes a component's version where a repository holds it, and waits until the change has reached whatever
                            reads it.
                          properties:
                            cluster:
                              description: Cluster is the repository's name for the
                                cluster, where it has several.
                              type: string
                            file:
                              description: File holds the pin, named from the repository's
                                top.
                              type: string
                            folder:
                              description: Folder is the part of the repository that
                                is read, from its top.
                              type: string
                            from:
                              description: From is the pin as it stands.
                              type: string
                            to:
                              type: string
                            via:
                              description: |-
                                Via is commit, to push to the checkout's branch; pull-request, to push a branch of its own; or edit, to change
                                the file and no more.
                              enum:
                              - commit
                              - pull-request
                              - edit
                              type: string
                          required:
                          - from
                          - to
                          - via
                          type: object
                        keep:
                          description: Keep marks objects so that the component's
                            deployer spares them.
                          properties:
                            objects:
                              items:
                                description: An ObjectRef names an object.
                                properties:
                                  apiVersion:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                  namespace:
                                    description: Namespace is empty for a cluster-scoped
                                      object.
                                    type: string
                                required:
                                - apiVersion
                                - kind
                                - name
                                type: object
                              type: array
                          required:
                          - objects
                          type: object
                        manual:
                          description: A Manual step is work for a person. It waits
                            until it is confirmed.
                          properties:
                            blocks:
                              description: 'Blocks marks a step that cannot be confirmed:
                                its cause must be mended, and a new plan made.'
                              type: boolean
                            cause:
                              description: Cause says why it is needed.
                              type: string
                            instructions:
                              type: string
                            run:
                              description: Run is a shell command that helps. stile
                                shows it, and never runs it.
                              type: string
                          required:
                          - instructions
                          type: object
                        migrateObjects:
                          description: MigrateObjects writes every object of a CRD
                            again, and then trims its storedVersions.
                          properties:
                            crd:
                              type: string
                            version:
                              description: Version becomes the storage version, and
                                the only one stored.
                              type: string
                          required:
                          - crd
                          - version
                          type: object
                        patch:
                          description: Patch changes an object in a way that the deployer's
                            own patch would not.
                          properties:
                            object:
                              description: An ObjectRef names an object.
                              properties:
                                apiVersion:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  description: Namespace is empty for a cluster-scoped
                                    object.
                                  type: string
                              required:
                              - apiVersion
                              - kind
                              - name
                              type: object
                            patch:
                              description: Patch is JSON. Applying it twice must do
                                no more than applying it once.
                              type: string
                            type:
                              enum:
                              - merge
                              - json
                              type: string
                          required:
                          - object
                          - patch
                          - type
                          type: object
                        recreate:
                          description: Recreate deletes an object, so that the upgrade
                            that is joined to it makes it anew.
                          properties:
                            object:
                              description: An ObjectRef names an object.
                              properties:
                                apiVersion:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  description: Namespace is empty for a cluster-scoped
                                    object.
                                  type: string
                              required:
                              - apiVersion
                              - kind
                              - name
                              type: object
                            orphan:
                              description: Orphan leaves what the object owns, such
                                as pods and claims.
                              type: boolean
                            podSelector:
                              description: PodSelector chooses the orphaned pods of
                                a StatefulSet that are deleted after it.
                              type: string
                          required:
                          - object
                          type: object
                        restore:
                          description: Restore makes the objects of a backup again,
                            where they no longer exist.
                          properties:
                            plan:
                              description: Plan made the backup. It is empty for this
                                one.
                              type: string
                            step:
                              description: Step is the id of the step that made it.
                              type: string
                          required:
                          - step
                          type: object
                        rewriteManifest:
                          description: RewriteManifest renames APIs that are no longer
                            served in the manifest of the component's stored Helm
                            release.
                          properties:
                            apis:
                              items:
                                description: A RenamedAPI is a kind's old API version
                                  and its new one.
                                properties:
                                  from:
                                    type: string
                                  kind:
                                    type: string
                                  to:
                                    description: To is empty for a kind with no successor,
                                      whose objects leave the manifest.
                                    type: string
                                required:
                                - from
                                - kind
                                type: object
                              type: array
                          required:
                          - apis
                          type: object
                        rollBack:
                          description: A RollBack takes a component back through its
                            deployer, and waits until it is healthy.
                          properties:
                            from:
                              description: From is the version that is left.
                              type: string
                            to:
                              description: To is the state to go back to, as the upgrade's
                                checkpoint recorded it.
                              properties:
                                pin:
                                  description: Pin is what its HelmRelease or Application
                                    asked for, where that is a range or a digest.
                                  type: string
                                revision:
                                  description: Revision is Helm's.
                                  format: int32
                                  type: integer
                                secret:
                                  description: Secret, beside the plan, holds the
                                    fields of that object other than the pin which
                                    the upgrade changes.
                                  type: string
                                version:
                                  description: Version is the chart's. It is empty
                                    where the component was not installed.
                                  type: string
                              type: object
                          required:
                          - to
                          type: object
                        uninstall:
                          description: An Uninstall removes a component through its
                            deployer.
                          properties:
                            version:
                              description: Version is the one that is removed.
                              type: string
                          type: object
                        updateNodes:
                          description: UpdateNodes cordons, drains and updates the
                            nodes of one group.
                          properties:
                            group:
                              description: Group names a NodeGroup. The groups control-plane
                                and default exist without one.
                              maxLength: 63
                              type: string
                            nodes:
                              description: Nodes is how many nodes were planned for.
                              format: int32
                              type: integer
                            planned:
                              description: Planned is the group as it was planned
                                for. The step goes by it only while there is no such
                                NodeGroup.
                              properties:
                                drain:
                                  description: Drain says which pods may be evicted,
                                    and how long they are waited for. No setting overrides
                                    a budget.
                                  properties:
                                    deleteEmptyDirData:
                                      description: DeleteEmptyDirData evicts pods
                                        with an emptyDir volume, whose data is lost.
                                        Without it they hold up the drain.
                                      type: boolean
                                    evictUnmanagedPods:
                                      description: EvictUnmanagedPods evicts pods
                                        that no controller makes again. Without it
                                        they hold up the drain.
                                      type: boolean
                                    gracePeriod:
                                      description: GracePeriod replaces each pod's
                                        own time to shut down.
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
                                    rule: type(self) != int || self >= 0 && self <=
                                      1000000
                                order:
                                  description: Order places the group among the workers,
                                    lowest first. Groups without one follow. Ties
                                    go by name, default last.
                                  format: int32
                                  type: integer
                                returnTimeout:
                                  description: |-
                                    ReturnTimeout is how long a drained node may take to be Ready at the target before it stops the group. If left
                                    out, it is twice TimePerNode, and five minutes more at least.
                                  pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$
                                  type: string
                                selector:
                                  description: Selector picks nodes by their labels.
                                    A node that several groups select belongs to the
                                    one that goes first.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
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
                                  description: TimePerNode is how long one node is
                                    expected to take, from cordon to uncordon. It
                                    is 5m if left out.
                                  pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$
                                  type: string
                                topologyKey:
                                  description: TopologyKey is a node label. Only nodes
                                    that agree in it are updated together.
                                  maxLength: 317
                                  pattern: ^([a-z0-9.-]+/)?[A-Za-z0-9]([A-Za-z0-9_.-]*[A-Za-z0-9])?$
                                  type: string
                                updater:
                                  description: Updater is external if left out.
                                  maxProperties: 1
                                  properties:
                                    external:
                                      description: External leaves the drained node
                                        to something else, and waits until it is at
                                        the target or has been replaced.
                                      type: object
                                    job:
                                      description: |-
                                        Job is a Job template, with metadata and spec, that is run once on each node. Its containers get STILE_NODE,
                                        STILE_NODE_GROUP and STILE_KUBE_VERSION. It runs in the plan's namespace, as the plan's service account.
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  type: object
                              type: object
                            rounds:
                              description: Rounds is how many of them come one after
                                another. Later estimates divide the step's duration
                                by it.
                              format: int32
                              type: integer
                            version:
                              description: Version is the target, as 1.35 or 1.35.2.
                                A kubelet of that version or a later one is at the
                                target.
                              pattern: ^1\.[0-9]+(\.[0-9]+)?$
                              type: string
                          required:
                          - group
                          - version
                          type: object
                        upgrade:
                          description: |-
                            An Upgrade brings a component to a chart through its deployer, or installs it, and waits until it is healthy.
                            After an EditPin, the deployer has the new pin already.
                          properties:
                            chart:
                              description: A Chart is one version of a Helm chart.
                              properties:
                                digest:
                                  description: Digest identifies its content, however
                                    it was packed. It is empty only where the chart
                                    could not be read.
                                  type: string
                                name:
                                  type: string
                                path:
                                  description: Path is where a chart that was at hand
                                    lay. stile apply keeps a copy in the cluster for
                                    whoever takes over.
                                  type: string
                                repository:
                                  description: Repository is empty for a chart that
                                    was at hand. It never holds a login.
                                  type: string
                                version:
                                  type: string
                              required:
                              - name
                              - version
                              type: object
                            forceConflicts:
                              description: ForceConflicts takes fields from their
                                other managers.
                              type: boolean
                            from:
                              description: From is the version before it, and empty
                                for an install.
                              type: string
                            healthCheck:
                              description: 'HealthCheck is a catalog''s check of the
                                new version: the text of a Chainsaw test.'
                              type: string
                            serverSide:
                              description: ServerSide has the deployer apply server-side,
                                whatever it did before.
                              type: boolean
                            values:
                              description: Values say how the values that a release
                                has become those that it is to have. The rest stay
                                as they are.
                              properties:
                                set:
                                  description: Set lists the values that come or change.
                                  items:
                                    description: A Value is what stands at a path.
                                      With neither Value nor SecretKeyRef it is null,
                                      which deletes a chart's default.
                                    properties:
                                      path:
                                        description: A ValuePath is a path of map
                                          keys in a chart's values.
                                        items:
                                          type: string
                                        minItems: 1
                                        type: array
                                      secretKeyRef:
                                        description: SecretKeyRef stands for a value
                                          that looks secret. The key holds it as JSON.
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                      value:
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - path
                                    type: object
                                  type: array
                                unset:
                                  description: Unset lists the paths of the values
                                    that go.
                                  items:
                                    description: A ValuePath is a path of map keys
                                      in a chart's values.
                                    items:
                                      type: string
                                    minItems: 1
                                    type: array
                                  type: array
                              type: object
                            wayBack:
                              description: A WayBack is how an upgrade is undone.
                              properties:
                                byHand:
                                  description: ByHand lists what only a person can
                                    do before the rollback. With any, a failed upgrade
                                    is left as it is.
                                  items:
                                    description: A Manual step is work for a person.
                                      It waits until it is confirmed.
                                    properties:
                                      blocks:
                                        description: 'Blocks marks a step that cannot
                                          be confirmed: its cause must be mended,
                                          and a new plan made.'
                                        type: boolean
                                      cause:
                                        description: Cause says why it is needed.
                                        type: string
                                      instructions:
                                        type: string
                                      run:
                                        description: Run is a shell command that helps.
                                          stile shows it, and never runs it.
                                        type: string
                                    required:
                                    - instructions
                                    type: object
                                  type: array
                                fixes:
                                  description: Fixes come before the rollback.
                                  items:
                                    description: |-
                                      A Fix is an action on the cluster's objects that clears the way for an upgrade or a rollback. Exactly one field is
                                      set. Each backs up what it deletes or rewrites.
                                    maxProperties: 1
                                    minProperties: 1
                                    properties:
                                      adopt:
                                        description: Adopt hands objects to the component's
                                          Helm release.
                                        properties:
                                          objects:
                                            items:
                                              description: An ObjectRef names an object.
                                              properties:
                                                apiVersion:
                                                  type: string
                                                kind:
                                                  type: string
                                                name:
                                                  type: string
                                                namespace:
                                                  description: Namespace is empty
                                                    for a cluster-scoped object.
                                                  type: string
                                              required:
                                              - apiVersion
                                              - kind
                                              - name
                                              type: object
                                            type: array
                                        required:
                                        - objects
                                        type: object
                                      applyCRDs:
                                        description: ApplyCRDs puts CRDs of a chart
                                          in place, server-side, and waits until they
                                          are served.
                                        properties:
                                          chart:
                                            description: A Chart is one version of
                                              a Helm chart.
                                            properties:
                                              digest:
                                                description: Digest identifies its
                                                  content, however it was packed.
                                                  It is empty only where the chart
                                                  could not be read.
                                                type: string
                                              name:
                                                type: string
                                              path:
                                                description: Path is where a chart
                                                  that was at hand lay. stile apply
                                                  keeps a copy in the cluster for
                                                  whoever takes over.
                                                type: string
                                              repository:
                                                description: Repository is empty for
                                                  a chart that was at hand. It never
                                                  holds a login.
                                                type: string
                                              version:
                                                type: string
                                            required:
                                            - name
                                            - version
                                            type: object
                                          crds:
                                            items:
                                              type: string
                                            minItems: 1
                                            type: array
                                          values:
                                            description: Values are those of the upgrade,
                                              for CRDs that are templates.
                                            properties:
                                              set:
                                                description: Set lists the values
                                                  that come or change.
                                                items:
                                                  description: A Value is what stands
                                                    at a path. With neither Value
                                                    nor SecretKeyRef it is null, which
                                                    deletes a chart's default.
                                                  properties:
                                                    path:
                                                      description: A ValuePath is
                                                        a path of map keys in a chart's
                                                        values.
                                                      items:
                                                        type: string
                                                      minItems: 1
                                                      type: array
                                                    secretKeyRef:
                                                      description: SecretKeyRef stands
                                                        for a value that looks secret.
                                                        The key holds it as JSON.
                                                      properties:
                                                        key:
                                                          type: string
                                                        name:
                                                          type: string
                                                      required:
                                                      - key
                                                      - name
                                                      type: object
                                                    value:
                                                      x-kubernetes-preserve-unknown-fields: true
                                                  required:
                                                  - path
                                                  type: object
                                                type: array
                                              unset:
                                                description: Unset lists the paths
                                                  of the values that go.
                                                items:
                                                  description: A ValuePath is a path
                                                    of map keys in a chart's values.
                                                  items:
                                                    type: string
                                                  minItems: 1
                                                  type: array
                                                type: array
                                            type: object
                                        required:
                                        - chart
                                        - crds
                                        type: object
                                      backUp:
                                        description: BackUp saves objects, and reads
                                          them back.
                                        properties:
                                          crds:
                                            description: CRDs names those that are
                                              saved with all their objects.
                                            items:
                                              type: string
                                            type: array
                                          objects:
                                            items:
                                              description: An ObjectRef names an object.
                                              properties:
                                                apiVersion:
                                                  type: string
                                                kind:
                                                  type: string
                                                name:
                                                  type: string
                                                namespace:
                                                  description: Namespace is empty
                                                    for a cluster-scoped object.
                                                  type: string
                                              required:
                                              - apiVersion
                                              - kind
                                              - name
                                              type: object
                                            type: array
                                        type: object
                                      delete:
                                        description: Delete removes an object that
                                          is in the way. A CRD takes its objects with
                                          it.
                                        properties:
                                          object:
                                            description: An ObjectRef names an object.
                                            properties:
                                              apiVersion:
                                                type: string
                                              kind:
                                                type: string
                                              name:
                                                type: string
                                              namespace:
                                                description: Namespace is empty for
                                                  a cluster-scoped object.
                                                type: string
                                            required:
                                            - apiVersion
                                            - kind
                                            - name
                                            type: object
                                        required:
                                        - object
                                        type: object
                                      keep:
                                        description: Keep marks objects so that the
                                          component's deployer spares them.
                                        properties:
                                          objects:
                                            items:
                                              description: An ObjectRef names an object.
                                              properties:
                                                apiVersion:
                                                  type: string
                                                kind:
                                                  type: string
                                                name:
                                                  type: string
                                                namespace:
                                                  description: Namespace is empty
                                                    for a cluster-scoped object.
                                                  type: string
                                              required:
                                              - apiVersion
                                              - kind
                                              - name
                                              type: object
                                            type: array
                                        required:
                                        - objects
                                        type: object
                                      migrateObjects:
                                        description: MigrateObjects writes every object
                                          of a CRD again, and then trims its storedVersions.
                                        properties:
                                          crd:
                                            type: string
                                          version:
                                            description: Version becomes the storage
                                              version, and the only one stored.
                                            type: string
                                        required:
                                        - crd
                                        - version
                                        type: object
                                      patch:
                                        description: Patch changes an object in a
                                          way that the deployer's own patch would
                                          not.
                                        properties:
                                          object:
                                            description: An ObjectRef names an object.
                                            properties:
                                              apiVersion:
                                                type: string
                                              kind:
                                                type: string
                                              name:
                                                type: string
                                              namespace:
                                                description: Namespace is empty for
                                                  a cluster-scoped object.
                                                type: string
                                            required:
                                            - apiVersion
                                            - kind
                                            - name
                                            type: object
                                          patch:
                                            description: Patch is JSON. Applying it
                                              twice must do no more than applying
                                              it once.
                                            type: string
                                          type:
                                            enum:
                                            - merge
                                            - json
                                            type: string
                                        required:
                                        - object
                                        - patch
                                        - type
                                        type: object
                                      recreate:
                                        description: Recreate deletes an object, so
                                          that the upgrade that is joined to it makes
                                          it anew.
                                        properties:
                                          object:
                                            description: An ObjectRef names an object.
                                            properties:
                                              apiVersion:
                                                type: string
                                              kind:
                                                type: string
                                              name:
                                                type: string
                                              namespace:
                                                description: Namespace is empty for
                                                  a cluster-scoped object.
                                                type: string
                                            required:
                                            - apiVersion
                                            - kind
                                            - name
                                            type: object
                                          orphan:
                                            description: Orphan leaves what the object
                                              owns, such as pods and claims.
                                            type: boolean
                                          podSelector:
                                            description: PodSelector chooses the orphaned
                                              pods of a StatefulSet that are deleted
                                              after it.
                                            type: string
                                        required:
                                        - object
                                        type: object
                                      restore:
                                        description: Restore makes the objects of
                                          a backup again, where they no longer exist.
                                        properties:
                                          plan:
                                            description: Plan made the backup. It
                                              is empty for this one.
                                            type: string
                                          step:
                                            description: Step is the id of the step
                                              that made it.
                                            type: string
                                        required:
                                        - step
                                        type: object
                                      rewriteManifest:
                                        description: RewriteManifest renames APIs
                                          that are no longer served in the manifest
                                          of the component's stored Helm release.
                                        properties:
                                          apis:
                                            items:
                                              description: A RenamedAPI is a kind's
                                                old API version and its new one.
                                              properties:
                                                from:
                                                  type: string
                                                kind:
                                                  type: string
                                                to:
                                                  description: To is empty for a kind
                                                    with no successor, whose objects
                                                    leave the manifest.
                                                  type: string
                                              required:
                                              - from
                                              - kind
                                              type: object
                                            type: array
                                        required:
                                        - apis
                                        type: object
                                    type: object
                                  maxItems: 100
                                  type: array
                                outlook:
                                  description: Outlook is that of stile check. After
                                    a one-way upgrade no rollback is tried.
                                  enum:
                                  - clean
                                  - manual
                                  - one-way
                                  - unknown
                                  type: string
                                reasons:
                                  items:
                                    type: string
                                  type: array
                              required:
                              - outlook
                              type: object
                          required:
                          - chart
                          - wayBack
                          type: object
                      type: object
                    checks:
                      description: 'Checks are a record''s: each must hold for every
                        object that it selects.'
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
                      type: array
                    commence:
                      description: Commence lets the step go when its turn comes.
                      type: boolean
                    commencedBy:
                      description: CommencedBy is the user who last commenced or confirmed
                        it, or skipped one of its gates.
                      type: string
                    component:
                      description: Component is the id of the component that it is
                        for.
                      type: string
                    confirmed:
                      description: Confirmed says that a person has done what a manual
                        step asks.
                      type: boolean
                    constraints:
                      description: Constraints say what is no longer possible once
                        it has run, and what it needs.
                      items:
                        type: string
                      type: array
                    description:
                      items:
                        type: string
                      type: array
                    duration:
                      description: Duration is how long a step takes.
                      properties:
                        deadline:
                          description: Deadline is how long after its start it fails.
                            With none, it goes on trying.
                          pattern: ^([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m|h)){1,2}([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m))?$
                          type: string
                        eta:
                          pattern: ^([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m|h)){1,2}([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m))?$
                          type: string
                        info:
                          description: Info shows the sum behind the estimate.
                          items:
                            type: string
                          type: array
                      required:
                      - eta
                      type: object
                    expect:
                      description: Expect is the world as it was planned for.
                      properties:
                        kubeVersion:
                          description: KubeVersion is the cluster's major and minor
                            version, as 1.34.
                          type: string
                        objects:
                          items:
                            description: An ExpectedObject is the state of an object
                              that a step acts on.
                            properties:
                              absent:
                                description: Absent says that there is no such object.
                                type: boolean
                              apiVersion:
                                type: string
                              generation:
                                description: Generation is that of its spec, where
                                  a change to that matters.
                                format: int64
                                type: integer
                              kind:
                                type: string
                              name:
                                type: string
                              namespace:
                                description: Namespace is empty for a cluster-scoped
                                  object.
                                type: string
                              uid:
                                description: UID tells it from another of the same
                                  name.
                                type: string
                            required:
                            - apiVersion
                            - kind
                            - name
                            type: object
                          type: array
                        release:
                          description: Release is how the component is installed.
                          properties:
                            absent:
                              description: Absent says that it is not installed.
                              type: boolean
                            revision:
                              description: Revision is Helm's newest deployed one,
                                where that is known beforehand.
                              format: int32
                              type: integer
                            version:
                              description: Version is the chart's.
                              type: string
                          type: object
                        unused:
                          description: Unused names the CRDs that have no objects.
                          items:
                            type: string
                          type: array
                      type: object
                    granularity:
                      enum:
                      - cluster
                      - machine
                      type: string
                    id:
                      maxLength: 100
                      pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                      type: string
                    impact:
                      description: Impact is who feels a step.
                      properties:
                        info:
                          items:
                            type: string
                          type: array
                        outages:
                          description: Outages names the workloads that are down from
                            this step until the last that is joined to it has completed.
                          items:
                            description: An ObjectRef names an object.
                            properties:
                              apiVersion:
                                type: string
                              kind:
                                type: string
                              name:
                                type: string
                              namespace:
                                description: Namespace is empty for a cluster-scoped
                                  object.
                                type: string
                            required:
                            - apiVersion
                            - kind
                            - name
                            type: object
                          type: array
                        users:
                          description: A Level is how much something is felt.
                          enum:
                          - none
                          - minor
                          - major
                          type: string
                        workloads:
                          description: A Level is how much something is felt.
                          enum:
                          - none
                          - minor
                          - major
                          type: string
                      required:
                      - users
                      - workloads
                      type: object
                    joined:
                      description: |-
                        Joined says that it follows the step before it at once, since that one leaves something down or half done.
                        Joined steps start only when all of them are commenced, and no gate but world stands between them.
                      type: boolean
                    name:
                      type: string
                    reversible:
                      description: Reversible is false for a step that cannot be undone.
                        The first of those is the point of no return.
                      type: boolean
                    skipGates:
                      description: SkipGates names the gates that it passes without
                        their holding.
                      items:
                        description: A Gate is a condition that must hold before a
                          step starts.
                        enum:
                        - window
                        - conduct
                        - world
                        - operations
                        - checks
                        - health
                        type: string
                      maxItems: 10
                      type: array
                      x-kubernetes-list-type: set
                    suspend:
                      description: Suspend says that the component's reconciler would
                        undo the step, and is suspended while it runs.
                      type: boolean
                  required:
                  - action
                  - duration
                  - granularity
                  - id
                  - impact
                  - name
                  - reversible
                  type: object
                  x-kubernetes-validations:
                  - message: only a manual step can be confirmed
                    rule: '!has(self.confirmed) || !self.confirmed || has(self.action.manual)'
                maxItems: 1000
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - id
                x-kubernetes-list-type: map
              target:
                description: Target names what runs after it.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: target cannot change
                  rule: self == oldSelf
              windows:
                description: Windows are the times at which a step may start. With
                  none, it may at any time.
                items:
                  description: A Window is a time of the week.
                  properties:
                    days:
                      description: Days are those on which it opens. With none, it
                        opens every day.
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
            required:
            - cluster
            - settle
            - source
            - steps
            - target
            type: object
            x-kubernetes-validations:
            - message: an abort cannot be taken back
              rule: '!has(oldSelf.abort) || !oldSelf.abort || has(self.abort) && self.abort'
            - message: 'components cannot change: make a new plan'
              rule: has(self.components) == has(oldSelf.components) && (!has(self.components)
                || self.components == oldSelf.components)
            - message: rollbackOf cannot change
              rule: has(self.rollbackOf) == has(oldSelf.rollbackOf) && (!has(self.rollbackOf)
                || self.rollbackOf == oldSelf.rollbackOf)
          status:
            description: Status is empty until the first step is commenced.
            properties:
              conditions:
                description: Conditions has Completed and Failed, for kubectl wait.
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
              endedAt:
                format: date-time
                type: string
              message:
                type: string
              observedGeneration:
                format: int64
                type: integer
              progress:
                description: Progress counts the completed steps, as 2/5.
                type: string
              startedAt:
                format: date-time
                type: string
              status:
                description: A State is how a plan or a step stands.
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
              step:
                description: Step is the id of the step that runs, is next, or ended
                  the plan.
                type: string
              steps:
                items:
                  description: StepStatus is how one step stands.
                  properties:
                    checkpoint:
                      description: A Checkpoint is what an action stores before it
                        acts, so that it can be run again.
                      properties:
                        fix:
                          description: A FixCheckpoint is how far a fix has got.
                          properties:
                            backup:
                              description: Backup is where its first backup is, once
                                that has been read back.
                              type: string
                            continue:
                              description: Continue is where a list goes on.
                              type: string
                            generation:
                              description: Generation is that of the CRD whose objects
                                it writes. Under another one, they are all written
                                again.
                              format: int64
                              type: integer
                            objects:
                              description: Objects counts those that are done.
                              format: int64
                              type: integer
                            part:
                              description: Part tells which fix of a step's way back
                                it is for. It is empty for the step's own action.
                              type: string
                            uid:
                              description: UID is that of the object that it deletes
                                or migrates, so that a successor is never taken for
                                it.
                              type: string
                          type: object
                        nodes:
                          description: 'A NodesCheckpoint is what an UpdateNodes cannot
                            keep on the nodes: that some are gone, and others should
                            come.'
                          properties:
                            size:
                              description: Size is how many nodes the group has once
                                an external updater has replaced those that it removed.
                              format: int32
                              type: integer
                            unreplaced:
                              description: Unreplaced names the removed nodes whose
                                replacements are overdue.
                              items:
                                type: string
                              type: array
                          type: object
                        pin:
                          description: A PinCheckpoint is what a step has done about
                            a pin.
                          properties:
                            asked:
                              description: 'Asked is the last thing that the step
                                has asked of the component''s owner: upgrade or rollback.'
                              type: string
                            branch:
                              type: string
                            commit:
                              description: Commit and Branch are saved before they
                                are pushed.
                              type: string
                            edited:
                              description: Edited says that the edit is pushed, or
                                written.
                              type: boolean
                          type: object
                        reached:
                          description: Reached is how far an upgrade has got. While
                            it is empty, any part of the new version may be applied.
                          enum:
                          - Prepared
                          - Hooks
                          - Applied
                          type: string
                        release:
                          description: A ReleaseCheckpoint is a component's last good
                            state, before its upgrade.
                          properties:
                            pin:
                              description: Pin is what its HelmRelease or Application
                                asked for, where that is a range or a digest.
                              type: string
                            revision:
                              description: Revision is Helm's.
                              format: int32
                              type: integer
                            secret:
                              description: Secret, beside the plan, holds the fields
                                of that object other than the pin which the upgrade
                                changes.
                              type: string
                            version:
                              description: Version is the chart's. It is empty where
                                the component was not installed.
                              type: string
                          type: object
                      type: object
                    duration:
                      description: Duration is how long it took, once it has ended.
                      pattern: ^([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m|h)){1,2}([0-9]{1,6}(\.[0-9]+)?(ns|us|µs|ms|s|m))?$
                      type: string
                    failure:
                      description: Failure is set from the moment that it is given
                        up.
                      properties:
                        at:
                          format: date-time
                          type: string
                        cause:
                          type: string
                        fixes:
                          description: Fixes counts those of the way back that are
                            done.
                          format: int32
                          type: integer
                        rollback:
                          description: Rollback is empty until it is known, and for
                            a step that is no upgrade.
                          enum:
                          - Succeeded
                          - Failed
                          - NotTried
                          type: string
                      required:
                      - at
                      - cause
                      type: object
                    gate:
                      description: Gate is the one that keeps it from starting.
                      enum:
                      - window
                      - conduct
                      - world
                      - operations
                      - checks
                      - health
                      type: string
                    id:
                      type: string
                    message:
                      type: string
                    name:
                      type: string
                    number:
                      description: Number is its place in the plan, from 1.
                      format: int32
                      minimum: 1
                      type: integer
                    phase:
                      description: Phase is the part of a started step that runs.
                      enum:
                      - Acting
                      - Verifying
                      - RollingBack
                      - VerifyingRollback
                      - CleaningUp
                      type: string
                    startedAt:
                      format: date-time
                      type: string
                    status:
                      description: A State is how a plan or a step stands.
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
                    waiting:
                      description: Waiting says that it has nothing under way, so
                        that the plan can be aborted here.
                      type: boolean
                  required:
                  - id
                  - name
                  - number
                  - status
                  type: object
                maxItems: 1000
                type: array
              suspended:
                description: Suspended is the id of the component whose reconciler
                  the run has suspended, or is about to.
                type: string
              violations:
                description: Violations are the breaches of the rules of conduct that
                  were seen.
                items:
                  description: A Violation is a breach of a rule of conduct.
                  properties:
                    component:
                      type: string
                    from:
                      format: date-time
                      type: string
                    id:
                      description: ID is RULE:COMPONENT:STEP, with the step that ran
                        or was next.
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
                type: array
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a step that has started cannot be edited, moved or removed, nor
            its commence taken back
          rule: '!has(oldSelf.status) || !has(oldSelf.status.steps) || oldSelf.status.steps.all(s,
            !has(s.startedAt) || s.number > size(oldSelf.spec.steps) || s.number <=
            size(self.spec.steps) && self.spec.steps[s.number - 1] == oldSelf.spec.steps[s.number
            - 1])'
    served: true
    storage: true
    subresources:
      status: {}
