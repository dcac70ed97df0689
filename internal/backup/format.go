package backup

import (
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
)

// The names in a take's folder. A list is two files with a line for each object: NAME.json and NAME.origins.
const (
	takePrefix  = "take-"
	indexFile   = "backup.json"
	crdList     = "crds"
	objectList  = "objects"
	bodiesExt   = ".json"
	originsExt  = ".origins"
	kindOfIndex = "Backup"
)

// lists are in the order in which they are restored.
var lists = []string{crdList, objectList}

// An index says what a take is, and what its files must be.
type index struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Cluster    string    `json:"cluster"`
	Plan       string    `json:"plan"`
	Step       string    `json:"step"`
	TakenAt    time.Time `json:"takenAt"`
	// Selection is the digest of what was asked for.
	Selection string `json:"selection"`
	// Late says that the step had begun, with a backup that is not here.
	Late bool `json:"late,omitempty"`
	// Added counts the objects that no earlier take holds.
	Added int `json:"added"`
	// Lists leaves out those that are empty.
	Lists map[string]listSums `json:"lists"`
}

// listSums holds a list's length, and the SHA-256 of its two files.
type listSums struct {
	Count   int    `json:"count"`
	Bodies  string `json:"json"`
	Origins string `json:"origins"`
}

func newIndex(job *act.Job, selection string) index {
	return index{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: kindOfIndex,
		Cluster: job.Plan.Spec.Cluster, Plan: job.Plan.Name, Step: job.Step.ID,
		TakenAt: time.Now().UTC().Truncate(time.Second), Selection: selection, Lists: map[string]listSums{},
	}
}

// An origin holds what is taken out of a saved object, since it is true only of the one that was in the cluster.
type origin struct {
	component.Ref
	UID             string `json:"uid"`
	ResourceVersion string `json:"resourceVersion"`
	OwnerReferences []any  `json:"ownerReferences,omitempty"`
	ManagedFields   []any  `json:"managedFields,omitempty"`
}

// split parts a live object into one that kubectl can create, and the rest.
func split(body map[string]any) (component.Object, origin) {
	object, metadata := manifest.New(body, ""), body["metadata"]
	from := origin{
		Ref: object.Ref, UID: component.At[string](metadata, "uid"),
		ResourceVersion: component.At[string](metadata, "resourceVersion"),
		OwnerReferences: component.At[[]any](metadata, "ownerReferences"),
		ManagedFields:   component.At[[]any](metadata, "managedFields"),
	}
	kept := map[string]any{}
	for _, field := range []string{"name", "generateName", "namespace", "labels", "annotations", "finalizers"} {
		if value := component.Get(metadata, field); value != nil {
			kept[field] = value
		}
	}
	return WithoutJobSelector(object.With(kept, "metadata")), from
}

// WithoutJobSelector drops what the API server derives from a Job's UID: it refuses a new Job with that of an old one.
func WithoutJobSelector(object component.Object) component.Object {
	if !object.Is("batch", "Job") || component.Get(object.Body, "spec", "manualSelector") == true {
		return object
	}
	object = object.With(nil, "spec", "selector")
	for _, label := range []string{"controller-uid", "batch.kubernetes.io/controller-uid"} {
		object = object.With(nil, "spec", "template", "metadata", "labels", label).With(nil, "metadata", "labels", label)
	}
	return object
}
