package observe

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	pageSize = 500
	// proof is how long a new watch must last in silence to count as working: a failed one may end without an error.
	proof                 = 500 * time.Millisecond
	firstRetry, lastRetry = 50 * time.Millisecond, 5 * time.Second
)

var errWatchEnded = errors.New("the connection was closed")

// A stream follows one resource in one namespace, or in all. Unlike an informer it keeps no object, and it says when
// it has had to list again, which hides whatever happened in between.
type stream struct {
	source
	namespace string

	mutex sync.Mutex
	// version is the resourceVersion up to which all is seen.
	version string
	known   map[types.UID]entry
	// moved is closed, and replaced, whenever version changes.
	moved chan struct{}
}

type entry struct {
	fact    fact
	version string
}

// A listener hears from streams.
type listener interface {
	changed(f fact, deleted bool)
	// cut says that a stream has no watch, and lost that it has missed something. restored ends both.
	cut(s *stream, err error)
	lost(s *stream, err error)
	restored(s *stream)
}

// pages visits every object that list returns, and returns their resourceVersion.
func (s *stream) pages(ctx context.Context, list lister, visit func(runtime.Object, metav1.Object)) (string, error) {
	options := metav1.ListOptions{LabelSelector: s.labels, FieldSelector: s.fields, Limit: pageSize}
	for {
		page, err := list(ctx, s.namespace, options)
		if err != nil {
			return "", err
		}
		err = meta.EachListItem(page, func(object runtime.Object) error {
			visit(object, object.(metav1.Object))
			return nil
		})
		position := page.(metav1.ListInterface)
		if options.Continue = position.GetContinue(); err != nil || options.Continue == "" {
			return position.GetResourceVersion(), err
		}
	}
}

// load lists the resource, and reports how it differs from what was known.
func (s *stream) load(ctx context.Context, changed func(f fact, deleted bool)) error {
	listed := map[types.UID]entry{}
	version, err := s.pages(ctx, s.list, func(object runtime.Object, header metav1.Object) {
		if f := s.trim(object); f != nil {
			listed[header.GetUID()] = entry{f, header.GetResourceVersion()}
		}
	})
	if err != nil {
		return err
	}
	for uid, old := range s.known {
		if _, stays := listed[uid]; !stays {
			changed(old.fact, true)
		}
	}
	for uid, now := range listed {
		if now.version != s.known[uid].version {
			changed(now.fact, false)
		}
	}
	s.advance(version, func() { s.known = listed })
	return nil
}

func (s *stream) advance(version string, change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
	if s.moved != nil {
		close(s.moved)
	}
	s.version, s.moved = version, make(chan struct{})
}

// run watches until the context ends.
func (s *stream) run(ctx context.Context, to listener) {
	for delay, relist := firstRetry, false; ; delay = min(2*delay, lastRetry) {
		var err error
		if relist {
			err = s.load(ctx, to.changed)
		}
		if err == nil {
			relist = false
			err = s.watchOnce(ctx, to, func() {
				delay = firstRetry
				to.restored(s)
			})
		}
		if ctx.Err() != nil {
			return
		}
		to.cut(s, err)
		expired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
			apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
		if relist = relist || expired; expired || apierrors.IsForbidden(err) {
			to.lost(s, err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

func (s *stream) watchOnce(ctx context.Context, to listener, working func()) error {
	watcher, err := s.watch(ctx, s.namespace, metav1.ListOptions{
		LabelSelector: s.labels, FieldSelector: s.fields, ResourceVersion: s.version,
		AllowWatchBookmarks: true, Watch: true,
	})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	working = sync.OnceFunc(working)
	for proven := time.After(proof); ; {
		select {
		case <-proven:
			working()
		case event, open := <-watcher.ResultChan():
			if !open {
				return errWatchEnded
			}
			if event.Type == watch.Error {
				return apierrors.FromObject(event.Object)
			}
			working()
			s.take(event, to)
		}
	}
}

func (s *stream) take(event watch.Event, to listener) {
	header := event.Object.(metav1.Object)
	var f fact
	if event.Type != watch.Bookmark {
		f = s.trim(event.Object)
	}
	old, known := s.known[header.GetUID()]
	if f == nil && known { // it is no longer wanted, as a pod that has lost its owner
		f, event.Type = old.fact, watch.Deleted
	}
	to.changed(f, event.Type == watch.Deleted)
	s.advance(header.GetResourceVersion(), func() {
		if s.known[header.GetUID()] = (entry{f, header.GetResourceVersion()}); f == nil || event.Type == watch.Deleted {
			delete(s.known, header.GetUID())
		}
	})
}

// catchUp returns once the stream has delivered all that was stored before the call. A quiet watch says nothing of how
// far it has got, so a list of metadata tells what it must come to.
func (s *stream) catchUp(ctx context.Context) error {
	var newest uint64
	present := map[types.UID]bool{}
	listed, err := s.pages(ctx, s.listMetadata, func(_ runtime.Object, header metav1.Object) {
		newest, present[header.GetUID()] = max(newest, revision(header.GetResourceVersion())), true
	})
	if err != nil {
		return err
	}
	for {
		s.mutex.Lock()
		moved, caughtUp := s.moved, revision(s.version) >= newest
		for uid, e := range s.known {
			caughtUp = caughtUp && (present[uid] || revision(e.version) > revision(listed))
		}
		s.mutex.Unlock()
		if caughtUp {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-moved:
		}
	}
}

// revision orders the resourceVersions of one resource.
func revision(version string) uint64 {
	number, _ := strconv.ParseUint(version, 10, 64)
	return number
}

func (s *stream) String() string {
	if s.namespace == "" {
		return s.resource.String()
	}
	return s.resource.String() + " in " + s.namespace
}
