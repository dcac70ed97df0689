{{/* Names are fixed: a cluster has one controller, which finds its policy and webhooks by name. */}}
{{- define "stile.selector" -}}
app.kubernetes.io/name: stile
{{- end }}

{{- define "stile.labels" -}}
{{ include "stile.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
{{- end }}

{{- define "stile.user" -}}
system:serviceaccount:{{ .Release.Namespace }}:stile
{{- end }}

{{/* Takes a list of the top context and a path. The controller fills in the caBundle. */}}
{{- define "stile.webhook" -}}
{{- $top := index . 0 -}}
admissionReviewVersions: [v1]
sideEffects: None
failurePolicy: Ignore
timeoutSeconds: 5
clientConfig:
  {{- if $top.Values.webhook.url }}
  url: {{ print $top.Values.webhook.url (index . 1) | quote }}
  {{- else }}
  service: {namespace: {{ $top.Release.Namespace | quote }}, name: stile, port: 443, path: {{ index . 1 }}}
  {{- end }}
{{- end }}
