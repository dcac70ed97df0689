//go:build unix

package gitops

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/test/internal/fluxtest"
)

const helmRepository = `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: SITE}
spec: {url: "CHARTS", interval: 1h}
---
`

func helmRelease(spec string) string {
	return "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: widget, namespace: SITE}\n" +
		"spec:\n  interval: 1h\n  " + strings.ReplaceAll(strings.TrimSpace(spec), "\n", "\n  ") + "\n"
}

const chartTemplate = `chart:
  spec:
    chart: widget
    version: 1.0.0 # the pin
    sourceRef: {kind: HelmRepository, name: charts}
`

// A layout is one of the places where Flux takes a version from.
type layout struct{ sources, chart, kind, field string }

var layouts = map[string]layout{
	"template": {helmRepository, chartTemplate, "HelmRelease", "spec.chart.spec.version"},
	"OCIRepository": {`{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: widget}, spec: {
  url: "REGISTRY/widget", insecure: true, interval: 1h, ref: {tag: 1.0.0},
  layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}}}
---
`, "chartRef: {kind: OCIRepository, name: widget}\n", "OCIRepository", "spec.ref.tag"},
	"HelmChart": {helmRepository + `{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart,
  metadata: {name: widget}, spec: {
  chart: widget, version: 1.0.0, interval: 1h, sourceRef: {kind: HelmRepository, name: charts}}}
---
`, "chartRef: {kind: HelmChart, name: widget}\n", "HelmChart", "spec.version"},
}

func underFlux(t *testing.T, l layout, spec string) *world {
	t.Helper()
	w := newWorld(t)
	w.startFlux()
	w.apply(l.sources + helmRelease(l.chart+spec))
	w.awaitFlux("Ready")
	return w
}

func (w *world) awaitFlux(kind string) {
	w.Helper()
	w.await("the HelmRelease to be "+kind, func() bool {
		release := w.get("HelmRelease", "widget")
		for _, c := range gitops.List(release.Body, "status", "conditions") {
			if gitops.Text(c, "type") == kind && gitops.Text(c, "status") == "True" {
				return gitops.Text(release.Body, "status", "observedGeneration") == fmt.Sprint(fluxtest.Generation(release))
			}
		}
		return false
	})
}

// history checks the versions of all of Helm's revisions.
func (w *world) history(want string) {
	w.Helper()
	got := w.run(`helm -n SITE history widget -o yaml | sed -n 's/.*chart: widget-\([0-9.]*\).*/\1/p' | xargs`)
	if got != want {
		w.Errorf("the revisions have the versions %s, not %s", got, want)
	}
}

func eachLayout(t *testing.T, test func(*testing.T, layout)) {
	t.Parallel()
	for name, l := range layouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, l)
		})
	}
}

func TestFluxTakesPinAndValuesAsOneUpgradeAndBack(t *testing.T) {
	eachLayout(t, func(t *testing.T, l layout) {
		w := underFlux(t, l, "values: {size: 5, password: earlier}")
		c := w.course("flux", upgradeTo("1.1.0", setting("colour", `"blue"`), unsetting("size"), w.secretPassword()))
		release := w.hold()
		c.goesOn("upgrade", c.upgrade) // the old Ready still shows
		release()
		c.finishes("upgrade", c.upgrade, "1.1.0 as revision 2")
		w.expect(l.kind, "widget", l.field, "1.1.0")
		w.expect("ConfigMap", "settings", "data",
			map[string]string{"version": "1.1.0", "colour": "blue", "size": "1", "password": password})
		w.expect("HelmRelease", "widget", "spec.suspend", nil)
		if text := gitops.JSON([]any{w.get("HelmRelease", "widget").Body, c.saved}); strings.Contains(text, password) {
			t.Errorf("the password is in %s", text)
		}
		if installed := c.installed(); installed.Version != "1.1.0" || installed.Revision != 2 ||
			len(installed.Objects) != 2 {
			t.Errorf("installed: %+v", installed)
		}
		c.finishes("upgrade", c.rollBack)
		w.expect("HelmRelease", "widget", "spec.values", map[string]any{"size": 5, "password": "earlier"})
		w.expect("HelmRelease", "widget", "spec.valuesFrom", nil)
		w.runs("1.0.0")
		w.history("1.0.0 1.1.0 1.0.0")
	})
}

func TestFluxNeverPutsTheOldVersionBackOverAFix(t *testing.T) {
	eachLayout(t, func(t *testing.T, l layout) {
		w := underFlux(t, l, "driftDetection: {mode: enabled}")
		c := w.course("flux", recreate, upgradeTo("2.0.0"))
		release := w.hold()
		c.goesOn("fix", c.reconciler().Suspend) // the controller may still be applying
		release()
		c.finishes("fix", c.reconciler().Suspend)
		w.deleteDeployment()
		c.finishes("upgrade", c.upgrade)
		c.finishes("upgrade", c.reconciler().Resume, "nothing")
		w.runs("2.0.0")
		w.history("1.0.0 2.0.0")
	})
}

func TestFluxFailureIsUndoneWithoutLosingAClaim(t *testing.T) {
	eachLayout(t, func(t *testing.T, l layout) {
		w := underFlux(t, l, "")
		c := w.course("flux", upgradeTo("2.0.0"))
		c.fails("upgrade", c.upgrade, "Helm upgrade failed", "immutable")
		c.finishes("upgrade", c.rollBack)
		w.runs("1.0.0")
		w.expect(l.kind, "widget", l.field, "1.0.0")
		w.expect("PersistentVolumeClaim", "data", "metadata.name", "data")
		w.expect("PersistentVolumeClaim", "data", "metadata.deletionTimestamp", nil)
	})
}

