package repository

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"stile.dev/stile/internal/component"
)

func TestSettingsThatChangeWhatTheDeployerDoes(t *testing.T) {
	const (
		release = `{apiVersion: SOURCE, kind: HelmRepository, metadata: {name: all}, spec: {url: "CHARTS"}}
---
{apiVersion: HELMRELEASE, metadata: {name: kiln}, spec: {%s,
  chart: {spec: {chart: kiln, version: 1.0.0, sourceRef: {kind: HelmRepository, name: all}}}}}`
		application = `{apiVersion: ARGO, kind: Application,
  metadata: {name: kiln, finalizers: [resources-finalizer.argocd.argoproj.io]},
  spec: {destination: {namespace: apps}, syncPolicy: {syncOptions: [%s]},
    source: {repoURL: "CHARTS", chart: kiln, targetRevision: 1.0.0, helm: {%s}}}}`
		helmfile  = "helmDefaults: {reuseValues: true}\nreleases: [{name: kiln, chart: \"oci://charts.example/kiln\", %s}]"
		terraform = "resource \"helm_release\" \"kiln\" {\nname = \"kiln\"\nchart = \"oci://charts.example/kiln\"\n%s\n}"
	)
	reuses := func(c component.Component) bool { return c.Options.ReusesValues }
	raw := func(c component.Component) bool { return c.Options.RawHooks }
	rollsBack := func(c component.Component) bool { return c.Options.RollsBack }
	reinstalls := func(c component.Component) bool { return c.Options.UninstallsFailed }
	uninstalls := func(c component.Component) bool { return c.Behaviour().UninstallsRemoved }
	unread := func(c component.Component) bool { return c.Unread != "" && len(c.Skipped) == 1 }
	for _, c := range []struct {
		file, text string
		holds      func(component.Component) bool
		want       bool
	}{
		{"kiln.yaml", fmt.Sprintf(release, "upgrade: {preserveValues: true}"), reuses, true},
		{"kiln.yaml", fmt.Sprintf(release, "postRenderStrategy: nohooks"), raw, true},
		{"kiln.yaml", fmt.Sprintf(release, "postRenderStrategy: separate"), raw, false},
		{"kiln.yaml", fmt.Sprintf(release, "upgrade: {remediation: {retries: 1}}"), rollsBack, true},
		{"kiln.yaml", fmt.Sprintf(release, "upgrade: {remediation: {retries: 1, strategy: uninstall}}"), rollsBack, false},
		{"kiln.yaml", fmt.Sprintf(release, "upgrade: {remediation: {retries: 1, strategy: uninstall}}"), reinstalls, true},
		{"kiln.yaml", fmt.Sprintf(release, "upgrade: {remediation: {strategy: uninstall}}"), reinstalls, false},
		{"kiln.yaml", fmt.Sprintf(application, "", ""), uninstalls, true},
		{"kiln.yaml", fmt.Sprintf(application, "Delete=false", ""), uninstalls, false},
		{"kiln.yaml", fmt.Sprintf(application, "", "namespace: apps"), unread, false},
		{"kiln.yaml", fmt.Sprintf(application, "", "namespace: other"), unread, true},
		{"kiln.yaml", fmt.Sprintf(application, "", "kubeVersion: 1.30.0"), unread, true},
		{"kiln.yaml", fmt.Sprintf(application, "", "apiVersions: [example.org/v1]"), unread, true},
		{"helmfile.yaml", fmt.Sprintf(helmfile, "version: 1.0.0"), reuses, true},
		{"helmfile.yaml", fmt.Sprintf(helmfile, "reuseValues: false"), reuses, false},
		{"main.tf", fmt.Sprintf(terraform, "reuse_values = true"), reuses, true},
		{"main.tf", fmt.Sprintf(terraform, "reuse_values = true\nreset_values = true"), reuses, false},
	} {
		text := abbreviations.Replace(c.text)
		if strings.HasPrefix(text, "{") {
			text = "---\n" + text
		}
		inventory := read(t, fstest.MapFS{c.file: {Data: []byte(text)}})
		if len(inventory.Components) != 1 || c.holds(inventory.Components[0]) != c.want {
			t.Errorf("want %v of\n%s\ngot %+v", c.want, text, inventory)
		}
	}
}
