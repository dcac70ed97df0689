package live

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// A cost is what a script and all its processes took. The API server's work shows only in the wall time.
type cost struct {
	wall, cpu time.Duration
	// memory is the peak of the processes' resident sets together, in bytes.
	memory int
}

// newBench returns a site with a control plane of its own, and with stile as it is shipped.
func newBench(b *testing.B) *site { return newBenchWith(b, sandbox.Options{}) }

func newBenchWith(b *testing.B, options sandbox.Options) *site {
	s := newSite(b, sandboxtest.New(b, options))
	s.ship()
	return s
}

// ship puts the real program in the place of the test binary.
func (s *site) ship() {
	s.must(os.Remove(s.stile()))
	if output, err := exec.Command("go", "build", "-o", s.stile(), "../../cmd/stile").CombinedOutput(); err != nil {
		s.Fatalf("%v\n%s", err, output)
	}
}

// measure runs a script, whose output must hold a text so many times.
func (s *site) measure(script, text string, times int) (c cost) {
	s.Helper()
	command := s.shell("{\n" + script + "\n} >output || :")
	var complaints bytes.Buffer
	command.Stderr = &complaints
	start, done := time.Now(), make(chan error)
	s.must(command.Start())
	go func() { done <- command.Wait() }()
	// The kernel's own peak would count this process, etcd and all, from before the exec.
	for c.wall == 0 {
		select {
		case <-time.After(25 * time.Millisecond):
			c.memory = max(c.memory, resident(strconv.Itoa(command.Process.Pid)))
		case err := <-done:
			s.must(err)
			c.wall, c.cpu = time.Since(start), command.ProcessState.UserTime()+command.ProcessState.SystemTime()
		}
	}
	output, err := os.ReadFile(filepath.Join(s.dir, "output"))
	if s.must(err); bytes.Count(output, []byte(text)) != times {
		s.Fatalf("%q is not %d times in\n%.4000s%s", text, times, output, &complaints)
	}
	return c
}

// resident returns the memory of a process and its descendants. One that has just ended has none.
func resident(pid string) int {
	var size, pages int
	statm, _ := os.ReadFile("/proc/" + pid + "/statm")
	_, _ = fmt.Sscan(string(statm), &size, &pages)
	total := pages * os.Getpagesize()
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += resident(child)
		}
	}
	return total
}

// race measures stile and its rival in turn, so that a busy machine slows both alike.
func race(b *testing.B, rival string, runStile, runRival func() cost) {
	var costs [2]cost
	for b.Loop() {
		for i, c := range []cost{runStile(), runRival()} {
			costs[i] = cost{costs[i].wall + c.wall, costs[i].cpu + c.cpu, max(costs[i].memory, c.memory)}
		}
	}
	for i, name := range []string{"stile", rival} {
		b.ReportMetric(costs[i].wall.Seconds()/float64(b.N), name+"-s")
		b.ReportMetric(costs[i].cpu.Seconds()/float64(b.N), name+"-cpu-s")
		b.ReportMetric(float64(costs[i].memory>>20), name+"-MiB")
	}
	b.ReportMetric(costs[1].wall.Seconds()/costs[0].wall.Seconds(), "times-faster")
	b.ReportMetric(0, "ns/op")
}

// writeOperator writes two versions of a chart with a CRD, and returns their folders.
func (s *site) writeOperator(name string) (folders []string) {
	for _, release := range []string{"1.0.0", "1.1.0"} {
		folder := name + "/" + release
		s.must(os.CopyFS(filepath.Join(s.dir, folder), os.DirFS("testdata/operator")))
		s.write(folder+"/Chart.yaml", fmt.Sprintf("{apiVersion: v2, name: %s, version: %s}", name, release))
		s.write(folder+"/crds/widgets.yaml", definition(name+".example.org", "Widget", version("v1", true, routeFields)))
		folders = append(folders, folder)
	}
	return folders
}

// Each release has a chart, a namespace and a CRD of its own, and eight objects that all change.
func BenchmarkHundredReleases(b *testing.B) {
	const releases = 100
	s := newBench(b)
	var to []string
	var install, loop strings.Builder
	for i := range releases {
		name := fmt.Sprint("operator", i)
		s.writeOperator(name)
		to = append(to, fmt.Sprintf("%s=./%[1]s/1.1.0", name))
		fmt.Fprintf(&install, "helm install %s -n %[1]s --create-namespace ./%[1]s/1.0.0 --set replicas=2 "+
			"--disable-openapi-validation\n", name)
		fmt.Fprintf(&loop, "helm upgrade %s -n %[1]s ./%[1]s/1.1.0 --reset-then-reuse-values --dry-run=server\n", name)
	}
	s.run(install.String())
	race(b, "helm", func() cost {
		return s.measure("stile check -o json --to "+strings.Join(to, ","), `"hazard": "restart"`, releases)
	}, func() cost {
		return s.measure(loop.String(), "STATUS: pending-upgrade", releases)
	})
}

const routeFields = `properties: {
  host: {type: string}, legacy: {type: string}, weight: {type: integer},
  options: {type: object, additionalProperties: {type: string}},
  backends: {type: array, maxItems: 16, items: {type: object, properties: {
    name: {type: string}, port: {type: integer}, tls: {type: boolean}}}}}`

// The new schemas drop a field and add a bound, a pattern and a rule, so every object is read, pruned and validated.
func BenchmarkCustomResources(b *testing.B) {
	s := newBench(b)
	kinds := []string{"Widget", "Gadget"}
	tighter := strings.NewReplacer("legacy: {type: string}, ", "", "host: {", "host: {pattern: '^[a-z0-9.]+$', ",
		"weight: {", "weight: {maximum: 100, ").Replace(routeFields) +
		", x-kubernetes-validations: [{rule: 'self.backends.all(b, b.port > 0)'}]"
	for release, fields := range map[string]string{"1.0.0": routeFields, "1.1.0": tighter} {
		var crds []string
		for _, kind := range kinds {
			crds = append(crds, definition("SITE.example.org", kind, version("v1", true, fields)))
		}
		s.chart(release, templates(crds...))
	}
	s.run("helm -n SITE install app ./1.0.0 --wait")
	made := 0
	for _, count := range []int{5_000, 50_000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			var group errgroup.Group
			for group.SetLimit(8); made < count; made++ {
				route := s.parse(object("SITE.example.org/v1/"+kinds[made%len(kinds)],
					fmt.Sprintf("name: route%d, labels: {team: platform, tier: edge}", made), fmt.Sprintf(`spec: {
host: h%d.example.org, legacy: old, weight: %d, options: {timeout: 30s, retries: "3"}, backends: [
{name: one, port: 80, tls: false}, {name: two, port: 443, tls: true}, {name: three, port: 8443, tls: true}]}`,
						made, made%110)))[0]
				group.Go(func() error {
					body := &unstructured.Unstructured{Object: route.Body}
					_, err := s.resource(route.Ref).Create(b.Context(), body, metav1.CreateOptions{})
					return err
				})
			}
			s.must(group.Wait())
			race(b, "kubectl", func() cost {
				return s.measure("stile check -o json --to app=./1.1.0", `"hazard": "crd-field-removed"`, len(kinds))
			}, func() cost {
				return s.measure("kubectl get widgets,gadgets -A -o json", `"legacy": "old"`, count)
			})
		})
	}
}
