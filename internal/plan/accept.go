package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
)

// The things that can be accepted although they are no findings.
const (
	notAnalysed = assess.NotAnalysed
	unversioned = string(component.Unversioned)
	incomplete  = "incomplete"
)

// WaiverIDs lists the words that a Waiver can begin with.
var WaiverIDs = []string{notAnalysed, unversioned, incomplete}

// A Waiver accepts that something is not known, of one component or, with no name, of all.
type Waiver struct{ ID, Component string }

// ParseAcceptances reads the words of --accept: those of stile check, and the waivers.
func ParseAcceptances(words []string) (acceptances []assess.Acceptance, waivers []Waiver, err error) {
	for _, word := range words {
		id, name, hasName := strings.Cut(strings.TrimSpace(word), ":")
		switch {
		case !slices.Contains(WaiverIDs, id):
			acceptance, err := assess.ParseAcceptance(word)
			if err != nil {
				return nil, nil, err
			}
			acceptances = append(acceptances, acceptance)
		case hasName && id == incomplete:
			return nil, nil, fmt.Errorf("%q names a component, and %s is about the whole source", word, id)
		case hasName && name == "":
			return nil, nil, fmt.Errorf("%q has no name after the colon; write %s to accept it for every component", word, id)
		default:
			waivers = append(waivers, Waiver{id, name})
		}
	}
	return acceptances, waivers, nil
}

func (p *planner) waives(id, name string) bool {
	return slices.Contains(p.Waivers, Waiver{id, name}) || slices.Contains(p.Waivers, Waiver{ID: id})
}

// Unaccepted says that stile cannot tell whether the upgrade is safe, and that no one has said so.
type Unaccepted struct {
	// Causes has a sentence on each doubt, and Words is what --accept needs to pass them all.
	Causes, Words []string
}

func (u *Unaccepted) Error() string {
	return "stile cannot tell whether this upgrade is safe:\n" + strings.Join(firstLines(u.Causes), "\n") +
		"\nIf you have judged that yourself, add --accept " + strings.Join(u.Words, ",")
}

func (l *leg) acceptWord(id string) string {
	if id == "record" {
		return id + ":" + l.Name + "@" + cmp.Or(l.To, l.From)
	}
	return id + ":" + l.Name
}

// acceptances returns what was accepted, as --accept takes it, or an error with what still has to be.
func (p *planner) acceptances(journeys []*journey) (accepted []string, err error) {
	var open Unaccepted
	need := func(id, name, word, cause string) {
		if p.waives(id, name) {
			accepted = add(accepted, word)
		} else {
			open.Causes, open.Words = add(open.Causes, cause), add(open.Words, word)
		}
	}
	if p.Incomplete {
		need(incomplete, "", incomplete, "A part of the input could not be read, so more may have changed: "+listed(p.Skipped))
	}
	for _, j := range journeys {
		for _, l := range j.legs {
			accepted = add(accepted, l.accepted()...)
			if l.impassable() {
				continue
			}
			if l.Record.Verdict == component.Unversioned && !l.Record.Accepted {
				need(unversioned, l.Name, l.acceptWord(unversioned), j.id+": "+l.Record.Explanation)
			}
			if (!l.Change.Analysed() || l.Change.Unseen) && !l.vouchedFor() {
				need(notAnalysed, l.Name, l.acceptWord(notAnalysed),
					j.id+": not checked: "+cmp.Or(listed(l.Skipped), "values that cannot be read"))
			}
			// Beside an error, a doubt is one more manual step.
			for _, doubt := range l.doubts {
				if l.Standing != component.Manual {
					need(doubt.Hazard, l.Name, l.acceptWord(doubt.Hazard), j.id+": "+about(doubt, doubt.Message))
				}
			}
		}
	}
	if len(open.Words) > 0 {
		return nil, &open
	}
	return accepted, nil
}

func (l *leg) accepted() (words []string) {
	if l.Record.Accepted {
		words = append(words, l.acceptWord("record"))
	}
	for _, finding := range l.Findings {
		othersStand := slices.ContainsFunc(l.Findings, func(f component.Finding) bool {
			return f.Hazard == finding.Hazard && f.Severity != component.Note && !f.Accepted
		})
		if finding.Accepted && othersStand {
			words = add(words, finding.Hazard+":"+cmp.Or(finding.Object.Name, finding.Field))
		} else if finding.Accepted {
			words = add(words, l.acceptWord(finding.Hazard))
		}
	}
	return words
}
