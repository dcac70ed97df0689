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
        resources: [updateplans, updateplans/status, fleets, fleets/status, fleetclusters, fleetclusters/status, nodegroups,
          platformreleases]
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
    {{- range $name, $of := dict "notes" "object" "formerNotes" "oldObject" }}
    - name: {{ $name }}
      expression: "{{ $of }} == null ? {} : {{ $of }}.metadata.?annotations.orValue({})"
    {{- end }}
    # A new owner can have it deleted, and a new finalizer kept. The garbage collector must be able to remove both.
    - name: metadataSteers
      expression: >-
        [variables.notes, variables.formerNotes].exists(notes, notes.exists(key,
        key.startsWith('stile.dev/') && variables.notes[?key] != variables.formerNotes[?key])) ||
        object.metadata.?finalizers.orValue([]).exists(f, !(f in oldObject.metadata.?finalizers.orValue([]))) ||
        object.metadata.?ownerReferences.orValue([]).exists(o, !oldObject.metadata.?ownerReferences.orValue([])
        .exists(p, ['apiVersion', 'kind', 'name', 'uid'].all(key, o[key] == p[key])))
    - name: steers
      expression: "!variables.isController && (variables.isStatus || variables.specChanges || variables.metadataSteers)"
    - name: account
      expression: object.spec.?serviceAccountName.orValue('')
    - name: formerAccount
      expression: "oldObject == null ? '' : oldObject.spec.?serviceAccountName.orValue('')"
    # Only a step that is not commenced may change under another's name, as a node step does to follow its group.
    - name: formerMarks
      expression: >-
        oldObject == null ? [] : oldObject.spec.steps.map(s, !s.?commence.orValue(false), {{ include "stile.marks" . }})
    {{- include "stile.fleetVariables" . | nindent 4 }}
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
    # Any plan may come to follow a group. Any cluster's account renders a release's charts with the installed values.
    - expression: >-
        !(request.kind.kind in ['NodeGroup', 'PlatformRelease']) || !variables.steers ||
        ['use', 'impersonate'].exists(verb, authorizer.group('').resource('serviceaccounts').check(verb).allowed())
      reason: Forbidden
      messageExpression: >-
        'a ' + request.kind.kind + ' is acted on as the service account of any plan or cluster, and ' + variables.user +
        ' may neither use nor impersonate every service account'
    # All that a plan holds was written by those who may use the account that it had then.
    - expression: request.kind.kind != 'UpdatePlan' || oldObject == null || variables.account == variables.formerAccount
      reason: Forbidden
      message: "a plan's serviceAccountName cannot change: make a new plan"
    - expression: >-
        request.kind.kind != 'UpdatePlan' || (oldObject == null ?
        variables.notes[?'stile.dev/created-by'].orValue(variables.user) == variables.user :
        variables.notes[?'stile.dev/created-by'] == variables.formerNotes[?'stile.dev/created-by'])
      reason: Forbidden
      message: the annotation stile.dev/created-by can only name whoever creates the plan, and cannot change
    - expression: >-
        request.kind.kind != 'UpdatePlan' || variables.isController || !variables.specChanges ||
        object.spec.steps.all(s, s.?commencedBy.orValue('') == variables.user ||
        s.?commencedBy.orValue('') == '' && !s.?commence.orValue(false) && !s.?confirmed.orValue(false) &&
        size(s.?skipGates.orValue([])) == 0 ||
        (s.?commence.orValue(false) ? oldObject != null && s in oldObject.spec.steps :
        ({{ include "stile.marks" . }}) in variables.formerMarks))
      reason: Forbidden
      messageExpression: >-
        'a step that you commence, confirm, skip a gate of or edit once commenced must have commencedBy: "' +
        variables.user + '", and that of any other must stay as it is'
    {{- include "stile.fleetValidations" . | nindent 4 }}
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: stile-agents
  labels: {{- include "stile.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: [serviceaccounts/token]
        resourceNames: [stile-agent]
        operations: [CREATE]
  matchConditions:
    - name: the-agent-itself
      expression: request.userInfo.username == 'system:serviceaccount:' + request.namespace + ':stile-agent'
  validations:
    - expression: object.spec.expirationSeconds <= 24 * 60 * 60
      reason: Forbidden
      message: an agent's token may last 24 hours at most
{{- range list "stile" "stile-webhooks" "stile-agents" }}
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
s.id + ' ' + string(s.?confirmed.orValue(false)) + ' ' + s.?skipGates.orValue([]).join(',') + ' ' + s.?commencedBy.orValue('')
{{- end }}
