package status

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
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

// Newest returns the newest version that a cluster of the fleet at a place is offered, or else that of the newest
// release, or "".
func (h *Hub) Newest(at int) (newest string) {
	for i := range h.Decision.Clusters {
		s := &h.Decision.Clusters[i]
		if s.Fleet == h.Fleets[at].Name && s.AvailableVersion != newest && fleet.Compare(s.AvailableVersion, newest) > 0 {
			newest = s.AvailableVersion
		}
	}
	if releases := fleet.NewestFirst(h.Releases); newest == "" && len(releases) > 0 {
		return string(releases[0].Spec.Version)
	}
	return newest
}

// command returns a stile fleet command, which names its fleet where the hub has several.
func (h *Hub) command(purpose, inFleet string, words ...string) Command {
	words = append([]string{"stile", "fleet"}, words...)
	if len(h.Fleets) > 1 && inFleet != "" {
		words = append(words, "--fleet", inFleet)
	}
	return Command{purpose, shellLine(words)}
}
