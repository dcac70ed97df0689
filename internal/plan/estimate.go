package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/hazard"
)

// What things are taken to cost where nothing tells.
const (
	podStart      = 10 * time.Second // to schedule it and pull its image
	podStop       = 2 * time.Second
	hookRun       = 15 * time.Second
	objectRead    = 2 * time.Millisecond
	objectWrite   = 20 * time.Millisecond
	objectApply   = 100 * time.Millisecond
	uncountedCRD  = 1000 // objects
	uncountedNode = 3    // nodes
)

// A sum is an estimate, term by term.
type sum []term

type term struct {
	time time.Duration
	what string
}

func (s sum) duration() (d v1alpha1.Duration) {
	for _, t := range s {
		whole := (t.time + time.Second - 1).Truncate(time.Second)
		d.ETA.Duration += whole
		d.Info = append(d.Info, conduct.Duration(whole).String()+" "+t.what)
	}
	return d
}

func (l *leg) objectsIn(crds ...string) (total int, words string) {
	guessed := false
	for _, name := range crds {
		count, counted := l.count(name)
		if !counted {
			count, guessed = uncountedCRD, true
		}
		total += count
	}
	if guessed {
		return total, "objects that were not counted"
	}
	return total, component.Count(total, "custom resource", "custom resources")
}

func (l *leg) timeToBackUp(backUp v1alpha1.BackUp) sum {
	took := sum{{time.Second + time.Duration(len(backUp.Objects))*objectWrite, "to write the backup and read it back"}}
	if count, words := l.objectsIn(backUp.CRDs...); count > 0 {
		took = append(took, term{time.Duration(count) * objectRead, "to read " + words})
	}
	return took
}

func (l *leg) timeToMigrate(crd string) sum {
	count, words := l.objectsIn(crd)
	return sum{{2 * time.Second, "to edit the CRD"}, {time.Duration(count) * objectWrite, "to write " + words}}
}

func timeToApply(crds int) sum {
	return sum{{time.Second + time.Duration(crds)*time.Second/2, "to apply and serve " + component.Count(crds, "CRD", "CRDs")}}
}

func (l *leg) timeToDelete(recreate v1alpha1.Recreate) sum {
	took := sum{{2 * time.Second, "to back it up and delete it"}}
	if old := l.before(component.Ref(recreate.Object)); old != nil && stopsPods(recreate) {
		took = append(took, term{stopTime(*old), "for its pods to stop"})
	}
	return took
}

func (l *leg) timeToUpgrade() sum {
	members, hooks := 0, 0
	events := []string{"pre-upgrade", "post-upgrade"}
	if l.installs() {
		events = []string{"pre-install", "post-install"}
	}
	for _, object := range component.ObjectsOf(l.Change.New) {
		if object.Origin == component.FromTemplate {
			members++
		} else if (object.Is("batch", "Job") || object.Is("", "Pod")) && object.RunsOn(events...) {
			hooks++
		}
	}
	took := sum{{time.Second + time.Duration(members)*objectApply, "to apply " + component.Count(members, "object", "objects")}}
	if !l.Change.Analysed() {
		took = sum{{2 * time.Minute, "as a guess, since its objects are not known"}}
	}
	if hooks > 0 && l.journey.own.Behaviour().Hooks {
		took = append(took, term{time.Duration(hooks) * hookRun, "for " + component.Count(hooks, "hook", "hooks")})
	}
	// Workloads roll side by side.
	var slowest term
	for _, rollout := range l.rollouts() {
		if t := timeToRoll(rollout); t.time > slowest.time {
			slowest = t
		}
	}
	if slowest.time > 0 {
		took = append(took, slowest)
	}
	var recorded time.Duration
	for _, transition := range l.Record.Crossed {
		recorded += transition.ETA
	}
	if recorded > took.duration().ETA.Duration {
		took = sum{{recorded, "by its record"}}
	}
	if settle := l.planner.Settle; settle > 0 {
		took = append(took, term{settle, "to settle"})
	}
	return took
}

// rollouts returns the workloads that get new pods.
func (l *leg) rollouts() (rollouts []hazard.Rollout) {
	if !l.Change.Analysed() {
		return nil
	}
	for _, rollout := range hazard.Rollouts(l.Change) {
		rollout.Fresh = rollout.Fresh || slices.ContainsFunc(l.of(component.Recreate), func(f fix) bool {
			return f.Object.Key() == rollout.Key() && (!f.Orphan || f.PodSelector != "")
		})
		if rollout.Pods != 0 && (rollout.Fresh || rollout.Restarts) {
			rollouts = append(rollouts, rollout)
		}
	}
	return rollouts
}

