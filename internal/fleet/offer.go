package fleet

import (
	"cmp"
	"fmt"
	"slices"

	"stile.dev/stile/api/v1alpha1"
)

// A Cluster is what decides the release that one is offered.
type Cluster struct {
	Channel v1alpha1.Channel
	Pin     string
	// Running is empty where it is not known.
	Running string
	Facts   Facts
}

// An Offer is the release that a cluster should take next.
type Offer struct {
	// Release is nil where there is none, and Why then says so in a sentence.
	Release *v1alpha1.PlatformRelease
	Why     string
	// PassedOver are the newer releases that the cluster does not admit, the newest first.
	PassedOver []v1alpha1.PassedOver
}

var channels = []v1alpha1.Channel{v1alpha1.Stable, v1alpha1.Candidate, v1alpha1.Edge}

func rank(channel v1alpha1.Channel) int { return max(0, slices.Index(channels, channel)) }

// NewestFirst returns the releases that are not withdrawn. Of two with one version, the first by name comes first.
func NewestFirst(releases []v1alpha1.PlatformRelease) []v1alpha1.PlatformRelease {
	standing := slices.DeleteFunc(slices.Clone(releases), func(r v1alpha1.PlatformRelease) bool {
		_, valid := parseVersion(string(r.Spec.Version))
		return r.Spec.Withdrawn || !valid
	})
	slices.SortFunc(standing, func(a, b v1alpha1.PlatformRelease) int {
		return cmp.Or(Compare(string(b.Spec.Version), string(a.Spec.Version)), cmp.Compare(a.Name, b.Name))
	})
	return standing
}

// Choose returns the newest release that a cluster sees and admits, and that is newer than what it runs.
func Choose(c Cluster, releases []v1alpha1.PlatformRelease) (offer Offer) {
	seen := c.sees(NewestFirst(releases))
	for i, release := range seen {
		if Compare(string(release.Spec.Version), c.Running) <= 0 {
			break
		}
		unmet := Unmet(release.Spec, c.Facts)
		if unmet == nil {
			offer.Release = &seen[i]
			return offer
		}
		offer.PassedOver = append(offer.PassedOver, *unmet)
	}
	offer.Why = c.whyNone(offer.PassedOver, len(seen) > 0)
	return offer
}

// whyNone says why a cluster is offered nothing.
func (c Cluster) whyNone(passedOver []v1alpha1.PassedOver, seesAny bool) string {
	switch {
	case len(passedOver) > 0:
		return passedOver[0].Message
	case c.Pin != "" && Compare(c.Pin, c.Running) < 0 && !sameBase(c.Pin, c.Running):
		return fmt.Sprintf("It is pinned to %s and runs %s. A pin downgrades nothing: use stile rollback.", c.Pin, c.Running)
	case c.Pin != "" && Compare(c.Pin, c.Running) > 0:
		return fmt.Sprintf("It is pinned to %s, and that release is withdrawn or does not exist.", c.Pin)
	case c.Pin != "":
		return fmt.Sprintf("It is pinned to %s, and up to date.", c.Pin)
	case !seesAny:
		return fmt.Sprintf("The %s channel has no release.", channels[rank(c.Channel)])
	}
	return "It is up to date."
}

// sees returns the releases of the cluster's channel, or else its pin and that version's later hotfixes. Whoever pins
// a candidate has chosen that much risk, so takes the hotfixes that are candidates too.
func (c Cluster) sees(releases []v1alpha1.PlatformRelease) []v1alpha1.PlatformRelease {
	reach := rank(c.Channel)
	for _, release := range releases {
		if c.Pin != "" && Compare(string(release.Spec.Version), c.Pin) == 0 {
			reach = max(reach, rank(release.Spec.Channel))
		}
	}
	return slices.DeleteFunc(releases, func(release v1alpha1.PlatformRelease) bool {
		version := string(release.Spec.Version)
		offPin := c.Pin != "" && (!sameBase(version, c.Pin) || Compare(version, c.Pin) < 0)
		return offPin || rank(release.Spec.Channel) > reach
	})
}

func sameBase(a, b string) bool {
	first, firstOK := parseVersion(a)
	second, secondOK := parseVersion(b)
	return firstOK && secondOK && first.base.Equal(second.base)
}
