package live

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// BenchmarkPairs asks stile and the other tools on the PATH about real upgrades, and then runs them to learn the truth.
// STILE_BENCH_PAIRS names a folder with a folder for each, which holds from.tgz, to.tgz and perhaps values.yaml.
func BenchmarkPairs(b *testing.B) {
	root := os.Getenv("STILE_BENCH_PAIRS")
	if root == "" {
		b.Skip("set STILE_BENCH_PAIRS to a folder of chart pairs")
	}
	charts, err := filepath.Glob(filepath.Join(root, "*", "from.tgz"))
	if len(charts) == 0 {
		b.Fatalf("there is no %s/*/from.tgz: %v", root, err)
	}
	present := slices.DeleteFunc(slices.Clone(advisers), func(t adviser) bool {
		_, err := exec.LookPath(t.needs)
		if t.needs != "" && err != nil {
			fmt.Printf("%s is not on the PATH, and is left out.\n", t.needs)
		}
		return t.needs != "" && err != nil
	})
	var total tally
	scores := make([]tally, len(present))
	for _, from := range charts {
		b.Run(filepath.Base(filepath.Dir(from)), func(b *testing.B) {
			for b.Loop() {
				p := installPair(b, filepath.Dir(from))
				opinions := make([]opinion, len(present))
				for i, t := range present {
					opinions[i] = t.ask(p)
				}
				truth := p.upgrade()
				fmt.Printf("\n%s\n  the upgrade: %s\n", filepath.Base(filepath.Dir(from)), truth)
				total.add(truth, truth)
				for i, t := range present {
					fmt.Printf("  %s: %s\n", t.name, opinions[i])
					scores[i].add(opinions[i], truth)
				}
				p.must(p.box.Stop())
			}
			b.ReportMetric(0, "ns/op")
		})
	}
	fmt.Printf("\n| Tool | Of %d harmful upgrades | Of %d harmed objects | Of %d harmless upgrades | Other objects |\n"+
		"|---|---|---|---|---|\n", total.harmful, total.harmed, total.harmless)
	for i, score := range scores {
		fmt.Printf("| %s | %d | %d | %d | %d |\n", present[i].name, score.harmful, score.harmed, score.alarms, score.others)
	}
}

// An opinion holds what is said of each object, by Kind/name. What is said of no object is under "".
type opinion map[string]string

func (a opinion) add(object, remark string) {
	if !strings.Contains(a[object], remark) {
		a[object] = strings.TrimPrefix(a[object]+", "+remark, ", ")
	}
}

func (a opinion) String() (text string) {
	if len(a) == 0 {
		return "nothing"
	}
	for _, object := range slices.Sorted(maps.Keys(a)) {
		text += "\n    " + strings.TrimPrefix(object+": "+a[object], ": ")
	}
	return text
}

// A tally counts what a tool has flagged. A harmful upgrade counts only if a harmed object is named.
type tally struct{ harmful, harmed, harmless, alarms, others int }

func (t *tally) add(said, truth opinion) {
	named := 0
	for object := range said {
		if truth[object] != "" {
			named++
		}
	}
	t.harmful, t.harmed, t.others = t.harmful+min(named, 1), t.harmed+named, t.others+len(said)-named
	if len(truth) == 0 {
		t.harmless, t.alarms = t.harmless+1, t.alarms+min(len(said), 1)
	}
}

// A chartPair is an upgrade whose old side is installed as the release "app", on an API server of its own.
type chartPair struct {
	*site
	old, next []component.Object
}

// No container runs, so no hook would end.
const pairFlags = " -n SITE -f values.yaml --no-hooks "

func installPair(b *testing.B, folder string) chartPair {
	p := chartPair{site: newSite(b, sandboxtest.New(b, sandbox.Options{}))}
	p.write("values.yaml", "")
	p.must(os.CopyFS(filepath.Join(p.dir, "pair"), os.DirFS(folder)))
	p.run("cp pair/* .\nhelm install app from.tgz" + pairFlags)
	p.old, p.next = p.template("from"), p.template("to")
	return p
}

func (p chartPair) template(side string) []component.Object {
	p.run(fmt.Sprintf("helm template app %s.tgz %s --include-crds --kube-version %s >%[1]s.yaml",
		side, pairFlags, p.box.Version()))
	text, err := os.ReadFile(filepath.Join(p.dir, side+".yaml"))
	p.must(err)
	objects, err := manifest.Parse(side, text)
	p.must(err)
	return manifest.Place(objects, p.name)
}

// upgrade returns the harm that a plain upgrade does: objects that are refused, data that are deleted, and CRDs that
// are not what the new chart brings.
func (p chartPair) upgrade() opinion {
	harm := p.refusals("helm upgrade app to.tgz" + pairFlags)
	for _, object := range p.old {
		holdsData := object.IsCRD() || object.Is("", "PersistentVolumeClaim", "PersistentVolume", "Namespace")
		if holdsData && p.current(object) == nil {
			harm.add(object.String(), "deleted")
		}
	}
	for _, object := range p.next {
		if !object.IsCRD() || object.Origin != component.FromCRDsFolder {
			continue
		}
		live := p.current(object)
		// A dry run fills in the server's defaults.
		wanted, err := p.resource(object.Ref).Apply(p.Context(), object.Name, &unstructured.Unstructured{Object: object.Body},
			metav1.ApplyOptions{FieldManager: "helm", Force: true, DryRun: []string{metav1.DryRunAll}})
		if live == nil {
			harm.add(object.String(), "missing")
		} else if err != nil || !reflect.DeepEqual(undescribed(live.Object["spec"]), undescribed(wanted.Object["spec"])) {
			harm.add(object.String(), "left as it was")
		}
	}
	return harm
}

// refusals runs Helm, and returns the objects that a line of its error names.
func (p chartPair) refusals(script string) opinion {
	refused := opinion{}
	output, err := p.try(script)
	if err == nil {
		return refused
	}
	for _, object := range p.next {
		name := regexp.MustCompile(`[/"]` + regexp.QuoteMeta(object.Name) + `[ "].*\b` + object.Kind + `\b|\b` +
			object.Kind + `\b\S* "` + regexp.QuoteMeta(object.Name) + `"`)
		if name.MatchString(output) {
			refused.add(object.String(), "refused")
		}
	}
	if len(refused) == 0 {
		refused.add("", strings.TrimSpace(output))
	}
	return refused
}

// current returns nil for an object that is gone or going.
func (p chartPair) current(object component.Object) *unstructured.Unstructured {
	live, err := p.resource(object.Ref).Get(p.Context(), object.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	if p.must(err); live.GetDeletionTimestamp() != nil {
		return nil
	}
	return live
}

// undescribed takes the descriptions out of a schema.
func undescribed(value any) any {
	switch value := value.(type) {
	case map[string]any:
		if _, isText := value["description"].(string); isText {
			delete(value, "description")
		}
		for _, inner := range value {
			undescribed(inner)
		}
	case []any:
		for _, inner := range value {
			undescribed(inner)
		}
	}
	return value
}
