package record

import (
	"cmp"
	"slices"

	"github.com/Masterminds/semver/v3"

	"stile.dev/stile/internal/component"
)

// A jump is a move between two versions in the record's own terms, chart or app.
type jump struct{ from, to *semver.Version }

func (j jump) crosses(t *Transition) bool { return t.To.under(j.from) && !t.To.under(j.to) }

// boundaries returns the transition that speaks for each boundary that the jump crosses, the lowest first.
func (f *File) boundaries(j jump) []*Transition {
	var crossed []*Transition
	for i := range f.Transitions {
		if t := &f.Transitions[i]; j.crosses(t) {
			crossed = append(crossed, t)
		}
	}
	// Where no transition of a boundary holds the origin, the worst of those on the way speaks.
	slices.SortStableFunc(crossed, func(a, b *Transition) int {
		return cmp.Or(
			a.To.floor.cut.Compare(b.To.floor.cut),
			cmp.Compare(a.remoteness(j.from), b.remoteness(j.from)),
			cmp.Compare(a.verdict().Rank(), b.verdict().Rank()),
		)
	})
	speakers := slices.CompactFunc(crossed, sameFloor)
	// One that is passed over excuses no other, so two that skip each other do not both vanish.
	for _, t := range slices.Clone(speakers) {
		if slices.ContainsFunc(speakers, func(by *Transition) bool { return by.excuses(t, j.from) }) {
			speakers = slices.DeleteFunc(speakers, func(other *Transition) bool { return other == t })
		}
	}
	return speakers
}

func sameFloor(a, b *Transition) bool { return a.To.floor.cut.Equal(b.To.floor.cut) }

// remoteness is 0 if the transition is written for the origin, 1 if for a later one, and 2 if for an earlier one.
func (t *Transition) remoteness(origin *semver.Version) int {
	switch {
	case t.From.Holds(origin):
		return 0
	case t.From.under(origin):
		return 1
	default:
		return 2
	}
}

// excuses reports whether taking t from the origin lets a cluster pass over the other boundary.
func (t *Transition) excuses(other *Transition, origin *semver.Version) bool {
	return t.From.Holds(origin) && t.listsSkip(other) && (!other.From.Holds(origin) || !other.outranks(t))
}

func (t *Transition) listsSkip(other *Transition) bool {
	return !sameFloor(t, other) && !t.To.over(other.To.floor.cut) &&
		slices.ContainsFunc(t.Skips, func(v Version) bool { return v.Equal(other.To.floor.version) })
}

// outranks reports whether t asks more than the other does, so that no skip gets past it from an origin of both.
func (t *Transition) outranks(other *Transition) bool {
	return t.RequiredStop || t.verdict().Rank() < other.verdict().Rank()
}

// highest returns the transition whose ceiling is the record's, or nil.
func (f *File) highest() (top *Transition) {
	for i := range f.Transitions {
		if t := &f.Transitions[i]; top == nil || t.To.ceiling.cut.GreaterThan(top.To.ceiling.cut) {
			top = t
		}
	}
	return top
}

func withVerdict(transitions []*Transition, verdicts ...component.Verdict) []*Transition {
	return slices.DeleteFunc(slices.Clone(transitions), func(t *Transition) bool {
		return !slices.Contains(verdicts, t.verdict())
	})
}

// missedStop returns the lowest boundary that a cluster must stop in and that the jump flies over, or nil.
func missedStop(crossed []*Transition, j jump) *Transition {
	for _, t := range crossed {
		if t.RequiredStop && t.To.over(j.to) {
			return t
		}
	}
	return nil
}

// name is the boundary's version in a sentence.
func (t *Transition) name() string {
	if !t.To.floor.inclusive {
		return ">" + t.To.floor.version.String()
	}
	return t.To.floor.version.String()
}

// IsAt reports whether the transition's boundary is a version.
func (t *Transition) IsAt(version string) bool { return t.name() == version }
