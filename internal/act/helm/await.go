package helm

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/ready"
)

// patience is how long a pass waits for one object, before it says what it is waiting for.
const patience = 3 * time.Second

// atOnce pauses so that the next pass follows at once.
func atOnce(format string, arguments ...any) pause {
	outcome := act.Working(format, arguments...)
	outcome.Again = time.Millisecond
	return pause{outcome}
}

func (p *pass) awaitGone(ctx context.Context, ref component.Ref) error {
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		found, err := p.find(ctx, ref)
		return found == nil, err
	})
	if wait.Interrupted(err) {
		return atOnce("waiting for the last hook %s to go", title(ref))
	}
	return err
}

// runToEnd makes a hook's Job or Pod if it is not there, and waits for its end. It is watched, since a Job may be
// deleted as it ends. One that went with its end unseen runs again, and is never taken to have succeeded.
func (p *pass) runToEnd(ctx context.Context, object component.Object, how method) error {
	resource, err := p.cluster.Resource(object.Ref)
	if err != nil {
		return err
	}
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", object.Name).String()}
	list, err := resource.List(ctx, options)
	if err != nil {
		return err
	}
	if len(list.Items) == 0 {
		if err := p.apply(ctx, []component.Object{object}, how); err != nil {
			return err
		}
	} else if ended, err := p.judgeEnd(ctx, object.Ref, &list.Items[0]); ended {
		return err
	}
	options.ResourceVersion = list.GetResourceVersion()
	watcher, err := resource.Watch(ctx, options)
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for timeout := time.After(patience); ; {
		var event watch.Event
		select {
		case event = <-watcher.ResultChan():
		case <-timeout:
		}
		live, isObject := event.Object.(*unstructured.Unstructured)
		if !isObject || event.Type == watch.Error {
			return atOnce("%s", ready.WhyUnfinished(ctx, p.Site, object.Ref, "waiting for the hook "+title(object.Ref)))
		}
		if ended, err := p.judgeEnd(ctx, object.Ref, live); ended {
			return err
		}
	}
}

func (p *pass) judgeEnd(ctx context.Context, ref component.Ref, live *unstructured.Unstructured) (ended bool, _ error) {
	state, reason := component.At[string](live.Object, "status", "phase"), ""
	for _, item := range component.At[[]any](live.Object, "status", "conditions") {
		if c := component.TextMap(item); c["status"] == "True" && (c["type"] == "Complete" || c["type"] == "Failed") {
			state, reason = c["type"], " ("+c["reason"]+")"
		}
	}
	if state == "Failed" {
		return true, act.Fail("%s", ready.WhyUnfinished(ctx, p.Site, ref, title(ref)+" has failed"+reason))
	}
	return state == "Complete" || state == "Succeeded", nil
}
