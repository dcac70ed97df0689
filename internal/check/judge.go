package check

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/hazard"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/live"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/record"
)

func (r *run) assess(ctx context.Context, loaded *component.Change) assess.Assessment {
	// Its peers read the loaded change meanwhile, so the evidence goes into a copy.
	change := new(*loaded)
	change.Peers = without(loaded.Peers, loaded)
	reader := r.targets[change.Component().Cluster].Live
	if reader != nil && change.Analysed() && !change.Idle {
		change.Live = reader.Gather(ctx, change, r.Progress)
		change.New = live.Unmasked(change.Old, change.New)
	} else if instances := r.targets[change.Component().Cluster].Instances; instances != nil {
		change.Live = &component.Live{Instances: instances}
	}
	in := r.input(change)
	checks := record.Checks(in.Record, assess.Query(change))
	for _, d := range in.Dependencies {
		checks = append(checks, record.Checks(d.Record, d.Query)...)
	}
	for _, check := range checks {
		if failing, err := evaluate(ctx, reader, check); err != nil {
			change.Skipped = append(change.Skipped, fmt.Sprintf("the record's check %s: %v", check.ID, err))
		} else if failing.Count > 0 {
			in.FailedChecks = append(in.FailedChecks, hazard.FailedCheck(check.ID, check.Description, failing))
		}
	}
	unhealthy, unseen := healthBefore(ctx, reader, change.Move)
	change.Skipped = append(change.Skipped, unseen...)
	a := assess.Assess(in)
	a.Notes = append(a.Notes, unhealthy...)
	for _, side := range []*component.Component{change.From, change.To} {
		if side != nil && side.Range != "" && side.Umbrella != nil && side.Umbrella.Locked == side.Version {
			a.Notes = append(a.Notes, fmt.Sprintf("The range %s is locked at %s.", side.Range, side.Version))
		} else if side != nil && side.Range != "" {
			a.Notes = append(
				a.Notes,
				fmt.Sprintf("The range %s stands for %s, the highest published version in it.", side.Range, side.Version),
			)
		}
	}
	if a.Verdict == component.Blocked {
		r.findRoute(ctx, &a, in)
	}
	a.Accept(r.Accept)
	return a
}

func without(changes []*component.Change, unwanted *component.Change) (rest []*component.Change) {
	for _, change := range changes {
		if change != unwanted {
			rest = append(rest, change)
		}
	}
	return rest
}

func (r *run) input(change *component.Change) assess.Input {
	own := change.Component()
	in := assess.Input{Change: change, Record: r.Records.For(own)}
	if replaced, replaces := r.Records.Replaced(own); replaces && change.From != nil && change.To != nil {
		in.Replacement = change.From.Name == replaced && own.Name != replaced
	}
	// The versions of one chart say nothing of another's.
	if !in.Replacement && change.From != nil && change.From.Chart != own.Chart && r.Records.For(*change.From) == nil {
		in.Record = nil
	}
	var unknown []string
	in.Dependencies, unknown = r.dependencies(change)
	if change.Skipped = slices.Concat(change.Skipped, unknown); in.Record == nil && len(in.Dependencies) == 0 {
		return in
	}
	in.Environment = record.Environment{
		KubeVersion: change.Cluster.ToKubeVersion, Distribution: change.Cluster.Distribution,
		Versions: map[string]string{}, Complete: r.Whole && len(r.To.Skipped) == 0,
	}
	for _, other := range r.To.Components {
		if other.Cluster == own.Cluster {
			in.Environment.Versions[other.Chart], in.Environment.Versions[other.Name] = other.Version, other.Version
		}
	}
	return in
}

// evaluate returns the objects that a record's check does not hold for.
func evaluate(ctx context.Context, reader *live.Reader, check record.Check) (failing component.Sample, err error) {
	if reader == nil {
		return failing, errNoCluster
	}
	selector, err := labels.Parse(check.LabelSelector)
	if err != nil {
		return failing, err
	}
	var unevaluated error
	err = reader.Each(ctx, check.APIVersion, check.Kind, check.Namespace, func(body map[string]any) error {
		object := manifest.New(body, "")
		if !selector.Matches(labels.Set(component.TextMap(component.Get(body, "metadata", "labels")))) {
			return nil
		}
		if holds, err := check.Holds(body); err != nil {
			unevaluated = err
		} else if !holds {
			if failing.Count++; len(failing.Names) < sampleSize {
				failing.Names = append(failing.Names, path.Join(object.Namespace, object.Name))
			}
		}
		return nil
	})
	switch {
	case failing.Count > 0:
		return failing, nil
	case err != nil:
		return failing, errors.New(kube.Why(err))
	}
	return failing, unevaluated
}

const sampleSize = 5

var errNoCluster = errors.New("that needs --live")
