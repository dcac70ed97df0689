{{- /* Both fail open. Rights are checked by the policy, which needs no running pod. */}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: stile
  labels: {{- include "stile.labels" . | nindent 4 }}
webhooks:
  - name: stamp.stile.dev
    {{- include "stile.webhook" (list . "/stamp") | nindent 4 }}
    rules:
      - {apiGroups: [stile.dev], apiVersions: [v1alpha1], resources: [updateplans], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: not-the-controllers-edit-or-probe
        expression: >-
          request.userInfo.username != '{{ include "stile.user" . }}' ||
          request.operation == 'CREATE' && !request.?dryRun.orValue(false)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: stile
  labels: {{- include "stile.labels" . | nindent 4 }}
webhooks:
  - name: guard.stile.dev
    {{- include "stile.webhook" (list . "/guard") | nindent 4 }}
    rules:
      - {apiGroups: [helm.toolkit.fluxcd.io], apiVersions: ["*"], resources: [helmreleases], operations: [UPDATE]}
      - {apiGroups: [argoproj.io], apiVersions: ["*"], resources: [applications], operations: [UPDATE]}
    matchConditions:
      - name: guarded
        expression: object.metadata.?labels[?'stile.dev/guard'].orValue('{{ .Values.webhook.guardAll }}') == 'true'
      - name: spec-changes
        expression: object.spec != oldObject.spec
