package worker

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/valuepath"
)

// An outcome is what a render with other values showed.
type outcome struct {
	// failed says that the chart refused them, or printed what is no YAML.
	failed bool
	// changed names the files whose objects differ, and before and after hold those objects.
	changed       []string
	before, after []component.Object
}

func (o outcome) quiet() bool { return !o.failed && len(o.changed) == 0 }

// try renders with settings laid over the job's values. It runs only the given templates where that can be trusted,
// and all of them for nil.
func (s *session) try(settings []valuepath.Setting, files []*templateFile) outcome {
	if slices.ContainsFunc(settings, s.needsMerging) {
		return s.tryMerged(settings)
	}
	if files != nil && len(files) == 0 {
		return outcome{}
	}
	whole := files == nil
	if whole {
		files = s.executor.files
	}
	texts, failed := s.passWith(settings).runAll(files)
	result := outcome{failed: failed != nil}
	for _, file := range files {
		if failed == nil && texts[file.name] != s.texts[file.name] || failed != nil && failed.file == file.name {
			if !whole && !s.isIndependent(file) {
				return s.try(settings, nil)
			}
			if failed == nil {
				s.compare(&result, file.name, texts[file.name])
			}
		}
	}
	return result
}

// passWith edits the values that Helm has merged, which is far quicker than merging them again.
func (s *session) passWith(settings []valuepath.Setting) *pass {
	p := s.newPass(s.setup)
	p.probing = true
	for _, setting := range settings {
		value := setting.Value
		if value == nil {
			value = valuepath.Unset{} // as Helm takes a null
		}
		if setting.Path[0] != "global" {
			setting.Path.Set(p.values, value)
			continue
		}
		eachChart(s.setup.chart, nil, func(_ *chartv2.Chart, place valuepath.Path) {
			slices.Concat(place, setting.Path).Set(p.values, value)
		})
	}
	return p
}

// needsMerging reports whether only Helm's own merging can tell what a setting comes to.
func (s *session) needsMerging(setting valuepath.Setting) bool {
	_, unset := setting.Value.(valuepath.Unset)
	if unset || s.chart.switches[setting.Path.String()] {
		return true
	}
	ofSubchart := false
	eachChart(s.setup.chart, nil, func(_ *chartv2.Chart, place valuepath.Path) {
		ofSubchart = ofSubchart || len(place) > 0 && setting.Path.Under(append(slices.Clip(place), "global"))
	})
	return ofSubchart
}

func (s *session) tryMerged(settings []valuepath.Setting) (result outcome) {
	values := valuepath.Clone(map[string]any(s.job.Values))
	for _, setting := range settings {
		// Lists are not merged, so one that the job does not set is taken over whole.
		if i := slices.IndexFunc(setting.Path, isIndex); i > 0 {
			if _, set := setting.Path[:i].Get(values); !set {
				list, _ := setting.Path[:i].Get(s.values)
				setting.Path[:i].Set(values, list)
			}
		}
		setting.Path.Set(values, setting.Value)
	}
	prepared, err := s.chart.prepare(s.defaults, values)
	if err != nil {
		return outcome{failed: true}
	}
	p := s.newPass(prepared)
	p.probing = true
	texts, failed := p.runAll(prepared.executor.files)
	if failed != nil {
		return outcome{failed: true}
	}
	names := maps.Clone(texts)
	maps.Copy(names, s.texts)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if texts[name] != s.texts[name] {
			s.compare(&result, name, texts[name])
		}
	}
	result.before = append(result.before, s.crdsOnlyIn(s.setup, prepared, &result)...)
	result.after = append(result.after, s.crdsOnlyIn(prepared, s.setup, &result)...)
	return result
}

func isIndex(step any) bool {
	_, inList := step.(int)
	return inList
}

// crdsOnlyIn returns the objects of the crds/ files that one setup has and the other lacks.
func (s *session) crdsOnlyIn(one, other setup, result *outcome) (objects []component.Object) {
	others := s.crdFiles(other)
	for _, file := range s.crdFiles(one) {
		if !slices.ContainsFunc(others, func(known chartv2.CRD) bool { return known.Filename == file.Filename }) {
			name := filepath.ToSlash(file.Filename)
			parsed, _ := objectsOf(name, string(file.File.Data))
			objects, result.changed = append(objects, parsed...), append(result.changed, name)
		}
	}
	return objects
}

// compare adds a template's other output to the result if its objects differ.
func (s *session) compare(result *outcome, name, text string) {
	before := s.shapes(name)
	after, err := shapesOf(name, text)
	if err != nil {
		result.failed = true
	} else if !slices.EqualFunc(before, after, sameBody) {
		result.changed = append(result.changed, name)
		result.before, result.after = append(result.before, before...), append(result.after, after...)
	}
}

func sameBody(a, b component.Object) bool { return reflect.DeepEqual(a.Body, b.Body) }

// shapes returns the objects that a template gave with the job's own values.
func (s *session) shapes(name string) []component.Object {
	objects, known := s.parsed[name]
	if !known {
		objects, _ = shapesOf(name, s.texts[name]) // the parent has parsed it before it probes
		s.parsed[name] = objects
	}
	return objects
}

// isIndependent reports whether a template prints the same on its own. It may need what another leaves in the values.
func (s *session) isIndependent(file *templateFile) bool {
	alone, known := s.standsAlone[file]
	if !known {
		texts, failed := s.passWith(nil).runAll([]*templateFile{file})
		alone = failed == nil && texts[file.name] == s.texts[file.name]
		s.standsAlone[file] = alone
	}
	return alone
}

// sift finds, by halving, which of the settings change anything on their own. A group that changes nothing costs one
// render, and the halves of one that does run only the templates that changed.
func (s *session) sift(settings []valuepath.Setting, files []*templateFile, found func(valuepath.Setting, outcome)) {
	if len(settings) == 0 || s.outOfTime(settings) {
		return
	}
	result := s.try(settings, files)
	if result.quiet() {
		return
	}
	if len(settings) == 1 {
		found(settings[0], result)
		return
	}
	changed := slices.DeleteFunc(slices.Clone(s.executor.files), func(file *templateFile) bool {
		return !slices.Contains(result.changed, file.name)
	})
	if !result.failed && !slices.ContainsFunc(settings, s.needsMerging) && !s.try(settings, changed).quiet() {
		files = changed
	}
	s.sift(settings[:len(settings)/2], files, found)
	s.sift(settings[len(settings)/2:], files, found)
}

// outOfTime reports whether probing must stop, and then notes the settings as not tried.
func (s *session) outOfTime(settings []valuepath.Setting) bool {
	if !s.server.late() {
		return false
	}
	for _, setting := range settings {
		s.untried[setting.Path.String()] = true
	}
	return true
}
