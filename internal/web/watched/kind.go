package watched

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	pageSize = 500
	// The server ends a watch after watchTime. One that outlasts it by far has hung.
	watchTime = time.Minute
	// lookAgain is how soon a kind that is absent or forbidden is asked for again.
	lookAgain = 5 * time.Second
)

// A kind is the objects of one resource. Unlike an informer's, they are known to be current or known not to be.
// The Cluster's mutex guards it, and no object in it is ever edited.
type kind struct {
	plural string
	empty  client.ObjectList
	// home is the namespace to make do with, for a role that may not read all of them.
	home string

	objects map[client.ObjectKey]client.Object
	// current says that it is watched, or is absent or forbidden.
	current, forbidden, confined bool
}

// objectsOf returns them in the order of a list.
func objectsOf[T client.Object](k *kind) []T {
	keys := slices.SortedFunc(maps.Keys(k.objects), func(a, b client.ObjectKey) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	objects := make([]T, len(keys))
	for i, key := range keys {
		objects[i] = k.objects[key].(T)
	}
	return objects
}

// follow keeps a kind current, until the cluster fails to answer.
func (c *Cluster) follow(ctx context.Context, k *kind) error {
	for {
		err := c.listAndWatch(ctx, k, "")
		if apierrors.IsForbidden(err) && k.home != "" {
			err = c.listAndWatch(ctx, k, k.home)
		}
		pause := lookAgain
		switch {
		case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
			c.edit(func() bool {
				changed := !k.current || k.objects != nil || k.forbidden != apierrors.IsForbidden(err)
				k.objects, k.current, k.forbidden, k.confined = nil, true, apierrors.IsForbidden(err), false
				return changed
			})
		case apierrors.IsResourceExpired(err), apierrors.IsGone(err):
			pause = retryTime
		default:
			return fmt.Errorf("reading %s: %w", k.plural, err)
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (c *Cluster) listAndWatch(ctx context.Context, k *kind, namespace string) error {
	listed, version, err := c.list(ctx, k, namespace)
	for err == nil {
		began := time.Now()
		version, err = c.watch(ctx, k, namespace, version, func() {
			if listed != nil {
				c.edit(func() bool {
					k.objects, k.current, k.forbidden, k.confined = listed, true, false, namespace != ""
					return true
				})
			}
			listed = nil
		})
		if err == nil {
			err = sleep(ctx, retryTime-time.Since(began))
		}
	}
	return err
}

func (c *Cluster) list(ctx context.Context, k *kind, namespace string) (map[client.ObjectKey]client.Object, string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*watchTime)
	defer cancel()
	listed := map[client.ObjectKey]client.Object{}
	for next := ""; ; {
		page := k.empty.DeepCopyObject().(client.ObjectList)
		err := c.api.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next))
		if err == nil {
			err = meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
				object := item.(client.Object)
				object.SetManagedFields(nil)
				listed[client.ObjectKeyFromObject(object)] = object
				return nil
			})
		}
		if next = page.GetContinue(); err != nil || next == "" {
			return listed, page.GetResourceVersion(), err
		}
	}
}

// watch calls begun once the server has agreed, and returns the version up to which all is seen.
func (c *Cluster) watch(ctx context.Context, k *kind, namespace, version string, begun func()) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, watchTime+patience)
	defer cancel()
	watcher, err := c.api.Watch(ctx, k.empty, &client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{
		ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchTime.Seconds())),
	}})
	if err != nil {
		return "", err
	}
	defer watcher.Stop()
	begun()
	for event := range watcher.ResultChan() {
		if event.Type == watch.Error {
			return "", apierrors.FromObject(event.Object)
		}
		object := event.Object.(client.Object)
		object.SetManagedFields(nil)
		version = object.GetResourceVersion()
		c.edit(func() bool {
			switch event.Type {
			case watch.Added, watch.Modified:
				k.objects[client.ObjectKeyFromObject(object)] = object
			case watch.Deleted:
				delete(k.objects, client.ObjectKeyFromObject(object))
			}
			return event.Type != watch.Bookmark
		})
	}
	return version, ctx.Err()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
