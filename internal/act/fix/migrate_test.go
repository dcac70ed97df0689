package fix

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

// A migration is a CRD that stores five objects in v1alpha1, and also has v1.
type migration struct {
	*world
	crd     v1alpha1.ObjectRef
	fix     v1alpha1.Fix
	objects map[v1alpha1.ObjectRef]component.Object
}

func newMigration(w *world) *migration {
	m := &migration{world: w, crd: w.apply("helm", firings("v1alpha1", "v1"))}
	m.fix = v1alpha1.Fix{MigrateObjects: &v1alpha1.MigrateObjects{CRD: m.crd.Name, Version: "v1"}}
	m.objects = map[v1alpha1.ObjectRef]component.Object{}
	for _, name := range strings.Fields("a b c d e") {
		ref := w.addFiring("v1alpha1", name)
		ref.APIVersion = w.named("WORLD.example.org/v1")
		m.objects[ref] = w.get(ref)
	}
	return m
}

func (m *migration) stored() []string { return crd.Parse(m.get(m.crd)).StoredVersions() }

// check drops the old version as Helm would, after which an object that is still stored in it cannot be read.
func (m *migration) check() {
	m.Helper()
	if stored := m.stored(); !slices.Equal(stored, []string{"v1"}) {
		m.Fatalf("the stored versions are %v", stored)
	}
	m.apply("helm", firings("v1"))
	for ref, before := range m.objects {
		after := m.get(ref)
		version := []string{"metadata", "resourceVersion"}
		if component.Get(after.Body, version...) == component.Get(before.Body, version...) {
			m.Errorf("%s was not stored again", ref.Name)
		}
		bare := func(o component.Object) any {
			return o.With(nil, version...).With(nil, "metadata", "managedFields").Body
		}
		if !reflect.DeepEqual(bare(before), bare(after)) {
			m.Errorf("%s was %v, and is %v", ref.Name, bare(before), bare(after))
		}
	}
}

func writtenObject(request *http.Request) string {
	if request.Method == http.MethodPatch && path.Base(path.Dir(request.URL.Path)) == "firings" {
		return path.Base(request.URL.Path)
	}
	return ""
}

// countWrites counts the writes of each object, and lets another interceptor have its say.
func (m *migration) countWrites(then func(*http.Request) *http.Response) map[string]int {
	var mutex sync.Mutex
	writes := map[string]int{}
	m.intercept = func(request *http.Request) *http.Response {
		mutex.Lock()
		defer mutex.Unlock()
		if name := writtenObject(request); name != "" {
			writes[name]++
		}
		return then(request)
	}
	return writes
}

func answer(err *apierrors.StatusError) *http.Response {
	status := err.ErrStatus
	status.APIVersion, status.Kind = "v1", "Status"
	body, _ := json.Marshal(status)
	return &http.Response{
		StatusCode: int(status.Code), Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(bytes.NewReader(body)),
	}
}

func TestMigrationSurvivesAKill(t *testing.T) {
	killedAtEachWrite(t, func(w *world) (v1alpha1.Fix, func()) {
		m := newMigration(w)
		writes := m.countWrites(func(*http.Request) *http.Response { return nil })
		return m.fix, func() {
			m.check()
			total := 0
			for _, n := range writes {
				total += n
			}
			if total > len(m.objects)+int(pageSize) {
				w.Errorf("more than a page was written twice: %v", writes)
			}
			want := w.named("CRDVersionDeprecated: firings.WORLD.example.org is stored in v1 alone, and no longer needs v1alpha1")
			if !slices.Equal(w.events, []string{want}) {
				w.Errorf("the events are %q", w.events)
			}
		}
	})
}

