rule_files: [../../../charts/stile/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a release is offered, run, stuck and completed, as two replicas tell it
    interval: 1m
    input_series:
      - {series: 'stile_update_available{namespace="ns",name="prod",version="1.2.0",pod="a"}', values: 1+0x29 stale}
      - {series: 'stile_update_available{namespace="ns",name="prod",version="1.2.0",pod="b"}', values: 1+0x29 stale}
      - {series: 'stile_plan_status{namespace="ns",name="p",status="NotStarted"}', values: 1+0x9 stale}
      - {series: 'stile_plan_status{namespace="ns",name="p",status="InProgress"}', values: _x10 1+0x9 stale}
      - {series: 'stile_plan_status{namespace="ns",name="p",status="Stuck"}', values: _x20 1+0x9 stale}
      - {series: 'stile_plan_step_stuck{namespace="ns",name="p",step="drain"}', values: _x20 1+0x9 stale}
      - {series: 'stile_plan_ended_timestamp_seconds{namespace="ns",name="p",status="Completed"}', values: _x30 1800+0x90}
    alert_rule_test:
      - alertname: StileUpdateAvailable
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: info, namespace: ns, name: prod, version: 1.2.0}
            exp_annotations: {summary: Release 1.2.0 is available to the cluster prod.}
      - {alertname: StileUpdateInProgress, eval_time: 5m}
      - &progress
        alertname: StileUpdateInProgress
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: info, namespace: ns, name: p}
            exp_annotations: {summary: The plan ns/p is in progress.}
      - {<<: *progress, eval_time: 25m}
      - {alertname: StileStepStuck, eval_time: 15m}
      - alertname: StileStepStuck
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ns, name: p, step: drain}
            exp_annotations: {summary: The step drain of the plan ns/p is stuck.}
      - alertname: StileUpdateCompleted
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: info, namespace: ns, name: p}
            exp_annotations: {summary: The plan ns/p is completed.}
      - {alertname: StileUpdateAvailable, eval_time: 35m}
      - {alertname: StileUpdateInProgress, eval_time: 35m}
      - {alertname: StileStepStuck, eval_time: 35m}
      - {alertname: StileUpdateFailed, eval_time: 35m}
      - {alertname: StileUpdateCompleted, eval_time: 95m}
  - name: a failure is told for a day
    interval: 1m
    input_series:
      - {series: 'stile_plan_ended_timestamp_seconds{namespace="ns",name="p",status="Failed"}', values: 0+0x1500}
    alert_rule_test:
      - alertname: StileUpdateFailed
        eval_time: 23h
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ns, name: p}
            exp_annotations: {summary: The plan ns/p has failed.}
      - {alertname: StileUpdateFailed, eval_time: 25h}
  - name: a refusal that lasts, and a lead that no one takes over
    interval: 1m
    input_series:
      - {series: 'stile_plan_refused{namespace="ns",name="p",reason="NotVouchedFor"}', values: 1+0x10}
      - {series: 'leader_election_master_status{name="stile-controller",pod="a"}', values: 1+0x9 0+0x40}
      - {series: 'leader_election_master_status{name="stile-controller",pod="b"}', values: 0+0x11 1+0x17 0+0x20}
    alert_rule_test:
      - {alertname: StilePlanRefused, eval_time: 4m}
      - alertname: StilePlanRefused
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ns, name: p}
            exp_annotations: {summary: The controller will not run the plan ns/p.}
      - {alertname: StileHasNoLeader, eval_time: 25m}
      - alertname: StileHasNoLeader
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "No replica of stile's controller leads, so no plan goes on."}
  - name: a fleet waits for people, loses clusters and halts a release, as two replicas tell it
    interval: 1m
    input_series:
      - {series: 'stile_fleet_wave_phase{fleet="f",wave="w",version="1.2.0",phase="AwaitingApproval"}', values: 1+0x19 stale}
      - {series: 'stile_fleet_wave_phase{fleet="f",wave="w",version="1.2.0",phase="Updating"}', values: _x20 1+0x30}
      - {series: 'stile_fleet_clusters{fleet="f",wave="w",state="UpToDate"}', values: 90+0x50}
      - {series: 'stile_fleet_clusters{fleet="f",wave="w",state="NeedsPerson"}', values: 1+0x19 stale}
      - {series: 'stile_fleet_clusters{fleet="f",wave="w",state="Unreachable",pod="a"}', values: 3+0x19 stale}
      - {series: 'stile_fleet_clusters{fleet="f",wave="w",state="Unreachable",pod="b"}', values: 3+0x19 stale}
      - {series: 'stile_fleet_release_halted{fleet="f",wave="w",version="1.2.0",pod="a"}', values: _x25 1+0x9 stale}
      - {series: 'stile_fleet_release_halted{fleet="f",wave="w",version="1.2.0",pod="b"}', values: _x25 1+0x9 stale}
    alert_rule_test:
      - {alertname: StileApprovalWaiting, eval_time: 10m}
      - {alertname: StileClustersNeedAPerson, eval_time: 10m}
      - {alertname: StileClustersUnreachable, eval_time: 10m}
      - alertname: StileApprovalWaiting
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: info, fleet: f, wave: w, version: 1.2.0}
            exp_annotations: {summary: The wave w of f waits for an approval of 1.2.0.}
      - alertname: StileClustersNeedAPerson
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: info, fleet: f, wave: w}
            exp_annotations: {summary: "The wave w of f has clusters that wait for a person: 1."}
      - alertname: StileClustersUnreachable
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: f, wave: w}
            exp_annotations: {summary: "The wave w of f has clusters that cannot be reached: 3."}
      - {alertname: StileReleaseHalted, eval_time: 16m}
      - alertname: StileReleaseHalted
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: critical, fleet: f, wave: w, version: 1.2.0}
            exp_annotations: {summary: Release 1.2.0 is halted by failures in the wave w of f.}
      - {alertname: StileReleaseHalted, eval_time: 45m}
      - {alertname: StileApprovalWaiting, eval_time: 45m}
      - {alertname: StileClustersNeedAPerson, eval_time: 45m}
      - {alertname: StileClustersUnreachable, eval_time: 45m}
