package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

// surveyLimit bounds the reading and planning for one cluster.
const surveyLimit = 15 * time.Minute

// surveys looks at each FleetCluster with no wave when something that decides its offer has changed, and now and then.
type surveys struct {
	*controller
	last map[types.UID]surveyed
}

type surveyed struct {
	inputs string
	until  time.Time
	// backoff grows while the same inputs keep failing.
	backoff time.Duration
}

func (c *controller) addSurveys(m manager.Manager) error {
	s := &surveys{controller: c}
	return addLoop(m, "surveys", s.all, &v1alpha1.FleetCluster{}, &v1alpha1.PlatformRelease{}, &v1alpha1.UpdatePlan{})
}

// clusters and releases return the cache's own objects, which must not be edited.
func (c *controller) clusters(ctx context.Context) []v1alpha1.FleetCluster {
	var list v1alpha1.FleetClusterList
	c.list(ctx, &list)
	return list.Items
}

func (c *controller) releases(ctx context.Context) []v1alpha1.PlatformRelease {
	var list v1alpha1.PlatformReleaseList
	c.list(ctx, &list)
	return list.Items
}

func accountOf(cluster *v1alpha1.FleetCluster) client.ObjectKey {
	return client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Spec.ServiceAccountName}
}

func (s *surveys) all(ctx context.Context) (wait time.Duration) {
	wait = resync
	now := map[types.UID]surveyed{}
	for _, cluster := range s.clusters(ctx) {
		if cluster.Spec.Wave != "" {
			continue
		}
		v := &survey{controller: s.controller, cluster: cluster.DeepCopy(), releases: s.releases(ctx)}
		v.refused, v.plans = s.vouch(ctx, &cluster, cluster.Spec.ServiceAccountName), s.plansOf(ctx, &cluster)
		last := s.last[cluster.UID]
		if inputs := v.inputs(); inputs != last.inputs {
			last = surveyed{inputs: inputs}
		}
		if !time.Now().Before(last.until) {
			last.backoff = min(max(2*last.backoff, policyRetry), resync)
			if s.look(ctx, v) {
				last.backoff = resync
			}
			last.until = time.Now().Add(last.backoff)
		}
		now[cluster.UID], wait = last, min(wait, time.Until(last.until))
	}
	s.last = now
	return wait
}

// isFor is false for a plan that someone without the cluster's account could have written.
func (c *controller) isFor(ctx context.Context, plan *v1alpha1.UpdatePlan, cluster *v1alpha1.FleetCluster) bool {
	return plan.Namespace == cluster.Namespace && plan.Spec.Cluster == cluster.Name &&
		plan.Spec.ServiceAccountName == cluster.Spec.ServiceAccountName &&
		c.vouch(ctx, plan, plan.Spec.ServiceAccountName) == nil
}

func (c *controller) plansOf(ctx context.Context, cluster *v1alpha1.FleetCluster) []v1alpha1.UpdatePlan {
	plans := slices.DeleteFunc(c.plans(ctx), func(plan v1alpha1.UpdatePlan) bool { return !c.isFor(ctx, &plan, cluster) })
	slices.SortFunc(plans, func(a, b v1alpha1.UpdatePlan) int { return strings.Compare(a.Name, b.Name) })
	return plans
}

func (v *survey) inputs() string {
	text := fmt.Sprintln(v.cluster.Generation, v.refused, editions(v.releases))
	for _, plan := range v.plans {
		text += fmt.Sprintln(plan.UID, fleet.Begun(&plan), plan.Status.Status.Ended())
	}
	return text
}

// look stores what a survey finds, and reports whether it was whole.
func (s *surveys) look(ctx context.Context, v *survey) (whole bool) {
	limited, cancel := context.WithTimeout(ctx, surveyLimit)
	defer cancel()
	err := v.make(limited)
	if ctx.Err() != nil {
		return false
	}
	if _, isRefusal := errors.AsType[*refusal](err); isRefusal {
		v.status.Message = err.Error()
	} else if err != nil {
		v.status.Message = fmt.Sprintf("No plan can be made: %.2000s", strings.ReplaceAll(err.Error(), "\n", " "))
	}
	if equality.Semantic.DeepEqual(v.status, v.cluster.Status) {
		return err == nil
	}
	news := v.status.Message != v.cluster.Status.Message
	v.cluster.Status = v.status
	if err := s.own.Status().Update(ctx, v.cluster); err != nil {
		s.Log.Info("A cluster's status is not stored yet", "name", v.cluster.Name, "error", err)
		return false
	}
	if err != nil && news {
		s.event(ctx, v.cluster, corev1.EventTypeWarning, "PlanningFailed", v.status.Message)
	}
	return err == nil
}
