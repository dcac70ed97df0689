package fix

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// chart writes a chart from pairs of a file's name and its text.
func (w *world) chart(files ...string) string {
	folder := w.TempDir()
	files = append(files, "Chart.yaml", "{apiVersion: v2, name: kiln, version: 2.0.0}")
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(folder, files[i])
		w.must(os.MkdirAll(filepath.Dir(path), 0o700))
		w.must(os.WriteFile(path, []byte(w.named(files[i+1])), 0o600))
	}
	return folder
}

// applying returns the fix that applies the world's CRD from a chart of these files.
func (w *world) applying(files ...string) v1alpha1.Fix {
	folder := w.chart(files...)
	loaded, err := chart.NewStore(chart.StoreOptions{Offline: true}).Fetch(context.Background(),
		component.Component{Local: &component.LocalChart{Path: folder}})
	w.must(err)
	w.means.AtHand[loaded.Digest()] = loaded
	return v1alpha1.Fix{ApplyCRDs: &v1alpha1.ApplyCRDs{
		Chart: v1alpha1.Chart{Name: "kiln", Path: folder, Digest: loaded.Digest()}, CRDs: []string{w.crd().Name},
	}}
}

func (w *world) crd() v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef(component.CRDRef(w.named("firings.WORLD.example.org")))
}

func (w *world) helmUpgrade(folder string, flags ...string) {
	w.Helper()
	command := exec.CommandContext(w.Context(), sandboxtest.Tool(w, "helm"), append([]string{
		"upgrade", "--install", "kiln", folder, "-n", w.name, "--kubeconfig", sandboxtest.SharedWithWorkloads(w).Kubeconfig(),
	}, flags...)...)
	command.Env = append(os.Environ(), "HOME="+w.TempDir())
	if output, err := command.CombinedOutput(); err != nil {
		w.Fatalf("helm: %v\n%s", err, output)
	}
}

func webhook(bundle string) string {
	return fmt.Sprintf(`  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig: {service: {namespace: WORLD, name: kiln}, caBundle: "%s"}
`, bundle)
}

func TestApplyingCRDsSurvivesAKill(t *testing.T) {
	killedAtEachWrite(t, func(w *world) (v1alpha1.Fix, func()) {
		// As Helm 3 leaves it, so that no server-side apply owns the webhook that goes.
		old := w.parse(firings("v1alpha1") + webhook(""))[0].With("keep", "metadata", "annotations", component.HelmKeep.Key)
		_, err := w.resource(old.Ref).Create(w.Context(), &unstructured.Unstructured{Object: old.Body},
			metav1.CreateOptions{FieldManager: "helm"})
		w.must(err)
		return w.applying("crds/f.yaml", firings("v1alpha1", "v1"), "templates/t.yaml", `{{ fail "no" }}`), func() {
			if now := crd.Parse(w.get(w.crd())); !now.Serves("v1") || now.Webhook != nil || !now.Has(component.HelmKeep) {
				w.Fatalf("the CRD is %v", now.Body)
			}
			w.must(w.AwaitCRDs(w.Context(), []component.Object{old}))
			w.addFiring("v1", "a")
		}
	})
}

func TestHelmAdoptsANewTemplatedCRD(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.helmUpgrade(w.chart("templates/a.yaml", account), "--set", "crds=true")
	fix := w.applying(
		"templates/crd.yaml", "{{ if .Values.crds }}"+firings("{{ .Values.version }}")+"{{ end }}",
		"templates/firing.yaml", "{apiVersion: WORLD.example.org/v3, kind: Firing, metadata: {name: first}}")
	fix.ApplyCRDs.Values.Set = []v1alpha1.Value{{Path: []string{"version"}, Value: &apiextensionsv1.JSON{Raw: []byte(`"v3"`)}}}
	w.finish(fix)
	w.finish(fix)
	w.helmUpgrade(fix.ApplyCRDs.Chart.Path, "--set", "crds=true,version=v3")

	fix.ApplyCRDs.Values.Unset = []v1alpha1.ValuePath{{"crds"}}
	w.fails(fix, "has no CRD")
}

func TestNoStandInReachesTheCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply("helm", "{apiVersion: v1, kind: Secret, metadata: {name: ca}, stringData: {crt: real}}")
	const lookedUp = `{{ (lookup "v1" "Secret" "WORLD" "ca").data.crt }}`
	bundles := []string{`{{ (genCA "kiln" 1).Cert | b64enc }}`, lookedUp, "Cg=="}
	apply := func(want any) {
		t.Helper()
		for _, bundle := range bundles {
			w.nextStep()
			w.finish(w.applying("templates/crd.yaml", firings("v1")+webhook(bundle)))
			if got := component.Get(w.get(w.crd()).Body, caBundle...); got != want {
				t.Errorf("from %s, the bundle is %v", bundle, got)
			}
		}
	}
	apply(nil)
	block, _ := pem.Decode(w.config.CAData)
	injected := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(block))
	w.merge(w.crd(), `{"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": "`+injected+`"}}}}}`)
	apply(injected)

	noting := func(text string) v1alpha1.Fix {
		return w.applying("templates/crd.yaml", strings.Replace(firings("v1"), "{type: object,", "{description: "+text+", type: object,", 1))
	}
	w.fails(noting("{{ randAlpha 9 }}"), "anew at every render")
	w.fails(w.applying("templates/crd.yaml",
		strings.Replace(firings("v1"), "metadata: {", "metadata: {annotations: {ca: "+lookedUp+" }, ", 1)), "copies a Secret's data")
}

func TestCRDsAreAppliedAsTheirDeployer(t *testing.T) {
	t.Parallel()
	for deployer, manager := range map[string]string{"flux": "helm-controller", "argocd": "argocd-controller"} {
		w := newWorld(t)
		w.job.Component.Deployer = deployer
		w.finish(w.applying("templates/crd.yaml", firings("v1")))
		if marked := w.get(w.crd()).Annotation(releaseName) == "kiln"; marked != (deployer == "flux") {
			t.Errorf("under %s, it is marked for Helm: %t", deployer, marked)
		}
		w.apply(manager, firings("v1", "v2"))
		w.fails(w.applying("crds/f.yaml", firings("v2")), "storedVersions")
	}
}
