// Package nodes stands in for kubelets and a storage driver. It runs no container: it reports that all went well,
// unless a label on a pod asks for trouble.
package nodes

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// Simulator drives the pods and claims of a cluster.
type Simulator struct {
	*Pool
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Start registers ready nodes, named node-1 and so on, and a default storage class. The context bounds only the start.
func Start(ctx context.Context, client kubernetes.Interface, count int, version string) (*Simulator, error) {
	s := &Simulator{Pool: NewPool(client, version)}
	if err := s.AddMany(ctx, "node", count, nil); err != nil {
		return nil, fmt.Errorf("registering a node: %w", err)
	}
	if err := s.addDefaultClass(ctx); err != nil {
		return nil, fmt.Errorf("adding a storage class: %w", err)
	}
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if err := runKubelets(ctx, client); err != nil {
		s.cancel()
		return nil, fmt.Errorf("starting KWOK: %w", err)
	}
	follow(ctx, s, "persistentvolumeclaims", "", &corev1.PersistentVolumeClaim{}, s.provision)
	follow(ctx, s, "persistentvolumes", "", &corev1.PersistentVolume{}, s.reclaim)
	follow(ctx, s, "pods", NeverReady, &corev1.Pod{}, s.fail)
	follow(ctx, s, "pods", ReadyAfter+",!"+NeverReady, &corev1.Pod{}, s.startSlowly)
	return s, nil
}

// Stop ends the simulation.
func (s *Simulator) Stop() {
	s.cancel()
	s.running.Wait()
}

// follow calls act with a copy of each selected object that appears or changes, and again after an error.
func follow[T runtime.Object](ctx context.Context, s *Simulator, resource, selector string, kind T,
	act func(context.Context, T) error,
) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[string]())
	enqueue := func(object any) { queue.Add(cache.MetaObjectToName(object.(metav1.Object)).String()) }
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(s.client.CoreV1().RESTClient(), resource, "",
			func(options *metav1.ListOptions) { options.LabelSelector = selector }),
		ObjectType: kind,
		Handler:    cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, now any) { enqueue(now) }},
	})
	s.running.Go(func() {
		informer.RunWithContext(ctx)
		queue.ShutDown()
	})
	s.running.Go(func() {
		for key, closed := queue.Get(); !closed; key, closed = queue.Get() {
			var err error
			if object, exists, _ := store.GetByKey(key); exists {
				err = act(ctx, object.(T).DeepCopyObject().(T))
			}
			if err != nil && !apierrors.IsNotFound(err) {
				queue.AddRateLimited(key)
			} else {
				queue.Forget(key)
			}
			queue.Done(key)
		}
	})
}
