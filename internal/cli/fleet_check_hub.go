package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/check"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/join"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/member"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/status/gather"
)

func (f *fleetCheckFlags) checkHub(ctx context.Context, s *session, names []string, accept []assess.Acceptance) ([]assess.Part, error) {
	connection, own, err := (&hubFlags{accessFlags: f.accessFlags}).connect()
	if err != nil {
		return nil, err
	}
	facts, err := gather.Hub(ctx, own)
	if errors.Is(err, gather.ErrNoHub) {
		return nil, fmt.Errorf("%w; --contexts needs none", err)
	} else if err != nil {
		return nil, err
	}
	hub, side := status.NewHub(facts, time.Now()), &join.Side{Connection: connection, Client: own}
	chosen, err := f.choose(hub, names)
	if err != nil {
		return nil, err
	}
	site := &act.Site{Means: act.Means{Charts: s.checker.Charts, Renderer: s.checker.Renderer}}
	var members []check.Member
	var idle []assess.Part
	for _, i := range chosen {
		cluster, version := hub.Clusters[i], cmp.Or(f.release, hub.Decision.Clusters[i].AvailableVersion)
		if version == "" {
			idle = append(idle, withNoOffer(hub.Label(i), cluster))
			continue
		}
		release, err := hub.FindRelease(version)
		if err != nil {
			return nil, err
		}
		members = append(members, check.Member{
			Name: hub.Label(i),
			Connect: func(ctx context.Context) (*kube.Client, error) {
				connection, err := join.Reach(ctx, side, f.kube, cluster)
				return connection, withOwnVerdict(err, cluster.Status, version)
			},
			Check: func(ctx context.Context, connection *kube.Client) (assess.Report, error) {
				seen, err := member.Read(ctx, site, connection, cluster)
				if err != nil {
					return assess.Report{}, err
				}
				return seen.Check(ctx, release, accept)
			},
		})
	}
	return append(s.checker.Many(ctx, members, f.timeout), idle...), nil
}

// choose returns the places of the clusters to check.
func (f *fleetCheckFlags) choose(hub *status.Hub, names []string) (chosen []int, err error) {
	inFleet := ""
	if f.fleet != "" || f.wave != "" {
		at, err := hub.FindFleet(f.fleet)
		if err == nil && f.wave != "" {
			_, err = status.FindWave(&hub.Fleets[at], f.wave)
		}
		if err != nil {
			return nil, err
		}
		inFleet = hub.Fleets[at].Name
	}
	named := make([]int, len(names))
	for i, name := range names {
		if named[i], err = hub.FindCluster(name); err != nil {
			return nil, err
		}
	}
	for i, cluster := range hub.Clusters {
		fits := (inFleet == "" || hub.Decision.Clusters[i].Fleet == inFleet) && (f.wave == "" || cluster.Spec.Wave == f.wave)
		switch isNamed := slices.Contains(named, i); {
		case isNamed && !fits:
			return nil, fmt.Errorf("%s is not in that fleet or wave", hub.Label(i))
		case isNamed || fits && len(names) == 0:
			chosen = append(chosen, i)
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("there is no cluster to check; stile fleet join adds one")
	}
	return chosen, nil
}

func withNoOffer(label string, cluster *v1alpha1.FleetCluster) assess.Part {
	if cluster.Status.ObservedGeneration == 0 || cluster.Status.Facts == nil && cluster.Spec.Wave != "" {
		return assess.Part{Cluster: label, Unchecked: errors.New("the hub has not yet seen it, and offers it nothing; name a --release")}
	}
	return assess.Part{Cluster: label, Report: assess.Report{Skipped: []component.Skip{{Cause: "it is offered no release"}}}}
}

// withOwnVerdict adds to a failure to reach a cluster what that has last said of a release.
func withOwnVerdict(err error, stored v1alpha1.FleetClusterStatus, version string) error {
	if err == nil || stored.Verdict == "" || stored.Assessment == nil || !status.SameVersion(stored.Assessment.Version, version) {
		return err
	}
	return fmt.Errorf("%w; its own verdict is %s", err, stored.Verdict)
}
