package record

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/hazard"
)

// A LintReport is every problem of some records. No list in it is nil.
type LintReport struct {
	// Records is how many were read.
	Records int       `json:"records"`
	Faults  []Problem `json:"faults"`
	Advice  []Problem `json:"advice"`
}

// Lint judges the form of the records in each file, or under each folder. The pins are versions by component;
// the rules that need one are skipped for a component without.
func Lint(paths []string, pins map[string]string) (LintReport, error) {
	var l linter
	var files []*File
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return LintReport{}, fmt.Errorf("cannot read records: %w", err)
		}
		faults := len(l.faults)
		found := l.readPath(path)
		if len(found) == 0 && len(l.faults) == faults {
			return LintReport{}, fmt.Errorf("%s holds no record: no YAML file in it has \"kind: %s\"", path, recordKind)
		}
		files = append(files, found...)
	}
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		if component.ParseVersion(pins[name]) == nil {
			return LintReport{}, fmt.Errorf("the pin of %s, %q, is not a version", name, pins[name])
		}
		// A file that could not be read may be the one.
		if len(l.faults) == 0 && !slices.ContainsFunc(files, func(f *File) bool { return f.Component == name }) {
			return LintReport{}, fmt.Errorf("a pin is given for %q, and no record is for that component", name)
		}
	}
	for _, f := range files {
		l.file = f.Path
		l.lintExpressions(f)
		if pin, pinned := pins[f.Component]; pinned {
			l.lintPinCeiling(f, component.ParseVersion(pin))
			l.lintPinCoverage(f, component.ParseVersion(pin))
		}
	}
	return LintReport{len(files), ordered(l.faults), ordered(l.advice)}, nil
}

// lint applies the rules that need no pin and cost next to nothing.
func (l *linter) lint(f *File) {
	if f.APIVersion != aicrFormat && f.APIVersion != stileFormat {
		l.fault(f.lineOf("apiVersion"), ruleFormat, "apiVersion must be %s or %s", stileFormat, aicrFormat)
	}
	if f.Kind != recordKind {
		l.fault(f.lineOf("kind"), ruleFormat, "kind must be %s", recordKind)
	}
	l.lintName(f.place, f.Component)
	l.need(f.place, "transitions", f.Replaces != nil || f.StepLimit != "" ||
		len(f.Transitions)+len(f.Requires)+len(f.Notes)+len(f.Charts) > 0)
	for _, chart := range f.Charts {
		l.lintChart(chart)
	}
	for _, r := range f.Requires {
		l.lintRequirement(r)
	}
	for i := range f.Transitions {
		l.lintTransition(&f.Transitions[i])
	}
	l.lintBoundaries(f)
	for _, note := range f.Notes {
		l.need(note.place, "at", note.At.Version != nil)
		l.lintSummary(note.place, note.Summary)
	}
	if r := f.Replaces; r != nil {
		l.lintName(r.place, r.Component)
		if r.Component != "" && r.Component == f.Component {
			l.fault(r.lineOf("component"), ruleValue, "a component cannot replace itself")
		}
		l.lintClaim(r.place, &r.Claim)
	}
}

var componentName = regexp.MustCompile(`^[a-z0-9]([a-z0-9._-]*[a-z0-9])?$`)

// lintName refuses a name that no release can have, since its record would never apply and no one would be told.
func (l *linter) lintName(at place, name string) {
	l.need(at, "component", name != "")
	if name != "" && !componentName.MatchString(name) {
		l.fault(at.lineOf("component"), ruleValue, "%q is not a component's name in lower case, such as my-operator", name)
	}
}

func (l *linter) lintChart(c Chart) {
	l.need(c.place, "name", c.Name != "")
	l.need(c.place, "repositories", len(c.Repositories) > 0 || c.knownByName() || c.refused["knownBy"])
	if !c.AppVersions.IsZero() && c.KnownBy != "app-version" {
		l.fault(c.lineOf("appVersions"), ruleValue, "appVersions needs knownBy: app-version")
	}
}

func (l *linter) lintRequirement(r Requirement) {
	l.need(r.place, "versions", !r.Versions.IsZero())
	listed := len(r.Distributions) + len(r.Companions) + len(r.TogetherWith) + len(r.refused)
	if r.Kubernetes.IsZero() && r.TestedOn.IsZero() && listed == 0 {
		l.fault(r.line, ruleMissingKey,
			"it requires nothing; give kubernetes, testedOn, distributions, companions or togetherWith")
	}
	for _, c := range r.Companions {
		l.lintName(c.place, c.Component)
		l.need(c.place, "atLeast", c.AtLeast.Version != nil)
	}
}

func (l *linter) lintTransition(t *Transition) {
	l.lintRanges(t)
	l.lintClaim(t.place, &t.Claim)
	if t.Reversible != nil && *t.Reversible && t.ReversibleNotes == "" && !t.refused["reversibleNotes"] {
		l.fault(t.lineOf("reversible"), ruleReversible, "reversible: true needs reversibleNotes that say how")
	}
	if t.ETA < 0 {
		l.fault(t.lineOf("eta"), ruleValue, "eta cannot be negative")
	}
	for _, hook := range t.Hooks {
		l.need(hook.place, "file", hook.File != "")
		l.need(hook.place, "phase", hook.Phase != "")
		if hook.File != "" && !filepath.IsLocal(hook.File) {
			l.fault(hook.lineOf("file"), ruleHookFile, "%q is not a path inside the component's folder", hook.File)
		}
	}
	ids := map[string]bool{}
	for _, check := range t.Checks {
		l.lintID(check.place, check.ID, ids)
		l.lintCheck(check)
	}
	for _, group := range t.StepsByDeployer {
		for _, step := range group.Steps {
			for _, id := range step.SettledBy {
				if !ids[id] && !hazard.Known(id) {
					l.fault(step.lineOf("settledBy"), ruleValue, "%q is neither a check of this transition nor a hazard", id)
				}
			}
		}
	}
}

func (l *linter) lintCheck(c Check) {
	l.need(c.place, "description", c.Description != "")
	l.need(c.place, "apiVersion", c.APIVersion != "")
	l.need(c.place, "kind", c.Kind != "")
	l.need(c.place, "expression", c.Expression != "")
	if _, err := labels.Parse(c.LabelSelector); err != nil {
		l.fault(c.lineOf("labelSelector"), ruleValue, "%q is not a label selector such as app=web", c.LabelSelector)
	}
	if strings.EqualFold(c.Kind, "Secret") && c.APIVersion == "v1" {
		l.fault(c.lineOf("kind"), ruleValue, "a check cannot read Secrets: its answers and errors would give their data away")
	}
}

func (l *linter) lintExpressions(f *File) {
	for _, t := range f.Transitions {
		for _, check := range t.Checks {
			if _, err := check.compile(); err != nil && check.Expression != "" {
				l.fault(check.lineOf("expression"), ruleExpression, "%v", err)
			}
		}
	}
}
