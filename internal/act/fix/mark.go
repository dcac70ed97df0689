package fix

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/util/retry"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/backup"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/ownapi"
)

// The marks by which Helm knows the members of a release.
const (
	managedBy        = "app.kubernetes.io/managed-by"
	releaseName      = "meta.helm.sh/release-name"
	releaseNamespace = "meta.helm.sh/release-namespace"
)

func (p *pass) adopt(ctx context.Context, targets []component.Ref) (act.Outcome, error) {
	if !p.does.Stores {
		return act.Done("nothing to do: %s takes over what exists by itself", p.does.Title), nil
	}
	// As the deployer, so that it can hand them on in its turn without a conflict.
	marked, err := p.mark(ctx, targets, p.does.FieldManager, func(component.Object) map[string]any {
		return component.At[map[string]any](p.asMember(component.Object{}).Body, "metadata")
	})
	return act.Done("handed %s to the release %s%s", objects(marked), p.Component.Name, absent(targets, marked)), err
}

func (p *pass) asMember(object component.Object) component.Object {
	return object.With("Helm", "metadata", "labels", managedBy).
		With(p.Component.Name, "metadata", "annotations", releaseName).
		With(p.Component.Namespace, "metadata", "annotations", releaseNamespace)
}

func (p *pass) keep(ctx context.Context, targets []component.Ref) (act.Outcome, error) {
	if p.does.Keep == (component.Mark{}) {
		return act.Done("nothing to do: %s deletes no object", p.does.Title), nil
	}
	// Not as the deployer, whose next server-side apply could take the mark off.
	marked, err := p.mark(ctx, targets, ownapi.FieldManager, func(live component.Object) map[string]any {
		return map[string]any{"annotations": map[string]any{p.does.Keep.Key: kept(live, p.does.Keep)}}
	})
	return act.Done("marked %s as kept%s", objects(marked), absent(targets, marked)), err
}

// kept returns the value of a mark. Argo CD's is a list with other options in it, and has one for a prune and another
// for the deletion of the Application.
func kept(live component.Object, mark component.Mark) string {
	if mark != component.ArgoKeep {
		return mark.Value
	}
	options := slices.DeleteFunc(live.AnnotationList(mark.Key), func(option string) bool {
		return strings.HasPrefix(option, "Prune=") || strings.HasPrefix(option, "Delete=")
	})
	return strings.Join(append(options, mark.Value, "Delete=false"), ",")
}

// mark patches the metadata of those objects that exist, and counts them.
func (p *pass) mark(
	ctx context.Context, targets []component.Ref, manager string, metadata func(component.Object) map[string]any,
) (marked int, err error) {
	if _, err := p.backUp(ctx, backup.Take, backup.Selection{Objects: targets}); err != nil {
		return 0, err
	}
	for _, ref := range targets {
		if err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
			live, err := p.find(ctx, ref)
			if live == nil {
				return err
			}
			if err = live.PatchMetadata(ctx, manager, metadata(live.Plain())); err == nil {
				marked++
			}
			return err
		}); err != nil {
			return marked, refused(ref, err)
		}
	}
	return marked, nil
}

func absent(targets []component.Ref, found int) string {
	if found == len(targets) {
		return ""
	}
	return fmt.Sprintf("; %s not exist", component.Count(len(targets)-found, "does", "do"))
}
