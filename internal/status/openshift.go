package status

import (
	"slices"
	"time"

	"stile.dev/stile/internal/conduct"
)

// A Release is what is read of OpenShift's ClusterVersion.
type Release struct {
	Status struct {
		Desired struct {
			Version string `json:"version"`
		} `json:"desired"`
		// History has the newest first.
		History    []attempt  `json:"history"`
		Conditions conditions `json:"conditions"`
	} `json:"status"`
}

type attempt struct {
	Version   string    `json:"version"`
	State     string    `json:"state"`
	Started   time.Time `json:"startedTime"`
	Completed time.Time `json:"completionTime"`
}

func (a attempt) isComplete() bool { return a.State == "Completed" }

// A Pool is what is read of a MachineConfigPool.
type Pool struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Paused bool `json:"paused"`
	} `json:"spec"`
	Status struct {
		Nodes      int        `json:"machineCount"`
		Updated    int        `json:"updatedMachineCount"`
		Conditions conditions `json:"conditions"`
	} `json:"status"`
}

type conditions []struct {
	Type   string    `json:"type"`
	Status string    `json:"status"`
	Since  time.Time `json:"lastTransitionTime"`
	conduct.Cause
}

func (all conditions) of(kind string) conduct.Condition {
	for _, c := range all {
		if c.Type == kind {
			status := map[string]conduct.Status{"True": conduct.True, "False": conduct.False}[c.Status]
			return conduct.Condition{Status: status, Cause: c.Cause, Since: c.Since}
		}
	}
	return conduct.Condition{}
}

// An Update is the cluster's way to a release.
type Update struct {
	// From is empty for an install. FromPartial says that the update to it never completed.
	From        string           `json:"from,omitempty"`
	FromPartial bool             `json:"fromPartial,omitempty"`
	To          string           `json:"to"`
	StartedAt   time.Time        `json:"startedAt,omitzero"`
	Elapsed     conduct.Duration `json:"elapsed"`
	// Usual is the median time of the last Samples updates, or an hour where there were none.
	Usual   conduct.Duration `json:"usual"`
	Samples int              `json:"samples"`
	// Left is absent once the usual time has passed, and while a trouble needs a person.
	Left conduct.Duration `json:"left,omitempty"`
}

// update returns the one that is under way, or nil.
func (r *Release) update(now time.Time) *Update {
	history, progressing := r.Status.History, r.Status.Conditions.of("Progressing")
	if progressing.Status != conduct.True && (len(history) == 0 || history[0].isComplete()) {
		return nil
	}
	u := &Update{To: r.Status.Desired.Version, StartedAt: progressing.Since.UTC()}
	// The history may not have heard of this update yet.
	if len(history) > 0 && !history[0].isComplete() {
		u.StartedAt, history = history[0].Started.UTC(), history[1:]
	}
	if len(history) > 0 {
		u.From, u.FromPartial = history[0].Version, !history[0].isComplete()
	}
	u.Elapsed = since(u.StartedAt, now)
	u.Usual, u.Samples = usualTime(history)
	u.Left = max(u.Usual-u.Elapsed, 0)
	return u
}

func usualTime(history []attempt) (usual conduct.Duration, samples int) {
	const most = 5
	var took conduct.Compliance
	// The oldest entry is the install.
	for _, a := range history[:max(len(history)-1, 0)] {
		if a.isComplete() && a.Completed.After(a.Started) && len(took.Times) < most {
			took.Times = append(took.Times, since(a.Started, a.Completed))
		}
	}
	if len(took.Times) == 0 {
		return conduct.Duration(time.Hour), 0
	}
	return took.Median(), len(took.Times)
}

// ships reports whether a version is, or may be, that of one of the cluster's releases.
func (r *Release) ships(version string) bool {
	return version == "" || version == r.Status.Desired.Version || len(r.Status.History) < 2 ||
		slices.ContainsFunc(r.Status.History, func(a attempt) bool { return a.Version == version })
}
