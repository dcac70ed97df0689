package observe

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/conduct"
)

// A Watcher records and judges the conduct of a plan's components during one run. It is safe for concurrent use.
type Watcher struct {
	follower *follower
	skipped  []string
	begun    time.Time
	// underway holds the components that an earlier run had begun to change.
	underway map[string]bool
	finish   sync.Once

	updating sync.Mutex
	declared declared

	mutex  sync.Mutex
	judge  *conduct.Judge
	writer *conduct.Writer
	err    error
}

// Plan starts to watch a plan's components, and returns once it knows how they stand. The context bounds only that;
// Finish ends the watching. The recording may be nil.
func Plan(ctx context.Context, config *rest.Config, plan *v1alpha1.UpdatePlan, recording io.Writer) (*Watcher, error) {
	c, err := newClients(config)
	if err != nil {
		return nil, err
	}
	var namespaces []string
	for _, planned := range plan.Spec.Components {
		if planned.Namespace != "" && !slices.Contains(namespaces, planned.Namespace) {
			namespaces = append(namespaces, planned.Namespace)
		}
	}
	// A chart may put workloads in any namespace. Pods are many, and are read only where most of them will be.
	sources := []source{c.nodes()}
	if len(plan.Spec.Components) > 0 {
		sources = append(append(sources, c.pods(namespaces)), c.workloads(nil, namespaces)...)
	}
	r := &reading{}
	if err := r.read(ctx, sources...); err != nil {
		return nil, err
	}
	if recording == nil {
		recording = io.Discard
	}
	w := &Watcher{
		skipped: r.skipped, begun: time.Now(), underway: underway(plan), declared: declaredBy(plan),
		judge: conduct.NewJudge(conduct.Limits{}), writer: conduct.NewWriter(recording),
	}
	m := r.model(byPlan(slices.Clone(plan.Spec.Components)))
	m.declared = w.declared
	for _, o := range slices.Concat(m.begin(w.begun, r.facts), unseen(plan, r.refused), opening(plan)) {
		o.Time = w.begun
		w.add(o)
	}
	w.follower = follow(ctx, r, m, w.begun, w.add)
	return w, nil
}

// byPlan groups the workloads of a plan's components under their ids, and leaves the rest out.
func byPlan(components []v1alpha1.Component) grouping {
	return func(w *workload) (key, bool) {
		best, surest := "", 0
		for _, c := range components {
			if sure := claim(c, w); sure > surest {
				best, surest = c.ID, sure
			}
		}
		return key{name: best}, surest > 0
	}
}

// claim says how sure it is that a workload is a component's, from 0 for not at all.
func claim(c v1alpha1.Component, w *workload) int {
	var owner v1alpha1.ObjectRef
	if c.Owner != nil {
		owner = *c.Owner
	}
	isTracked := owner.Kind == "Application" && w.application == owner.Name
	switch {
	case w.release == key{c.Namespace, c.Name}, isTracked && w.instance == c.Name:
		return 3
	case isTracked, owner.Kind == "Kustomization" && w.kustomization == key{owner.Namespace, owner.Name}:
		return 2
	case w.release.name != "" || w.application != "" || w.instance == "":
		return 0
	case w.instance == c.Name && w.namespace == c.Namespace, owner.Kind == "Application" && w.instance == owner.Name:
		return 1
	}
	return 0
}

func underway(plan *v1alpha1.UpdatePlan) map[string]bool {
	components := map[string]bool{}
	for _, step := range plan.Spec.Steps {
		if plan.Status.Of(step.ID).StartedAt != nil && plan.Spec.RollbackOf == "" {
			components[step.Component] = true
		}
	}
	return components
}

// unseen returns a gap for each component whose workloads may not be read.
func unseen(plan *v1alpha1.UpdatePlan, refused []*stream) (gaps []conduct.Observation) {
	for _, c := range plan.Spec.Components {
		hides := func(s *stream) bool { return !s.explains && (s.namespace == "" || s.namespace == c.Namespace) }
		if i := slices.IndexFunc(refused, hides); i >= 0 {
			cause := conduct.Cause{Reason: "Forbidden", Message: refused[i].String() + " cannot be listed."}
			gaps = append(gaps, conduct.Observation{Component: c.ID, Event: conduct.Gap, Cause: cause})
		}
	}
	return gaps
}

