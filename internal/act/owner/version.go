package owner

import (
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/inventory/gitops"
)

// Flux puts a digest, a commit or a generation in the place of a chart version's build metadata.
var fluxMetadata = regexp.MustCompile(`^([0-9a-f]{12}(\.\d+)?|\d+)$`)

// IsVersion reports whether a pin, a tag or what a deployer reports stands for exactly one version of a chart.
func IsVersion(seen, version string) bool {
	a, b := exact(seen), exact(version)
	if a == nil || b == nil {
		return seen == version && seen != ""
	}
	return a.Equal(b) && (a.Metadata() == b.Metadata() || fluxMetadata.MatchString(a.Metadata()))
}

// exact returns nil for a range, which 1.2 is too. A registry's tag has _ for +.
func exact(pin string) *semver.Version {
	version, _ := semver.StrictNewVersion(strings.TrimPrefix(strings.ReplaceAll(pin, "_", "+"), "v"))
	return version
}

// IsExact reports whether the pin is a version of the chart, and no range, ref of Git or digest.
func (o *Owner) IsExact() bool {
	return exact(o.Declared.Version) != nil && o.Declared.Digest == "" && (o.Field != nil || o.Kind == "Application")
}

// Pins reports whether the object asks for a version. A range, a branch or a digest does once the deployer has
// resolved it to that.
func (o *Owner) Pins(version string) bool {
	if pin := o.Declared.Version; o.IsExact() || pin == version && o.Declared.Digest == "" {
		return IsVersion(pin, version)
	}
	if o.Kind == "HelmRelease" {
		return IsVersion(gitops.Text(o.Body, "status", "lastAttemptedRevision"), version)
	}
	revisions := argocd.Revisions(component.Get(o.Body, "status", "sync"))
	return o.Source < len(revisions) && IsVersion(gitops.Text(revisions[o.Source]), version)
}

// Spelled returns a version as a pin has to have it: a tag that had a v, where its chart had none, keeps it.
func Spelled(version, pin, pinned string) string {
	switch hasV := strings.HasPrefix(pin, "v"); {
	case !IsVersion(pin, pinned) || hasV == strings.HasPrefix(pinned, "v") || exact(version) == nil:
		return version
	case hasV:
		return "v" + strings.TrimPrefix(version, "v")
	}
	return strings.TrimPrefix(version, "v")
}
