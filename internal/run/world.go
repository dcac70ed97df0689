package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
)

// OnCluster refuses a plan that was made for another cluster.
func OnCluster(ctx context.Context, reader client.Reader, plan *v1alpha1.UpdatePlan) error {
	if plan.Spec.ClusterID == "" {
		return nil
	}
	var system corev1.Namespace
	if err := reader.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return fmt.Errorf("cannot tell whether this is the cluster that %s was made for: %w", plan.Name, err)
	}
	if string(system.UID) != plan.Spec.ClusterID {
		return fmt.Errorf("the plan %s was made for another cluster, %s: choose that one, or make a plan for this one",
			plan.Name, plan.Spec.Cluster)
	}
	return nil
}

// moved says how the world differs from what a step was planned for. It looks ahead for the steps that are joined to
// it, so that nothing is deleted for an upgrade or a rollback that could not follow.
func (r *Runner) moved(ctx context.Context, job *act.Job, place int) (differences []string, err error) {
	first, end := job.Plan.Spec.Run(place)
	steps := job.Plan.Spec.Steps
	differences, err = r.movedRelease(ctx, job, place)
	if err == nil && len(differences) == 0 {
		differences, err = movedKubernetes(ctx, job, job.Step.Expect)
	}
	for i := place; i < end; i++ {
		for _, look := range []func(context.Context, *act.Job, v1alpha1.Expectation) ([]string, error){movedObjects, usedCRDs} {
			if err == nil && len(differences) == 0 && !steps[i].Skips(v1alpha1.WorldGate) {
				differences, err = look(ctx, job, apartFrom(steps[first:i], steps[i].Expect))
			}
		}
	}
	if len(differences) > 0 {
		return []string{"The cluster has changed since planning: " + firstOf(differences) + ". Make a new plan"}, err
	}
	for i := place; i < end && err == nil && len(differences) == 0; i++ {
		ahead := &act.Job{Site: job.Site, Plan: job.Plan, Step: steps[i]}
		ahead.Component, _ = job.Plan.Spec.Component(steps[i].Component)
		switch action := steps[i].Action; {
		case action.RollBack != nil && i > place:
			differences, err = r.noRollBack(ctx, ahead)
		case action.Upgrade != nil && ahead.Component.Deployer == string(component.Helm):
			differences = notToHand(ctx, ahead)
		case (action.Upgrade != nil || action.EditPin != nil) && place == first:
			differences = otherChart(ctx, ahead)
		}
	}
	return differences, err
}

// apartFrom returns an expectation without what some steps before it change themselves.
func apartFrom(earlier []v1alpha1.Step, expect v1alpha1.Expectation) v1alpha1.Expectation {
	expect.Objects = slices.Clone(expect.Objects)
	for _, step := range earlier {
		gone := step.Action.Deletes()
		expect.Objects = slices.DeleteFunc(expect.Objects, func(o v1alpha1.ExpectedObject) bool {
			return gone != nil && act.Ref(*gone).Key() == act.Ref(o.ObjectRef).Key()
		})
		for i, o := range expect.Objects {
			if patch := step.Action.Patch; patch != nil && act.Ref(patch.Object).Key() == act.Ref(o.ObjectRef).Key() {
				expect.Objects[i].Generation = 0
			}
		}
	}
	return expect
}

// chartLimit is how long a chart that another deployer fetches for itself is waited for.
const chartLimit = 20 * time.Second

func (r *Runner) movedRelease(ctx context.Context, job *act.Job, place int) ([]string, error) {
	expected := job.Step.Expect.Release
	if expected == nil {
		return nil, nil
	}
	deployer, err := r.deployerOf(job)
	if err != nil {
		return nil, err
	}
	installed, err := deployer.Installed(ctx, job)
	if err != nil {
		return nil, err
	}
	if difference := releaseDifference(*expected, installed, pinnedTarget(&job.Plan.Spec, place)); difference != "" {
		return []string{job.Component.ID + " " + difference}, nil
	}
	return nil, nil
}