func timeToRoll(r hazard.Rollout) term {
	pods, who := r.Pods, component.Count(r.Pods, "pod", "pods")
	if pods < 0 {
		pods, who = uncountedNode, fmt.Sprintf("perhaps %d pods", uncountedNode)
	}
	atOnce, stopsFirst := pace(r, pods)
	each, waves := startTime(r.Object), (pods+atOnce-1)/atOnce
	if stopsFirst && !r.Fresh {
		each += stopTime(r.Object)
	}
	return term{each * time.Duration(waves), fmt.Sprintf("for %s: %s in %s of %s",
		r.Ref, who, component.Count(waves, "round", "rounds"), conduct.Duration(each))}
}

// pace returns how many pods a workload replaces at once, and whether an old one has to stop first.
func pace(r hazard.Rollout, pods int) (atOnce int, stopsFirst bool) {
	spec := r.Body["spec"]

	rolling := component.Get(spec, "updateStrategy", "rollingUpdate")
	if r.Kind == "Deployment" {
		rolling = component.Get(spec, "strategy", "rollingUpdate")
	}
	share := func(field, usual string, up bool) int {
		value := intstr.Parse(usual)
		if given := component.Get(rolling, field); given != nil {
			value = intstr.Parse(fmt.Sprint(given))
		}
		count, _ := intstr.GetScaledValueFromIntOrPercent(&value, pods, up)
		return max(count, 0)
	}
	ordered := r.Kind == "StatefulSet" && component.Get(spec, "podManagementPolicy") != "Parallel"
	switch {
	case r.Fresh && !ordered, component.Get(spec, "strategy", "type") == "Recreate":
		return pods, true
	case r.Kind == "Deployment":
		surge := share("maxSurge", "25%", true)
		return max(surge+share("maxUnavailable", "25%", false), 1), surge == 0
	}
	return max(share("maxSurge", "0", true), share("maxUnavailable", "1", true), 1), true
}

func seconds(value any, path ...string) time.Duration {
	const most = 24 * 60 * 60
	return time.Duration(min(max(component.At[int64](value, path...), 0), most)) * time.Second
}

func startTime(workload component.Object) time.Duration {
	pod := component.Get(workload.Body, "spec", "template", "spec")
	var probes time.Duration
	for _, container := range component.At[[]any](pod, "containers") {
		probes = max(probes, seconds(container, "startupProbe", "initialDelaySeconds"),
			seconds(container, "readinessProbe", "initialDelaySeconds"))
	}
	inits := time.Duration(len(component.At[[]any](pod, "initContainers"))) * podStart / 2
	return podStart + inits + probes + seconds(workload.Body, "spec", "minReadySeconds")
}

// stopTime takes a pod to use its whole grace period only if it has a preStop hook.
func stopTime(workload component.Object) time.Duration {
	pod := component.Get(workload.Body, "spec", "template", "spec")
	if slices.ContainsFunc(component.At[[]any](pod, "containers"), func(container any) bool {
		return component.Get(container, "lifecycle", "preStop") != nil
	}) {
		return cmp.Or(seconds(pod, "terminationGracePeriodSeconds"), 30*time.Second)
	}
	return podStop
}

// time lets earlier runs correct a step's estimate, and sets its deadline.
func (p *planner) time(spec *v1alpha1.UpdatePlanSpec, step *v1alpha1.Step) {
	guessed := step.Duration.ETA.Duration
	if waitsForOthers(step.Action) {
		return
	}
	if earlier, known := p.earlier(spec, *step); known {
		step.Duration = earlier.duration()
	}
	if took, known := Estimated(p.Estimates, step.ID); known {
		step.Duration = sum{{took, "as on other clusters of the fleet"}}.duration()
	}
	step.Duration.Deadline = deadline(max(guessed, step.Duration.ETA.Duration))
	if p.Timeout > 0 {
		step.Duration.Deadline.Duration = p.Timeout
	}
}

// Estimated returns a step's time among some estimates, in whole seconds.
func Estimated(estimates []v1alpha1.StepTime, id string) (time.Duration, bool) {
	i := slices.IndexFunc(estimates, func(e v1alpha1.StepTime) bool { return e.ID == id })
	if i < 0 {
		return 0, false
	}
	return max(estimates[i].Took.Round(time.Second), time.Second), true
}

// waitsForOthers reports whether people or their machines decide how long an action takes.
func waitsForOthers(a v1alpha1.Action) bool {
	return a.Manual != nil || a.UpdateNodes != nil ||
		a.EditPin != nil && (a.EditPin.File == "" || a.EditPin.Via == v1alpha1.ViaPullRequest)
}

// deadline lies well past the time at which a step counts as stuck.
func deadline(eta time.Duration) *metav1.Duration {
	return &metav1.Duration{Duration: (max(4*eta, eta+10*time.Minute) + time.Minute - 1).Truncate(time.Minute)}
}
