{{- define "stile.binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "stile.labels" .top | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ if .namespace }}Role{{ else }}ClusterRole{{ end }}, name: {{ .name }}}
subjects:
  - {kind: ServiceAccount, name: stile, namespace: {{ .top.Release.Namespace | quote }}}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: stile
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "stile.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stile-controller
  labels: {{- include "stile.labels" . | nindent 4 }}
rules:
  - apiGroups: [stile.dev]
    resources: [updateplans, fleets, fleetclusters, platformreleases, nodegroups]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      {{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
      - {{ base $path | trimPrefix "stile.dev_" | trimSuffix ".yaml" }}.stile.dev
      {{- end }}
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [stile]
    verbs: [get, list, watch]
  # For their caBundle. The policy stile-webhooks keeps the controller from changing anything else.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [stile]
    verbs: [get, list, watch, patch]
  # For the message of a plan whose account is not listed.
  - apiGroups: [stile.dev]
    resources: [updateplans/status]
    verbs: [update]
  - apiGroups: [stile.dev]
    resources: [fleetclusters/status]
    verbs: [update, patch]
  - apiGroups: [stile.dev]
    resources: [fleets/status]
    verbs: [patch]
  # For discovery, which never edits a release.
  - apiGroups: [stile.dev]
    resources: [platformreleases]
    verbs: [create]
  # Each member has a namespace of its own, and a fleet's events go to default.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
{{- include "stile.binding" (dict "top" . "name" "stile-controller") }}
---
# All that an agent may do outside its own namespace. stile fleet join binds it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stile-agent
  labels: {{- include "stile.labels" . | nindent 4 }}
rules:
  - apiGroups: [stile.dev]
    resources: [platformreleases]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: stile-controller
  # The cluster's Lease, which stile apply takes too, is here wherever the controller is.
  namespace: stile-system
  labels: {{- include "stile.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [stile-controller, stile-run]
    verbs: [get, update]
  # For the leader's election, and for the dry run that shows the policy to be in force.
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [stile.dev]
    resources: [updateplans]
    verbs: [create]
  {{- if .Values.agent.cluster }}
  # The way to the hub. The agent keeps its token there, and its last order for a start while the hub is away.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [stile-hub]
    verbs: [get, patch]
  {{- end }}
{{- include "stile.binding" (dict "top" . "name" "stile-controller" "namespace" "stile-system") }}
{{- $names := dict }}
{{- range .Values.accounts }}
{{- $_ := set $names .namespace (append (get $names .namespace | default list) .name) }}
{{- end }}
{{- range $namespace, $accounts := $names }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: stile-plans
  namespace: {{ quote $namespace }}
  labels: {{- include "stile.labels" $ | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: {{ toJson $accounts }}
    verbs: [impersonate]
  - apiGroups: [stile.dev]
    resources: [updateplans]
    verbs: [create, update, patch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
{{- include "stile.binding" (dict "top" $ "name" "stile-plans" "namespace" $namespace) }}
{{- end }}
