---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: platformreleases.stile.dev
spec:
  group: stile.dev
  names:
    categories:
    - stile
    kind: PlatformRelease
    listKind: PlatformReleaseList
    plural: platformreleases
    singular: platformrelease
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .spec.channel
      name: Channel
      type: string
    - jsonPath: .spec.withdrawn
      name: Withdrawn
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'A PlatformRelease is one version of the platform: its components''
          pins, and the clusters that it fits.'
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
            description: PlatformReleaseSpec is what a release holds. What it does
              not name stays as a cluster has it.
            properties:
              channel:
                default: stable
                description: Channel is the most cautious one that sees it.
                enum:
                - stable
                - candidate
                - edge
                type: string
              compatibility:
                description: Compatibility is what a cluster must have to be offered
                  a release.
                properties:
                  companions:
                    items:
                      description: A Companion is a component that the release relies
                        on and does not bring.
                      properties:
                        atLeast:
                          description: AtLeast is the lowest version of its chart
                            that will do.
                          type: string
                        component:
                          description: Component is the name of its Helm release or
                            of its chart.
                          type: string
                        optional:
                          description: Optional says that it need not be installed.
                          type: boolean
                      required:
                      - atLeast
                      - component
                      type: object
                    type: array
                  crds:
                    items:
                      description: A ServedCRD is one version of a CRD.
                      properties:
                        name:
                          description: Name is such as certificates.cert-manager.io.
                          type: string
                        version:
                          type: string
                      required:
                      - name
                      - version
                      type: object
                    type: array
                  distributions:
                    description: Distributions are such as eks, gke, aks, openshift,
                      k3s or rke2.
                    items:
                      type: string
                    type: array
                  kubernetes:
                    description: Kubernetes is a range as a record writes it, such
                      as ">=1.32.0 <1.36.0".
                    type: string
                type: object
              components:
                description: Components pin its charts.
                items:
                  description: A ReleasedComponent is one Helm release at one version
                    of its chart. A cluster that lacks it has it installed.
                  properties:
                    chart:
                      description: Chart is the chart's name, where that is not Name.
                      maxLength: 253
                      type: string
                    name:
                      description: Name is that of the Helm release.
                      maxLength: 53
                      minLength: 1
                      type: string
                    namespace:
                      maxLength: 63
                      minLength: 1
                      type: string
                    repository:
                      description: Repository is the address of a chart repository
                        or an OCI folder, with no login.
                      maxLength: 2000
                      pattern: ^(https?|oci)://[^/@?#\s]+(/[^?#\s]*)?$
                      type: string
                    values:
                      description: Values are laid over those that the cluster has
                        for it. Anyone who may read releases sees them.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    version:
                      description: Version is the chart's, and no range.
                      maxLength: 128
                      pattern: ^v?[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$
                      type: string
                  required:
                  - name
                  - namespace
                  - repository
                  - version
                  type: object
                maxItems: 500
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - namespace
                - name
                x-kubernetes-list-type: map
              recipe:
                description: Recipe is the text of a recipe that carries its catalog.
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: 'recipe cannot change: make a new release'
                  rule: self == oldSelf
              records:
                additionalProperties:
                  type: string
                description: Records holds the text of upgrade records, by the name
                  of the component that each is for.
                type: object
              version:
                description: A PlatformVersion is a semantic version in lower case.
                  1.4.2-hotfix.1 follows 1.4.2.
                maxLength: 63
                pattern: ^v?(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)(-[0-9a-z]+([.-][0-9a-z]+)*)?$
                type: string
                x-kubernetes-validations:
                - message: 'version cannot change: make a new release'
                  rule: self == oldSelf
              withdrawn:
                description: Withdrawn keeps it from being offered to any cluster.
                type: boolean
            required:
            - version
            type: object
            x-kubernetes-validations:
            - message: give components or a recipe, and not both
              rule: has(self.components) != has(self.recipe)
            - message: 'components cannot change: make a new release'
              rule: has(self.components) == has(oldSelf.components) && (!has(self.components)
                || self.components == oldSelf.components)
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
