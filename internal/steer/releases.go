package steer

import (
	"cmp"
	"fmt"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
)

// Channels go from the most proven to the least.
var Channels = []v1alpha1.Channel{v1alpha1.Stable, v1alpha1.Candidate, v1alpha1.Edge}

func checkChannel(channel v1alpha1.Channel) error {
	if !slices.Contains(Channels, channel) {
		return fmt.Errorf("%q is no channel: they are stable, candidate and edge", channel)
	}
	return nil
}

// Promote puts a release on a more proven channel. With none named, that is the next one.
func Promote(h *status.Hub, version string, to v1alpha1.Channel) (Change, error) {
	release, err := standingRelease(h, version)
	if err != nil {
		return Change{}, err
	}
	version, from := string(release.Spec.Version), cmp.Or(release.Spec.Channel, v1alpha1.Stable)
	rank := slices.Index(Channels, from)
	to = cmp.Or(to, Channels[max(rank-1, 0)])
	switch err := checkChannel(to); {
	case err != nil:
		return Change{}, err
	case to == from:
		return already("%s is on the %s channel already.", version, from), nil
	case slices.Index(Channels, to) > rank:
		return Change{}, fmt.Errorf("%s is on the %s channel, so %s sees it already; to take it back, withdraw it", version, from, to)
	}
	c := Change{Summary: fmt.Sprintf("Promote %s from %s to %s.", version, from, to)}
	c.editReleases(h, version, func(spec *v1alpha1.PlatformReleaseSpec) { spec.Channel = to })
	if len(halts(h, version)) > 0 {
		c.warn("%s is halted, and stays so.", version)
	}
	if len(running(h, version)) == 0 {
		c.warn("No cluster runs %s yet.", version)
	}
	return c.foreseen(h)
}

// Withdraw has a release offered no more.
func Withdraw(h *status.Hub, version string) (Change, error) {
	release, err := h.FindRelease(version)
	if err != nil {
		return Change{}, err
	}
	if version = string(release.Spec.Version); release.Spec.Withdrawn {
		return already("%s is withdrawn already.", version), nil
	}
	c := Change{Summary: fmt.Sprintf("Withdraw %s.", version)}
	c.editReleases(h, version, func(spec *v1alpha1.PlatformReleaseSpec) { spec.Withdrawn = true })
	if on := running(h, version); len(on) > 0 {
		c.warn("%s A withdrawal downgrades nothing.", sentence(on, "runs", "run", version))
	}
	return c.foreseen(h)
}

// Reinstate undoes a withdrawal.
func Reinstate(h *status.Hub, version string) (Change, error) {
	release, err := h.FindRelease(version)
	if err != nil {
		return Change{}, err
	}
	if version = string(release.Spec.Version); !release.Spec.Withdrawn {
		return already("%s is not withdrawn.", version), nil
	}
	c := Change{Summary: fmt.Sprintf("Offer %s again.", version)}
	c.editReleases(h, version, func(spec *v1alpha1.PlatformReleaseSpec) { spec.Withdrawn = false })
	return c.foreseen(h)
}

// editReleases edits each release of a version: a second would be offered in the first one's place.
func (c *Change) editReleases(h *status.Hub, version string, set func(*v1alpha1.PlatformReleaseSpec)) {
	for i := range h.Releases {
		if release := &h.Releases[i]; status.SameVersion(release.Spec.Version, version) {
			c.edits = append(c.edits, editOf(release, func(fresh *v1alpha1.PlatformRelease, _ signature) error {
				set(&fresh.Spec)
				return nil
			}))
		}
	}
}

func standingRelease(h *status.Hub, version string) (*v1alpha1.PlatformRelease, error) {
	release, err := h.FindRelease(version)
	if err == nil && release.Spec.Withdrawn {
		return nil, fmt.Errorf("%s is withdrawn; stile fleet withdraw %[1]s --undo offers it again", release.Spec.Version)
	}
	return release, err
}

func running(h *status.Hub, version string) (labels []string) {
	for i, cluster := range h.Clusters {
		if status.SameVersion(cluster.Status.Version, version) {
			labels = append(labels, h.Label(i))
		}
	}
	return labels
}
