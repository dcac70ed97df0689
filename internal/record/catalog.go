package record

import (
	"slices"

	"stile.dev/stile/internal/component"
)

// A Listing is a record's file as a catalog's registry names it.
type Listing struct {
	Component, File string
	Text            []byte
	// Pin is the registry's, and HighestPin the highest in all of the catalog. One that is no version turns its rule off.
	Pin, HighestPin string
}

// LintListed judges the form of a catalog's records. It also returns those that can be matched, by component.
func LintListed(listings []Listing) (LintReport, map[string]*File) {
	var all linter
	read, usable := map[string]int{}, map[string]*File{}
	for _, listing := range listings {
		var l linter
		files := l.distinct(l.parse(listing.File, listing.Text, true))
		read[listing.File] = len(files)
		for _, f := range files {
			l.lintExpressions(f)
			if f.Component == listing.Component {
				l.lintListedPins(f, listing)
				usable[f.Component] = f
			} else if !slices.ContainsFunc(listings, func(other Listing) bool {
				return other.File == listing.File && other.Component == f.Component
			}) || !slices.ContainsFunc(files, func(own *File) bool { return own.Component == listing.Component }) {
				l.fault(f.lineOf("component"), ruleComponent,
					"the registry names this file for %q; write \"component: %[1]s\", or name another file", listing.Component)
			}
		}
		if l.refusal() != nil {
			delete(usable, listing.Component)
		}
		all.faults, all.advice = append(all.faults, l.faults...), append(all.advice, l.advice...)
	}
	report := LintReport{Faults: ordered(all.faults), Advice: ordered(all.advice)}
	for _, count := range read {
		report.Records += count
	}
	return report, usable
}

func (l *linter) lintListedPins(f *File, listing Listing) {
	if f.ByApp() { // a catalog pins charts
		return
	}
	if highest := component.ParseVersion(listing.HighestPin); highest != nil {
		l.lintPinCeiling(f, highest)
	}
	if pin := component.ParseVersion(listing.Pin); pin != nil {
		l.lintPinCoverage(f, pin)
	}
}

// Add puts more faults among the report's, in order.
func (r *LintReport) Add(faults ...Problem) { r.Faults = ordered(append(r.Faults, faults...)) }

// Describes reports whether transitions speak of a rise, whatever their verdicts: one holds the target in its to,
// and the origin is in that same range or in the from of a boundary on the way.
func (f *File) Describes(q Query) bool {
	j, comparable := newJump(f.pins(q))
	if !comparable {
		return false
	}
	starts := slices.ContainsFunc(f.boundaries(j), func(t *Transition) bool { return t.From.Holds(j.from) })
	return slices.ContainsFunc(f.Transitions, func(t Transition) bool {
		return t.To.Holds(j.to) && (starts || t.To.Holds(j.from))
	})
}
