//go:build unix

package gitops

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/argocd"
	"stile.dev/stile/internal/act/flux"
	"stile.dev/stile/internal/act/helmfile"
	"stile.dev/stile/internal/act/observed"
	"stile.dev/stile/internal/act/pin"
)

// A course makes the passes of a plan's steps by hand. Each has a new job, as it would after a kill.
type course struct {
	*world
	deployer act.Deployer
	plan     *v1alpha1.UpdatePlan
	saved    map[string]v1alpha1.Checkpoint
	// unsaved has the next save fail, as a kill just before it would.
	unsaved func(v1alpha1.Checkpoint) bool
}

type pass = func(context.Context, *act.Job) (act.Outcome, error)

// course makes a plan of actions. The steps are named after them, and all but the first are joined.
func (w *world) course(deployer string, actions ...v1alpha1.Action) *course {
	c := &course{world: w, saved: map[string]v1alpha1.Checkpoint{}, deployer: map[string]act.Deployer{
		"flux": flux.Deployer{}, "argocd": argocd.Deployer{}, "helmfile": helmfile.Deployer{},
		"terraform": observed.Deployer{},
	}[deployer]}
	widget := v1alpha1.Component{ID: "widget", Name: "widget", Namespace: w.name, Deployer: deployer}
	if kind := map[string]string{"flux": "HelmRelease", "argocd": "Application"}[deployer]; kind != "" {
		widget.Owner = new(v1alpha1.ObjectRef(w.ref(kind, "widget")))
	}
	c.plan = &v1alpha1.UpdatePlan{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.name, Name: strings.ToLower(rand.Text()[:8])},
		Spec:       v1alpha1.UpdatePlanSpec{Components: []v1alpha1.Component{widget}},
	}
	for i, action := range actions {
		id := "fix"
		if action.Upgrade != nil {
			id = "upgrade"
		} else if action.EditPin != nil {
			id = "pin"
		}
		c.plan.Spec.Steps = append(c.plan.Spec.Steps,
			v1alpha1.Step{ID: id, Component: "widget", Action: action, Joined: i > 0})
	}
	return c
}

func upgradeTo(version string, edits ...func(*v1alpha1.Upgrade)) v1alpha1.Action {
	upgrade := &v1alpha1.Upgrade{From: "1.0.0", Chart: v1alpha1.Chart{Name: "widget", Version: version}}
	for _, edit := range edits {
		edit(upgrade)
	}
	return v1alpha1.Action{Upgrade: upgrade}
}

func setting(key, json string) func(*v1alpha1.Upgrade) {
	return func(u *v1alpha1.Upgrade) {
		u.Values.Set = append(u.Values.Set,
			v1alpha1.Value{Path: []string{key}, Value: &apiextensionsv1.JSON{Raw: []byte(json)}})
	}
}

func unsetting(key string) func(*v1alpha1.Upgrade) {
	return func(u *v1alpha1.Upgrade) { u.Values.Unset = append(u.Values.Unset, []string{key}) }
}

const password = "correct-horse-battery"

func (w *world) secretPassword() func(*v1alpha1.Upgrade) {
	w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: planned}, stringData: {p: '"` + password + `"'}}`)
	return func(u *v1alpha1.Upgrade) {
		ref := &v1alpha1.SecretKeyRef{Name: "planned", Key: "p"}
		u.Values.Set = append(u.Values.Set, v1alpha1.Value{Path: []string{"password"}, SecretKeyRef: ref})
	}
}

func oneWay(u *v1alpha1.Upgrade) { u.WayBack.Outlook = v1alpha1.OneWay }

var recreate = v1alpha1.Action{Fix: v1alpha1.Fix{Recreate: &v1alpha1.Recreate{}}}

type journal struct {
	*course
	step string
}

func (j journal) Save(_ context.Context, checkpoint v1alpha1.Checkpoint) error {
	if j.unsaved != nil && j.unsaved(checkpoint) {
		j.unsaved = nil
		return context.Canceled
	}
	j.saved[j.step] = checkpoint
	return nil
}

func (journal) Say(string)           {}
func (journal) Event(string, string) {}

func (c *course) job(step string) *act.Job {
	return &act.Job{
		Site: c.Site, Plan: c.plan.DeepCopy(), Step: c.plan.Spec.Steps[c.plan.Spec.StepIndex(step)],
		Component: c.plan.Spec.Components[0], Checkpoint: c.saved[step], Journal: journal{c, step},
	}
}

func (c *course) upgrade(ctx context.Context, job *act.Job) (act.Outcome, error) {
	return c.deployer.Upgrade(ctx, job, *job.Step.Action.Upgrade)
}

func (c *course) rollBack(ctx context.Context, job *act.Job) (act.Outcome, error) {
	return c.deployer.RollBack(ctx, job, *job.Checkpoint.Release)
}

func (c *course) reconciler() act.Reconciler { return c.deployer.(act.Reconciler) }

// retreat is the suspension that comes before the fixes of a failed upgrade's way back.
func (c *course) retreat(ctx context.Context, job *act.Job) (act.Outcome, error) {
	job.Plan.Status.Steps = []v1alpha1.StepStatus{{ID: job.Step.ID, Phase: v1alpha1.RollingBack}}
	return c.reconciler().Suspend(ctx, job)
}

func editPin(ctx context.Context, job *act.Job) (act.Outcome, error) {
	return pin.Edit(ctx, job, *job.Step.Action.EditPin)
}

// until makes passes until one is done or has failed, or satisfies a test.
func (c *course) until(step string, p pass, enough func(act.Outcome) bool) (outcome act.Outcome, err error) {
	c.Helper()
	var last string
	c.await("the step "+step, func() bool {
		outcome, err = p(c.Context(), c.job(step))
		if now := fmt.Sprint(outcome, err); now != last {
			c.Log(step, now)
			last = now
		}
		return act.IsFailure(err) || err == nil && (outcome.Done || enough(outcome))
	})
	return outcome, err
}

func never(act.Outcome) bool { return false }

func (c *course) finishes(step string, p pass, parts ...string) {
	c.Helper()
	outcome, err := c.until(step, p, never)
	c.must(err)
	c.contains(outcome.Message, parts...)
}

func (c *course) fails(step string, p pass, parts ...string) string {
	c.Helper()
	outcome, err := c.until(step, p, never)
	if err == nil {
		c.Fatalf("the step %s is done: %s", step, outcome.Message)
	}
	c.contains(err.Error(), parts...)
	return err.Error()
}

// waits makes passes until the step has nothing under way.
func (c *course) waits(step string, p pass, parts ...string) {
	c.Helper()
	outcome, err := c.until(step, p, func(o act.Outcome) bool { return o.Waiting })
	if err != nil || outcome.Done {
		c.Fatalf("the step %s has ended: %s, %v", step, outcome.Message, err)
	}
	c.contains(outcome.Message, parts...)
}

// goesOn checks that a few passes neither finish a step nor fail it.
func (c *course) goesOn(step string, p pass) {
	c.Helper()
	for range 4 {
		if outcome, err := p(c.Context(), c.job(step)); act.IsFailure(err) || err == nil && outcome.Done {
			c.Fatalf("the step %s has ended: %s, %v", step, outcome.Message, err)
		}
	}
}

func (c *course) installed() *act.Installed {
	c.Helper()
	installed, err := c.deployer.Installed(c.Context(), &act.Job{Site: c.Site, Component: c.plan.Spec.Components[0]})
	c.must(err)
	return installed
}

func (w *world) deleteDeployment() {
	w.Helper()
	w.must(w.Cluster.Delete(w.Context(), w.ref("Deployment", "widget")))
}
