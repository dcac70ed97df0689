package test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/controller"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/node"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/run"
	"stile.dev/stile/internal/status"
)

const compat = "../testdata/compat/"

// samples returns the stored files that some patterns match, by their names.
func samples(t *testing.T, patterns ...string) map[string][]byte {
	t.Helper()
	texts := map[string][]byte{}
	for _, pattern := range patterns {
		names, _ := filepath.Glob(compat + pattern)
		if len(names) == 0 {
			t.Fatalf("no sample is called %s", pattern)
		}
		for _, name := range names {
			text, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			texts[name] = text
		}
	}
	return texts
}

// keeps fails unless a type has a field for all that a text holds, and writes each value as it was.
func keeps(t *testing.T, name string, text []byte, into reflect.Type) {
	t.Helper()
	typed := reflect.New(into).Interface()
	var saved, written any
	if err := yaml.UnmarshalStrict(text, typed); err != nil {
		t.Errorf("%s: %v", name, err)
		return
	}
	again, _ := json.Marshal(typed)
	if yaml.Unmarshal(text, &saved) != nil || json.Unmarshal(again, &written) != nil {
		t.Fatalf("%s cannot be compared", name)
	}
	if lost := lostIn(written, saved, ""); len(lost) > 0 {
		t.Errorf("%s is now written otherwise at %v", name, lost)
	}
}

// lostIn returns the places where what is written differs from what was saved. It may have more keys, and leave out
// empty ones.
func lostIn(written, saved any, place string) (lost []string) {
	switch saved := saved.(type) {
	case map[string]any:
		for key, value := range saved {
			lost = append(lost, lostIn(component.Get(written, key), value, place+"."+key)...)
		}
		return lost
	case []any:
		if items := component.At[[]any](written); len(items) == len(saved) {
			for i := range saved {
				lost = append(lost, lostIn(items[i], saved[i], place+"[]")...)
			}
			return lost
		}
	default:
		if written == saved || written == nil && reflect.ValueOf(saved).IsZero() || sameDuration(written, saved) {
			return nil
		}
	}
	return []string{place}
}

func sameDuration(a, b any) bool {
	first, err := time.ParseDuration(component.At[string](a))
	second, other := time.ParseDuration(component.At[string](b))
	return err == nil && other == nil && first == second
}

func TestStoredFilesKeepTheirKeys(t *testing.T) {
	for pattern, into := range map[string]reflect.Type{
		"audit/plans-*":      reflect.TypeFor[run.AuditEntry](),
		"audit/fleet-*":      reflect.TypeFor[controller.FleetAuditEntry](),
		"inventories/*":      reflect.TypeFor[report.Listing](),
		"nodes/hold-*":       reflect.TypeFor[node.Hold](),
		"reports/check-*":    reflect.TypeFor[assess.Report](),
		"reports/conduct-*":  reflect.TypeFor[conduct.Report](),
		"reports/lint-*":     reflect.TypeFor[report.Lint](),
		"reports/catalog-*":  reflect.TypeFor[catalog.Survey](),
		"reports/fleet-*":    reflect.TypeFor[status.Fleet](),
		"reports/member-*":   reflect.TypeFor[status.FleetCluster](),
		"reports/calendar-*": reflect.TypeFor[report.FleetCalendar](),
		"reports/status-*":   reflect.TypeFor[status.Report](),
	} {
		for name, text := range samples(t, pattern) {
			parts := [][]byte{text}
			if strings.HasSuffix(name, ".jsonl") {
				parts = slices.Collect(bytes.Lines(text))
			}
			for _, part := range parts {
				keeps(t, name, part, into)
			}
		}
	}
}

func TestStoredResourcesAreReadWholeAndHaveEveryField(t *testing.T) {
	types := map[string]reflect.Type{}
	unseen := map[string]bool{}
	for _, resource := range []any{
		v1alpha1.Fleet{}, v1alpha1.FleetCluster{}, v1alpha1.NodeGroup{}, v1alpha1.PlatformRelease{}, v1alpha1.UpdatePlan{},
	} {
		types[reflect.TypeOf(resource).Name()] = reflect.TypeOf(resource)
		eachField(reflect.TypeOf(resource), nil, func(field string, _ bool) { unseen[field] = true })
	}
	for name, text := range samples(t, "plans/*", "fleet/*", "nodegroups/*") {
		objects, err := manifest.Parse(name, text)
		if err != nil {
			t.Fatal(err)
		}
		for _, object := range objects {
			schema, err := ownapi.Schema(strings.ToLower(object.Kind) + "s")
			if err != nil {
				t.Fatal(err)
			}
			encoded, _ := json.Marshal(object.Body)
			keeps(t, name, encoded, types[object.Kind])
			eachField(types[object.Kind], object.Body, func(field string, has bool) { unseen[field] = unseen[field] && !has })
			if dropped, refused := schema.Prune(object.Body), schema.Validate(object.Body); len(dropped)+len(refused) > 0 {
				t.Errorf("%s: the API server would drop %v and refuse %v", name, dropped, refused)
			}
		}
	}
	maps.DeleteFunc(unseen, func(_ string, missing bool) bool { return !missing })
	if len(unseen) > 0 {
		t.Errorf("add a sample with %v", slices.Sorted(maps.Keys(unseen)))
	}
}

// eachField visits each field of the API's types in and below one, and says whether a JSON value has it.
func eachField(of reflect.Type, value any, visit func(field string, has bool)) {
	switch {
	case of.Kind() == reflect.Pointer:
		eachField(of.Elem(), value, visit)
	case of.Kind() == reflect.Slice:
		for _, item := range append([]any{nil}, component.At[[]any](value)...) {
			eachField(of.Elem(), item, visit)
		}
	case of.Kind() == reflect.Struct && of.PkgPath() == reflect.TypeFor[v1alpha1.Fleet]().PkgPath():
		for field := range of.Fields() {
			inner := value
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
				inner = component.Get(value, key)
				visit(of.Name()+"."+key, inner != nil)
			}
			eachField(field.Type, inner, visit)
		}
	}
}

func TestEveryStoredFormatIsListed(t *testing.T) {
	listed := string(samples(t, "README.md")[compat+"README.md"])
	entries, _ := os.ReadDir(compat)
	for _, entry := range entries {
		if entry.IsDir() && !strings.Contains(listed, "| `"+entry.Name()+"` |") {
			t.Errorf("README.md does not list %s", entry.Name())
		}
	}
}
