package record

import (
	"fmt"
	"slices"

	"stile.dev/stile/internal/component"
)

var says = map[component.Verdict]string{
	component.Safe:    "vouches for it",
	component.Manual:  "has steps for it",
	component.Blocked: "blocks it",
}

// explain puts a ruling in one sentence.
func (f *File) explain(r ruling, j jump, next stop) string {
	why := f.why(r, j)
	switch {
	case next.version != "" && f.ByApp():
		return why + "; stop at app version " + next.words + "."
	case next.version != "":
		return why + "; stop at " + next.words + "."
	case r.verdict != component.Blocked, r.reason == recorded:
		return why + "."
	case r.reason == beyondCeiling:
		return why + "; go no further until the record does."
	case r.reason == stepLimit:
		return why + "; stop at each " + f.StepLimit + " on the way."
	default:
		return why + "; stay below " + r.by[0].name() + "."
	}
}

func (f *File) why(r ruling, j jump) string {
	switch r.reason {
	case recorded:
		return fmt.Sprintf("The move crosses %s, and the record %s", names(r.by), says[r.verdict])
	case beyondCeiling:
		return fmt.Sprintf("What the record describes ends %s, short of %s", r.by[0].To.end(), j.to)
	case recordBlocks:
		return "The record blocks the way across " + r.by[0].name()
	case multipleBoundaries:
		return fmt.Sprintf("The move crosses %s, and the record does not describe them in one jump", names(r.by))
	case undefinedOrigin:
		return fmt.Sprintf("The record describes crossing %s from %s, not from %s", r.by[0].name(), r.by[0].From, j.from)
	case requiredStop:
		return fmt.Sprintf("The move flies over %s, which has to run before any later version", r.by[0].name())
	case stepLimit:
		return fmt.Sprintf("%s moves one %s version at a time", f.Component, f.StepLimit)
	default:
		return "The move crosses none of the record's boundaries"
	}
}

func names(transitions []*Transition) string {
	var versions []string
	for _, t := range transitions {
		versions = append(versions, t.name())
	}
	return component.Join(versions, "and")
}

// notes returns the record's own notes on the way, then what a built-in record leaves uncovered.
func (f *File) notes(r ruling, j jump) (notes []string) {
	ordered := slices.SortedStableFunc(slices.Values(f.Notes), func(a, b Note) int { return a.At.Compare(b.At.Version) })
	for _, note := range ordered {
		if j.from.LessThan(note.At.Version) && !j.to.LessThan(note.At.Version) {
			notes = append(notes, note.String())
		}
	}
	if f.guessed != nil && (r.verdict != component.Unknown || len(notes) > 0) {
		notes = append(notes, fmt.Sprintf("The chart's repository is not known; the record takes it for that of %s.",
			f.guessed.Repositories[0]))
	}
	if !f.builtIn || len(f.Transitions) == 0 || j.from.Equal(j.to) {
		return notes
	}
	below := !slices.ContainsFunc(f.Transitions, func(t Transition) bool { return !t.From.under(j.from) })
	if below && len(f.boundaries(j)) > 0 || r.reason == undefinedOrigin {
		notes = append(notes, fmt.Sprintf(
			"stile's record of %s does not describe a start from %s; read upstream's notes too.", f.Component, j.from))
	}
	end := f.highest()
	if r.reason == beyondCeiling {
		end = r.by[0]
	}
	if end.To.over(j.to) {
		notes = append(notes, fmt.Sprintf(
			"stile's record of %s ends %s; read upstream's notes from there on.", f.Component, end.To.end()))
	}
	return notes
}

func (n Note) String() string {
	text := n.At.String() + ": " + n.Summary
	if len(n.References) > 0 {
		text += " See " + n.References[0]
	}
	return text
}

func noStepsFor(deployer component.Deployer) string {
	if deployer == "" {
		return "The record gives no steps."
	}
	return fmt.Sprintf("The record gives no steps for %s; adapt those of another deployer.", deployer)
}
