package status

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/recipe/document"
)

// HubFacts are what was read of a hub, or of files.
type HubFacts struct {
	fleet.State
	// Lease is the one that the hub's controller leads by. It is empty where the hub has none, and nil where that is
	// not known.
	Lease *coordinationv1.Lease
	// Saved says that they are not of the present.
	Saved bool
}

// A Hub is a hub's facts with what is decided on them at one time. Any number of reports can be made of it at once.
// They share memory with it, and must not be edited.
type Hub struct {
	HubFacts
	Decision   fleet.Decision
	Now        time.Time
	Controller Controller
	// named holds the places of the clusters that have each name.
	named map[string][]int
}

// A Controller says whether what is decided is also being done.
type Controller struct {
	State ControllerState `json:"state"`
	// LastSeen is when one that has stopped last led.
	LastSeen time.Time `json:"lastSeen,omitzero"`
	// Message is empty for one that runs, and for saved objects.
	Message string `json:"message,omitempty"`
}

// A ControllerState is what the controller's Lease tells.
type ControllerState string

// The states of the hub's controller.
const (
	ControllerRunning ControllerState = "running"
	ControllerStopped ControllerState = "stopped"
	ControllerUnknown ControllerState = "unknown"
)

// leaseSlack allows for a clock here that is ahead of the controller's.
const leaseSlack = 30 * time.Second

// NewHub decides on a hub's facts as its controller does.
func NewHub(facts HubFacts, now time.Time) *Hub {
	if facts.Since.IsZero() && facts.Lease != nil && facts.Lease.Spec.AcquireTime != nil {
		facts.Since = facts.Lease.Spec.AcquireTime.Time
	}
	h := &Hub{HubFacts: facts, Now: now.UTC(), Controller: controllerOf(facts, now)}
	h.Decision = fleet.Decide(facts.State, h.Now)
	h.named = make(map[string][]int, len(facts.Clusters))
	for i, cluster := range facts.Clusters {
		h.named[cluster.Name] = append(h.named[cluster.Name], i)
	}
	return h
}

func controllerOf(facts HubFacts, now time.Time) Controller {
	switch {
	case facts.Saved:
		return Controller{State: ControllerUnknown}
	case facts.Lease == nil:
		return Controller{State: ControllerUnknown, Message: "It is not known whether the hub's controller runs: its Lease cannot be read."}
	}
	stopped := Controller{
		State:   ControllerStopped,
		Message: "The hub's controller is not running: nothing starts, and only agents report.",
	}
	lease := facts.Lease.Spec
	if lease.RenewTime == nil || lease.LeaseDurationSeconds == nil {
		return stopped
	}
	lasts := time.Duration(*lease.LeaseDurationSeconds)*time.Second + leaseSlack
	if lease.HolderIdentity != nil && *lease.HolderIdentity != "" && now.Sub(lease.RenewTime.Time) <= lasts {
		return Controller{State: ControllerRunning}
	}
	stopped.LastSeen = lease.RenewTime.UTC().Truncate(time.Second)
	return stopped
}

// A Head begins each report of a hub.
type Head struct {
	APIVersion string     `json:"apiVersion"`
	Kind       string     `json:"kind"`
	Time       time.Time  `json:"time"`
	Saved      bool       `json:"saved,omitempty"`
	Controller Controller `json:"controller"`
}

// Head returns the head of a kind of report.
func (h *Hub) Head(kind string) Head {
	return Head{v1alpha1.GroupVersion.String(), kind, h.Now.Truncate(time.Second), h.Saved, h.Controller}
}

// ErrNoFleet says that a hub has no Fleet at all.
var ErrNoFleet = errors.New("there is no Fleet: create one with its waves, and add clusters with stile fleet join")

