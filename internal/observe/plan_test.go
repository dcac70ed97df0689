package observe_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/observe"
)

// plan deletes the Deployment "operator" and then, in a joined step, upgrades the release.
func (r *rig) plan(states ...v1alpha1.State) *v1alpha1.UpdatePlan {
	operator := v1alpha1.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment", Namespace: r.namespace, Name: "operator"}
	plan := &v1alpha1.UpdatePlan{Spec: v1alpha1.UpdatePlanSpec{
		Components: []v1alpha1.Component{{ID: "the-shop", Name: "shop", Namespace: r.namespace, Deployer: "helm"}},
		Steps: []v1alpha1.Step{
			{ID: "delete", Component: "the-shop", Impact: v1alpha1.Impact{Outages: []v1alpha1.ObjectRef{operator}}},
			{ID: "upgrade", Component: "the-shop", Joined: true},
		},
	}}
	for i, state := range states {
		plan.Status.Steps = append(plan.Status.Steps,
			v1alpha1.StepStatus{ID: plan.Spec.Steps[i].ID, Status: state, StartedAt: new(metav1.Now())})
	}
	return plan
}

func (r *rig) watchPlan(config *rest.Config, plan *v1alpha1.UpdatePlan) (*observe.Watcher, *bytes.Buffer) {
	r.Helper()
	recording := &bytes.Buffer{}
	watcher, err := observe.Plan(r.Context(), config, plan, recording)
	r.must(err)
	r.Cleanup(func() {
		if watcher.Stop(); r.Failed() {
			r.Log(recording)
		}
	})
	return watcher, recording
}

func (r *rig) expectOfPlan(violations []v1alpha1.Violation, want ...string) {
	r.Helper()
	var got []string
	for _, v := range violations {
		got = append(got, v.Rule+":"+v.Component)
	}
	if !slices.Equal(got, want) {
		r.Errorf("want %v, got %+v", want, violations)
	}
}

func TestOnlyWhatAPlanDeclaresIsExcusedAndOnlyForItsSteps(t *testing.T) {
	t.Parallel()
	r := installed(t)
	watcher, recording := r.watchPlan(r.sandbox.Config(), r.plan())
	watcher.Update(r.plan(v1alpha1.InProgress))
	r.kubectl("delete", "deployment/operator")
	watcher.Update(r.plan(v1alpha1.Completed, v1alpha1.InProgress))
	r.release("2.0.0")
	r.settle()
	r.expectOfPlan(watcher.Violations(r.Context()))

	r.flap("web", 2, 4)
	r.expectOfPlan(watcher.Violations(r.Context()), "degraded:the-shop")

	watcher.Update(r.plan(v1alpha1.Completed, v1alpha1.Completed))
	r.flap("operator", 1, 1)
	r.expectOfPlan(watcher.Finish(r.Context()), "degraded:the-shop", "unavailable:the-shop")
	if text := recording.String(); !strings.Contains(text, `"Recreated"`) || !strings.Contains(text, `"finished"`) {
		t.Error("the recording lacks the declared outage, or its end")
	}
}

func TestARestoredComponentIsExcusedUntilItIsFirstAvailable(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	restoring := func(states ...v1alpha1.State) *v1alpha1.UpdatePlan {
		plan := r.plan(states...)
		plan.Spec.Steps = []v1alpha1.Step{{ID: "delete", Component: "the-shop"}}
		plan.Spec.Steps[0].Action.Restore = &v1alpha1.Restore{}
		return plan
	}
	short, _ := r.watchPlan(r.sandbox.Config(), restoring())
	long, _ := r.watchPlan(r.sandbox.Config(), restoring())
	short.Update(restoring(v1alpha1.Completed))
	long.Update(restoring(v1alpha1.Completed))
	r.release("1.0.0")
	r.expectOfPlan(short.Finish(r.Context()))
	r.settle()
	r.expectOfPlan(long.Violations(r.Context()))
	r.flap("operator", 1, 1)
	r.expectOfPlan(long.Finish(r.Context()), "unavailable:the-shop")
}

func TestARunThatIsTakenUpIsNotBlamedForWhatItFinds(t *testing.T) {
	t.Parallel()
	r := installed(t)
	r.release("2.0.0")
	watcher, recording := r.watchPlan(r.sandbox.Config(), r.plan(v1alpha1.Completed, v1alpha1.InProgress))
	r.settle()
	r.expectOfPlan(watcher.Finish(r.Context()))
	if !strings.Contains(recording.String(), "RunTakenUp") {
		t.Error("the time before it is no gap")
	}
}

func TestWhatWasDownBeforeAPlanIsLeftToTheHealthGate(t *testing.T) {
	t.Parallel()
	r := installed(t)
	r.mark("operator", 1, corev1.ConditionFalse, 0)
	watcher, _ := r.watchPlan(r.sandbox.Config(), r.plan())
	r.expectOfPlan(watcher.Violations(r.Context()))
	r.expectOfPlan(watcher.Finish(r.Context()), "unsettled-after:the-shop")
}

func TestAPlanIsWatchedWithTheRightsOfOneNamespace(t *testing.T) {
	t.Parallel()
	r := installed(t)
	kubeconfig, err := r.sandbox.KubeconfigFor("tenant")
	r.must(err)
	tenant, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	r.must(err)

	blind, recording := r.watchPlan(tenant, r.plan())
	if blind.Finish(r.Context()); !strings.Contains(recording.String(), `"component":"the-shop","event":"gap"`) {
		t.Error("what may not be seen is no gap")
	}

	r.kubectl("create", "rolebinding", "tenant", "--clusterrole=view", "--user=tenant")
	r.await("the role holds", func() bool {
		_, err := observe.Snapshot(r.Context(), tenant, observe.Options{Namespace: r.namespace})
		return err == nil
	})
	watcher, _ := r.watchPlan(tenant, r.plan())
	r.flap("operator", 1, 1)
	r.expectOfPlan(watcher.Finish(r.Context()), "unavailable:the-shop")
	if skipped := watcher.Skipped(); len(skipped) != 1 || !strings.HasPrefix(skipped[0], "nodes cannot be listed") {
		t.Errorf("skipped: %q", skipped)
	}
}
