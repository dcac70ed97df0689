package record

import (
	"github.com/Masterminds/semver/v3"

	"stile.dev/stile/internal/component"
)

// The step limits.
const (
	oneMinor = "minor"
	oneMajor = "major"
)

// withinStepLimit reports whether the jump goes no further than the next minor or major that the record allows.
func (f *File) withinStepLimit(j jump) bool {
	majors := j.to.Major() - j.from.Major()
	switch {
	case f.StepLimit == oneMajor:
		return majors <= 1
	case f.StepLimit != oneMinor:
		return true
	case majors == 0:
		return j.to.Minor()-j.from.Minor() <= 1
	default:
		return majors == 1 && j.to.Minor() == 0 && f.endsMajor(j)
	}
}

// endsMajor reports whether the jump starts from the last minor of its major. Version numbers do not tell, so a
// transition into the next major has to. A built-in record that is older than that major does not stand in the way.
func (f *File) endsMajor(j jump) bool {
	if f.lastMinor(j.from.Major()) > j.from.Minor() {
		return false
	}
	described := false
	for _, t := range f.Transitions {
		if t.To.floor.version.Major() == j.to.Major() {
			if t.From.Holds(j.from) {
				return true
			}
			described = true
		}
	}
	return f.builtIn && !described
}

// lastMinor returns the highest minor of a major that the record shows to exist.
func (f *File) lastMinor(major uint64) (last uint64) {
	for _, v := range f.landmarks() {
		if v.Major() == major {
			last = max(last, v.Minor())
		}
	}
	return last
}

// landmarks returns the versions that the transitions name as lying inside their ranges.
func (f *File) landmarks() (versions []*semver.Version) {
	for _, t := range f.Transitions {
		for _, end := range []bound{t.From.floor, t.From.ceiling, t.To.floor, t.To.ceiling} {
			if end.inclusive {
				versions = append(versions, end.version)
			}
		}
	}
	return versions
}

// deriveCeilings ends a range that has no ceiling with its floor's minor or major. As in AICR, that takes a step
// limit, and is not done for safe, whose author must say how far the evidence reaches.
func (f *File) deriveCeilings() {
	for i := range f.Transitions {
		t := &f.Transitions[i]
		floor := t.To.floor.version
		if floor == nil || t.To.ceiling.version != nil || t.Verdict == component.Safe {
			continue
		}
		switch f.StepLimit {
		case oneMinor:
			t.To.ceiling = endBefore(floor.Major(), floor.Minor()+1)
		case oneMajor:
			t.To.ceiling = endBefore(floor.Major()+1, 0)
		}
	}
}

// endBefore returns the ceiling that leaves out a minor and its prereleases.
func endBefore(major, minor uint64) bound {
	return bound{version: semver.New(major, minor, 0, "", ""), cut: semver.New(major, minor, 0, "0", "")}
}
