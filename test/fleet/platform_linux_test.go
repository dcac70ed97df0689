package fleet

import (
	"fmt"

	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/sandbox/nodes"
)

const (
	namespace = "widgets"
	pinFile   = "clusters/git/widget.yaml"
)

var chartVersions = []string{"1.0.0", "1.1.0", "1.1.1", "1.2.0", "1.3.0", "1.4.0"}

// widget returns a version of the platform's one chart. The pod of 1.1.0 gets ready only when the test says so. From
// 1.3.0, a cluster with the value legacy needs a new Deployment. A hook of 1.4.0 fails once the rest is applied.
func widget(version string) charttest.Files {
	files := charttest.New("widget", version).With("values.yaml", "legacy: false\n")
	selector, labels := "old", ""
	if version == "1.1.0" {
		labels = ", " + nodes.ReadyAfter + ": 1h"
	}
	if version >= "1.3.0" {
		selector = `"{{ ternary "new" "old" .Values.legacy }}"`
	}
	if version == "1.4.0" {
		files["templates/hook.yaml"] = `apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: post-upgrade}}
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 1
  template:
    metadata: {labels: {` + nodes.NeverReady + `: "true"}}
    spec: {restartPolicy: Never, containers: [{name: main, image: "example.invalid/migrate:1"}]}
`
	}
	return files.With("templates/widget.yaml", fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: widget}
spec:
  selector: {matchLabels: {app: %s}}
  template:
    metadata: {labels: {app: %[1]s%s}}
    spec: {containers: [{name: widget, image: "example.invalid/widget:%s"}]}
`, selector, labels, version))
}

func fluxObjects(repository string) string {
	return `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: ` + namespace + `}
spec: {url: "` + repository + `", interval: 1h}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: widget, namespace: ` + namespace + `}
spec:
  interval: 1h
  chart:
    spec:
      chart: widget
      version: 1.0.0
      sourceRef: {kind: HelmRepository, name: charts}
`
}

// publish makes a release of a version of the chart. The compatibility is YAML.
func (r *rig) publish(version, chart, compatibility string) {
	r.Helper()
	r.create(fmt.Sprintf(`{apiVersion: stile.dev/v1alpha1, kind: PlatformRelease, metadata: {name: platform-%[1]s},
  spec: {version: %[1]s, compatibility: {%[2]s}, components: [{name: widget, namespace: %[3]s, repository: %[4]q, version: %[5]s}]}}`,
		version, compatibility, namespace, r.charts, chart))
}
