package component

import (
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// ParseVersion reads a pin as a version, and returns nil for a branch, a range, a bare digest or "latest".
// A leading v and a trailing digest are fine, and so is a missing patch number, as in 1.10.
func ParseVersion(pin string) *semver.Version {
	tag, _, _ := strings.Cut(strings.TrimSpace(pin), "@")
	// A lone number is more likely a build or a short commit than a major version.
	if !strings.Contains(tag, ".") {
		return nil
	}
	version, err := semver.NewVersion(tag)
	if err != nil {
		return nil
	}
	return version
}

// Span says how wide a move is, by the highest part that differs: "1 major", "11 minors", "2 patches".
func Span(from, to *semver.Version) string {
	distance := func(a, b uint64) uint64 { return max(a, b) - min(a, b) }
	switch {
	case from == nil || to == nil || from.Equal(to):
		return ""
	case from.Major() != to.Major():
		return Count(distance(from.Major(), to.Major()), "major", "majors")
	case from.Minor() != to.Minor():
		return Count(distance(from.Minor(), to.Minor()), "minor", "minors")
	case from.Patch() != to.Patch():
		return Count(distance(from.Patch(), to.Patch()), "patch", "patches")
	default:
		return "prerelease"
	}
}

var chartLabel = regexp.MustCompile(`^(.+?)-(v?\d+\.\d+(?:\.\d+)?(?:[-_].*)?)$`)

// ParseChartLabel reads the helm.sh/chart label of an object in a cluster. Both are empty for one in another form.
func ParseChartLabel(label string) (chart, version string) {
	match := chartLabel.FindStringSubmatch(label)
	if match == nil {
		return "", ""
	}
	return match[1], strings.ReplaceAll(match[2], "_", "+") // a label cannot hold a plus
}
