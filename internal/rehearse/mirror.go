package rehearse

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/internal/component"
)

// strays returns what the real cluster has of either side outside the release: CRDs of crds/, hooks, others' objects.
func (p *play) strays() (strays []component.Object) {
	if p.change.Live == nil {
		return nil
	}
	for key, live := range p.change.Live.Objects {
		old, was := find(component.ObjectsOf(p.change.Old), key)
		if live != nil && (!was || old.Origin != component.FromTemplate) {
			strays = append(strays, *live)
		}
	}
	slices.SortFunc(strays, func(a, b component.Object) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return strays
}

func (p *play) hasLiveDefinition(ref component.Ref) bool {
	_, has := definitionOf(ref, p.strays())
	return has
}

// copyStrays copies the strays that the install may need, which are CRDs and namespaces.
func (r *rehearsal) copyStrays(ctx context.Context, p *play) error {
	var copied []component.Object
	for _, stray := range p.strays() {
		if comesFirst(stray.Ref) {
			r.copyLive(ctx, p, stray)
			copied = append(copied, stray)
		}
	}
	return r.AwaitCRDs(ctx, copied)
}

func comesFirst(ref component.Ref) bool { return ref.IsCRD() || ref.Is("", "Namespace") }

// mirror makes an installed release stand as it does in the real cluster: what is missing there, what others have
// changed or left beside it, and the versions that its CRDs have stored.
func (r *rehearsal) mirror(ctx context.Context, p *play) error {
	for _, stray := range p.strays() {
		if !comesFirst(stray.Ref) {
			r.copyLive(ctx, p, stray)
		}
	}
	for _, object := range p.from.Objects {
		switch live, seen := p.change.Live.Objects[object.Key()]; {
		case object.Origin != component.FromTemplate:
		case !seen, object.Is("", "Secret"):
			p.Untested[object.Key()] = true
		case live == nil:
			if err := r.Delete(ctx, object.Ref); err != nil {
				return err
			}
		case live.IsCRD() || editedByOthers(*live, p.from.Behaviour().FieldManager):
			r.copyLive(ctx, p, *live)
		}
	}
	return nil
}

func editedByOthers(live component.Object, own string) bool {
	return slices.ContainsFunc(component.At[[]any](live.Body, "metadata", "managedFields"), func(entry any) bool {
		return component.Get(entry, "subresource") != "status" &&
			!strings.HasPrefix(component.At[string](entry, "manager"), own)
	})
}

// copyLive makes an object of the sandbox's like one of the real cluster's, down to who owns each field.
func (r *rehearsal) copyLive(ctx context.Context, p *play, live component.Object) {
	twin := transplanted(live).With(nil, "status")
	existing, err := r.Get(ctx, live.Ref)
	switch {
	case err != nil:
	case existing == nil:
		err = r.ApplyServerSide(ctx, twin, manager)
	default:
		err = r.patch(ctx, live.Ref, twin.Body)
	}
	if stored := component.Get(live.Body, "status", "storedVersions"); err == nil && live.IsCRD() {
		err = r.patch(ctx, live.Ref, only(stored, "status", "storedVersions"), "status")
	}
	if owners := component.Get(live.Body, "metadata", "managedFields"); err == nil && owners != nil {
		err = r.patch(ctx, live.Ref, only(owners, "metadata", "managedFields"))
	}
	if err != nil {
		p.skip(live.Ref, "it could not be copied as it is in the cluster: "+p.censor.Clean(err.Error()))
	}
}

// only returns a body that holds one value.
func only(value any, path ...string) map[string]any {
	return component.Object{}.With(value, path...).Body
}

// patch merges a body into a live object.
func (r *rehearsal) patch(ctx context.Context, ref component.Ref, body map[string]any, subresource ...string) error {
	resource, err := r.NearestResource(ref)
	if err != nil {
		return err
	}
	body = maps.Clone(body)
	delete(body, "apiVersion")
	patch, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return r.Send(ctx, ref, func() error {
		_, err := resource.Patch(ctx, ref.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: manager},
			subresource...)
		return err
	})
}
