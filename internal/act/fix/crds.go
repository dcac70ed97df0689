package fix

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/csaupgrade"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/backup"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/reach"
)

func (p *pass) applyCRDs(ctx context.Context, what v1alpha1.ApplyCRDs) (act.Outcome, error) {
	rendering, err := p.chartCRDs(ctx, what)
	if err != nil {
		return act.Outcome{}, err
	}
	var wanted []component.Object
	var existing []*reach.Found
	var selection backup.Selection
	for _, object := range rendering.Objects {
		live, err := p.cluster.FindCRD(ctx, object.Name)
		var current component.Object
		switch {
		case err != nil:
			return act.Outcome{}, err
		case live != nil && live.Leaving():
			return act.Waiting("waiting for the old CRD %s to go", object.Name), nil
		case live != nil:
			current, existing = live.Plain(), append(existing, live)
		}
		if object, err = withoutStandIns(object, current, rendering.Volatile); err != nil {
			return act.Outcome{}, err
		}
		wanted = append(wanted, p.withMarks(object, current))
		selection.Objects = append(selection.Objects, component.CRDRef(object.Name))
	}
	if _, err := p.backUp(ctx, backup.Take, selection); err != nil {
		return act.Outcome{}, err
	}
	for _, live := range existing {
		if err := p.takeServerSide(ctx, live); err != nil {
			return act.Outcome{}, fmt.Errorf("%s: %w", live.GetName(), err)
		}
	}
	if err := p.send(ctx, wanted); err != nil {
		return act.Outcome{}, err
	}
	return p.awaitServed(ctx, wanted)
}

// withMarks keeps what says whose a CRD is and that it is spared, which an apply as its deployer would take off. A new
// one from the templates becomes the release's, or Helm would refuse it.
func (p *pass) withMarks(object, live component.Object) component.Object {
	if live.Body == nil && object.Origin == component.FromTemplate && p.does.Stores {
		return p.asMember(object)
	}
	for _, field := range []string{"labels", "annotations"} {
		for key, value := range component.At[map[string]any](live.Body, "metadata", field) {
			if isMark(key) && (key == managedBy || component.Get(object.Body, "metadata", field, key) == nil) {
				object = object.With(value, "metadata", field, key)
			}
		}
	}
	return object
}

func isMark(key string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	return slices.Contains([]string{managedBy, component.HelmKeep.Key, corev1.LastAppliedConfigAnnotation}, key) ||
		slices.Contains([]string{"meta.helm.sh", "helm.toolkit.fluxcd.io", "argocd.argoproj.io"}, prefix)
}

// takeServerSide does what Helm and kubectl do when they first apply server-side. Without it, what the deployer once
// wrote and the new CRD lacks, such as a conversion webhook, would stay.
func (p *pass) takeServerSide(ctx context.Context, live *reach.Found) error {
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(live.Unstructured, sets.New(p.does.FieldManager), p.does.FieldManager)
	if patch == nil {
		return err
	}
	return live.Patch(ctx, p.does.FieldManager, types.JSONPatchType, patch)
}

// send applies no CRD unless the API server would take them all.
func (p *pass) send(ctx context.Context, wanted []component.Object) error {
	client, err := p.cluster.Resource(component.CRDRef(""))
	if err != nil {
		return err
	}
	for _, object := range wanted {
		if err := p.apply(ctx, client, object, metav1.DryRunAll); err != nil {
			return err
		}
	}
	for _, object := range wanted {
		if err := p.Cluster.Send(ctx, object.Ref, func() error { return p.apply(ctx, client, object) }); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) apply(ctx context.Context, client dynamic.ResourceInterface, object component.Object, dry ...string) error {
	body := object.With(nil, "status").With(nil, "metadata", "namespace").Body
	_, err := client.Apply(ctx, object.Name, &unstructured.Unstructured{Object: body},
		metav1.ApplyOptions{FieldManager: p.does.FieldManager, Force: true, DryRun: dry})
	return refused(object.Ref, err)
}

func (p *pass) awaitServed(ctx context.Context, wanted []component.Object) (act.Outcome, error) {
	if err := p.Cluster.AwaitCRDs(ctx, wanted); err != nil {
		return act.Outcome{}, err
	}
	for _, object := range wanted {
		live, err := p.cluster.FindCRD(ctx, object.Name)
		if live == nil {
			return act.Working("the CRD %s has been deleted meanwhile", object.Name), err
		}
		if status, why := reach.Condition(live.CRD(), "NamesAccepted"); status == string(metav1.ConditionFalse) {
			return act.Waiting("waiting for the CRD %s to be given its names: %s", object.Name, why), nil
		}
		if !reach.Established(live.CRD()) {
			return act.Working("waiting for the CRD %s to be established", object.Name), nil
		}
	}
	p.Cluster.AwaitSchemas(ctx)
	return act.Done("applied %s", component.Count(len(wanted), "CRD", "CRDs")), ctx.Err()
}
