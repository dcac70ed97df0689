{{- /* The controller runs nothing unless this policy is in force, so it is not optional. */}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: stile
  labels: {{- include "stile.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [stile.dev]
        apiVersions: ["*"]
        resources: [updateplans, updateplans/status, fleetclusters, fleetclusters/status, nodegroups]
        operations: [CREATE, UPDATE]
  variables:
    - name: user
      expression: request.userInfo.username
    - name: isController
      expression: variables.user == '{{ include "stile.user" . }}'
    - name: isStatus
      expression: request.?subResource.orValue('') == 'status'
    - name: specChanges
      expression: "!variables.isStatus && (oldObject == null || object.spec != oldObject.spec)"
    # Labels and finalizers steer nothing, and the garbage collector must be able to write them.
    - name: steers
      expression: >-
        !variables.isController && (variables.isStatus || variables.specChanges ||
        object.metadata.?annotations[?'stile.dev/vouched'].orValue('') !=
        oldObject.metadata.?annotations[?'stile.dev/vouched'].orValue(''))
    - name: account
      expression: object.spec.?serviceAccountName.orValue('')
    - name: formerAccount
      expression: "oldObject == null ? '' : oldObject.spec.?serviceAccountName.orValue('')"
    # What the steps that are let go say, and who is named for it.
    - name: formerMarks
      expression: >-
        oldObject == null ? [] : oldObject.spec.steps.map(s, {{ include "stile.marks" . }})
  validations:
    - expression: "!object.metadata.?annotations[?'stile.dev/probe'].hasValue()"
      message: stile's policy is in force
    {{- range list "account" "formerAccount" }}
    - expression: >-
        !variables.steers || variables.{{ . }} == '' ||
        variables.user == 'system:serviceaccount:' + request.namespace + ':' + variables.{{ . }} ||
        ['use', 'impersonate'].exists(verb, authorizer.group('').resource('serviceaccounts')
        .namespace(request.namespace).name(variables.{{ . }}).check(verb).allowed())
      reason: Forbidden
      messageExpression: >-
        variables.user + ' may neither use nor impersonate the service account ' + request.namespace + '/' +
        variables.{{ . }} + ', which this ' + request.kind.kind + ' acts as'
    {{- end }}
    # Any plan may come to run a group's Job, as whichever account it has.
    - expression: >-
        request.kind.kind != 'NodeGroup' || !variables.specChanges || !object.spec.?updater.?job.hasValue() ||
        ['use', 'impersonate'].exists(verb, authorizer.group('').resource('serviceaccounts').check(verb).allowed())
      reason: Forbidden
      messageExpression: >-
        'a NodeGroup\'s Job runs as the service account of any plan, and ' + variables.user +
        ' may neither use nor impersonate every service account'
    - expression: >-
        request.kind.kind != 'UpdatePlan' || variables.isController || !variables.specChanges ||
        object.spec.steps.all(s, s.?commencedBy.orValue('') == variables.user ||
        s.?commencedBy.orValue('') == '' && !s.?commence.orValue(false) && !s.?confirmed.orValue(false) &&
        size(s.?skipGates.orValue([])) == 0 ||
        ({{ include "stile.marks" . }}) in variables.formerMarks)
      reason: Forbidden
      messageExpression: >-
        'a step that you commence, confirm or skip a gate of must have commencedBy: "' + variables.user +
        '", and that of any other must stay as it is'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: stile-webhooks
  labels: {{- include "stile.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
        operations: [UPDATE]
  matchConditions:
    - name: the-controller
      expression: request.userInfo.username == '{{ include "stile.user" . }}'
  validations:
    - expression: >-
        size(object.webhooks) == size(oldObject.webhooks) && dyn(object.webhooks).all(w,
        dyn(oldObject.webhooks).exists(o, size(w) == size(o) &&
        w.all(key, key == 'clientConfig' || key in o && w[key] == o[key]) &&
        w.clientConfig.?url == o.clientConfig.?url && w.clientConfig.?service == o.clientConfig.?service))
      reason: Forbidden
      message: stile's controller may change only the caBundle of its webhooks
{{- range list "stile" "stile-webhooks" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ . }}
  labels: {{- include "stile.labels" $ | nindent 4 }}
spec:
  policyName: {{ . }}
  validationActions: [Deny]
{{- end }}
{{- define "stile.marks" -}}
s.id + ' ' + string(s.?commence.orValue(false)) + ' ' + string(s.?confirmed.orValue(false)) + ' ' + s.?skipGates.orValue([]).join(',') + ' ' + s.?commencedBy.orValue('')
{{- end }}
