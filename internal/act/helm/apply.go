package helm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	helmkube "helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/deploy"
)

const parallelWrites = 8

// The marks by which Helm knows a release's objects.
const (
	nameMark      = "meta.helm.sh/release-name"
	namespaceMark = "meta.helm.sh/release-namespace"
)

// A method is how objects are sent.
type method struct {
	serverSide, force bool
	// convert hands the fields that Helm set client-side to its server-side manager.
	convert bool
	// from holds the manifests that live objects may be as, the newest first. A client-side patch is made from them.
	from [][]component.Object
	// undoing is set in a rollback, to the time at which what it undoes began. A rollback goes on after a failure.
	undoing time.Time
}

// marked returns objects as members of a release.
func marked(objects []component.Object, of *revision) []component.Object {
	members := make([]component.Object, len(objects))
	for i, object := range objects {
		members[i] = object.With("Helm", "metadata", "labels", "app.kubernetes.io/managed-by").
			With(of.Name, "metadata", "annotations", nameMark).With(of.Namespace, "metadata", "annotations", namespaceMark)
	}
	return members
}

// apply sends objects kind by kind, in their order, and waits until the CRDs among them are served.
func (p *pass) apply(ctx context.Context, objects []component.Object, how method) (first error) {
	defer deploy.AsHelm()()
	for batch := range batches(objects) {
		faults := make([]error, len(batch))
		var group errgroup.Group
		group.SetLimit(parallelWrites)
		for i, object := range batch {
			group.Go(func() error {
				err := p.cluster.Send(ctx, object.Ref, func() error { return p.send(object, how) })
				if err != nil && (!refused(err) || !p.untouched(ctx, object.Ref, how.undoing)) {
					faults[i] = fmt.Errorf("%s: %w", title(object.Ref), err)
				}
				return nil
			})
		}
		_ = group.Wait() // faults are kept by object, so that the same one is reported each time
		for _, fault := range append(faults, p.cluster.AwaitCRDs(ctx, batch)) {
			if fault != nil && how.undoing.IsZero() && !webhookIsDown(fault) {
				return fault
			}
			first = cmp.Or(first, fault)
		}
	}
	return first
}

// batches yields the runs of objects that can be sent at once: of one kind, and with no name twice.
func batches(objects []component.Object) func(func([]component.Object) bool) {
	return func(yield func([]component.Object) bool) {
		start, seen := 0, map[component.Key]bool{}
		for i, object := range objects {
			if object.Kind != objects[start].Kind || seen[object.Key()] {
				if !yield(objects[start:i]) {
					return
				}
				start = i
				clear(seen)
			}
			seen[object.Key()] = true
		}
		yield(objects[start:])
	}
}

// send has Helm's client create or patch one object.
func (p *pass) send(object component.Object, how method) error {
	text, err := json.Marshal(object.Body)
	if err != nil {
		return err
	}
	targets, err := p.helm.Build(bytes.NewReader(text), false)
	if err != nil || len(targets) == 0 {
		return err
	}
	var origins []map[string]any
	for _, manifest := range how.from {
		if i := slices.IndexFunc(manifest, same(object.Ref, targets[0].Namespaced())); i >= 0 && !how.serverSide {
			origins = append(origins, manifest[i].Body)
		}
	}
	if len(origins) == 0 {
		origins = append(origins, object.Body)
	}
	for _, origin := range origins {
		// The client writes the server's answers into both.
		original, target := *targets[0], *targets[0]
		original.Object = &unstructured.Unstructured{Object: runtime.DeepCopyJSON(origin)}
		if original.Namespaced() {
			original.Object.(*unstructured.Unstructured).SetNamespace(original.Namespace)
		}
		if _, err := p.helm.Update(helmkube.ResourceList{&original}, helmkube.ResourceList{&target},
			helmkube.ClientUpdateOptionServerSideApply(how.serverSide, how.serverSide && how.force),
			helmkube.ClientUpdateOptionUpgradeClientSideFieldManager(how.convert)); err != nil {
			return err
		}
	}
	return nil
}

// same returns a test for an object's identity. A manifest does not tell whether a custom kind has namespaces.
func same(ref component.Ref, namespaced bool) func(component.Object) bool {
	return func(other component.Object) bool {
		return other.Name == ref.Name && other.Is(ref.Group(), ref.Kind) && (!namespaced || other.Namespace == ref.Namespace)
	}
}

// untouched reports whether Helm has not changed an object since a time. What refused the upgrade of an object, such as
// another manager of its fields, may refuse its rollback too, and then there is nothing to undo.
func (p *pass) untouched(ctx context.Context, ref component.Ref, since time.Time) bool {
	if since.IsZero() {
		return false
	}
	found, err := p.find(ctx, ref)
	if err != nil || found == nil {
		return false
	}
	for _, entry := range found.GetManagedFields() {
		if entry.Manager == "helm" && entry.Time != nil && !entry.Time.Time.Before(since) {
			return false
		}
	}
	return true
}
