package controller

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

const (
	parallelWrites = 16
	// decisionLife is how long writes are begun on one decision. What is left is decided again, so that a halt does not
	// queue behind ten thousand messages.
	decisionLife = 2 * time.Second
)

// storeFleets returns the fleets whose status was refused, which must hold no other up. Its decision stands unless a
// write was overtaken or not answered.
func (h *hub) storeFleets(ctx context.Context, fleets []v1alpha1.Fleet, decision fleet.Decision) (
	refused []string, stands bool, err error,
) {
	for i := range fleets {
		one, status := &fleets[i], decision.Fleets[i]
		result, failure := h.ledger.write(ctx, stubOf(one, "Fleet"), one.Status, status)
		switch err = errors.Join(err, failure); result {
		case unchanged:
		case stored:
			h.herald.tell(one, decision.Events)
		case notStored:
			refused = append(refused, one.Name)
		case unanswered:
			h.herald.tellIfStored(one, status, decision.Events)
			return nil, false, err
		case overtaken:
			return nil, false, err
		}
	}
	return refused, true, err
}

// The standings of one urgency are stored before any of the next.
const (
	takeBack = iota
	goAhead
	question
	remark
	urgencies
)

func urgencyOf(was, now *v1alpha1.Assignment) int {
	switch {
	case equality.Semantic.DeepEqual(was, now):
		return remark
	case now != nil && now.Order == v1alpha1.Proceed:
		return goAhead
	case was != nil && was.Order == v1alpha1.Proceed, now != nil && now.Order == v1alpha1.Abort:
		return takeBack
	}
	return question
}

// hasOutcome reports whether the attempt that was ordered has ended. Its failure is counted only while that order stands.
func hasOutcome(status v1alpha1.FleetClusterStatus) bool {
	order, attempt := status.Assignment, status.Attempt
	return order != nil && attempt != nil && !attempt.Underway() && order.Version == attempt.Version && order.Attempt == attempt.Number
}

// storeStandings reports whether it has tried all that have changed. A fleet whose status was refused could not record
// a halt, so its clusters are only held back.
func (h *hub) storeStandings(ctx context.Context, clusters []*v1alpha1.FleetCluster, standings []fleet.Standing,
	refused []string, now time.Time,
) (whole bool, err error) {
	var due [urgencies][]int
	for i := range standings {
		if !standings[i].Changed {
			continue
		}
		urgency := urgencyOf(clusters[i].Status.Assignment, standings[i].Assignment)
		if !slices.Contains(refused, standings[i].Fleet) || urgency == takeBack && !hasOutcome(clusters[i].Status) {
			due[urgency] = append(due[urgency], i)
		}
	}
	fresh, expire := context.WithTimeout(ctx, decisionLife)
	defer expire()
	for _, places := range due {
		// In a fixed order, the last clusters of a busy fleet might never have a turn.
		rand.Shuffle(len(places), func(a, b int) { places[a], places[b] = places[b], places[a] })
		var writes errgroup.Group
		writes.SetLimit(parallelWrites)
		for _, i := range places {
			if fresh.Err() != nil {
				break
			}
			writes.Go(func() error {
				result, err := h.storeStanding(ctx, clusters[i], standings[i], now)
				if result == unanswered {
					expire()
				}
				return err
			})
		}
		err = cmp.Or(err, writes.Wait())
	}
	return fresh.Err() == nil, err
}

func (h *hub) storeStanding(ctx context.Context, cluster *v1alpha1.FleetCluster, standing fleet.Standing, now time.Time) (
	outcome, error,
) {
	before := v1alpha1.FleetClusterStatus{Direction: cluster.Status.Direction, Conditions: cluster.Status.Conditions}
	after := v1alpha1.FleetClusterStatus{Conditions: slices.Clone(before.Conditions)}
	standing.Store(&after, now)
	return h.ledger.write(ctx, stubOf(cluster, "FleetCluster"), before, after)
}
