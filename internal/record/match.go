package record

import (
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
)

// A Query is a move to look up. From and To are the pins; FromApp and ToApp are the charts' app versions, if known.
type Query struct {
	From, To, FromApp, ToApp string
	// Deployer chooses the steps. With none, those of every group are given, each with its deployers.
	Deployer component.Deployer
}

// A Result is what a record says of a move.
type Result struct {
	Verdict      component.Verdict `json:"verdict"`
	Reason       string            `json:"reason"`
	Steps        []component.Step  `json:"steps"`
	Summary      string            `json:"summary,omitempty"`
	Precondition string            `json:"precondition,omitempty"`
	VerifiedBy   string            `json:"verifiedBy,omitempty"`
	// StopAt is the next version to go to when the move is blocked. It is empty where the record knows of none.
	StopAt     string   `json:"stopAt,omitempty"`
	References []string `json:"references,omitempty"`
	// Explanation is one sentence that says why and, when blocked, where to stop.
	Explanation string `json:"explanation"`

	// Notes are worth knowing and change no verdict.
	Notes []string `json:"-"`
	// OneWayFrom is the lowest boundary between the two versions that cannot be crossed back.
	OneWayFrom string `json:"-"`
	// Reversible is what the record says of the way back.
	Reversible string `json:"-"`
	// Crossed speaks for each boundary that a move forward crosses, the lowest first.
	Crossed []*Transition `json:"-"`
}

func undecided(verdict component.Verdict, reason, format string, args ...any) Result {
	return Result{Verdict: verdict, Reason: reason, Steps: []component.Step{}, Explanation: fmt.Sprintf(format, args...)}
}

// pins returns the two sides in the record's own terms.
func (f *File) pins(q Query) (from, to string) {
	if f.ByApp() {
		return q.FromApp, q.ToApp
	}
	return q.From, q.To
}

func newJump(from, to string) (j jump, ok bool) {
	j = jump{component.ParseVersion(from), component.ParseVersion(to)}
	return j, j.from != nil && j.to != nil
}

// forward returns the query as a jump, if it is one that the record speaks of.
func (f *File) forward(q Query) (jump, bool) {
	j, ok := newJump(f.pins(q))
	return j, ok && f.isFor(q) && !j.to.LessThan(j.from)
}

// Match returns what a record, which may be nil, says of a move.
func Match(f *File, q Query) Result {
	if f != nil && !f.isFor(q) {
		return f.matchNamesake(q)
	}
	j, comparable := newJump(f.pins(q))
	switch {
	case !comparable && f.ByApp() && f.builtIn:
		return without(q, "stile's record of %s is not used: it goes by app versions, which are not known.", f.Component)
	case !comparable:
		return notVersions(f, q)
	case j.to.LessThan(j.from):
		return f.matchDowngrade(j)
	case f == nil:
		return undecided(component.Unknown, noRecord, "No record describes this component.")
	default:
		return f.matchForward(j, q)
	}
}

// matchNamesake answers for a chart that may only share its name with the record's. The record is mentioned where
// it would have had something to say.
func (f *File) matchNamesake(q Query) Result {
	certain := *f
	certain.guessed = nil
	if would := Match(&certain, q); would.Verdict == component.Unknown && len(would.Notes) == 0 {
		return Match(nil, q)
	}
	return without(q, "There is a record for the %s chart of %s. It is not used, because this chart's repository is "+
		"not known and it may be another of that name.", f.guessed.Name, f.guessed.Repositories[0])
}

// without answers as if there were no record, and says why in a note.
func without(q Query, format string, args ...any) Result {
	result := Match(nil, q)
	result.Notes = []string{fmt.Sprintf(format, args...)}
	return result
}

func notVersions(f *File, q Query) Result {
	pin, to := f.pins(q)
	if component.ParseVersion(pin) != nil {
		pin = to
	}
	switch {
	case f.ByApp():
		return undecided(component.Unversioned, notComparable,
			"The record goes by app versions, and one side has none that can be compared.")
	case pin == "":
		return undecided(component.Unversioned, notComparable, "One side has no version, so no record can apply.")
	default:
		return undecided(component.Unversioned, notComparable, "%q is not a version, so no record can apply.", pin)
	}
}

func (f *File) matchDowngrade(j jump) Result {
	result := undecided(component.Unknown, downgrade, "This is a downgrade, and records speak only of going forward.")
	if f != nil {
		result.OneWayFrom, result.Reversible = wayBack(f.boundaries(jump{j.to, j.from}))
	}
	if result.OneWayFrom != "" {
		result.Explanation = fmt.Sprintf("This is a downgrade across %s, which the record says cannot be undone.",
			result.OneWayFrom)
	}
	return result
}

func (f *File) matchForward(j jump, q Query) Result {
	r := f.judge(j)
	result := Result{Verdict: r.verdict, Reason: r.reason, Steps: []component.Step{}}
	switch r.reason {
	case recorded:
		result.Steps = stepsOf(r.by, q.Deployer)
		result.Precondition = gather(r.by, func(t *Transition) string { return t.Precondition })
		result.VerifiedBy = gather(r.by, func(t *Transition) string { return t.VerifiedBy })
		fallthrough
	case recordBlocks, requiredStop:
		result.Summary = gather(r.by, func(t *Transition) string { return t.Summary })
		result.References = referencesOf(r.by)
	case stepLimit:
		result.References = f.References
	}
	var next stop
	if r.verdict == component.Blocked {
		_, to := f.pins(q)
		next = f.nextStop(j, r, to)
		result.StopAt = next.version
	}
	result.Explanation = f.explain(r, j, next)
	result.Notes = f.notes(r, j)
	if r.reason == recorded && r.verdict != component.Safe && len(result.Steps) == 0 {
		result.Notes = append(result.Notes, noStepsFor(q.Deployer))
	}
	result.Crossed = f.boundaries(j)
	result.OneWayFrom, result.Reversible = wayBack(result.Crossed)
	return result
}

// MatchReplacement returns what a record says of its component taking the place of another.
func MatchReplacement(f *File, deployer component.Deployer) Result {
	if f == nil || f.Replaces == nil {
		return undecided(component.Unknown, noRecord, "No record describes this replacement.")
	}
	r := f.Replaces
	result := Result{
		Verdict: r.Verdict, Reason: recorded, Steps: r.steps(deployer), Summary: r.Summary, VerifiedBy: r.VerifiedBy,
		References:  f.References,
		Explanation: fmt.Sprintf("%s replaces %s, and the record %s.", f.Component, r.Component, says[r.Verdict]),
	}
	if r.Verdict != component.Safe && len(result.Steps) == 0 {
		result.Notes = []string{noStepsFor(deployer)}
	}
	return result
}

func wayBack(crossed []*Transition) (oneWayFrom, notes string) {
	if i := slices.IndexFunc(crossed, (*Transition).oneWay); i >= 0 {
		return crossed[i].name(), crossed[i].ReversibleNotes
	}
	return "", gather(crossed, func(t *Transition) string { return t.ReversibleNotes })
}

// gather joins one text of each transition, under its boundary's version where there are several.
func gather(transitions []*Transition, text func(*Transition) string) string {
	var parts []string
	for _, t := range transitions {
		if part := text(t); part != "" && len(transitions) > 1 {
			parts = append(parts, t.name()+": "+part)
		} else if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " ")
}

func referencesOf(transitions []*Transition) (references []string) {
	for _, t := range transitions {
		for _, reference := range t.References {
			if !slices.Contains(references, reference) {
				references = append(references, reference)
			}
		}
	}
	return references
}
