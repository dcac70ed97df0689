package deploy

import (
	"context"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"

	"stile.dev/stile/internal/component"
)

// Uninstall deletes a release's objects, but for those that its deployer spares.
func (c *Cluster) Uninstall(ctx context.Context, r Release) error {
	if !r.Behaviour().Stores {
		return c.cascade(ctx, r)
	}
	return c.withHelm(ctx, r, func(config *action.Configuration) error {
		uninstall := action.NewUninstall(config)
		uninstall.WaitStrategy = kube.HookOnlyStrategy
		uninstall.DisableHooks = !r.Behaviour().Hooks
		uninstall.DeletionPropagation = "background"
		_, err := uninstall.Run(r.Name)
		return err
	})
}

// cascade does what deleting an Application does. Its marks for sparing an object are not those of a prune.
func (c *Cluster) cascade(ctx context.Context, r Release) error {
	var refusals Refusals
	for _, t := range plan(r) {
		if !t.hook && !t.IsCRD() && !t.Has(component.HelmKeep) && !r.Behaviour().SyncOption(t.Object, "Delete=false") {
			refusals.note(t.Ref, c.Delete(ctx, t.Ref))
		}
	}
	return refusals.orNil()
}
