package live

import (
	"fmt"
	"os"
	"testing"

	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/nodes"
)

// An operator of the usual size: a CRD, twenty small objects, and a Deployment whose two pods roll one after the other.
func usualOperator(readyAfter string) files {
	documents := []string{definition("SITE.example.org", "Widget", version("v1", true, routeFields)), `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec:
  replicas: 2
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator, ` + nodes.ReadyAfter + `: "` + readyAfter + `"}}
    spec: {containers: [{name: main, image: "example.org/operator:{{ .Chart.Version }}"}]}`}
	for i := range 20 {
		kind := []string{"v1/ConfigMap", "v1/ServiceAccount", "rbac.authorization.k8s.io/v1/Role"}[i%3]
		documents = append(documents,
			object(kind, fmt.Sprintf("name: part%d, labels: {version: '{{ .Chart.Version }}'}", i), ""))
	}
	return templates(documents...)
}

// All of stile apply is timed, with its check and its plan, but not the first on a cluster, which installs a CRD.
func BenchmarkUneventfulUpgrade(b *testing.B) {
	cluster := newBenchWith(b, sandbox.Options{Workloads: true})
	for _, readyAfter := range []string{"5s", "0s"} {
		b.Run("pods ready after "+readyAfter, func(b *testing.B) {
			s := newSite(b, cluster.box)
			s.must(os.Remove(s.stile()))
			s.must(os.Symlink(cluster.stile(), s.stile()))
			patch := 0
			next := func() string {
				patch++
				release := fmt.Sprint("1.0.", patch)
				s.chart(release, usualOperator(readyAfter))
				return "./" + release
			}
			apply := func() cost {
				return s.measure("stile apply -n SITE --yes --settle 0s --to app="+next()+" && echo upgraded-well",
					"upgraded-well", 1)
			}
			s.run("helm -n SITE install app --wait " + next())
			apply()
			race(b, "helm", apply, func() cost {
				return s.measure("helm -n SITE upgrade app --wait "+next(), "STATUS: deployed", 1)
			})
		})
	}
}
