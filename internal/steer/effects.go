package steer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/status"
)

// An effect is a sentence about some clusters, with its verb for one and for many.
type effect struct {
	rank            int
	one, many, rest string
}

// effects says how a hub's clusters would stand otherwise under another decision.
func effects(h *status.Hub, after fleet.Decision) (sentences []string) {
	concerned := map[effect][]string{}
	for i, cluster := range h.Clusters {
		if e := effectOn(h.Decision.Clusters[i], after.Clusters[i], cluster.Status.Attempt.Underway()); e.one != "" {
			concerned[e] = append(concerned[e], h.Label(i))
		}
	}
	for _, e := range slices.SortedFunc(maps.Keys(concerned), func(a, b effect) int {
		return cmp.Or(a.rank-b.rank, cmp.Compare(a.rest, b.rest))
	}) {
		sentences = append(sentences, sentence(concerned[e], e.one, e.many, e.rest))
	}
	return sentences
}

func effectOn(before, after fleet.Standing, underway bool) effect {
	none := &v1alpha1.Assignment{}
	was, is := cmp.Or(before.Assignment, none), cmp.Or(after.Assignment, none)
	proceeds := is.Order == v1alpha1.Proceed
	switch {
	case underway && is.Order == was.Order:
	case underway && proceeds:
		return effect{1, "goes", "go", "on with " + is.Version + " now"}
	case underway && is.Order == v1alpha1.Abort:
		return effect{2, "ends its", "end their", "upgrade to " + is.Version + " before the next step, and nothing is undone"}
	case underway:
		return effect{3, "pauses", "pause", "before the next step"}
	case proceeds && (was.Order != v1alpha1.Proceed || was.Version != is.Version):
		return effect{0, "starts", "start", "on " + is.Version + " now"}
	case after.AvailableVersion != before.AvailableVersion && after.AvailableVersion != "":
		return effect{5, "is", "are", "offered " + after.AvailableVersion}
	case after.AvailableVersion != before.AvailableVersion:
		return effect{6, "is", "are", "no longer offered " + before.AvailableVersion}
	case was.Order == v1alpha1.Proceed && !proceeds:
		return effect{4, "does", "do", "not start on " + was.Version}
	case after.State == v1alpha1.ClusterWaiting && after.Reason != before.Reason && after.Reason != v1alpha1.WhilePaused:
		return effect{7, "then waits", "then wait", awaited[after.Reason]}
	}
	return effect{}
}

var awaited = map[v1alpha1.WaitReason]string{
	v1alpha1.ForEarlierWave: "for an earlier wave", v1alpha1.ForBurnIn: "for a burn-in to end",
	v1alpha1.ForApproval: "for a wave's approval", v1alpha1.ForWindow: "for a maintenance window",
	v1alpha1.ForConcurrency: "for others to finish",
	v1alpha1.WhileHalted:    "until the release is resumed", v1alpha1.WithNoWave: "for a wave to be in",
}

// sentence says something of clusters.
func sentence(labels []string, one, many, rest string) string {
	if len(labels) == 1 {
		many = one
	}
	return fmt.Sprintf("%s %s %s.", named(labels), many, rest)
}

func named(labels []string) string { return component.Few(labels, 3) }
