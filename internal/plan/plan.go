// Package plan turns assessments into an UpdatePlan, and a plan that has run into the way back from it. It reads
// nothing but what it is given.
package plan

import (
	"cmp"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
)

// ErrNothingToDo says that the two sides do not differ.
var ErrNothingToDo = errors.New("nothing has moved, so there is nothing to plan")

// Input is all that is known of one cluster's upgrade.
type Input struct {
	Moves []Move
	// Target is every component that the cluster is to have, changed or not.
	Target    []component.Component
	Cluster   component.Cluster
	ClusterID string
	// Nodes are the steps that update the nodes.
	Nodes []v1alpha1.Step
	// History holds earlier plans, of this cluster or others.
	History []v1alpha1.UpdatePlan
	// Skipped lists what could not be read, beyond what the assessments list.
	Skipped []string
	// Incomplete says that moves may be missing for want of that.
	Incomplete bool
}

// A Move is one component's way to the target.
type Move struct {
	// Assessment is that of the whole way.
	assess.Assessment
	// Hops has the move itself or, where that is blocked, the parts of its route.
	Hops []Hop
	// Installed is the component as the cluster has it, where that was seen.
	Installed *component.Component
	// Pin is where a repository holds its version. It is nil where the deployer can be told directly.
	Pin *v1alpha1.EditPin
	// PinNotes say what else its edit does or needs.
	PinNotes []string
	// Obstacle says why it cannot be planned, whatever its verdict.
	Obstacle *v1alpha1.Manual
}

// A Hop is one upgrade, install or removal.
type Hop struct {
	assess.Assessment
	// Target is the chart that it leads to.
	Target v1alpha1.Chart
}

// Options are what the user chooses. Names that are left empty are made up.
type Options struct {
	Name, Namespace         string
	Cluster, Source, Target string
	ServiceAccount          string
	// TargetHasPins says that the target is a repository as it is written, so that its pins need no edit.
	TargetHasPins bool
	// HasCheckout says that a folder is known in which helmfile can be run.
	HasCheckout bool
	// Waivers accept what is no finding.
	Waivers []Waiver
	Settle  time.Duration
	// Timeout takes the place of the deadlines that come from the estimates.
	Timeout time.Duration
	Windows []v1alpha1.Window
	// BlockingOperations is nil for the usual ones.
	BlockingOperations []v1alpha1.ObjectCondition
	OnViolation        string
	// Estimates are the times that steps have taken on a fleet's other clusters. They win over any other.
	Estimates []v1alpha1.StepTime
}

// DefaultSettle is how long a component has to stay healthy unless the user says otherwise.
const DefaultSettle = 30 * time.Second

// A planner is the work on one plan.
type planner struct {
	Input
	Options
	name    string
	ids     map[component.Key]string
	secrets map[string][]byte
}

// Make returns the plan, and the data of the Secret that ValuesSecret names. An *Unaccepted error lists what has to
// be accepted first.
func Make(in Input, options Options) (*v1alpha1.UpdatePlan, map[string][]byte, error) {
	p := &planner{Input: in, Options: options, secrets: map[string][]byte{}}
	p.ids = componentIDs(in)
	spec := p.heading()
	p.name = cmp.Or(options.Name, validName(spec.Cluster+"-"+spec.Target, MaxName))
	journeys, err := ordered(p.journeys())
	if err != nil {
		return nil, nil, err
	}
	if spec.Accepted, err = p.acceptances(journeys); err != nil {
		return nil, nil, err
	}
	if spec.Steps = p.steps(journeys); len(spec.Steps) == 0 {
		return nil, nil, ErrNothingToDo
	}
	spec.Components, spec.Skipped = p.components(journeys), p.skipped(journeys)
	for i := range spec.Steps {
		p.time(&spec, &spec.Steps[i])
	}
	return newPlan(p.name, options.Namespace, spec), p.secrets, nil
}

func newPlan(name, namespace string, spec v1alpha1.UpdatePlanSpec) *v1alpha1.UpdatePlan {
	return &v1alpha1.UpdatePlan{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "UpdatePlan"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace},
		Spec:       spec,
	}
}

func (p *planner) heading() v1alpha1.UpdatePlanSpec {
	source, target := p.sideNames()
	spec := v1alpha1.UpdatePlanSpec{
		Cluster: clip(cmp.Or(p.Options.Cluster, "cluster")), ClusterID: p.ClusterID,
		Source: clip(cmp.Or(p.Source, source)), Target: clip(cmp.Or(p.Options.Target, target)),
		ServiceAccountName: p.ServiceAccount, Settle: metav1.Duration{Duration: p.Settle},
		Windows: p.Windows, BlockingOperations: p.BlockingOperations,
		Conduct: v1alpha1.ConductPolicy{OnViolation: p.OnViolation},
	}
	if spec.BlockingOperations == nil {
		spec.BlockingOperations = UsualBlockingOperations(p.Input.Cluster)
	}
	return spec
}

// steps puts first what stops the plan, then what a person can do beforehand, so that nothing is changed until then.
func (p *planner) steps(journeys []*journey) []v1alpha1.Step {
	var blocks, beforehand, components, afterNodes []v1alpha1.Step
	for _, j := range journeys {
		for i, l := range j.legs {
			blocks = append(blocks, l.blocks()...)
			steps := l.steps()
			if i == 0 {
				beforehand = append(beforehand, l.preparations()...)
			} else {
				steps = append(l.preparations(), steps...)
			}
			if l.afterNodes {
				afterNodes = append(afterNodes, steps...)
			} else {
				components = append(components, steps...)
			}
		}
	}
	for _, step := range p.Nodes {
		if blocking(step) {
			blocks = append(blocks, step)
		} else {
			components = append(components, step)
		}
	}
	return withUniqueIDs(slices.Concat(blocks, beforehand, components, afterNodes))
}

func (p *planner) skipped(journeys []*journey) []string {
	skipped := slices.Clone(p.Skipped)
	for _, j := range journeys {
		for _, l := range j.legs {
			for _, line := range l.Skipped {
				skipped = add(skipped, j.id+": "+line)
			}
		}
	}
	return skipped
}

// Blocked reports whether a plan has a step that it can never pass.
func Blocked(p *v1alpha1.UpdatePlan) bool {
	return slices.ContainsFunc(p.Spec.Steps, blocking)
}

func blocking(s v1alpha1.Step) bool { return s.Action.Manual != nil && s.Action.Manual.Blocks }

// add appends the items that a list does not have yet, and that are not empty.
func add[T comparable](list []T, items ...T) []T {
	var empty T
	for _, item := range items {
		if item != empty && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
