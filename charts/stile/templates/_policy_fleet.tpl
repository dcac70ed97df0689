{{/* The part of the policy stile that is about fleets. An expression has the budget for two authorization checks. */}}
{{- define "stile.fleetVariables" -}}
{{- range $name, $of := dict "secrets" "object" "formerSecrets" "oldObject" }}
- name: {{ $name }}
  expression: >-
    request.kind.kind != 'FleetCluster' || {{ $of }} == null ? [] :
    [{{ $of }}.spec.?kubeconfig.?secretName.orValue(''), {{ $of }}.spec.?git.?secretName.orValue('')].filter(s, s != '')
{{- end }}
- name: reports
  expression: request.kind.kind == 'FleetCluster' && variables.isStatus && !variables.isController
- name: status
  expression: object.?status.orValue({})
- name: formerApprovals
  expression: "oldObject == null ? [] : oldObject.spec.?approvals.orValue([])"
- name: discovers
  expression: >-
    request.kind.kind == 'Fleet' && has(object.spec.discovery) &&
    (oldObject == null || object.spec.?discovery != oldObject.spec.?discovery)
{{- end }}

{{- define "stile.fleetValidations" -}}
{{- range list "secrets" "formerSecrets" }}
- expression: >-
    !variables.steers || variables.{{ . }}.all(secret,
    authorizer.group('').resource('secrets').namespace(request.namespace).name(secret).check('get').allowed())
  reason: Forbidden
  messageExpression: >-
    variables.user + ' may not get each Secret that this FleetCluster is reached with: ' + variables.{{ . }}.join(', ')
{{- end }}
- expression: >-
    !variables.reports || ['state', 'reason', 'message', 'availableVersion', 'passedOver', 'assignment']
    .all(field, variables.status[?field] == oldObject.?status.orValue({})[?field])
  reason: Forbidden
  message: only stile's controller may change a FleetCluster's state, reason, message, availableVersion, passedOver and assignment
# The schema lets through some times and durations that Go refuses, and one such would end the hub's watch of all clusters.
- expression: >-
    !variables.reports || [variables.status, variables.status.?assessment.orValue({}), variables.status.?attempt.orValue({})]
    .all(whole, [dyn([whole]), whole.?steps.orValue([]), whole.?violations.orValue([]), whole.?conditions.orValue([])]
    .all(parts, parts.all(part,
    {{- range list "eta" "took" }}
    (!has(part.{{ . }}) || duration(part.{{ . }}) >= duration('0s')) &&
    {{- end }}
    {{- range list "since" "startedAt" "endedAt" "from" "to" "lastTransitionTime" }}
    (!has(part.{{ . }}) || timestamp(part.{{ . }}).getFullYear() > 0) &&
    {{- end }}
    [part.?number.orValue(0), part.?omittedFindings.orValue(0)].all(count, count >= 0 && count <= 2147483647))))
  message: a duration or a count in the status is out of range
- expression: request.kind.kind != 'Fleet' || !variables.isStatus || variables.isController
  reason: Forbidden
  message: only stile's controller may change a Fleet's status
- expression: >-
    request.kind.kind != 'Fleet' || !variables.specChanges ||
    object.spec.?approvals.orValue([]).all(a, a.by == variables.user || a in variables.formerApprovals)
  reason: Forbidden
  messageExpression: >-
    'an approval that you add must have by: "' + variables.user + '", and any other must stay as it is or be removed'
- expression: "!variables.discovers || authorizer.group('stile.dev').resource('platformreleases').check('create').allowed()"
  reason: Forbidden
  messageExpression: "'discovery makes PlatformReleases, and ' + variables.user + ' may not create those'"
- expression: >-
    !variables.discovers ||
    ['use', 'impersonate'].exists(verb, authorizer.group('').resource('serviceaccounts').check(verb).allowed())
  reason: Forbidden
  messageExpression: >-
    'discovery makes PlatformReleases, and ' + variables.user + ' may neither use nor impersonate every service account'
{{- end }}
