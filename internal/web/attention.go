package web

import (
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
)

const shownConcerns = 8

// attention is all that needs a person.
type attention struct {
	Concerns []concern
	// Count is of all things, Clusters of the clusters among them, and Unshown of those that there is no room for.
	Count, Clusters, Unshown int
}

// A concern is one thing, or one trouble that several clusters have.
type concern struct {
	Look                   look
	Subject, Link, Message string
	// Others counts the clusters beside the subject.
	Others int
	Offer  offer
}

func attentionOf(f *status.Fleet) (a attention) {
	for i := range f.Rollouts {
		if r := &f.Rollouts[i]; matters(f, r) {
			a.Concerns = append(a.Concerns, concernsOf(f, r)...)
		}
	}
	if f.Undiscovered != "" {
		a.Concerns = append(a.Concerns, concern{
			Look: warning.saying("Not discovered"), Subject: "New releases", Link: address("/releases", "fleet", f.Name),
			Message: f.Undiscovered,
		})
	}
	clusters := slices.DeleteFunc(slices.Concat(f.Clusters[:f.NeedsPerson], f.Outside), func(m status.Member) bool { return !m.NeedsPerson })
	a.Count, a.Clusters = len(a.Concerns)+len(clusters), len(clusters)
	type trouble struct {
		state   v1alpha1.ClusterState
		message string
	}
	places := map[trouble]int{}
	for _, m := range clusters {
		switch at, known := places[trouble{m.State, m.Message}]; {
		case known:
			a.Concerns[at].Others++
		case len(a.Concerns) >= shownConcerns:
			a.Unshown++
		default:
			places[trouble{m.State, m.Message}] = len(a.Concerns)
			a.Concerns = append(a.Concerns, concern{
				Look: clusterLook(m.State, m.Reason), Subject: m.Label, Link: clusterAddress(&m), Message: m.Message,
			})
		}
	}
	return a
}

// concernsOf returns what a rollout waits for a person to do.
func concernsOf(f *status.Fleet, r *status.Rollout) (concerns []concern) {
	link := address("/releases/"+r.Version, "fleet", f.Name)
	switch {
	case r.Withdrawn:
		return nil
	case r.Halt != nil:
		resume := offer{"Resume", address("/change", "do", "resume", "version", r.Version)}
		return []concern{{Look: halted, Subject: r.Version, Link: link, Message: r.Halt.Message, Offer: resume}}
	}
	for _, wave := range r.Waves {
		if wave.Phase == v1alpha1.WaveAwaitingApproval {
			concerns = append(concerns, concern{
				Look: waveLooks[wave.Phase], Subject: r.Version + " in " + wave.Name, Link: link, Message: wave.Message,
				Offer: waveApproval(f.Name, r.Version, wave.Name),
			})
		}
	}
	return concerns
}

// An offer is a button that leads to what a change would do.
type offer struct{ Label, Link string }

func waveApproval(fleet, version, wave string) offer {
	return offer{"Approve " + wave, address("/change", "do", "approve", "fleet", fleet, "version", version, "wave", wave)}
}

func clusterAddress(m *status.Member) string { return "/clusters/" + m.Namespace + "/" + m.Name }
