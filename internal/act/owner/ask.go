package owner

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// What a step may ask of an owner.
const (
	Upgrading   = "upgrade"
	RollingBack = "rollback"
)

// HasAsked reports whether a step has asked already. From then on, a failure that the owner shows is the step's own.
func HasAsked(job *act.Job, purpose string) bool {
	return job.Checkpoint.Pin != nil && job.Checkpoint.Pin.Asked == purpose
}

// NoteAsked saves that a step has asked.
func NoteAsked(ctx context.Context, job *act.Job, purpose string) error {
	if HasAsked(job, purpose) {
		return nil
	}
	return job.Save(ctx, func(c *v1alpha1.Checkpoint) {
		c.Pin = cmp.Or(c.Pin, &v1alpha1.PinCheckpoint{})
		c.Pin.Asked = purpose
	})
}

// Good returns the state before an upgrade, as far as the plan and the pin tell it.
func (o *Owner) Good(upgrade v1alpha1.Upgrade) v1alpha1.ReleaseCheckpoint {
	good := v1alpha1.ReleaseCheckpoint{Version: upgrade.From}
	if !o.IsExact() {
		good.Pin = cmp.Or(o.Declared.Digest, o.Declared.Version)
	}
	return good
}

// ChangesMore reports whether an upgrade changes more of an owner than its pin.
func ChangesMore(upgrade v1alpha1.Upgrade) bool {
	return upgrade.ServerSide || len(Paths(upgrade.Values)) > 0
}

// Missing is the outcome of an upgrade whose owner is not there. stile makes none.
func Missing(job *act.Job) act.Outcome {
	ref := cmp.Or(job.Component.Owner, &v1alpha1.ObjectRef{})
	return act.Waiting("add %s, with the release %s", Name(act.Ref(*ref)), job.Component.Name)
}

// ReadForRollBack is like Read, but fails where there is nothing to go back with or to.
func ReadForRollBack(ctx context.Context, job *act.Job, to v1alpha1.ReleaseCheckpoint) (*Owner, error) {
	o, err := Read(ctx, job)
	switch {
	case err != nil:
		return nil, err
	case o == nil:
		return nil, act.Fail("%s no longer declares %s", Name(act.Ref(*job.Component.Owner)), job.Component.Name)
	case to.Version == "":
		return nil, act.Fail("%s was not installed before: to undo that, remove %s", job.Component.Name, o)
	}
	return o, nil
}

// Remove deletes an object, or waits for that where Git owns it.
func Remove(ctx context.Context, job *act.Job, object component.Object) (act.Outcome, error) {
	if keeper := Keeper(object); keeper != "" {
		return act.Waiting("remove %s where it comes from: %s would make it again", Name(object.Ref), keeper), nil
	}
	resource, err := job.Cluster.Resource(object.Ref)
	if err == nil {
		uid := types.UID(gitops.Text(object.Body, "metadata", "uid"))
		err = resource.Delete(ctx, object.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid}})
	}
	return act.Working("deleted %s", Name(object.Ref)), client.IgnoreNotFound(err)
}