// opening returns the start of a run, with a gap if it is taken up in the middle of a step.
func opening(plan *v1alpha1.UpdatePlan) []conduct.Observation {
	all := []conduct.Observation{{Event: conduct.Started}}
	for _, step := range plan.Status.Steps {
		if step.StartedAt != nil && !step.Status.Ended() {
			cause := conduct.Cause{Reason: "RunTakenUp", Message: "The run was taken up during step " + step.ID + "."}
			return append(all, conduct.Observation{Event: conduct.Gap, Since: step.StartedAt.Time, Cause: cause},
				conduct.Observation{Event: conduct.Resumed})
		}
	}
	return all
}

func (w *Watcher) add(o conduct.Observation) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.judge.Add(o)
	if w.err == nil {
		w.err = w.writer.Write(o)
	}
}

// Update tells the Watcher the plan's latest status. A step's outages are declared from the call that shows it
// started, which must come before it acts. The call returns at once, unless an outage ends: then it first flushes.
func (w *Watcher) Update(plan *v1alpha1.UpdatePlan) {
	w.updating.Lock()
	defer w.updating.Unlock()
	next := declaredBy(plan)
	w.declare(w.declared.with(next))
	if !w.declared.equal(next) {
		w.follower.flush(context.Background())
		w.declare(next)
	}
}

func (w *Watcher) declare(next declared) {
	if w.declared.equal(next) {
		return
	}
	w.declared = next
	f := w.follower
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.enqueue(func(at time.Time) []conduct.Observation {
		f.model.declared = next
		return f.model.tell(at, f.model.keys()...)
	})
}

// Violations returns the breaches up to now, oldest first and without ids. It lists the workloads' metadata to be sure
// that it has seen all, so it is for the moment before a step and not for a loop.
func (w *Watcher) Violations(ctx context.Context) []v1alpha1.Violation {
	w.follower.flush(ctx)
	return w.violations()
}

// Finish ends the watching and the recording, and returns all breaches, with those that only the end can show.
// Further calls return the same.
func (w *Watcher) Finish(ctx context.Context) []v1alpha1.Violation {
	w.finish.Do(func() {
		end := w.follower.flush(ctx)
		w.follower.stop()
		w.add(conduct.Observation{Time: end, Event: conduct.Finished})
	})
	return w.violations()
}

// Stop ends the watching of a run that is interrupted or paused. The recording is left unfinished.
func (w *Watcher) Stop() {
	w.finish.Do(func() {
		w.follower.stop()
		w.follower.release(time.Now().Add(-lag), false)
	})
}

func (w *Watcher) violations() (all []v1alpha1.Violation) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, v := range w.judge.Violations() {
		// How a component stood before the plan touched it is for the health gate to judge.
		isOld := (v.Rule == conduct.Unavailable || v.Rule == conduct.Degraded) && !v.From.After(w.begun)
		if v.Rule == conduct.UnhealthyBefore || isOld && !w.underway[v.Component] {
			continue
		}
		violation := v1alpha1.Violation{
			Rule: string(v.Rule), Component: v.Component, From: metav1.NewTime(v.From), Reason: v.Reason, Message: v.Message,
		}
		if !v.To.IsZero() {
			violation.To = new(metav1.NewTime(v.To))
		}
		all = append(all, violation)
	}
	return all
}

// Skipped says what the run's rights do not let it see, and what follows from that.
func (w *Watcher) Skipped() []string { return w.skipped }

// Gaps returns the times that were not observed so far.
func (w *Watcher) Gaps() []conduct.Unobserved {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.judge.Gaps()
}

// Err returns the error that ended the writing of the recording, if any. The judging goes on without it.
func (w *Watcher) Err() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.err
}
