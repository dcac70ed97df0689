apiVersion: apps/v1
kind: Deployment
metadata:
  name: stile
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "stile.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: RollingUpdate
    {{- if and .Values.volume.claim (eq (int .Values.replicas) 1) }}
    # The claim may be ReadWriteOnce, so the old pod must let go of it first.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    # A version that does not get ready leaves the old pods there to roll it back.
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels: {{- include "stile.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "stile.labels" . | nindent 8 }}
      annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: tmp}
    spec:
      serviceAccountName: stile
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        # Otherwise every start would make the backups readable by the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          {{- with .Values.image }}
          {{- $version := ternary (print "@" .digest) (print ":" (.tag | default $.Chart.AppVersion)) (ne .digest "") }}
          image: {{ print .repository $version | quote }}
          {{- end }}
          args:
            - controller
            - --lease-duration={{ .Values.leaseDuration }}
            - --webhook-address=:{{ .Values.webhook.port }}
            {{- range .Values.accounts }}
            - --account={{ .namespace }}/{{ .name }}
            {{- end }}
            {{- if .Values.volume.claim }}
            - --state-dir=/var/lib/stile
            {{- end }}
            {{- if .Values.charts.caConfigMap }}
            - --ca-file=/etc/stile/ca.crt
            {{- end }}
            {{- if .Values.agent.cluster }}
            - --agent-cluster={{ .Values.agent.cluster }}
            - --agent-account={{ .Values.agent.account }}
            {{- range .Values.agent.trustedRepositories }}
            - {{ print "--trusted-repository=" . | quote }}
            {{- end }}
            {{- end }}
          {{- with .Values.env }}
          env: {{ toJson . }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
            - {name: webhook, containerPort: {{ .Values.webhook.port }}}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.volume.claim }}
            - {name: data, mountPath: /var/lib/stile}
            {{- end }}
            {{- if .Values.charts.caConfigMap }}
            - {name: ca, mountPath: /etc/stile, readOnly: true}
            {{- end }}
      volumes:
        # For the checkouts of GitOps clusters.
        - {name: tmp, emptyDir: {}}
        {{- with .Values.volume.claim }}
        - {name: data, persistentVolumeClaim: {claimName: {{ quote . }}}}
        {{- end }}
        {{- with .Values.charts.caConfigMap }}
        - {name: ca, configMap: {name: {{ quote . }}}}
        {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "stile.selector" . | nindent 14 }}
      {{- range $key := list "priorityClassName" "nodeSelector" "tolerations" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stile
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "stile.labels" . | nindent 4 }}
spec:
  # One pod may always go, even the only one, so the controller can drain the node that it runs on.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "stile.selector" . | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  name: stile
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "stile.labels" . | nindent 4 }}
spec:
  selector: {{- include "stile.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
