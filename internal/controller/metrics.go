package controller

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"stile.dev/stile/api/v1alpha1"
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("stile_"+name, help, labels, nil)
}

var (
	buildInfo       = gauge("build_info", "The controller's version.", "version")
	updateAvailable = gauge("update_available", "What a FleetCluster with no wave is offered.", "namespace", "name", "version")
	planStatus      = gauge("plan_status", "How an UpdatePlan stands.", "namespace", "name", "target", "status")
	stepStuck       = gauge("plan_step_stuck", "A step that has overrun its estimate.", "namespace", "name", "step")
	planEnded       = gauge("plan_ended_timestamp_seconds", "When an UpdatePlan ended.", "namespace", "name", "status")
	planRefused     = gauge("plan_refused", "An UpdatePlan that the controller will not run.", "namespace", "name", "reason")
)

// A collector reads the cache at each scrape, so a series goes with its object and a standby says the same.
type collector struct{ *controller }

func (c *controller) addMetrics() error {
	return errors.Join(metrics.Registry.Register(collector{c}), metrics.Registry.Register(decisionDuration))
}

func (c collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{
		buildInfo, updateAvailable, planStatus, stepStuck, planEnded, planRefused, fleetClusters, wavePhase, releaseHalted,
	} {
		descriptions <- d
	}
}

func (c collector) Collect(samples chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	set := func(of *prometheus.Desc, value float64, labels ...string) {
		samples <- prometheus.MustNewConstMetric(of, prometheus.GaugeValue, value, labels...)
	}
	set(buildInfo, 1, c.Version)
	c.collectFleets(ctx, set)
	for _, cluster := range c.clusters(ctx) {
		if cluster.Spec.Wave == "" && cluster.Status.AvailableVersion != "" {
			set(updateAvailable, 1, cluster.Namespace, cluster.Name, cluster.Status.AvailableVersion)
		}
	}
	for _, plan := range c.plans(ctx) {
		state := string(cmp.Or(plan.Status.Status, v1alpha1.NotStarted))
		set(planStatus, 1, plan.Namespace, plan.Name, plan.Spec.Target, state)
		if plan.Status.Of(plan.Status.Step).Status == v1alpha1.Stuck {
			set(stepStuck, 1, plan.Namespace, plan.Name, plan.Status.Step)
		}
		if ended := plan.Status.EndedAt; ended != nil {
			set(planEnded, float64(ended.Unix()), plan.Namespace, plan.Name, state)
		}
		if refused := meta.FindStatusCondition(plan.Status.Conditions, refusedCondition); refused != nil {
			set(planRefused, 1, plan.Namespace, plan.Name, refused.Reason)
		}
	}
}
