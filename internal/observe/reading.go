package observe

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/internal/kube"
)

// A reading is the first state of some sources.
type reading struct {
	mutex   sync.Mutex
	facts   []fact
	streams []*stream
	// skipped says what could not be read, and refused holds the streams that were to.
	skipped []string
	refused []*stream
}

// read lists the sources, all at once.
func (r *reading) read(ctx context.Context, sources ...source) error {
	group, ctx := errgroup.WithContext(ctx)
	var open func(s source, namespaces, fallback []string)
	open = func(s source, namespaces, fallback []string) {
		if len(namespaces) == 0 {
			namespaces = []string{metav1.NamespaceAll}
		}
		for _, namespace := range namespaces {
			group.Go(func() error {
				opened := &stream{source: s, namespace: namespace}
				var facts []fact
				err := opened.load(ctx, func(f fact, _ bool) { facts = append(facts, f) })
				if apierrors.IsForbidden(err) && len(fallback) > 0 {
					open(s, fallback, nil)
					return nil
				}
				return r.add(opened, facts, err)
			})
		}
	}
	for _, s := range sources {
		open(s, s.namespaces, s.fallback)
	}
	err := group.Wait()
	slices.Sort(r.skipped)
	return err
}

func (r *reading) add(s *stream, facts []fact, err error) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch {
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		r.refused = append(r.refused, s)
		r.skipped = append(r.skipped, fmt.Sprintf("%s cannot be listed (%s), so %s", s, kube.Why(err), s.without))
	case err != nil:
		return fmt.Errorf("cannot list %s: %w", s, err)
	default:
		r.streams, r.facts = append(r.streams, s), append(r.facts, facts...)
	}
	return nil
}

// model returns a model that knows whose pods the reading holds.
func (r *reading) model(grouping grouping) *model {
	m := newModel(grouping)
	for _, s := range r.streams {
		if s.resource == corev1.Resource("pods") {
			m.podsSeenIn[s.namespace] = true
		}
	}
	return m
}
