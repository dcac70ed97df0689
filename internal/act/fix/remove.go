package fix

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/backup"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/reach"
)

// soon is when a deletion that has just been asked for has mostly ended.
const soon = 200 * time.Millisecond

// remove deletes the object that had the name when the step began, and waits until it is gone.
func (p *pass) remove(ctx context.Context, what v1alpha1.Recreate) (act.Outcome, error) {
	ref := act.Ref(what.Object)
	if _, err := labels.Parse(what.PodSelector); err != nil {
		return act.Outcome{}, act.Fail("the pod selector of %s: %w", ref, err)
	}
	live, err := p.find(ctx, ref)
	switch {
	case err != nil:
		return act.Outcome{}, err
	case live == nil && p.saved.UID == "":
		return act.Done("nothing to delete: %s does not exist", ref), nil
	case !p.isTarget(live):
		return p.removePods(ctx, what)
	case live.Leaving():
		return p.awaitRemoval(ctx, live)
	}
	if lost := lostWith(live.Plain(), what.Orphan); lost != "" {
		return act.Outcome{}, act.Fail("stile does not delete %s: no backup of its holds %s", ref, lost)
	}
	if err := p.save(ctx, func(c *v1alpha1.FixCheckpoint) { c.UID = string(live.GetUID()) }); err != nil {
		return act.Outcome{}, err
	}
	if hindrance, err := p.secure(ctx, live); hindrance != "" || err != nil {
		return act.Waiting("%s", hindrance), err
	}
	policy := metav1.DeletePropagationBackground
	if what.Orphan {
		policy = metav1.DeletePropagationOrphan
	}
	err = live.Client.Delete(ctx, ref.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: new(live.GetUID())}, PropagationPolicy: &policy,
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return act.Outcome{}, refused(ref, err)
	}
	if live, err = p.find(ctx, ref); err != nil || p.isTarget(live) {
		return act.Outcome{Message: "deleting " + ref.String(), Again: soon}, err
	}
	return p.removePods(ctx, what)
}

func (p *pass) isTarget(live *reach.Found) bool {
	return live != nil && (p.saved.UID == "" || p.saved.UID == string(live.GetUID()))
}

// lostWith names what goes with an object and is not in its manifest.
func lostWith(object component.Object, orphan bool) string {
	spec := object.Body["spec"]
	switch {
	case object.Is("", "Namespace"):
		return "what is in it"
	case object.Is("", "PersistentVolumeClaim"),
		object.Is("", "PersistentVolume") && component.Get(spec, "persistentVolumeReclaimPolicy") != "Retain":
		return "the data of a volume"
	case object.Is("apps", "StatefulSet") && !orphan &&
		component.Get(spec, "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete" &&
		len(component.At[[]any](spec, "volumeClaimTemplates")) > 0:
		return "the data of its claims, which its retention policy would delete"
	}
	return ""
}

func selectionOf(live *reach.Found) backup.Selection {
	if object := live.Plain(); !object.IsCRD() {
		return backup.Selection{Objects: []component.Ref{object.Ref}}
	}
	return backup.Selection{CRDs: []string{live.GetName()}}
}

// backupRounds is how often a CRD's objects are listed in one pass, in the hope of finding no new one.
const backupRounds = 3

// secure backs up all that a deletion takes, or says why the deletion must wait.
func (p *pass) secure(ctx context.Context, live *reach.Found) (hindrance string, err error) {
	for range backupRounds {
		if hindrance, err := p.inUse(ctx, live); hindrance != "" || err != nil {
			return hindrance, err
		}
		taken, err := p.backUp(ctx, backup.TakeLatest, selectionOf(live))
		if err != nil || !live.Plain().IsCRD() {
			return "", err
		}
		if taken.Added == 0 {
			return p.inUse(ctx, live)
		}
	}
	return "new objects of " + live.GetName() + " keep coming, and would be in no backup: stop whatever makes them", nil
}

// inUse speaks up for a CRD whose deletion was planned for when it had no objects, and that has some now.
func (p *pass) inUse(ctx context.Context, live *reach.Found) (string, error) {
	if !live.Plain().IsCRD() || !slices.Contains(p.Step.Expect.Unused, live.GetName()) {
		return "", nil
	}
	first, err := p.firstInstance(ctx, live)
	if first == nil {
		return "", err
	}
	return fmt.Sprintf("%s had no objects when the plan was made, and now has some, such as %s: "+
		"delete them, or abort and plan again", live.GetName(), nameOf(first)), nil
}

func (p *pass) firstInstance(ctx context.Context, live *reach.Found) (*metav1.PartialObjectMetadata, error) {
	if !reach.Established(live.CRD()) {
		return nil, nil
	}
	resource, err := reach.Instances(live.CRD())
	if err != nil {
		return nil, noBackup{err}
	}
	list, err := p.cluster.Heads(resource).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil || len(list.Items) == 0 {
		return nil, err
	}
	return &list.Items[0], nil
}

// awaitRemoval says what holds an object that is being deleted.
func (p *pass) awaitRemoval(ctx context.Context, live *reach.Found) (act.Outcome, error) {
	if err := p.save(ctx, func(c *v1alpha1.FixCheckpoint) { c.UID = string(live.GetUID()) }); err != nil {
		return act.Outcome{}, err
	}
	message := fmt.Sprintf("waiting for %s to go%s", live.Plain().Ref, heldBy(live))
	if live.Plain().IsCRD() {
		if first, _ := p.firstInstance(ctx, live); first != nil { // it may go at any moment
			message = fmt.Sprintf("waiting for the objects of %s to go, such as %s%s",
				live.GetName(), nameOf(first), heldBy(first))
		}
	}
	// On a machine that has taken over, what is left is still worth saving. Nothing can stop the deletion now.
	if _, err := backup.Take(ctx, p.Job, selectionOf(live)); err != nil {
		message += "; " + backup.Waiting(err).Message
	}
	return act.Working("%s", message), ctx.Err()
}

func heldBy(object metav1.Object) string {
	switch finalizers := object.GetFinalizers(); len(finalizers) {
	case 0:
		return ""
	case 1:
		return ": it is held by the finalizer " + finalizers[0]
	default:
		return ": it is held by the finalizers " + strings.Join(finalizers, ", ")
	}
}

func nameOf(object metav1.Object) string {
	return strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}
