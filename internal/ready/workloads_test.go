package ready

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func read[T any](t *testing.T, text string) *T {
	t.Helper()
	var object T
	if err := yaml.UnmarshalStrict([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return &object
}

var (
	noon  = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	gate  = judge{now: noon}
	after = judge{now: noon, Options: Options{Rolled: true, Since: noon.Add(-3 * time.Minute)}}
)

func TestDeployments(t *testing.T) {
	const available = `conditions: [{type: Available, status: "True"}]`
	for _, c := range []struct{ status, atGate, after string }{
		{"observedGeneration: 1, replicas: 4, updatedReplicas: 4, availableReplicas: 4", unseen, unseen},
		{"observedGeneration: 2, replicas: 4, updatedReplicas: 4, availableReplicas: 4", "", ""},
		{"observedGeneration: 2, replicas: 5, updatedReplicas: 1, availableReplicas: 4",
			"has 1 of 4 pods updated", "has 1 of 4 pods updated"},
		{"observedGeneration: 2, replicas: 5, updatedReplicas: 4, availableReplicas: 4",
			"has 1 of its old pods left", "has 1 of its old pods left"},
		{"observedGeneration: 2, replicas: 4, updatedReplicas: 4, availableReplicas: 3", "", "has 3 of 4 pods available"},
		{"observedGeneration: 2, replicas: 4, updatedReplicas: 4", "has 0 of 4 pods available", "has 0 of 4 pods available"},
	} {
		d := read[appsv1.Deployment](t,
			"{metadata: {generation: 2}, spec: {replicas: 4}, status: {"+c.status+", "+available+"}}")
		if atGate, afterwards := gate.deployment(d), after.deployment(d); atGate != c.atGate || afterwards != c.after {
			t.Errorf("%s: got %q at a gate and %q after an upgrade", c.status, atGate, afterwards)
		}
	}
}

func TestADaemonSetIsNotBlamedForItsNodes(t *testing.T) {
	d := read[appsv1.DaemonSet](t, `{metadata: {annotations: {deprecated.daemonset.template.generation: "2"}},
status: {desiredNumberScheduled: 2}}`)
	good := *read[corev1.Pod](t, `{metadata: {labels: {pod-template-generation: "2"}}, spec: {nodeName: sound},
status: {conditions: [{type: Ready, status: "True"}]}}`)
	bad := *read[corev1.Pod](t, `spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  {nodeSelectorTerms: [{matchFields: [{key: metadata.name, values: [other]}]}]}}}}`)
	for _, c := range []struct {
		name, born, ready, since string
		atGate, after            bool
	}{
		{"sound", "01:00", "True", "01:00", false, false},
		{"silent", "01:00", "Unknown", "11:59", true, true},
		{"down from before", "01:00", "False", "11:00", true, true},
		{"broken since the upgrade", "01:00", "False", "11:59", true, false},
		{"joining", "11:59", "True", "11:59", true, true},
		{"joined before the upgrade", "11:56", "True", "11:56", true, false},
	} {
		nodes := []corev1.Node{*read[corev1.Node](t,
			`{metadata: {name: other, creationTimestamp: "2026-01-02T`+c.born+`:00Z"},
status: {conditions: [{type: Ready, status: "`+c.ready+`", lastTransitionTime: "2026-01-02T`+c.since+`:00Z"}]}}`)}
		_, atGate := gate.daemonPods(d, []corev1.Pod{good, bad}, nodes)
		_, afterwards := after.daemonPods(d, []corev1.Pod{good, bad}, nodes)
		if atGate != c.atGate || afterwards != c.after {
			t.Errorf("a node that is %s: excused at a gate %t, and after an upgrade %t", c.name, atGate, afterwards)
		}
		old := good.DeepCopy()
		old.Labels["pod-template-generation"] = "1"
		if _, excused := after.daemonPods(d, []corev1.Pod{*old, bad}, nodes); excused {
			t.Errorf("a node that is %s excuses a DaemonSet with no new pod", c.name)
		}
	}
}

func TestOnlyAJobThatFailedInTheUpgradeCounts(t *testing.T) {
	for at, want := range map[string]string{"11:00": "", "11:59": "has failed (BackoffLimitExceeded)"} {
		job := read[batchv1.Job](t, `status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded,
  lastTransitionTime: "2026-01-02T`+at+`:00Z"}]}`)
		if got := after.job(job); got != want {
			t.Errorf("failed at %s: got %q", at, got)
		}
	}
}

func TestTheWorstPodIsNamed(t *testing.T) {
	starting := *read[corev1.Pod](t, "{metadata: {name: a}, status: {phase: Pending}}")
	for status, want := range map[string]string{
		`phase: Running, containerStatuses: [{name: main, state: {running: {}}}]`: "is not ready: container main runs, " +
			"and has not passed its readiness probe",
		`initContainerStatuses: [{name: wait, state: {running: {}}}]`: "waits for its init container wait",
		`containerStatuses: [{name: main, state: {waiting: {reason: CrashLoopBackOff}},
  lastState: {terminated: {exitCode: 137, reason: OOMKilled, message: "its log"}}}]`: "is not ready: container main " +
			"is in CrashLoopBackOff, and last exited with 137 (OOMKilled)",
		`phase: Failed, reason: Evicted`: "has failed: Evicted",
	} {
		pod := *read[corev1.Pod](t, "{metadata: {name: b}, status: {"+status+"}}")
		if got := worstPod([]corev1.Pod{starting, pod}); got != "pod b "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