// FindFleet returns the place of a fleet. Its name may be left out where there is only one.
func (h *Hub) FindFleet(name string) (int, error) {
	var names []string
	for _, f := range h.Fleets {
		names = append(names, f.Name)
	}
	switch i := slices.Index(names, name); {
	case i >= 0:
		return i, nil
	case len(names) == 0:
		return 0, ErrNoFleet
	case name != "":
		return 0, fmt.Errorf("there is no fleet %q%s", name, hint(name, names))
	case len(names) > 1:
		return 0, fmt.Errorf("there are several fleets, so name one with --fleet: %s", strings.Join(names, ", "))
	}
	return 0, nil
}

// FindWave returns the place of one of a fleet's waves.
func FindWave(f *v1alpha1.Fleet, name string) (int, error) {
	var names []string
	for _, wave := range f.Spec.Waves {
		names = append(names, wave.Name)
	}
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("the fleet %s has no wave %q%s", f.Name, name, hint(name, names))
}

// FindCluster returns the place of the cluster that NAME or NAMESPACE/NAME stands for.
func (h *Hub) FindCluster(word string) (int, error) {
	namespace, name, qualified := strings.Cut(word, "/")
	if !qualified {
		name = word
	}
	var keys []string
	for _, i := range h.named[name] {
		if qualified && h.Clusters[i].Namespace == namespace || !qualified && len(h.named[name]) == 1 {
			return i, nil
		}
		keys = append(keys, fleet.Key(h.Clusters[i]))
	}
	if !qualified && len(keys) > 1 {
		return 0, fmt.Errorf("several clusters are named %s, so give one of %s", name, strings.Join(keys[:min(len(keys), 10)], ", "))
	}
	if len(keys) == 0 {
		for i := range h.Clusters {
			keys = append(keys, h.Label(i))
		}
	}
	return 0, fmt.Errorf("there is no cluster %q%s", word, hint(name, keys))
}

// Label returns the shortest word that names the cluster at a place.
func (h *Hub) Label(i int) string {
	if len(h.named[h.Clusters[i].Name]) > 1 {
		return fleet.Key(h.Clusters[i])
	}
	return h.Clusters[i].Name
}

// FindRelease returns the release of a version, with or without its v. Of several, it is the one that is offered.
func (h *Hub) FindRelease(version string) (*v1alpha1.PlatformRelease, error) {
	var found *v1alpha1.PlatformRelease
	var versions []string
	for i := range h.Releases {
		release := &h.Releases[i]
		versions = append(versions, string(release.Spec.Version))
		if SameVersion(string(release.Spec.Version), version) && (found == nil || offeredBefore(release, found)) {
			found = release
		}
	}
	if found != nil {
		return found, nil
	}
	slices.SortFunc(versions, func(a, b string) int { return fleet.Compare(b, a) })
	if len(versions) == 0 {
		return nil, fmt.Errorf("there is no release %q, nor any other", version)
	}
	return nil, fmt.Errorf("there is no release %q; the newest: %s", version, strings.Join(versions[:min(len(versions), 5)], ", "))
}

func offeredBefore(a, b *v1alpha1.PlatformRelease) bool {
	if a.Spec.Withdrawn != b.Spec.Withdrawn {
		return b.Spec.Withdrawn
	}
	return a.Name < b.Name
}

// SameVersion reports whether two versions of a platform are one.
func SameVersion[A, B ~string](a A, b B) bool {
	return strings.TrimPrefix(string(a), "v") == strings.TrimPrefix(string(b), "v")
}

// hint ends an error with the name that was probably meant, or else with all of them, if they are few.
func hint(word string, known []string) string {
	if nearest := document.Nearest(word, known); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	like := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !strings.Contains(name, word) })
	switch {
	case len(like) > 0 && word != "":
		return "; did you mean " + strings.Join(like[:min(len(like), 3)], " or ") + "?"
	case len(known) > 0 && len(known) <= 8:
		return "; there is only " + strings.Join(known, ", ")
	}
	return ""
}

// command returns a stile fleet command, which names its fleet where the hub has several.
func (h *Hub) command(purpose, inFleet string, words ...string) Command {
	words = append([]string{"stile", "fleet"}, words...)
	if len(h.Fleets) > 1 && inFleet != "" {
		words = append(words, "--fleet", inFleet)
	}
	return Command{purpose, shellLine(words)}
}