func TestMigrationGoesOnAfterAnExpiredToken(t *testing.T) {
	t.Parallel()
	for _, offered := range []bool{true, false} {
		m, expired := newMigration(newWorld(t)), false
		writes := m.countWrites(func(request *http.Request) *http.Response {
			token := request.URL.Query().Get("continue")
			if token == "" || expired {
				return nil
			}
			expired = true
			refusal := apierrors.NewResourceExpired("too old")
			if offered { // as the API server writes it: the same place, at no revision
				var fields map[string]any
				text, _ := base64.RawURLEncoding.DecodeString(token)
				_ = json.Unmarshal(text, &fields)
				fields["rv"] = -1
				text, _ = json.Marshal(fields)
				refusal.ErrStatus.Continue = base64.RawURLEncoding.EncodeToString(text)
			}
			return answer(refusal)
		})
		if message := m.finish(m.fix); !expired || !strings.Contains(message, "5 objects") || (writes["a"] == 1) != offered {
			t.Errorf("with a new token %t: %s, after the writes %v", offered, message, writes)
		}
		m.check()
	}
}

func TestMigrationTrimsNothingWhileAWriteIsRefused(t *testing.T) {
	t.Parallel()
	m := newMigration(newWorld(t))
	firing := v1alpha1.GroupVersion.WithResource("firings").GroupResource()
	for _, refusal := range []*apierrors.StatusError{
		apierrors.NewForbidden(firing, "d", fmt.Errorf("a webhook says no")), apierrors.NewNotFound(firing, "d"),
	} {
		m.intercept = func(request *http.Request) *http.Response {
			if writtenObject(request) == "d" {
				return answer(refusal)
			}
			return nil
		}
		m.waits(m.fix, "WORLD/d cannot be written")
		if stored := m.stored(); len(stored) != 2 {
			t.Fatalf("the stored versions are %v", stored)
		}
	}
	m.intercept = nil
	m.finish(m.fix)
	m.check()
}

func TestMigrationMeetsOtherWriters(t *testing.T) {
	t.Parallel()
	m := newMigration(newWorld(t))
	ref := func(name string) v1alpha1.ObjectRef {
		return v1alpha1.ObjectRef{APIVersion: m.named("WORLD.example.org/v1"), Kind: "Firing", Namespace: m.name, Name: name}
	}
	var once sync.Once
	m.countWrites(func(request *http.Request) *http.Response {
		if writtenObject(request) != "" {
			once.Do(func() {
				m.must(m.resource(act.Ref(ref("c"))).Delete(t.Context(), "c", metav1.DeleteOptions{}))
				m.merge(ref("d"), `{"spec": {"cone": 6}}`)
			})
		}
		return nil
	})
	m.finish(m.fix)
	if m.get(ref("c")).Body != nil || component.Get(m.get(ref("d")).Body, "spec", "cone") != int64(6) {
		t.Error("the migration has undone another's write")
	}
	delete(m.objects, ref("c"))
	delete(m.objects, ref("d"))
	m.check()
}

func TestMigrationStartsOverIfTheStorageVersionIsPutBack(t *testing.T) {
	t.Parallel()
	m := newMigration(newWorld(t))
	var once sync.Once
	writes := m.countWrites(func(request *http.Request) *http.Response {
		if writtenObject(request) == "e" {
			once.Do(func() {
				if err := m.ApplyServerSide(t.Context(), m.parse(firings("v1alpha1", "v1"))[0], "helm"); err != nil {
					t.Error(err)
				}
			})
		}
		return nil
	})
	if m.finish(m.fix); writes["a"] != 2 {
		t.Errorf("the writes were %v", writes)
	}
	m.check()
}

func TestMigrationDropsNoFieldUnlessThatIsAccepted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	definition := w.apply("helm", firings("v1alpha1")+
		"  - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}")
	w.addFiring("v1alpha1", "a")
	fix := v1alpha1.Fix{MigrateObjects: &v1alpha1.MigrateObjects{CRD: definition.Name, Version: "v1"}}
	w.waits(fix, "1 object would lose fields that v1 lacks, such as spec of ")
	if storage := crd.Parse(w.get(definition)).Storage().Name; storage != "v1alpha1" {
		t.Fatalf("it is stored in %s", storage)
	}
	w.job.Plan.Spec.Accepted = []string{"crd-field-removed:" + definition.Name}
	w.finish(fix)

	fix.MigrateObjects.Version = "v2"
	w.fails(fix, "has no version v2")
}
