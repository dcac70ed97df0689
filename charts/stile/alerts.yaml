# Both replicas report, so every rule takes the maximum over them.
groups:
  - name: stile
    rules:
      - alert: StileUpdateAvailable
        expr: max by (namespace, name, version) (stile_update_available) == 1
        labels: {severity: info}
        annotations:
          summary: "Release {{ $labels.version }} is available to the cluster {{ $labels.name }}."
      - alert: StileUpdateInProgress
        expr: max by (namespace, name) (stile_plan_status{status=~"InProgress|Stuck"}) == 1
        labels: {severity: info}
        annotations:
          summary: "The plan {{ $labels.namespace }}/{{ $labels.name }} is in progress."
      - alert: StileStepStuck
        expr: max by (namespace, name, step) (stile_plan_step_stuck) == 1
        labels: {severity: warning}
        annotations:
          summary: "The step {{ $labels.step }} of the plan {{ $labels.namespace }}/{{ $labels.name }} is stuck."
      - alert: StileUpdateFailed
        expr: time() - max by (namespace, name) (stile_plan_ended_timestamp_seconds{status="Failed"}) < 24 * 3600
        labels: {severity: critical}
        annotations:
          summary: "The plan {{ $labels.namespace }}/{{ $labels.name }} has failed."
      - alert: StileUpdateCompleted
        expr: time() - max by (namespace, name) (stile_plan_ended_timestamp_seconds{status="Completed"}) < 3600
        labels: {severity: info}
        annotations:
          summary: "The plan {{ $labels.namespace }}/{{ $labels.name }} is completed."
      - alert: StilePlanRefused
        expr: max by (namespace, name) (stile_plan_refused) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The controller will not run the plan {{ $labels.namespace }}/{{ $labels.name }}."
      - alert: StileReleaseHalted
        expr: max by (fleet, wave, version) (stile_fleet_release_halted) == 1
        labels: {severity: critical}
        annotations:
          summary: "Release {{ $labels.version }} is halted by failures in the wave {{ $labels.wave }} of {{ $labels.fleet }}."
      - alert: StileApprovalWaiting
        expr: max by (fleet, wave, version) (stile_fleet_wave_phase{phase="AwaitingApproval"}) == 1
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "The wave {{ $labels.wave }} of {{ $labels.fleet }} waits for an approval of {{ $labels.version }}."
      - alert: StileClustersNeedAPerson
        expr: max by (fleet, wave) (stile_fleet_clusters{state="NeedsPerson"}) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "The wave {{ $labels.wave }} of {{ $labels.fleet }} has clusters that wait for a person: {{ $value }}."
      - alert: StileClustersUnreachable
        expr: max by (fleet, wave) (stile_fleet_clusters{state="Unreachable"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The wave {{ $labels.wave }} of {{ $labels.fleet }} has clusters that cannot be reached: {{ $value }}."
      - alert: StileHasNoLeader
        expr: absent(leader_election_master_status{name="stile-controller"} == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No replica of stile's controller leads, so no plan goes on.
