package worker

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"stile.dev/stile/internal/valuepath"
)

// An executor runs single templates of a chart, any number of times, and parses them once.
//
// Helm's engine can only parse a whole chart and run all of it. So the chart is given one more template, which the
// engine runs first: a loop that includes whatever template it is handed. A template that fails ends the engine,
// and the next call starts it again.
type executor struct {
	chart *chartv2.Chart
	// files are the templates that print something, in the order that Helm runs them.
	files []*templateFile
	// sources holds the text of every template by its name.
	sources  map[string][]byte
	mentions func() *mentions

	// top is the scope that the engine made for the chart. It has the parts that only the engine can make.
	top    map[string]any
	resume func() (struct{}, bool)
	stop   func()
	call   call
	// pass is the render that the chart's functions act for.
	pass *pass
}

// A templateFile is a template that is no partial.
type templateFile struct {
	name, basePath string
	// place is where its chart's values lie.
	place valuepath.Path
}

// A call is what the loop is to include, and what came of it.
type call struct {
	Name   string
	Scope  map[string]any
	output string
	err    error
}

const loopTemplate = `{{ range stileCalls . }}{{ include .Name .Scope | stileOutput }}{{ end }}{{ stileEnd }}`

// loopName sorts first, since the engine begins with the deepest file.
var loopName = "templates/" + strings.Repeat("~/", 4096) + "loop"

func newExecutor(c *chartv2.Chart) *executor {
	e := &executor{chart: c, sources: map[string][]byte{}}
	eachChart(c, nil, func(sub *chartv2.Chart, place valuepath.Path) {
		for _, template := range sub.Templates {
			name := path.Join(sub.ChartFullPath(), template.Name)
			_, known := e.sources[name]
			e.sources[name] = template.Data
			if !known && !strings.HasPrefix(path.Base(name), "_") && !strings.EqualFold(sub.Metadata.Type, "library") {
				e.files = append(e.files, &templateFile{name, path.Join(sub.ChartFullPath(), "templates"), place})
			}
		}
	})
	slices.SortFunc(e.files, func(a, b *templateFile) int {
		return cmp.Or(strings.Count(b.name, "/")-strings.Count(a.name, "/"), strings.Compare(b.name, a.name))
	})
	e.mentions = sync.OnceValue(func() *mentions { return indexMentions(e.sources) })
	return e
}

// start parses the templates, unless the engine is running.
func (e *executor) start() error {
	if e.resume != nil {
		return nil
	}
	e.resume, e.stop = iter.Pull(e.runEngine)
	if _, waiting := e.resume(); !waiting {
		e.close()
		return e.call.err
	}
	return nil
}

func (e *executor) runEngine(wait func(struct{}) bool) {
	functions := e.functions()
	functions["stileCalls"] = func(top any) iter.Seq[*call] {
		e.top = top.(common.Values)
		return func(include func(*call) bool) {
			for wait(struct{}{}) {
				if !include(&e.call) {
					return
				}
			}
		}
	}
	functions["stileOutput"] = func(output string) string { e.call.output = output; return "" }
	functions["stileEnd"] = func() (string, error) { return "", errors.New("no more calls") }
	withLoop := *e.chart
	withLoop.Templates = append(slices.Clip(withLoop.Templates), &common.File{Name: loopName, Data: []byte(loopTemplate)})
	_, e.call.err = engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(context.Background(), &withLoop, nil)
}

// execute runs one template for a pass. The scope is that of the template's own chart.
func (e *executor) execute(p *pass, file *templateFile, scope map[string]any) (string, error) {
	if err := e.start(); err != nil {
		return "", err
	}
	scope["Template"] = common.Values{"Name": file.name, "BasePath": file.basePath}
	e.pass, e.call = p, call{Name: file.name, Scope: scope}
	if _, waiting := e.resume(); !waiting {
		e.close()
		return "", e.call.err
	}
	return strings.ReplaceAll(e.call.output, "<no value>", ""), nil
}

func (e *executor) close() {
	if e.stop != nil {
		e.stop()
	}
	e.resume, e.stop = nil, nil
}

// newScope returns what templates see as the dot: the engine's own scope with other values and another release.
// The scopes of subcharts lie under Subcharts.
func newScope(model map[string]any, values any, release map[string]any, can *common.Capabilities) map[string]any {
	scope, subcharts := maps.Clone(model), map[string]any{}
	scope["Chart"] = valuepath.Clone(model["Chart"])
	scope["Values"], scope["Release"], scope["Capabilities"], scope["Subcharts"] = values, release, can, subcharts
	for name, sub := range model["Subcharts"].(map[string]any) {
		own, isMap := values.(common.Values)[name].(map[string]any)
		if !isMap {
			own = map[string]any{}
		}
		subcharts[name] = newScope(sub.(map[string]any), common.Values(own), release, can)
	}
	return scope
}
