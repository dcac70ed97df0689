package plan

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

func TestRolloutsAreEstimated(t *testing.T) {
	slow := []any{body{
		"name": "main", "image": "x", "readinessProbe": body{"initialDelaySeconds": int64(20)},
		"lifecycle": body{"preStop": body{"sleep": body{"seconds": int64(5)}}},
	}}
	for _, test := range []struct {
		kind string
		spec body
		want string
	}{
		{"Deployment", body{"replicas": int64(8)}, "20s for Deployment/web: 8 pods in 2 rounds of 10s"},
		{"Deployment", body{"replicas": int64(8), "strategy": body{"type": "Recreate"}}, "12s for Deployment/web: 8 pods in 1 round of 12s"},
		{"StatefulSet", body{"replicas": int64(3), "minReadySeconds": int64(8)}, "1m for StatefulSet/web: 3 pods in 3 rounds of 20s"},
		{"DaemonSet", nil, "20m for DaemonSet/web: 100 pods in 100 rounds of 12s"},
		{
			"DaemonSet", body{"updateStrategy": body{"rollingUpdate": body{"maxUnavailable": "25%"}}},
			"48s for DaemonSet/web: 100 pods in 4 rounds of 12s",
		},
		{
			"StatefulSet", body{"template": body{"spec": body{"containers": slow, "terminationGracePeriodSeconds": int64(60)}}},
			"1m30s for StatefulSet/web: 1 pod in 1 round of 1m30s",
		},
	} {
		side := func(version string) []component.Object {
			o := workload(test.kind, "web", "web", "x")
			for key, value := range test.spec {
				o = o.With(value, "spec", key)
			}
			return objects(o.With(body{"app": "web", "version": version}, "spec", "template", "metadata", "labels"))
		}
		c := change("kiln", side("1"), side("2"))
		c.Cluster.Nodes = 100
		info := made(t, inputOf(c), Options{Settle: time.Minute}).Spec.Steps[0].Duration.Info
		same(t, info, `["2s to apply 1 object","`+test.want+`","1m to settle"]`)
	}
}

// ran gives a plan the status of one whose first steps are completed.
func ran(p *v1alpha1.UpdatePlan, completed int, took time.Duration) *v1alpha1.UpdatePlan {
	p = p.DeepCopy()
	if p.Status.Status = v1alpha1.Aborted; completed == len(p.Spec.Steps) {
		p.Status.Status = v1alpha1.Completed
	}
	for i, step := range p.Spec.Steps[:completed] {
		status := v1alpha1.StepStatus{
			Number: int32(i + 1), ID: step.ID, Status: v1alpha1.Completed,
			StartedAt: new(metav1.Unix(1, 0)), Duration: &metav1.Duration{Duration: took},
		}
		if upgrade := step.Action.Upgrade; upgrade != nil {
			status.Checkpoint.Release = &v1alpha1.ReleaseCheckpoint{Version: upgrade.From, Revision: 7}
		}
		p.Status.Steps = append(p.Status.Steps, status)
	}
	return p
}

func TestEarlierRunsCorrectTheEstimate(t *testing.T) {
	in := inputOf(steady("kiln"))
	here, there := made(t, in, Options{Cluster: "a", Settle: time.Minute}), made(t, in, Options{Cluster: "b"})
	failed := ran(here, 1, time.Hour)
	failed.Status.Status = v1alpha1.Failed
	in.History = []v1alpha1.UpdatePlan{*ran(there, 1, 9*time.Minute), *failed}
	duration := func(options Options) v1alpha1.Duration { return made(t, in, options).Spec.Steps[0].Duration }
	same(t, duration(Options{Cluster: "a"}), `{"eta":"9m0s","deadline":"36m0s","info":["9m as in 1 earlier run on other clusters"]}`)
	in.History = append(in.History, *ran(here, 1, 2*time.Minute), *ran(here, 1, 3*time.Minute), *ran(here, 1, time.Hour))
	same(t, duration(Options{Cluster: "a", Settle: time.Second, Timeout: time.Hour}),
		`{"eta":"2m1s","deadline":"1h0m0s","info":["2m as in 3 earlier runs here","1s to settle"]}`)
}
