package rehearse

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
	"stile.dev/stile/internal/manifest"
)

// setStage gives the sandbox what a real cluster would have before the component came.
func (r *rehearsal) setStage(ctx context.Context, p *play) error {
	r.leaveOutUnserved(p)
	p.noteSharedCRDs()
	for _, step := range []func(context.Context, *play) error{r.addNamespaces, r.addStandIns, r.addStorageClasses} {
		if err := step(ctx, p); err != nil {
			return err
		}
	}
	return r.copyStrays(ctx, p)
}

// leaveOutUnserved drops the objects of built-in APIs that the real cluster serves and the sandbox does not.
func (r *rehearsal) leaveOutUnserved(p *play) {
	unserved := func(target kubeapi.Release) func(component.Object) bool {
		return func(object component.Object) bool {
			lifecycle, builtIn := kubeapi.LifecycleOf(object.APIVersion, object.Kind)
			if !builtIn || target != 0 && lifecycle.RemovedIn(target) || r.serves(object.Ref) {
				return false
			}
			p.skip(object.Ref, "the sandbox does not serve "+object.APIVersion)
			return true
		}
	}
	p.from.Objects = slices.DeleteFunc(p.from.Objects, unserved(0))
	p.to.Objects = slices.DeleteFunc(p.to.Objects, unserved(kubeapi.ReleaseOf(p.change.Cluster.ToKubeVersion)))
}

// noteSharedCRDs marks the CRDs of crds/ that something outside the rehearsal applies too.
func (p *play) noteSharedCRDs() {
	outside := slices.Clone(p.change.Bystanders)
	for _, peer := range p.change.Peers {
		if peer.Idle {
			outside = append(outside, component.ObjectsOf(peer.New)...)
		}
	}
	for _, object := range p.to.Objects {
		if _, shared := find(outside, object.Key()); shared && object.Origin == component.FromCRDsFolder {
			p.skip(object.Ref, "it also comes from a component that does not move, or a plain manifest")
		}
	}
}

func (r *rehearsal) serves(ref component.Ref) bool {
	_, err := r.Resource(ref)
	return err == nil
}

// everything returns the objects of both sides of every play, the new ones first.
func (r *rehearsal) everything() (objects []component.Object) {
	for _, p := range r.plays {
		objects = append(objects, p.to.Objects...)
	}
	for _, p := range r.plays {
		objects = append(objects, p.from.Objects...)
	}
	return objects
}

func newObject(apiVersion, kind, name string) component.Object {
	body := map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": name}}
	return manifest.New(body, "")
}

// ensure makes an object unless there is one of its name.
func (r *rehearsal) ensure(ctx context.Context, object component.Object) error {
	if live, err := r.Get(ctx, object.Ref); live != nil || err != nil {
		return err
	}
	return r.ApplyServerSide(ctx, object, manager)
}

// addNamespaces makes the namespaces that either side uses, but for those that the new side is the first to bring.
func (r *rehearsal) addNamespaces(ctx context.Context, p *play) error {
	names := []string{p.from.Namespace, p.from.Options.StorageNamespace, p.to.Options.StorageNamespace, p.to.Namespace}
	for _, object := range p.from.Objects {
		names = append(names, object.Namespace)
	}
	for _, object := range p.to.Objects {
		if _, comes := find(p.to.Objects, component.Key{Kind: "Namespace", Name: object.Namespace}); !comes {
			names = append(names, object.Namespace)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name != "" {
			// One with a name that no cluster takes shows when its objects are refused.
			_ = r.ensure(ctx, newObject("v1", "Namespace", name))
		}
	}
	return ctx.Err()
}

// addStandIns serves the custom kinds that others provide, by CRDs that accept anything.
func (r *rehearsal) addStandIns(ctx context.Context, p *play) error {
	all, served := r.everything(), p.change.Cluster.APIs
	versions := map[schema.GroupKind][]string{}
	for _, object := range slices.Concat(p.from.Objects, p.to.Objects) {
		if kind := (schema.GroupKind{Group: object.Group(), Kind: object.Kind}); isCustom(object.Ref) &&
			(served == nil || served[object.APIVersion+"/"+object.Kind]) && !p.hasLiveDefinition(object.Ref) {
			if _, ours := definitionOf(object.Ref, all); !ours {
				versions[kind] = nil
			}
		}
	}
	for _, object := range all { // another component may use the same kind at another version
		kind := schema.GroupKind{Group: object.Group(), Kind: object.Kind}
		if used, foreign := versions[kind]; foreign && !slices.Contains(used, object.Version()) &&
			(served == nil || served[object.APIVersion+"/"+object.Kind]) {
			versions[kind] = append(used, object.Version())
		}
	}
	var standIns []component.Object
	var kinds []string
	for kind := range maps.Keys(versions) {
		// A kind that no CRD can define shows when its objects are refused.
		if standIn := standIn(kind, versions[kind]); r.ensure(ctx, standIn) == nil {
			standIns, kinds = append(standIns, standIn), append(kinds, kind.Kind)
		}
	}
	if slices.Sort(kinds); len(kinds) > 0 {
		p.Skipped = append(p.Skipped, "the schemas of "+some(kinds)+": their CRDs come from elsewhere")
	}
	return r.AwaitCRDs(ctx, standIns)
}

func isCustom(ref component.Ref) bool {
	group := ref.Group()
	return strings.Contains(group, ".") && !scheme.Scheme.IsGroupRegistered(group) &&
		group != "apiextensions.k8s.io" && group != "apiregistration.k8s.io"
}

func standIn(kind schema.GroupKind, versions []string) component.Object {
	plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	served := make([]any, len(versions))
	for i, version := range versions {
		served[i] = openVersion(version, i == 0)
	}
	return newObject("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural.Resource+"."+kind.Group).
		With("unapproved, a stand-in", "metadata", "annotations", "api-approved.kubernetes.io").
		With(map[string]any{
			"group": kind.Group, "scope": "Namespaced", "versions": served,
			"names": map[string]any{"kind": kind.Kind, "plural": plural.Resource},
		}, "spec")
}

// openVersion is a version of a CRD that accepts and keeps anything.
func openVersion(name string, storage bool) map[string]any {
	anything := map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}
	return map[string]any{
		"name": name, "served": true, "storage": storage, "schema": map[string]any{"openAPIV3Schema": anything},
	}
}

// addStorageClasses gives the old side's claims a class that lets them grow, as most real ones do.
func (r *rehearsal) addStorageClasses(ctx context.Context, p *play) error {
	for _, object := range p.from.Objects {
		if !object.Is("", "PersistentVolumeClaim") {
			continue
		}
		name := component.At[string](object.Body, "spec", "storageClassName")
		class := newObject("storage.k8s.io/v1", "StorageClass", name)
		if name == "" {
			class = newObject(class.APIVersion, class.Kind, manager).
				With("true", "metadata", "annotations", "storageclass.kubernetes.io/is-default-class")
		}
		if _, ours := find(r.everything(), class.Key()); !ours {
			// A name that no class can have shows when the claim is refused.
			_ = r.ensure(ctx, class.With("stile.dev/none", "provisioner").With(true, "allowVolumeExpansion"))
		}
	}
	return ctx.Err()
}
