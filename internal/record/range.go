package record

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// A Version is a whole semantic version, as a record writes it.
type Version struct{ *semver.Version }

// UnmarshalText reads a version, and names what it refuses.
func (v *Version) UnmarshalText(text []byte) error {
	bare := strings.TrimPrefix(string(text), "v")
	numbers, _, _ := strings.Cut(bare, "-")
	switch {
	case strings.Contains(bare, "+"):
		return fmt.Errorf("%q has build metadata, which has no order; leave it out", text)
	case wildcard.MatchString(numbers):
		return fmt.Errorf("%q is a wildcard; write both bounds, as in \">=1.2.0 <1.3.0\"", text)
	case partial.MatchString(numbers):
		return fmt.Errorf("%q is a partial version; write all three numbers", text)
	}
	parsed, err := semver.StrictNewVersion(bare)
	if err != nil {
		return fmt.Errorf("%q is not a version such as 1.2.3", text)
	}
	v.Version = parsed
	return nil
}

var (
	wildcard   = regexp.MustCompile(`^(\d+\.)*[xX*](\.|$)`)
	partial    = regexp.MustCompile(`^\d+(\.\d+)?$`)
	comparator = regexp.MustCompile(`([<>=!]*)\s*([^\s,<>=!]*)[\s,]*`)
	lowest     = semver.New(0, 0, 0, "0", "")
)

// A Range is the versions between two bounds, by plain semver precedence. The zero value is a range not given.
type Range struct {
	text           string
	floor, ceiling bound
}

// A bound is one end of a range. Its version is nil where that end is open.
type bound struct {
	version   *semver.Version
	inclusive bool
	// cut is the lowest version above the end, so every range is floor.cut <= v < ceiling.cut.
	cut *semver.Version
}

func floorAt(v *semver.Version, inclusive bool) bound {
	if inclusive {
		return bound{v, true, v}
	}
	return bound{v, false, successor(v)}
}

func ceilingAt(v *semver.Version, inclusive bool) bound {
	if inclusive {
		return bound{v, true, successor(v)}
	}
	return bound{v, false, v}
}

// successor returns the version that follows v with none between them.
func successor(v *semver.Version) *semver.Version {
	if v.Prerelease() != "" {
		return semver.New(v.Major(), v.Minor(), v.Patch(), v.Prerelease()+".0", "")
	}
	return semver.New(v.Major(), v.Minor(), v.Patch()+1, "0", "")
}

func parseRange(text string) (Range, error) {
	text = strings.Join(strings.Fields(text), " ") // text copied from a page has no-break spaces
	r := Range{text: text, floor: bound{cut: lowest}}
	switch {
	case r.text == "":
		return Range{}, errors.New("the range is empty")
	case strings.Contains(text, "|"):
		return Range{}, errors.New("|| is not allowed; write one entry for each range")
	case strings.Contains(text, " - "):
		return Range{}, errors.New("a hyphen range is not allowed; write both bounds, as in \">=1.2.0 <=1.4.0\"")
	case strings.ContainsAny(text, "^~"):
		return Range{}, fmt.Errorf("%c is not allowed; write both bounds, as in \">=1.2.0 <2.0.0\"",
			text[strings.IndexAny(text, "^~")])
	}
	for _, match := range comparator.FindAllStringSubmatch(r.text, -1) {
		if err := r.narrow(match[1], match[2]); err != nil {
			return Range{}, err
		}
	}
	if r.over(r.floor.cut) {
		return Range{}, fmt.Errorf("%q holds no version", r.text)
	}
	return r, nil
}

func (r *Range) narrow(operator, operand string) error {
	var v Version
	if err := v.UnmarshalText([]byte(operand)); err != nil {
		return err
	}
	switch operator {
	case ">", ">=":
		r.raiseFloor(floorAt(v.Version, operator == ">="))
	case "<", "<=":
		r.lowerCeiling(ceilingAt(v.Version, operator == "<="))
	case "=", "":
		r.raiseFloor(floorAt(v.Version, true))
		r.lowerCeiling(ceilingAt(v.Version, true))
	default:
		return fmt.Errorf("%q is not a comparator; use <, <=, >, >= or =", operator)
	}
	return nil
}

func (r *Range) raiseFloor(floor bound) {
	if !r.under(floor.cut) {
		r.floor = floor
	}
}

func (r *Range) lowerCeiling(ceiling bound) {
	if !r.over(ceiling.cut) {
		r.ceiling = ceiling
	}
}

// under reports whether v is below the floor.
func (r Range) under(v *semver.Version) bool { return v.LessThan(r.floor.cut) }

// over reports whether v is above the ceiling.
func (r Range) over(v *semver.Version) bool {
	return r.ceiling.cut != nil && !v.LessThan(r.ceiling.cut)
}

// Holds reports whether v is in the range, which must have been given.
func (r Range) Holds(v *semver.Version) bool { return !r.under(v) && !r.over(v) }

func (r Range) overlaps(other Range) bool {
	return !r.over(other.floor.cut) && !other.over(r.floor.cut)
}

// end says in words where the range ends: "at 2.4.0" or "below 2.5.0".
func (r Range) end() string {
	if r.ceiling.inclusive {
		return "at " + r.ceiling.version.String()
	}
	return "below " + r.ceiling.version.String()
}

// IsZero reports whether no range was given.
func (r Range) IsZero() bool { return r.text == "" }

func (r Range) String() string { return r.text }

// MarshalText returns the range as it was written.
func (r Range) MarshalText() ([]byte, error) { return []byte(r.text), nil }

// UnmarshalText reads one group of comparators, and names what it refuses.
func (r *Range) UnmarshalText(text []byte) (err error) {
	*r, err = parseRange(string(text))
	return err
}
