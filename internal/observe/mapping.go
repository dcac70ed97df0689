package observe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/jsonpath"

	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/yamlfile"
)

const mappingKind = "ConditionMapping"

// A Mapping names objects whose own conditions say how a component stands. The zero value names none.
type Mapping struct{ rules []rule }

// A MappingFile lists objects whose own conditions are read.
type MappingFile struct {
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Objects    []mappingEntry `json:"objects"`
}

type mappingEntry struct {
	APIVersion    string         `json:"apiVersion"`
	Kind          string         `json:"kind"`
	Namespace     string         `json:"namespace"`
	Name          string         `json:"name"`
	LabelSelector string         `json:"labelSelector"`
	Component     string         `json:"component"`
	Version       string         `json:"version"`
	Available     string         `json:"available"`
	Progressing   string         `json:"progressing"`
	Degraded      string         `json:"degraded"`
	UpdatesNodes  bool           `json:"updatesNodes"`
	Place         document.Place `json:"-"`
}

// ReadMapping reads a mapping file. The path "" stands for none.
func ReadMapping(path string) (m Mapping, _ error) {
	if path == "" {
		return m, nil
	}
	text, err := yamlfile.Read(path)
	if err != nil {
		return m, err
	}
	tops, err := document.Parse(path, text)
	if err != nil {
		return m, err
	}
	for _, top := range tops {
		if top.Text("apiVersion") != document.APIVersion || top.Text("kind") != mappingKind {
			return m, top.Errorf("a mapping begins with apiVersion: %s and kind: %s", document.APIVersion, mappingKind)
		}
		var file MappingFile
		if _, err := top.Decode(&file); err != nil {
			return m, err
		}
		for _, entry := range file.Objects {
			r, err := entry.rule()
			if err != nil {
				return m, err
			}
			m.rules = append(m.rules, r)
		}
	}
	if len(m.rules) == 0 {
		return m, &yamlfile.Error{File: path, Cause: "the mapping lists no objects"}
	}
	return m, nil
}

func (e mappingEntry) rule() (r rule, err error) {
	trim := strings.TrimSpace
	r = rule{
		apiVersion: trim(e.APIVersion), kind: trim(e.Kind), namespace: trim(e.Namespace), name: trim(e.Name),
		version: trim(e.Version), updatesNodes: e.UpdatesNodes, line: e.Place.Line,
	}
	if r.apiVersion == "" || r.kind == "" {
		return r, e.Place.Errorf("each entry needs an apiVersion and a kind")
	}
	if r.selector, err = labels.Parse(e.LabelSelector); err != nil {
		return r, e.Place.Errorf("labelSelector: %v", err)
	}
	if r.component.name = trim(e.Component); r.component.name != "" && r.name == "" {
		return r, e.Place.Errorf("one object stands for a component, so component needs name")
	}
	if namespace, name, placed := strings.Cut(r.component.name, "/"); placed {
		r.component = key{namespace, name}
	}
	if r.version != "" && !strings.Contains(r.version, "{") {
		r.version = "{." + strings.TrimPrefix(r.version, ".") + "}"
	}
	if err := jsonpath.New("version").Parse(r.version); err != nil {
		return r, e.Place.Errorf("version must be a JSONPath, such as .status.version: %v", err)
	}
	for _, field := range []struct {
		name, written string
		tests         *[]test
	}{
		{"Available", e.Available, &r.available}, {"Progressing", e.Progressing, &r.progressing},
		{"Degraded", e.Degraded, &r.degraded},
	} {
		if *field.tests = parseTests(cmp.Or(trim(field.written), field.name)); *field.tests == nil {
			return r, e.Place.Errorf("%s must name conditions, as in \"Ready\" or \"Stalled or Ready=False\", and not %q",
				strings.ToLower(field.name), field.written)
		}
	}
	return r, nil
}

var writtenTest = regexp.MustCompile(`^([\w./-]+)(?: ?= ?((?i)True|False|Unknown))?$`)

// parseTests returns nil for text that is no list of tests.
func parseTests(written string) (tests []test) {
	for one := range strings.SplitSeq(strings.Join(strings.Fields(written), " "), " or ") {
		match := writtenTest.FindStringSubmatch(one)
		if match == nil || slices.Contains([]string{"true", "false"}, strings.ToLower(match[1])) {
			return nil
		}
		tests = append(tests, test{kind: match[1], status: cmp.Or(match[2], "True")})
	}
	return tests
}

// unmatched names the entries that select none of the facts, as after a slip in a name.
func (m Mapping) unmatched(facts []fact) (all []string) {
	for _, r := range m.rules {
		if !slices.ContainsFunc(facts, func(f fact) bool {
			found, is := f.(*report)
			return is && found.line == r.line
		}) {
			all = append(all, fmt.Sprintf("no %s of %s is seen for line %d of the mapping", r.kind, r.apiVersion, r.line))
		}
	}
	return all
}

// with returns the rules, and that of ClusterOperators if they are wanted and not mapped otherwise.
func (m Mapping) with(openShift bool) []rule {
	if !openShift || slices.ContainsFunc(m.rules, func(r rule) bool { return r.kind == clusterOperators.kind }) {
		return m.rules
	}
	return append(slices.Clip(m.rules), clusterOperators)
}