// pinnedTarget returns the version that a repository is to bring a step's component to, or "". The merge is not the
// plan's to time, so that version may arrive by itself.
func pinnedTarget(spec *v1alpha1.UpdatePlanSpec, place int) string {
	id, start := spec.Steps[place].Component, place
	ends := func(s v1alpha1.Step) bool { return s.Component == id && s.Action.Upgrade != nil }
	for start > 0 && !ends(spec.Steps[start-1]) {
		start--
	}
	edits := func(s v1alpha1.Step) bool { return s.Component == id && s.Action.EditPin != nil }
	if end := place + slices.IndexFunc(spec.Steps[place:], ends); end >= place && slices.ContainsFunc(spec.Steps[start:end], edits) {
		return spec.Steps[end].Action.Upgrade.Chart.Version
	}
	return ""
}

func releaseDifference(expected v1alpha1.ExpectedRelease, installed *act.Installed, arriving string) string {
	switch {
	case installed == nil && expected.Absent:
		return ""
	case installed == nil:
		return "is no longer installed"
	case arriving != "" && !differ(installed.Version, arriving):
		return ""
	case expected.Absent:
		return "has been installed"
	case differ(installed.Version, expected.Version):
		return fmt.Sprintf("is at %s, and was at %s", installed.Version, expected.Version)
	case arriving != "":
		return ""
	case expected.Revision != 0 && installed.Revision != int(expected.Revision):
		return fmt.Sprintf("is at revision %d, and was at %d", installed.Revision, expected.Revision)
	case installed.Unsettled != "":
		return "is not at rest: " + installed.Unsettled
	}
	return ""
}

func movedKubernetes(_ context.Context, job *act.Job, expect v1alpha1.Expectation) ([]string, error) {
	if expect.KubeVersion == "" {
		return nil, nil
	}
	reader, err := job.Reader()
	if err != nil || kubeapi.ReleaseOf(reader.Version) == kubeapi.ReleaseOf(expect.KubeVersion) {
		return nil, err
	}
	return []string{fmt.Sprintf("Kubernetes is at %s, and was at %s", reader.Version, expect.KubeVersion)}, nil
}

func movedObjects(ctx context.Context, job *act.Job, expect v1alpha1.Expectation) (differences []string, err error) {
	for _, expected := range expect.Objects {
		ref := act.Ref(expected.ObjectRef)
		live, err := job.Cluster.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		// What is to be deleted anyway may have been deleted by hand, as a chart's notes often ask.
		if live == nil && slices.ContainsFunc(job.Plan.Spec.Steps, func(s v1alpha1.Step) bool {
			return s.Action.Deletes() != nil && act.Ref(*s.Action.Deletes()).Key() == ref.Key()
		}) {
			continue
		}
		if difference := objectDifference(expected, live); difference != "" {
			differences = append(differences, ref.String()+" "+difference)
		}
	}
	return differences, nil
}

func objectDifference(expected v1alpha1.ExpectedObject, live *component.Object) string {
	switch {
	case live == nil && expected.Absent:
		return ""
	case live == nil:
		return "is gone"
	case expected.Absent:
		return "has appeared"
	case expected.UID != "" && expected.UID != component.At[string](live.Body, "metadata", "uid"):
		return "has been made anew"
	case expected.Generation != 0 && expected.Generation != component.At[int64](live.Body, "metadata", "generation"):
		return "has been edited"
	}
	return ""
}

func usedCRDs(ctx context.Context, job *act.Job, expect v1alpha1.Expectation) (differences []string, err error) {
	for _, name := range expect.Unused {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := job.Client.Get(ctx, client.ObjectKey{Name: name}, &crd); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		served := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Served })
		if served < 0 {
			continue
		}
		var objects metav1.PartialObjectMetadataList
		objects.SetGroupVersionKind(schema.GroupVersionKind{
			Group: crd.Spec.Group, Version: crd.Spec.Versions[served].Name, Kind: crd.Spec.Names.Kind + "List",
		})
		if err := job.Client.List(ctx, &objects, client.Limit(1)); err != nil {
			return nil, err
		}
		if len(objects.Items) > 0 {
			differences = append(differences, name+" has objects now, and had none")
		}
	}
	return differences, nil
}
