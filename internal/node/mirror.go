package node

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// syncLimit bounds a pass's wait for the watch.
const syncLimit = 30 * time.Second

// A mirror holds the plain values of a kind's objects, fed by a watch and by the step's own writes.
type mirror[O client.Object, V any] struct {
	plain func(O) V

	mutex   sync.Mutex
	entries map[string]entry[V]
	// listed says that the entries are complete, and watching that their changes arrive.
	listed, watching bool
	// broken is the error of the last request.
	broken error
}

type entry[V any] struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	value V
}

// DeepCopyObject makes it an object. It shares its value, which is never changed.
func (e *entry[V]) DeepCopyObject() runtime.Object {
	return &entry[V]{ObjectMeta: *e.DeepCopy(), value: e.value}
}

// run keeps the mirror current until the context ends.
func (m *mirror[O, V]) run(ctx context.Context, c client.WithWatch, kind O, list client.ObjectList,
	scope client.ListOptions,
) {
	with := func(raw metav1.ListOptions) *client.ListOptions {
		options := scope
		options.Raw, options.Limit, options.Continue = &raw, raw.Limit, raw.Continue
		return &options
	}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
			if raw.ResourceVersion == "0" {
				raw.ResourceVersion = "" // a lagging API server's answer could lack the last run's cordons
			}
			page := list.DeepCopyObject().(client.ObjectList)
			err := c.List(ctx, page, with(raw))
			m.locked(func() { m.broken = err })
			return page, err
		},
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			w, err := c.Watch(ctx, list.DeepCopyObject().(client.ObjectList), with(raw))
			lists := raw.SendInitialEvents != nil
			switch {
			case err == nil:
				m.locked(func() { m.broken, m.watching, m.listed = nil, true, m.listed && !lists })
				return &notedWatch{w, sync.OnceFunc(func() { m.locked(func() { m.watching = false }) })}, nil
			case !lists: // a server that cannot stream a list is asked for a plain one next
				m.locked(func() { m.broken = err })
			}
			return nil, err
		},
	}
	cache.NewReflector(source, kind, m, 0).RunWithContext(ctx)
}

// A notedWatch tells when the reflector has given it up.
type notedWatch struct {
	watch.Interface
	stopped func()
}

func (w *notedWatch) Stop() {
	w.stopped()
	w.Interface.Stop()
}

func (m *mirror[O, V]) locked(change func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	change()
}

// read returns the values by name. It fails while the watch is down, since they may then be of any age.
func (m *mirror[O, V]) read(ctx context.Context) (values map[string]V, err error) {
	err = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, syncLimit, true, func(context.Context) (bool, error) {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		if !m.listed || !m.watching {
			return false, m.broken
		}
		values = make(map[string]V, len(m.entries))
		for name, e := range m.entries {
			values[name] = e.value
		}
		return true, nil
	})
	return values, err
}

// wrote takes the answer to a write, which the watch may not have brought yet. If the watch has already brought the
// object's deletion, the answer to an update is dropped.
func (m *mirror[O, V]) wrote(object O) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if _, exists := m.entries[object.GetName()]; exists {
		m.keepNewer(m.entryOf(object))
	}
}

func (m *mirror[O, V]) entryOf(object any) *entry[V] {
	if trimmed, is := object.(*entry[V]); is {
		return trimmed
	}
	o := object.(O)
	return &entry[V]{
		ObjectMeta: metav1.ObjectMeta{Name: o.GetName(), ResourceVersion: o.GetResourceVersion()}, value: m.plain(o),
	}
}

func (m *mirror[O, V]) keepNewer(e *entry[V]) {
	if !newer(m.entries[e.Name].ResourceVersion, e.ResourceVersion) {
		m.entries[e.Name] = *e
	}
}

func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}

// Transformer trims the objects of a streamed list as they come.
func (m *mirror[O, V]) Transformer() cache.TransformFunc {
	return func(object any) (any, error) { return m.entryOf(object), nil }
}

// Add is for the reflector, and for an object that the step has made.
func (m *mirror[O, V]) Add(object any) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.keepNewer(m.entryOf(object))
	return nil
}

// Update is for the reflector.
func (m *mirror[O, V]) Update(object any) error { return m.Add(object) }

// Delete is for the reflector.
func (m *mirror[O, V]) Delete(object any) error {
	o, err := meta.Accessor(object)
	if err != nil {
		return err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !newer(m.entries[o.GetName()].ResourceVersion, o.GetResourceVersion()) {
		delete(m.entries, o.GetName())
	}
	return nil
}

// Replace is for the reflector. What the step has written since the list was made stays.
func (m *mirror[O, V]) Replace(objects []any, listVersion string) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	before := m.entries
	m.entries, m.listed = make(map[string]entry[V], len(objects)), true
	for name, e := range before {
		if newer(e.ResourceVersion, listVersion) {
			m.entries[name] = e
		}
	}
	for _, object := range objects {
		m.keepNewer(m.entryOf(object))
	}
	return nil
}

// Resync is for the reflector.
func (m *mirror[O, V]) Resync() error { return nil }
