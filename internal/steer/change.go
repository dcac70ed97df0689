// Package steer holds the changes that people make to a fleet. Each is described from a hub's state, as a value that
// says what it will do, and is then stored.
package steer

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/status"
)

// A Change is an edit of a hub's objects that has not been stored.
type Change struct {
	// Summary says what it is, in a sentence that begins with a verb, as "Pause the fleet prod."
	Summary string `json:"summary"`
	// Effects say what follows from it at once, a sentence each.
	Effects  []string `json:"effects,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Cluster is the one whose plan it approves, to be shown first.
	Cluster *status.FleetCluster `json:"cluster,omitempty"`

	edits []edit
	// approves is what a person agrees to beyond the words of the request: a plan, or a list of failures.
	approves []v1alpha1.Approval
}

// Empty reports whether things are so already. The Summary then says that.
func (c Change) Empty() bool { return len(c.edits) == 0 }

// ErrOutdated says that a change is no longer the one that a person was shown.
var ErrOutdated = errors.New("things have changed since this was shown, so nothing was stored: look again")

// Seal identifies what was shown of a change, for whoever describes it once to show it and again to store it.
func (c Change) Seal() string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q %#v", c.Summary, c.approves)))
}

// Matches returns ErrOutdated unless the change is the one that had a seal.
func (c Change) Matches(seal string) error {
	if seal != c.Seal() {
		return ErrOutdated
	}
	return nil
}

func already(format string, arguments ...any) Change {
	return Change{Summary: fmt.Sprintf(format, arguments...)}
}

func (c *Change) warn(format string, arguments ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, arguments...))
}

// An edit changes one object. It is applied anew to each fresh copy, until one can be stored.
type edit struct {
	// object is as the state has it.
	object client.Object
	blank  func() client.Object
	apply  func(client.Object, signature) error
}

// A signature is who gives an approval, and when.
type signature struct {
	by string
	at metav1.Time
}

func editOf[T any, P interface {
	*T
	client.Object
}](object P, apply func(P, signature) error) edit {
	return edit{
		object: object,
		blank:  func() client.Object { return P(new(T)) },
		apply:  func(fresh client.Object, s signature) error { return apply(fresh.(P), s) },
	}
}

// Applied returns the state of the hub that the change was described from, as it would be with the change stored.
func (c Change) Applied(h *status.Hub) (fleet.State, error) {
	edited := map[client.Object]client.Object{}
	for _, e := range c.edits {
		edited[e.object] = e.object.DeepCopyObject().(client.Object)
		if err := e.apply(edited[e.object], signature{"you", metav1.NewTime(h.Now)}); err != nil {
			return fleet.State{}, err
		}
	}
	state := fleet.State{
		Fleets: slices.Clone(h.Fleets), Releases: slices.Clone(h.Releases), Clusters: slices.Clone(h.Clusters), Since: h.Since,
	}
	for i := range h.Fleets {
		if f, found := edited[&h.Fleets[i]].(*v1alpha1.Fleet); found {
			state.Fleets[i] = *f
		}
	}
	for i := range h.Releases {
		if release, found := edited[&h.Releases[i]].(*v1alpha1.PlatformRelease); found {
			state.Releases[i] = *release
		}
	}
	for i := range h.Clusters {
		if cluster, found := edited[h.Clusters[i]].(*v1alpha1.FleetCluster); found {
			state.Clusters[i] = cluster
		}
	}
	return state, nil
}

// foreseen returns the change with its effects, which are found by deciding as if it had been stored.
func (c Change) foreseen(h *status.Hub) (Change, error) {
	state, err := c.Applied(h)
	if err != nil {
		return Change{}, err
	}
	c.Effects = append(effects(h, fleet.Decide(state, h.Now)), c.Effects...)
	if h.Controller.State == status.ControllerStopped {
		c.warn("The hub's controller is not running, so this has no effect until it does.")
	}
	return c, nil
}
