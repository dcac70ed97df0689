// Package fleet decides which release each cluster takes, and when. It reads nothing and changes nothing.
package fleet

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"stile.dev/stile/internal/component"
)

// A version is a semantic version, except that its hotfixes come after it.
type version struct {
	base *semver.Version
	// hotfix is -1 for the version itself.
	hotfix int
}

var hotfixSuffix = regexp.MustCompile(`^(.+)-hotfix\.(\d{1,9})$`)

func parseVersion(text string) (v version, ok bool) {
	v.hotfix = -1
	// Most versions have no suffix, and are read many times faster without a pattern.
	if plain, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v")); err == nil && plain.Prerelease()+plain.Metadata() == "" {
		v.base = plain
		return v, true
	}
	if match := hotfixSuffix.FindStringSubmatch(text); match != nil {
		text = match[1]
		v.hotfix, _ = strconv.Atoi(match[2]) // nine digits fit
	}
	v.base = component.ParseVersion(text)
	return v, v.base != nil
}

func (v version) compare(other version) int {
	return cmp.Or(v.base.Compare(other.base), cmp.Compare(v.hotfix, other.hotfix))
}

// Compare orders two versions of a platform. What is no version comes before all that are.
func Compare(a, b string) int {
	first, firstOK := parseVersion(a)
	second, secondOK := parseVersion(b)
	switch {
	case firstOK && secondOK:
		return first.compare(second)
	case firstOK:
		return 1
	case secondOK:
		return -1
	}
	return 0
}
