{{- range $name, $workload := .Values.workloads }}
---
apiVersion: apps/v1
kind: {{ .kind }}
metadata:
  name: {{ $name }}
  labels:
    helm.sh/chart: shop-{{ $.Chart.Version }}
spec:
  {{- with .replicas }}
  replicas: {{ . }}
  {{- end }}
  {{- if eq $name "operator" }}
  strategy: {type: {{ $.Values.strategy }}}
  {{- end }}
  selector:
    matchLabels: {app: {{ $name }}}
  template:
    metadata:
      labels:
        app: {{ $name }}
        sandbox.stile.dev/ready-after: 100ms
        {{- if eq $name $.Values.broken }}
        sandbox.stile.dev/never-ready: "true"
        {{- end }}
    spec:
      containers:
      - {name: main, image: "example.org/{{ $name }}:{{ $.Values.tag | default $.Chart.Version }}"}
{{- end }}
