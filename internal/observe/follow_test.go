package observe_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/observe"
)

var runs = flag.Int("runs", 1, "how often to repeat the upgrades and node changes that must raise no violation")

func installed(t *testing.T) *rig {
	t.Helper()
	r := newRig(t)
	r.release("1.0.0")
	r.settle()
	return r
}

// innocently repeats something that must break no rule and leave no gap, each time under a new watch.
func innocently(t *testing.T, act func(r *rig, run int), check func(r *rig, run int, seen *recording)) {
	shared := installed(t)
	for run := 1; run <= *runs; run++ {
		t.Run(fmt.Sprint(run), func(t *testing.T) {
			r := &rig{t, shared.sandbox, shared.client, shared.namespace}
			seen := r.watch()
			act(r, run)
			r.settle()
			upgrade := seen.finish(conduct.Limits{})
			if r.expect(upgrade); len(upgrade.Gaps) > 0 {
				t.Errorf("gaps: %+v", upgrade.Gaps)
			}
			check(r, run, seen)
		})
	}
}

func progressing(o conduct.Observation) bool { return o.Progressing.Status == conduct.True }

func neverProgressing(r *rig, _ int, seen *recording) {
	if seen.count(progressing) > 0 {
		r.Error("it was Progressing")
	}
}

func TestARollingUpgradeBreaksNoRule(t *testing.T) {
	version := func(run int) string { return fmt.Sprintf("1.%d.0", run) }
	innocently(t, func(r *rig, run int) { r.release(version(run)) }, func(r *rig, run int, seen *recording) {
		var versions []string
		for _, o := range seen.all {
			if o.Component == "shop" {
				versions = append(versions, o.Version)
			}
		}
		if versions = slices.Compact(versions); !slices.Equal(versions, []string{version(run - 1), version(run)}) {
			r.Errorf("its versions were %v", versions)
		}
		if seen.count(progressing) == 0 {
			r.Error("it was never Progressing")
		}
	})
}

func TestNodesThatJoinAndLeaveBreakNoRule(t *testing.T) {
	innocently(t, func(r *rig, run int) {
		prefix := fmt.Sprint("joiner-", run)
		r.must(r.sandbox.Nodes().AddMany(r.Context(), prefix, 2, nil))
		r.settle()
		r.kubectl("scale", "deployment/web", "--replicas=12") // as an autoscaler does, which puts pods on the new nodes
		r.settle()
		r.must(r.sandbox.Nodes().Remove(r.Context(), prefix+"-1"))
		r.must(r.sandbox.Nodes().Remove(r.Context(), prefix+"-2"))
		r.kubectl("scale", "deployment/web", "--replicas=4")
	}, func(r *rig, run int, seen *recording) {
		if neverProgressing(r, run, seen); seen.events(conduct.Joined) != 2 || seen.events(conduct.Left) != 2 {
			r.Error("two nodes must have joined and left")
		}
	})
}

func TestNodesThatRebootBreakNoRule(t *testing.T) {
	innocently(t, func(r *rig, _ int) {
		for i, down := range []time.Duration{0, 200 * time.Millisecond, time.Second} {
			r.must(r.sandbox.Nodes().Reboot(r.Context(), fmt.Sprint("node-", i+1), down))
		}
	}, func(r *rig, run int, seen *recording) {
		if neverProgressing(r, run, seen); seen.events(conduct.Rebooting) != 3 || seen.events(conduct.Ready) != 3 {
			r.Error("three nodes must have rebooted")
		}
	})
}

func TestAnUpgradeWhileNodesRebootAndJoinBreaksNoRule(t *testing.T) {
	innocently(t, func(r *rig, run int) {
		joiner := fmt.Sprint("latecomer-", run)
		r.release(fmt.Sprintf("1.%d.0", run))
		r.must(r.sandbox.Nodes().Add(r.Context(), joiner, nil))
		r.must(r.sandbox.Nodes().Reboot(r.Context(), fmt.Sprint("node-", run%3+1), 300*time.Millisecond))
		r.settle()
		r.must(r.sandbox.Nodes().Remove(r.Context(), joiner))
	}, func(r *rig, _ int, seen *recording) {
		if seen.count(progressing) == 0 {
			r.Error("it was never Progressing")
		}
	})
}

