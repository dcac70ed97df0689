// Package live tests stile against a real API server, beside the real helm and kubectl.
package live

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// A site is one test's place in a cluster: a namespace, and a name for all that it makes outside one.
// In every text that it is given, SITE stands for that name.
type site struct {
	testing.TB
	name, dir, kubeconfig string
	box                   *sandbox.Sandbox
	admin                 dynamic.Interface
}

var sites atomic.Int32

func newSite(t testing.TB, box *sandbox.Sandbox) *site {
	t.Helper()
	s := &site{
		TB: t, name: fmt.Sprintf("site%d", sites.Add(1)), dir: t.TempDir(), kubeconfig: box.Kubeconfig(),
		box: box, admin: dynamic.NewForConfigOrDie(box.Config()),
	}
	self, err := os.Executable()
	s.must(errors.Join(err, os.Mkdir(filepath.Dir(s.stile()), 0o755), os.Symlink(self, s.stile())))
	s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: SITE}}")
	return s
}

func (s *site) stile() string { return filepath.Join(s.dir, "bin", "stile") }

func (s *site) expand(text string) string { return strings.ReplaceAll(text, "SITE", s.name) }

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) parse(text string) []component.Object {
	s.Helper()
	objects, err := manifest.Parse("the test's objects", []byte(s.expand(text)))
	s.must(err)
	return manifest.Place(objects, s.name)
}

func (s *site) resource(ref component.Ref) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	return s.admin.Resource(resource).Namespace(ref.Namespace)
}

// apply applies objects as the manager "someone", and waits until their CRDs are served.
func (s *site) apply(text string) {
	s.Helper()
	for _, object := range s.parse(text) {
		s.must(s.applyAs("someone", object))
		if object.IsCRD() {
			s.awaitServed(object)
		}
	}
}

func (s *site) applyAs(manager string, object component.Object) error {
	_, err := s.resource(object.Ref).Apply(s.Context(), object.Name, &unstructured.Unstructured{Object: object.Body},
		metav1.ApplyOptions{FieldManager: manager, Force: true})
	return err
}

func (s *site) awaitServed(crd component.Object) {
	s.Helper()
	spec := crd.Body["spec"]
	s.await(crd.Name+" to be served", func() bool {
		apis, err := s.client().APIs()
		s.must(err)
		_, served := apis.Nearest(component.At[string](spec, "group")+"/", component.At[string](spec, "names", "kind"))
		return served
	})
}

func (s *site) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("waited in vain for " + what)
		}
	}
}

func (s *site) client() *kube.Client {
	s.Helper()
	client, err := kube.Connect(kube.Options{Kubeconfig: s.kubeconfig})
	s.must(err)
	return client
}

// as returns the site as a user sees it who has only these RBAC rules, which must let them list Services.
func (s *site) as(user, rules string) *site {
	s.Helper()
	return s.bound(user, "ClusterRoleBinding", rules)
}

func (s *site) bound(user, binding, rules string) *site {
	s.Helper()
	user = s.name + "-" + user
	s.apply(fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]s}
rules: %[3]s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: %[2]s
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]s}]
`, user, binding, rules))
	limited := *s
	var err error
	limited.kubeconfig, err = s.box.KubeconfigFor(user)
	s.must(err)
	s.await("the role to hold", func() bool {
		services := kube.Query{Resource: kube.Core("Service"), Namespace: s.name}
		return limited.client().Each(s.Context(), services, func(map[string]any) error { return nil }) == nil
	})
	return &limited
}

func (s *site) write(name, text string) {
	s.Helper()
	start := strings.TrimSpace(text)
	if strings.HasSuffix(name, ".yaml") && strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "{{") {
		text = "---\n" + text // an older kubectl would take it for JSON
	}
	path := filepath.Join(s.dir, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.must(os.WriteFile(path, []byte(s.expand(text)), 0o644))
}

// files are a chart's, by path.
type files map[string]string

// chart writes a version of the chart "app" into a folder named after the version.
func (s *site) chart(version string, contents files) {
	s.Helper()
	s.write(version+"/Chart.yaml", "apiVersion: v2\nname: app\nversion: "+version+"\n")
	for name, text := range contents {
		s.write(version+"/"+name, text)
	}
}

// try runs a shell script in the site's folder, and returns all that it has printed.
func (s *site) try(script string) (string, error) {
	var output bytes.Buffer
	command := s.shell(script)
	command.Stdout, command.Stderr = &output, &output
	err := command.Run()
	return output.String(), err
}

func (s *site) run(script string) string {
	s.Helper()
	output, err := s.try(script)
	if err != nil {
		s.Fatalf("%s\n%v\n%s", script, err, output)
	}
	return output
}

func (s *site) shell(script string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), "sh", "-ec", s.expand(script))
	command.Dir = s.dir
	path := []string{
		filepath.Dir(s.stile()), filepath.Dir(sandboxtest.Tool(s, "helm")), filepath.Dir(sandboxtest.Tool(s, "kubectl")),
		os.Getenv("PATH"),
	}
	command.Env = []string{
		"PATH=" + strings.Join(path, string(os.PathListSeparator)), "HOME=" + s.dir, "KUBECONFIG=" + s.kubeconfig,
	}
	return command
}
