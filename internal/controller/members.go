package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/member"
)

// members keeps a worker for each cluster of a fleet that the hub reaches itself.
type members struct {
	*controller
	crew *member.Crew
	// known tells the releases apart from how they were before.
	known string

	// mutex guards workers, which each leaves as it ends.
	mutex   sync.Mutex
	workers map[types.UID]*hired
	running sync.WaitGroup
}

// A hired worker has the FleetCluster as it was last woken for, which is the cache's own.
type hired struct {
	*member.Worker
	generation int64
	assignment *v1alpha1.Assignment
}

func isReachedByHub(cluster *v1alpha1.FleetCluster) bool {
	return cluster.Spec.Wave != "" && cluster.Spec.Mode != v1alpha1.Pull
}

// crewOptions are those that a hub and an agent have in common. Hub, Releases, Serves and Reach are left to the caller.
func (c *controller) crewOptions() member.Options {
	return member.Options{
		Renderer: c.renderer, Version: c.Version, Log: c.Log, CAFile: c.CAFile, Audit: c.Audit, LeaseTime: c.LeaseDuration,
		// Whoever wants a quicker takeover wants quicker looks too.
		Pace: min(2*c.LeaseDuration, 30*time.Second),
	}
}

func (c *controller) addMembers(m manager.Manager) error {
	options := c.crewOptions()
	options.Hub, options.Serves, options.Reach = c.own, isReachedByHub, c.reach
	options.Releases = func(ctx context.Context) ([]v1alpha1.PlatformRelease, error) {
		var list v1alpha1.PlatformReleaseList
		err := c.cache.List(ctx, &list, client.UnsafeDisableDeepCopy)
		return list.Items, err
	}
	s := &members{controller: c, crew: member.NewCrew(options), workers: map[types.UID]*hired{}}
	return errors.Join(
		addLoop(m, "members", s.muster, &v1alpha1.FleetCluster{}, &v1alpha1.PlatformRelease{}),
		m.Add(manager.RunnableFunc(s.dismiss)),
	)
}

// muster starts the workers that are missing, and wakes those that have news. Each finds out by itself that it is gone.
func (s *members) muster(ctx context.Context) time.Duration {
	clusters, releases := s.clusters(ctx), editions(s.releases(ctx))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	quiet := make(map[types.UID]bool, len(clusters))
	for i := range clusters {
		cluster := &clusters[i]
		if !isReachedByHub(cluster) || cluster.DeletionTimestamp != nil || ctx.Err() != nil {
			continue
		}
		w := s.workers[cluster.UID]
		if w == nil {
			w = s.hire(ctx, cluster)
		}
		quiet[cluster.UID] = releases == s.known && w.generation == cluster.Generation &&
			(w.assignment == cluster.Status.Assignment || equality.Semantic.DeepEqual(w.assignment, cluster.Status.Assignment))
		w.generation, w.assignment = cluster.Generation, cluster.Status.Assignment
	}
	s.known = releases
	for uid, w := range s.workers {
		if !quiet[uid] {
			w.Wake()
		}
	}
	// A cluster whose wave was taken away and given back may have lost its worker just now.
	return time.Minute
}

func (s *members) hire(ctx context.Context, cluster *v1alpha1.FleetCluster) *hired {
	w, uid := &hired{Worker: s.crew.Worker(client.ObjectKeyFromObject(cluster), cluster.UID)}, cluster.UID
	s.workers[uid] = w
	s.running.Go(func() {
		_ = w.Run(ctx) // it says only that the cluster is gone
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.workers, uid)
	})
	return w
}

// dismiss keeps the lead until every worker has stopped.
func (s *members) dismiss(ctx context.Context) error {
	<-ctx.Done()
	s.mutex.Lock() // once it is had, no more are hired
	s.known = ""
	s.mutex.Unlock()
	s.running.Wait()
	return nil
}

func (c *controller) addRenderMetrics() error {
	counter := func(result string, count func(done, shared uint64) uint64) error {
		return metrics.Registry.Register(prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "stile_renders_total", ConstLabels: prometheus.Labels{"result": result},
			Help: "Renders of a chart: done, or spared because one for another cluster could be shared.",
		}, func() float64 { return float64(count(c.renderer.Counts())) }))
	}
	return errors.Join(
		counter("done", func(done, _ uint64) uint64 { return done }),
		counter("shared", func(_, shared uint64) uint64 { return shared }),
	)
}
