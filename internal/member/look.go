package member

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

const lookLimit = 3 * time.Minute

// A finding is what one look has found.
type finding struct {
	// serial and generation were read before it began.
	serial, generation int64
	// failure is set where nothing else is.
	failure    error
	facts      *v1alpha1.ClusterFacts
	health     health
	candidates []candidate
	// edition changes with whatever is installed.
	edition string
}

// look tries twice before it calls a cluster unreachable that was not, since that restarts a burn-in.
func (w *Worker) look(ctx context.Context, cluster *v1alpha1.FleetCluster, releases []v1alpha1.PlatformRelease) finding {
	answered := !meta.IsStatusConditionFalse(cluster.Status.Conditions, v1alpha1.Connected)
	found, err := w.lookOnce(ctx, cluster, releases, answered)
	if _, silent := errors.AsType[outage](err); silent && answered && sleep(ctx, time.Second) {
		found, err = w.lookOnce(ctx, cluster, releases, false)
	}
	found.failure, found.serial, found.generation = err, orderOf(cluster).Serial, cluster.Generation
	return found
}

func (w *Worker) lookOnce(
	ctx context.Context, cluster *v1alpha1.FleetCluster, releases []v1alpha1.PlatformRelease, answered bool,
) (found finding, err error) {
	// The hub bounds the clusters that are being updated, and an order to pause must not wait in line.
	queues := !cluster.Status.Attempt.Underway()
	greeted := func() {}
	if queues && answered {
		if greeted, err = take(ctx, w.crew.greetings); err != nil {
			return found, err
		}
		greeted = sync.OnceFunc(greeted)
		defer greeted()
	}
	// It is greeted before it takes a place, so one that is dead never does.
	ctx, v, err := w.visitToRead(ctx, cluster, lookSilence)
	if err != nil {
		return found, err
	}
	defer v.close()
	if queues {
		leave, err := w.crew.looks.enter(ctx, !answered)
		if err != nil {
			return found, err
		}
		defer leave()
	}
	greeted()
	limit := time.AfterFunc(lookLimit, func() { v.hangUp(outage{fmt.Errorf("a look at it takes more than %s", lookLimit)}) })
	defer limit.Stop()
	seen, err := Read(ctx, v.site, v.connection, cluster)
	if err == nil {
		found = w.find(ctx, seen, cluster, releases)
		found.facts = seen.published(v.id, releases)
	}
	return found, cmp.Or(context.Cause(ctx), err)
}

func (w *Worker) find(
	ctx context.Context, seen *Sight, cluster *v1alpha1.FleetCluster, releases []v1alpha1.PlatformRelease,
) (found finding) {
	named := map[component.Key]bool{}
	for i, release := range releases {
		pins, err := w.crew.pins.Do(ctx, release.UID, func() ([]component.Component, error) { return pinsOf(&releases[i]) })
		if err != nil || len(pins) == 0 {
			continue // its assessment says why
		}
		c := candidate{string(release.Spec.Version), release.Spec.Channel, release.Spec.Withdrawn, fitOf(pins, seen.components)}
		found.candidates = append(found.candidates, c)
		for _, pin := range pins {
			if !c.withdrawn || c.version == cluster.Status.Version {
				named[component.Key{Namespace: pin.Namespace, Name: pin.Name}] = true
			}
		}
	}
	var ours []component.Component
	edition := sha256.New()
	fmt.Fprintln(edition, seen.Facts.KubeVersion, seen.Facts.Served)
	for _, c := range seen.components {
		fmt.Fprintln(edition, editionOf(c))
		if named[component.Key{Namespace: c.Namespace, Name: c.Name}] && c.Deployer.Known() {
			ours = append(ours, c)
		}
	}
	asked := orderOf(cluster).Serial != cluster.Status.Answered || cluster.Status.State == v1alpha1.ClusterBurningIn
	found.health, w.members = examine(ctx, seen.Site, ours, w.members, asked)
	if !slices.Contains(cluster.Spec.Plans.Accept, "incomplete") {
		found.health.unread = cmp.Or(found.health.unread, seen.unread())
	}
	found.edition = fmt.Sprintf("%.8x", edition.Sum(nil))
	return found
}
