// Package conduct judges whether components behaved while they were upgraded. It takes observations, as they are made
// or from a recording, and holds them to seven rules. It reads no cluster and no clock.
package conduct

import "time"

// An Observation is one line of a recording. It is about a component if Component is set, about a node if Node is,
// and otherwise about the whole upgrade.
type Observation struct {
	Time      time.Time
	Component string
	Node      string
	// Event is empty for the state of a component.
	Event Event
	// State is the whole state of a component, which holds until its next observation.
	State
	// Cause says why there is a Gap, what is Skipped or, with Finished, how the upgrade's command failed.
	Cause Cause
	// Since is when a Gap began, where that is before it was noticed.
	Since time.Time
}

// An Event is something that happens at a moment.
type Event string

// The events of the whole upgrade.
const (
	// Started and Finished bound the upgrade. What is observed before Started is how things stood at the start.
	Started  Event = "started"
	Finished Event = "finished"
	// Gap opens a time that is not observed, and Resumed closes it. A gap may also be one component's, and then its
	// next state closes it too.
	Gap     Event = "gap"
	Resumed Event = "resumed"
	// Skipped notes something that could not be read, and hides no condition.
	Skipped Event = "skipped"
)

// Gone is the event of a component that is no longer installed.
const Gone Event = "gone"

// The events of a node. It is rebooting, or joining, until it is ready.
const (
	Present   Event = "present"
	Joined    Event = "joined"
	Left      Event = "left"
	Rebooting Event = "rebooting"
	Ready     Event = "ready"
)

// State is how a component stands.
type State struct {
	// Version may change as a rollout begins or as it ends. It is empty where it is not known.
	Version     string
	Available   Condition
	Progressing Condition
	Degraded    Condition
	// Config is a mark, such as a generation or a hash, that changes when the component's configuration does.
	Config string
	// Derived says that stile worked the conditions out from the component's workloads.
	Derived bool
	// Templates is a mark that changes when a pod template of a derived component does.
	Templates string
	// UpdatesNodes gives its version change the longer limit.
	UpdatesNodes bool
	// Outage says that a plan declared it to be down at this time.
	Outage bool
}

// A Condition is one of Available, Progressing and Degraded.
type Condition struct {
	Status Status
	Cause
	// Since is when it took this status, where the cluster says so. It is not recorded.
	Since time.Time
}

// A Cause is a reason in one word, and a message for people.
type Cause struct {
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// A Status is that of a condition.
type Status uint8

// The statuses.
const (
	Unknown Status = iota
	False
	True
)

// StatusOf returns True or False.
func StatusOf(holds bool) Status {
	if holds {
		return True
	}
	return False
}
