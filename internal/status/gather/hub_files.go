package gather

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/yamlfile"
)

// A HubFile is the fleets, releases and clusters of one file.
type HubFile struct {
	File
	typed []client.Object
}

var hubSchemas = map[string]func() (*crd.Validator, error){
	"Fleet": schemaOf("fleets"), "PlatformRelease": schemaOf("platformreleases"), "FleetCluster": schemaOf("fleetclusters"),
}

func schemaOf(plural string) func() (*crd.Validator, error) {
	return sync.OnceValues(func() (*crd.Validator, error) { return ownapi.Schema(plural) })
}

// ReadHubFile reads a file's text, and refuses what the API server would refuse or drop. It leaves other kinds aside.
func ReadHubFile(name string, text []byte) (HubFile, error) {
	objects, err := manifest.Parse(name, text)
	if err != nil {
		return HubFile{}, err
	}
	roots, err := yamlfile.Nodes(name, text)
	if err != nil {
		return HubFile{}, err
	}
	file, nodes := HubFile{File: File{Name: name}}, map[component.Ref][]*yaml.Node{}
	for _, root := range roots {
		if err := (ownapi.File{Name: name, Root: root}).Repeats(); err != nil {
			return HubFile{}, err
		}
		index(root, nodes)
	}
	for _, object := range objects {
		if !isForHub(object) {
			continue
		}
		place := ownapi.File{Name: name, Root: roots[0]}
		switch found := nodes[component.Ref{Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}]; len(found) {
		case 0:
		case 1:
			place.Root = found[0]
		default:
			place.Root = found[1]
			return HubFile{}, place.Fault("", "the %s %s is there twice", object.Kind, object.Name)
		}
		typed, err := decode(object, place)
		if err != nil {
			return HubFile{}, err
		}
		file.Objects, file.typed = append(file.Objects, object), append(file.typed, typed)
	}
	if len(file.typed) == 0 {
		return HubFile{}, &yamlfile.Error{File: name, Cause: "it has no Fleet, PlatformRelease or FleetCluster"}
	}
	return file, nil
}

// isForHub is also true of a mistyped kind or group, which is then refused.
func isForHub(object component.Object) bool {
	return hubSchemas[object.Kind] != nil ||
		object.Group() == v1alpha1.GroupVersion.Group && !ownapi.Scheme().Recognizes(v1alpha1.GroupVersion.WithKind(object.Kind))
}

// index finds the node of each object in a document, which may be a list of them.
func index(node *yaml.Node, nodes map[component.Ref][]*yaml.Node) {
	var head struct {
		Kind     string
		Metadata struct{ Name, Namespace string }
		Items    yaml.Node
	}
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		_ = node.Decode(&head) // an object that is not found is reported at the top of the file
		ref := component.Ref{Kind: head.Kind, Namespace: head.Metadata.Namespace, Name: head.Metadata.Name}
		nodes[ref], items = append(nodes[ref], node), head.Items.Content
	}
	for _, item := range items {
		index(item, nodes)
	}
}

func decode(object component.Object, place ownapi.File) (client.Object, error) {
	switch {
	case hubSchemas[object.Kind] == nil:
		return nil, place.Fault("kind", "the kind %s is none of Fleet, PlatformRelease and FleetCluster", object.Kind)
	case object.APIVersion != v1alpha1.GroupVersion.String():
		return nil, place.Fault("apiVersion", "this stile reads apiVersion %s", v1alpha1.GroupVersion)
	}
	schema, err := hubSchemas[object.Kind]()
	if err != nil {
		return nil, err
	}
	if unknown := schema.Prune(object.Body); len(unknown) > 0 {
		return nil, place.Fault(unknown[0], "unknown field %s", unknown[0])
	}
	if violations := append(schema.Validate(object.Body), badTimeZones(object.Body)...); len(violations) > 0 {
		first := place.First(violations)
		return nil, place.Fault(first.Field, "%s", strings.TrimPrefix(first.Field+": "+first.Cause, ": "))
	}
	typed, err := ownapi.Scheme().New(v1alpha1.GroupVersion.WithKind(object.Kind))
	if err != nil {
		return nil, err
	}
	// The schema has vouched for all but the metadata, and the durations of a status.
	for _, body := range []map[string]any{{"metadata": object.Body["metadata"]}, without(object.Body, "metadata")} {
		if err := strictly(body, typed); err != nil {
			field := "status"
			if body["metadata"] != nil {
				field = "metadata"
			}
			return nil, place.Fault(field, "%s: %s", field, strings.TrimPrefix(err.Error(), "json: "))
		}
	}
	return typed.(client.Object), nil
}

func without(body map[string]any, key string) map[string]any {
	rest := maps.Clone(body)
	delete(rest, key)
	return rest
}

func strictly(body map[string]any, into runtime.Object) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(strings.NewReader(string(encoded)))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// badTimeZones finds what the schema takes for any text. An object with a status is shown as the hub has it.
func badTimeZones(body map[string]any) (violations []crd.Violation) {
	check := func(field string, owner any) {
		for i, window := range component.At[[]any](owner, "windows") {
			if _, err := time.LoadLocation(component.At[string](window, "timeZone")); err != nil && body["status"] == nil {
				violations = append(violations, crd.Violation{
					Field: fmt.Sprintf("%s.windows[%d].timeZone", field, i), Cause: "must be a time zone, such as Europe/Berlin",
				})
			}
		}
	}
	check("spec.plans", component.Get(body, "spec", "plans"))
	for i, wave := range component.At[[]any](body, "spec", "waves") {
		check(fmt.Sprintf("spec.waves[%d]", i), wave)
	}
	return violations
}
