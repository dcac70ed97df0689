// Package gather reads the facts that a status is made of, from a cluster or from saved objects.
package gather

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/observe"
	"stile.dev/stile/internal/status"
)

// A Question says what a status is to be about.
type Question struct {
	observe.Options
	// Plan names the one plan that is asked about, and then no component is.
	Plan          string
	PlanNamespace string
}

// A File is the objects that were saved in one.
type File struct {
	Name    string
	Objects []component.Object
}

// Saved returns the facts in saved objects, as of a time. Of two copies of an object, the later counts.
func Saved(files []File, q Question, now time.Time) (status.Facts, error) {
	facts := status.Facts{Saved: true}
	var objects []component.Object
	for _, file := range files {
		objects = append(objects, file.Objects...)
		for _, object := range file.Objects {
			if err := takeSaved(&facts, object); err != nil {
				return facts, fmt.Errorf("%s: %s cannot be read: %w", file.Name, object.Ref, err)
			}
		}
	}
	if q.Plan != "" {
		facts.Plans = slices.DeleteFunc(facts.Plans, func(plan *v1alpha1.UpdatePlan) bool { return plan.Name != q.Plan })
		if facts.OnlyPlans = true; len(facts.Plans) == 0 {
			return facts, fmt.Errorf("the files hold no plan %s", q.Plan)
		}
		return facts, nil
	}
	view := observe.FromObjects(objects, q.Options, now)
	facts.Observations, facts.Skipped = view.Observations, view.Skipped
	has := func(name func(string) bool) bool {
		return slices.ContainsFunc(view.Observations, func(o conduct.Observation) bool { return name(o.Component) })
	}
	hasComponents := has(func(name string) bool { return name != "" })
	facts.OnlyPlans = !hasComponents && facts.Release == nil && len(facts.Pools)+len(facts.Skipped) == 0
	switch {
	case facts.OnlyPlans && len(facts.Plans) == 0:
		return facts, errors.New("the files hold no ClusterOperator, ClusterVersion, UpdatePlan or component's workload")
	case facts.Release != nil && !hasComponents:
		facts.Skipped = append(facts.Skipped, "the files hold no ClusterOperator.")
	case len(facts.Pools) == 0 && has(func(name string) bool { return name == conduct.NodeUpdater }):
		facts.Unasked = "No nodes: the files hold no MachineConfigPool."
	}
	return facts, nil
}

func takeSaved(facts *status.Facts, object component.Object) error {
	i := slices.IndexFunc(kinds, func(k kind) bool { return object.Is(k.Group, k.Kind) })
	if i < 0 {
		return nil
	}
	text, err := json.Marshal(object.Body)
	if err != nil {
		return err
	}
	return kinds[i].take(facts, text)
}

// pastTimes are the keys of a status whose times have come, unlike a certificate's expiry.
var pastTimes = []string{"lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime", "startedAt", "endedAt", "askedAt"}

// Newest returns the last time at which the objects say that something happened, or the zero time.
func Newest(files []File) (newest time.Time) {
	var walk func(key string, value any)
	walk = func(key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				walk(key, inner)
			}
		case []any:
			for _, item := range value {
				walk(key, item)
			}
		case string:
			if slices.Contains(pastTimes, key) {
				if t, err := time.Parse(time.RFC3339, value); err == nil && t.After(newest) {
					newest = t
				}
			}
		}
	}
	for _, file := range files {
		for _, object := range file.Objects {
			walk("status", object.Body["status"])
		}
	}
	return newest
}