func TestFluxFailureFromBeforeTheStepIsTriedAgain(t *testing.T) {
	t.Parallel()
	w := underFlux(t, layouts["template"], "upgrade: {remediation: {remediateLastFailure: true}}")
	first := w.course("flux", upgradeTo("2.0.0"))
	_, err := first.until("upgrade", first.upgrade, func(act.Outcome) bool { return true })
	w.must(err)
	w.awaitFlux("Remediated")
	first.fails("upgrade", first.upgrade, "it was undone", "immutable")
	w.runs("1.0.0")

	w.deleteDeployment()
	second := w.course("flux", upgradeTo("2.0.0"))
	release := w.hold()
	second.goesOn("upgrade", second.upgrade) // the old failure still shows
	release()
	second.finishes("upgrade", second.upgrade)
	w.runs("2.0.0")
}

func TestFluxMakesAgainWhatAFixDeletedForNothing(t *testing.T) {
	t.Parallel()
	w := underFlux(t, layouts["template"], "")
	c := w.course("flux", recreate, upgradeTo("2.0.0"))
	c.finishes("fix", c.reconciler().Suspend)
	w.deleteDeployment()
	c.saved["upgrade"] = v1alpha1.Checkpoint{Release: &v1alpha1.ReleaseCheckpoint{Version: "1.0.0", Revision: 1}}
	c.finishes("upgrade", c.rollBack)
	w.runs("1.0.0")
	w.history("1.0.0 1.0.0")
}

func TestFluxFetchesAnIndexThatIsOlderThanTheChart(t *testing.T) {
	t.Parallel()
	w, l := newWorld(t), layouts["HelmChart"]
	older := charttest.NewRepository(charttest.Login{}, widget("1.0.0"))
	t.Cleanup(older.Close)
	var serving atomic.Pointer[charttest.Server]
	serving.Store(older)
	front := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		http.Redirect(out, request, serving.Load().URL+request.URL.Path, http.StatusFound)
	}))
	t.Cleanup(front.Close)
	w.startFlux()
	w.apply(strings.Replace(l.sources, "CHARTS", front.URL, 1) + helmRelease(l.chart))
	w.awaitFlux("Ready")
	serving.Store(w.repository)
	c := w.course("flux", upgradeTo("1.1.0"))
	c.finishes("upgrade", c.upgrade)
	w.runs("1.1.0")
}

func TestFluxGetsNoOneWayUpgradeThatItWouldUndo(t *testing.T) {
	t.Parallel()
	w := underFlux(t, layouts["template"], "upgrade: {remediation: {retries: 2}}")
	c := w.course("flux", recreate, upgradeTo("1.1.0", oneWay))
	c.waits("fix", c.reconciler().Suspend, "spec.upgrade.remediation", "would roll back")
	c.waits("upgrade", c.upgrade, "spec.upgrade.remediation")
	w.expect("HelmRelease", "widget", "metadata.generation", 1)
	w.patch("HelmRelease", "widget", `{"spec": {"upgrade": {"strategy": {"name": "RetryOnFailure"}}}}`)
	c.finishes("upgrade", c.upgrade)
}

func TestFluxStaysSuspendedWhereSomeoneElseDidIt(t *testing.T) {
	t.Parallel()
	w := underFlux(t, layouts["template"], "")
	w.patch("HelmRelease", "widget", `{"spec": {"suspend": true}}`)
	c := w.course("flux", recreate, upgradeTo("1.1.0"))
	c.waits("fix", c.reconciler().Suspend, "someone has suspended")
	c.finishes("upgrade", c.reconciler().Suspend)
	c.waits("upgrade", c.upgrade, "flux resume helmrelease --namespace SITE widget")
	c.waits("upgrade", c.deployer.Uninstall, "someone has suspended")
	c.finishes("upgrade", c.reconciler().Resume)
	w.expect("HelmRelease", "widget", "spec.suspend", true)
	w.expect("HelmRelease", "widget", "spec.chart.spec.version", "1.0.0")
}

func TestFluxRefusesWhatAPinWouldNotDo(t *testing.T) {
	t.Parallel()
	l := layouts["HelmChart"]
	l.sources += "{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}, data: {values.yaml: 'size: 3'}}\n---\n"
	w := underFlux(t, l, "valuesFrom: [{kind: ConfigMap, name: shared}]")
	refused := func(upgrade v1alpha1.Action, words string) {
		t.Helper()
		c := w.course("flux", recreate, upgrade)
		c.fails("fix", c.reconciler().Suspend, words)
		c.fails("upgrade", c.upgrade, words)
	}
	refused(upgradeTo("1.1.0", unsetting("size")),
		"the value size of the HelmRelease SITE/widget comes from its valuesFrom")
	refused(upgradeTo("1.1.0", func(u *v1alpha1.Upgrade) { u.Chart.Name = "gadget" }), "the plan is for gadget")
	w.apply(strings.Replace(helmRelease(l.chart+"suspend: true"), "name: widget", "name: twin", 1))
	refused(upgradeTo("1.1.0"), "also holds the version of the HelmRelease SITE/twin")
	w.expect("HelmRelease", "widget", "metadata.generation", 1)
	w.expect("HelmChart", "widget", "metadata.generation", 1)
}

func TestFluxUninstallsEvenWhileStileHasItSuspended(t *testing.T) {
	t.Parallel()
	w := underFlux(t, layouts["template"], "")
	c := w.course("flux", recreate)
	c.finishes("fix", c.reconciler().Suspend)
	c.finishes("fix", c.deployer.Uninstall)
	w.expect("ConfigMap", "settings", "data", nil)
	if installed := c.installed(); installed != nil {
		t.Errorf("installed: %+v", installed)
	}
}
