package controller

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/ownapi"
)

const (
	discoveryInterval = 10 * time.Minute
	// discoveryLimit bounds the reading of one repository, and discoveryRetry is how soon one that failed is read again.
	discoveryLimit = 5 * time.Minute
	discoveryRetry = time.Minute
)

// discoveries makes releases of the charts that fleets follow.
type discoveries struct {
	*controller
	last map[types.UID]discovered
}

type discovered struct {
	from  *v1alpha1.Discovery
	err   error
	until time.Time
}

func (c *controller) addDiscoveries(m manager.Manager) error {
	return addLoop(m, "discoveries", (&discoveries{controller: c}).all, &v1alpha1.Fleet{})
}

// fleets returns the cache's own objects, which must not be edited.
func (c *controller) fleets(ctx context.Context) []v1alpha1.Fleet {
	var list v1alpha1.FleetList
	c.list(ctx, &list)
	return list.Items
}

func (d *discoveries) all(ctx context.Context) (wait time.Duration) {
	wait = resync
	now := map[types.UID]discovered{}
	for _, one := range d.fleets(ctx) {
		last := d.last[one.UID]
		if one.Spec.Discovery != nil {
			if !reflect.DeepEqual(last.from, one.Spec.Discovery) || !time.Now().Before(last.until) {
				last = d.turn(ctx, &one)
			}
			now[one.UID], wait = last, min(wait, time.Until(last.until))
		}
		if err := d.show(ctx, &one, last.err); err != nil && ctx.Err() == nil {
			d.Log.Warn("A fleet's condition is not stored yet", "name", one.Name, "error", err)
			wait = min(wait, policyRetry)
		}
	}
	d.last = now
	return wait
}

func (d *discoveries) turn(ctx context.Context, of *v1alpha1.Fleet) discovered {
	ctx, cancel := context.WithTimeout(ctx, discoveryLimit)
	defer cancel()
	from := of.Spec.Discovery
	// Without the policy, whoever may write a fleet could have any chart made a release.
	if _, err := d.term(ctx); err != nil {
		return discovered{from, err, time.Now().Add(policyRetry)}
	}
	interval := cmp.Or(from.Interval, &metav1.Duration{Duration: discoveryInterval}).Duration
	err := d.discover(ctx, of)
	if err != nil {
		interval = min(interval, discoveryRetry)
	}
	return discovered{from, err, time.Now().Add(interval)}
}

// discover goes on past a version that fails, and returns the first such error.
func (d *discoveries) discover(ctx context.Context, of *v1alpha1.Fleet) error {
	from := *of.Spec.Discovery
	store, err := d.charts(ctx, from.ServiceAccountName)
	if err != nil {
		return err
	}
	published, err := store.Versions(ctx, from.Repository, from.Chart)
	if err != nil {
		return err
	}
	// The cache may lack a release that was just made, under any name.
	var releases v1alpha1.PlatformReleaseList
	if err := d.own.List(ctx, &releases); err != nil {
		return err
	}
	versions, err := fleet.Unreleased(from, published, releases.Items)
	for _, version := range versions {
		fetched, failed := store.Fetch(ctx, component.Component{Repository: from.Repository, Chart: from.Chart, Version: version})
		if failed == nil {
			failed = d.release(ctx, of, fleet.ReleaseOfChart(from, version, fetched.Annotation))
		}
		err = cmp.Or(err, failed)
	}
	return err
}

// charts returns a store with an account's logins, or with none for "". The policy lets only those set a discovery who
// may use every account.
func (d *discoveries) charts(ctx context.Context, account string) (*chart.Store, error) {
	key := client.ObjectKey{Namespace: ownapi.Namespace, Name: account}
	if account == "" {
		return chart.NewStore(chart.StoreOptions{Confined: true, CAFile: d.CAFile}), nil
	} else if !slices.Contains(d.Accounts, key) {
		return nil, fmt.Errorf("the service account %s is not among the accounts in the values of stile's chart", key)
	}
	site, err := d.site(ctx, key)
	if err != nil {
		return nil, err
	}
	return site.Charts, nil
}

func (d *discoveries) release(ctx context.Context, of *v1alpha1.Fleet, release *v1alpha1.PlatformRelease) error {
	if err := d.own.Create(ctx, release); err != nil {
		return fmt.Errorf("making the release %s: %w", release.Name, err)
	}
	d.event(ctx, of, corev1.EventTypeNormal, "ReleaseDiscovered",
		fmt.Sprintf("Release %s is made, in the channel %s.", release.Name, release.Spec.Channel))
	return nil
}

// show keeps the condition Discovered true to the last reading, and writes only when that changes it.
func (d *discoveries) show(ctx context.Context, before *v1alpha1.Fleet, failure error) error {
	condition := metav1.Condition{
		Type: v1alpha1.Discovered, Status: metav1.ConditionTrue, Reason: "RepositoryRead",
		Message: "The newest versions of the chart have their releases.",
	}
	if failure != nil {
		condition.Status, condition.Reason = metav1.ConditionFalse, "DiscoveryFailed"
		condition.Message = fmt.Sprintf("Releases may be missing: %.2000s", strings.ReplaceAll(failure.Error(), "\n", " "))
	}
	after := before.DeepCopy()
	var changed bool
	if before.Spec.Discovery == nil {
		changed = meta.RemoveStatusCondition(&after.Status.Conditions, v1alpha1.Discovered)
	} else {
		changed = meta.SetStatusCondition(&after.Status.Conditions, condition)
	}
	if !changed {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	err := d.own.Status().Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) {
		return nil // the newer fleet is on its way
	}
	return client.IgnoreNotFound(err)
}
