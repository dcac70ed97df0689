package controller

import (
	"context"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"stile.dev/stile/api/v1alpha1"
)

// No series of a fleet is for one cluster, so their number does not grow with it.
var (
	fleetClusters = gauge("fleet_clusters", "How many clusters of a wave are in a state.", "fleet", "wave", "state")
	wavePhase     = gauge("fleet_wave_phase", "Where a wave is with a release.", "fleet", "wave", "version", "phase")
	releaseHalted = gauge("fleet_release_halted", "A release that a wave's failures have halted.", "fleet", "wave", "version")

	decisionDuration = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "stile_fleet_decision_duration_seconds", Help: "How long the leader takes to decide for all fleets.",
		Buckets: prometheus.ExponentialBuckets(0.001, 4, 7),
	})
)

type setGauge func(of *prometheus.Desc, value float64, labels ...string)

func (c collector) collectFleets(ctx context.Context, set setGauge) {
	fleets := c.fleets(ctx)
	for _, one := range fleets {
		for _, rollout := range one.Status.Rollouts {
			if rollout.Halt != nil {
				set(releaseHalted, 1, one.Name, rollout.Halt.Wave, rollout.Version)
			}
			for _, wave := range rollout.Waves {
				set(wavePhase, 1, one.Name, wave.Name, rollout.Version, string(wave.Phase))
			}
		}
	}
	counts := map[[3]string]float64{}
	for _, cluster := range c.clusters(ctx) {
		if cluster.Spec.Wave != "" && cluster.Status.State != "" {
			fleet, wave := placeIn(fleets, cluster.Spec)
			counts[[3]string{fleet, wave, string(cluster.Status.State)}]++
		}
	}
	for labels, count := range counts {
		set(fleetClusters, count, labels[:]...)
	}
}

// placeIn returns "" for a fleet or a wave that does not exist, whose name could be anything.
func placeIn(fleets []v1alpha1.Fleet, cluster v1alpha1.FleetClusterSpec) (fleet, wave string) {
	for i := range fleets {
		if fleets[i].Name != cluster.Fleet && (cluster.Fleet != "" || len(fleets) > 1) {
			continue
		}
		if slices.ContainsFunc(fleets[i].Spec.Waves, func(w v1alpha1.Wave) bool { return w.Name == cluster.Wave }) {
			return fleets[i].Name, cluster.Wave
		}
		return fleets[i].Name, ""
	}
	return "", ""
}
