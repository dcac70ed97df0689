package conduct

import (
	"cmp"
	"time"
)

// A line is an observation as a recording stores it.
type line struct {
	Time        stamp  `json:"time"`
	Component   string `json:"component,omitempty"`
	Node        string `json:"node,omitempty"`
	Event       Event  `json:"event,omitempty"`
	Since       stamp  `json:"since,omitempty"`
	Version     string `json:"version,omitempty"`
	Available   *bool  `json:"available,omitempty"`
	Progressing *bool  `json:"progressing,omitempty"`
	Degraded    *bool  `json:"degraded,omitempty"`
	// Reason and Message are those of an event, or of each condition that Causes leaves out.
	Reason       string `json:"reason,omitempty"`
	Message      string `json:"message,omitempty"`
	Causes       causes `json:"causes,omitzero"`
	Config       string `json:"config,omitempty"`
	Derived      bool   `json:"derived,omitempty"`
	Templates    string `json:"templates,omitempty"`
	UpdatesNodes bool   `json:"updatesNodes,omitempty"`
	Outage       bool   `json:"outage,omitempty"`
}

type causes struct {
	Available   Cause `json:"available,omitzero"`
	Progressing Cause `json:"progressing,omitzero"`
	Degraded    Cause `json:"degraded,omitzero"`
}

// A stamp is a time in RFC 3339.
type stamp string

func stampOf(t time.Time) stamp {
	if t.IsZero() {
		return ""
	}
	return stamp(t.UTC().Format(time.RFC3339Nano))
}

func lineOf(o Observation) line {
	return line{
		Time: stampOf(o.Time), Component: o.Component, Node: o.Node, Event: o.Event, Since: stampOf(o.Since),
		Available: o.Available.Holds(), Progressing: o.Progressing.Holds(), Degraded: o.Degraded.Holds(),
		Version: o.Version, Reason: o.Cause.Reason, Message: o.Cause.Message,
		Causes: causes{o.Available.Cause, o.Progressing.Cause, o.Degraded.Cause},
		Config: o.Config, Derived: o.Derived, Templates: o.Templates, UpdatesNodes: o.UpdatesNodes, Outage: o.Outage,
	}
}

func (l *line) state() State {
	shared := Cause{l.Reason, l.Message}
	return State{
		Version:     l.Version,
		Available:   conditionOf(l.Available, cmp.Or(l.Causes.Available, shared)),
		Progressing: conditionOf(l.Progressing, cmp.Or(l.Causes.Progressing, shared)),
		Degraded:    conditionOf(l.Degraded, cmp.Or(l.Causes.Degraded, shared)),
		Config:      l.Config, Derived: l.Derived, Templates: l.Templates, UpdatesNodes: l.UpdatesNodes, Outage: l.Outage,
	}
}

// Holds returns whether the condition is true, or nil where that is unknown.
func (c Condition) Holds() *bool {
	if c.Status == Unknown {
		return nil
	}
	return new(c.Status == True)
}

func conditionOf(flag *bool, cause Cause) Condition {
	if flag == nil {
		return Condition{Cause: cause}
	}
	return Condition{Status: StatusOf(*flag), Cause: cause}
}