func TestNodesThatAreDrainedBreakNoRule(t *testing.T) {
	innocently(t, func(r *rig, _ int) {
		for _, node := range []string{"node-1", "node-2", "node-3"} {
			r.kubectl("cordon", node)
			pods := r.client.CoreV1().Pods(r.namespace)
			list, err := pods.List(r.Context(), metav1.ListOptions{
				FieldSelector: "spec.nodeName=" + node, LabelSelector: "app!=agent",
			})
			r.must(err)
			for _, pod := range list.Items {
				r.must(pods.EvictV1(r.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}}))
			}
			r.kubectl("uncordon", node)
		}
		r.await("the evicted pods are replaced", func() bool {
			list, err := r.client.CoreV1().Pods(r.namespace).List(r.Context(), metav1.ListOptions{})
			return err == nil && len(list.Items) == 11 &&
				!slices.ContainsFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		})
	}, neverProgressing)
}

func (r *rig) flap(app string, pods int, of int32) {
	r.mark(app, pods, corev1.ConditionFalse, of-int32(pods))
	time.Sleep(200 * time.Millisecond)
	r.mark(app, pods, corev1.ConditionTrue, of)
}

func TestWorkloadsBreakTheRules(t *testing.T) {
	for name, test := range map[string]struct {
		act    func(*rig)
		limits conduct.Limits
		want   []conduct.Rule
	}{
		"the only pod flaps": {act: func(r *rig) { r.flap("operator", 1, 1) }, want: []conduct.Rule{conduct.Unavailable}},
		"half the pods flap": {act: func(r *rig) { r.flap("web", 2, 4) }, want: []conduct.Rule{conduct.Degraded}},
		"a Deployment stops its pod before it starts the next": {
			act: func(r *rig) {
				r.kubectl("patch", "deployment/operator", "-p",
					`{"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null}}}`)
				r.kubectl("set", "image", "deployment/operator", "main=example.org/operator:2")
				r.settle()
			},
			want: []conduct.Rule{conduct.Unavailable},
		},
		"the new pods crash beside the old": {
			act:  func(r *rig) { r.release("2.0.0", "broken=web") },
			want: []conduct.Rule{conduct.UnsettledAfter},
		},
		"the rollout takes too long": {
			act:    func(r *rig) { r.release("2.0.0"); r.settle() },
			limits: conduct.Limits{Change: 100 * time.Millisecond},
			want:   []conduct.Rule{conduct.TooSlow},
		},
		"only its labels change": {act: func(r *rig) { r.release("2.0.0", "tag=1.0.0"); r.settle() }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := installed(t)
			seen := r.watch()
			test.act(r)
			r.expect(seen.finish(test.limits), test.want...)
		})
	}
}

func TestAComponentThatIsDownAtTheStartIsUnhealthyBefore(t *testing.T) {
	t.Parallel()
	r := installed(t)
	r.mark("operator", 1, corev1.ConditionFalse, 0)
	seen := r.watch()
	r.mark("operator", 1, corev1.ConditionTrue, 1)
	r.expect(seen.finish(conduct.Limits{}), conduct.UnhealthyBefore, conduct.Unavailable)
}

// kiln makes an object with conditions of its own, and returns the way to set its status.
func (r *rig) kiln() (observe.Mapping, func(version, ready, reconciling string)) {
	r.kubectl("apply", "--server-side", "-f", "testdata/kiln.yaml")
	r.kubectl("wait", "crd/kilns.example.org", "--for=condition=Established", "--timeout=2m")
	r.run("kubectl", "apiVersion: example.org/v1\nkind: Kiln\nmetadata: {name: kiln}", "create", "-f", "-")
	say := func(version, ready, reconciling string) {
		r.kubectl("patch", "kiln/kiln", "--subresource=status", "--type=merge", "-p", fmt.Sprintf(`{"status": {
			"version": %q,
			"conditions": [{"type": "Ready", "status": %q}, {"type": "Reconciling", "status": %q}]}}`,
			version, ready, reconciling))
	}
	say("1.0.0", "True", "False")
	mapping, err := observe.ReadMapping("testdata/mapping.yaml")
	r.must(err)
	return mapping, say
}

func TestAnOperatorBreaksTheRulesInItsOwnWords(t *testing.T) {
	r := newRig(t)
	mapping, say := r.kiln()

	seen := r.follow(r.sandbox.Config(), mapping)
	say("2.0.0", "True", "False")
	r.expect(seen.finish(conduct.Limits{}), conduct.NeverProgressing)

	seen = r.follow(r.sandbox.Config(), mapping)
	r.must(r.sandbox.Nodes().Down(r.Context(), "node-1"))
	say("2.0.0", "True", "True")
	r.must(r.sandbox.Nodes().Up(r.Context(), "node-1"))
	say("2.0.0", "True", "False")
	r.await("the reboot is told", func() bool { return seen.events(conduct.Ready) > 0 })
	r.expect(seen.finish(conduct.Limits{}), conduct.ProgressingOnNodeChurn)
}
