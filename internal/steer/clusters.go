package steer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/status"
)

// Pin holds clusters at a version and its hotfixes.
func Pin(h *status.Hub, clusters []string, version string) (Change, error) {
	places, err := find(h, clusters)
	if err != nil {
		return Change{}, err
	}
	var c Change
	pin, err := c.checkPin(h, version, places)
	if err != nil {
		return Change{}, err
	}
	changed := c.editClusters(h, places, func(spec *v1alpha1.FleetClusterSpec) (differs bool) {
		differs, spec.PinnedVersion = spec.PinnedVersion != pin, pin
		return differs
	})
	if c.Empty() {
		return Change{Summary: sentence(labels(h, places), "is", "are", "pinned to "+string(pin)+" already")}, nil
	}
	c.Summary = fmt.Sprintf("Pin %s to %s.", named(changed), pin)
	return c.foreseen(h)
}

// Unpin clears clusters' own pins.
func Unpin(h *status.Hub, clusters []string) (Change, error) {
	places, err := find(h, clusters)
	if err != nil {
		return Change{}, err
	}
	var c Change
	changed := c.editClusters(h, places, func(spec *v1alpha1.FleetClusterSpec) (differs bool) {
		differs, spec.PinnedVersion = spec.PinnedVersion != "", ""
		return differs
	})
	byWave := slices.DeleteFunc(slices.Clone(places), func(i int) bool { return pinOfWave(h, i) == "" })
	if len(byWave) > 0 {
		c.warn("%s", sentence(labels(h, byWave), "is still held by its", "are still held by their", "wave's pin"))
	}
	if c.Empty() {
		c.Summary = sentence(labels(h, places), "has no pin of its", "have no pins of their", "own")
		return c, nil
	}
	c.Summary = fmt.Sprintf("Unpin %s.", named(changed))
	return c.foreseen(h)
}

func pinOfWave(h *status.Hub, cluster int) v1alpha1.PlatformVersion {
	if f, i, err := findWave(h, h.Decision.Clusters[cluster].Fleet, h.Clusters[cluster].Spec.Wave); err == nil {
		return f.Spec.Waves[i].PinnedVersion
	}
	return ""
}

// PinWave holds those of a wave's clusters at a version that have no pin of their own.
func PinWave(h *status.Hub, inFleet, wave, version string) (Change, error) {
	f, i, err := findWave(h, inFleet, wave)
	if err != nil {
		return Change{}, err
	}
	var c Change
	pin, err := c.checkPin(h, version, c.heldByWave(h, f, wave))
	if err != nil {
		return Change{}, err
	}
	if f.Spec.Waves[i].PinnedVersion == pin {
		return already("The wave %s is pinned to %s already.", wave, pin), nil
	}
	c.Summary, c.edits = fmt.Sprintf("Pin the wave %s to %s.", wave, pin), []edit{setWavePin(f, wave, pin)}
	return c.foreseen(h)
}

// UnpinWave clears a wave's pin.
func UnpinWave(h *status.Hub, inFleet, wave string) (Change, error) {
	f, i, err := findWave(h, inFleet, wave)
	if err != nil {
		return Change{}, err
	}
	c := already("The wave %s has no pin.", wave)
	if c.heldByWave(h, f, wave); f.Spec.Waves[i].PinnedVersion == "" {
		return c, nil
	}
	c.Summary, c.edits = fmt.Sprintf("Unpin the wave %s.", wave), []edit{setWavePin(f, wave, "")}
	return c.foreseen(h)
}

// heldByWave returns the places of the clusters that a wave's pin is for, and warns of its others.
func (c *Change) heldByWave(h *status.Hub, f *v1alpha1.Fleet, wave string) (places []int) {
	var own []string
	for i, cluster := range h.Clusters {
		switch {
		case h.Decision.Clusters[i].Fleet != f.Name || cluster.Spec.Wave != wave:
		case cluster.Spec.PinnedVersion != "":
			own = append(own, h.Label(i))
		default:
			places = append(places, i)
		}
	}
	if len(own) > 0 {
		c.warn("%s", sentence(own, "keeps its own", "keep their own", "pin"))
	}
	return places
}

func setWavePin(f *v1alpha1.Fleet, wave string, pin v1alpha1.PlatformVersion) edit {
	return editOf(f, func(fresh *v1alpha1.Fleet, _ signature) error {
		i, err := status.FindWave(fresh, wave)
		if err == nil {
			fresh.Spec.Waves[i].PinnedVersion = pin
		}
		return err
	})
}

// checkPin returns a version as its release spells it, and warns of what a pin to it will not do for some clusters.
func (c *Change) checkPin(h *status.Hub, version string, places []int) (v1alpha1.PlatformVersion, error) {
	parsed, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	if err != nil || parsed.Metadata() != "" || version != strings.ToLower(version) {
		return "", fmt.Errorf("%q is not a version such as 1.4.2 or 1.4.2-hotfix.1", version)
	}
	if release, err := h.FindRelease(version); err != nil {
		c.warn("There is no release %s yet.", version)
	} else if version = string(release.Spec.Version); release.Spec.Withdrawn {
		c.warn("The release %s is withdrawn, so no cluster takes it.", version)
	}
	ahead := slices.DeleteFunc(slices.Clone(places), func(i int) bool {
		return fleet.Compare(h.Clusters[i].Status.Version, version) <= 0
	})
	if len(ahead) > 0 {
		c.warn("%s A pin downgrades nothing.", sentence(labels(h, ahead), "runs", "run", "something newer than "+version))
	}
	return v1alpha1.PlatformVersion(version), nil
}

// Channel has clusters follow a channel.
func Channel(h *status.Hub, clusters []string, channel v1alpha1.Channel) (Change, error) {
	if err := checkChannel(channel); err != nil {
		return Change{}, err
	}
	places, err := find(h, clusters)
	if err != nil {
		return Change{}, err
	}
	var c Change
	changed := c.editClusters(h, places, func(spec *v1alpha1.FleetClusterSpec) (differs bool) {
		differs, spec.Channel = cmp.Or(spec.Channel, v1alpha1.Stable) != channel, channel
		return differs
	})
	if c.Empty() {
		return Change{Summary: sentence(labels(h, places), "follows", "follow", "the "+string(channel)+" channel already")}, nil
	}
	c.Summary = fmt.Sprintf("Have %s follow the %s channel.", named(changed), channel)
	if pinned := slices.DeleteFunc(places, func(i int) bool { return h.Member(i).Pin == "" }); len(pinned) > 0 {
		c.warn("%s", sentence(labels(h, pinned), "is", "are", "pinned, and a pin wins over the channel"))
	}
	return c.foreseen(h)
}

// editClusters adds an edit for each cluster that set makes a difference to, and returns their labels.
func (c *Change) editClusters(h *status.Hub, places []int, set func(*v1alpha1.FleetClusterSpec) bool) (changed []string) {
	for _, i := range places {
		if spec := h.Clusters[i].Spec; set(&spec) {
			changed = append(changed, h.Label(i))
			c.edits = append(c.edits, editOf(h.Clusters[i], func(fresh *v1alpha1.FleetCluster, _ signature) error {
				set(&fresh.Spec)
				return nil
			}))
		}
	}
	return changed
}

// find returns the places of clusters, each once.
func find(h *status.Hub, clusters []string) ([]int, error) {
	if len(clusters) == 0 {
		return nil, errors.New("no cluster was named")
	}
	places := make([]int, len(clusters))
	for i, word := range clusters {
		var err error
		if places[i], err = h.FindCluster(word); err != nil {
			return nil, err
		}
	}
	slices.Sort(places)
	return slices.Compact(places), nil
}

func findWave(h *status.Hub, inFleet, wave string) (*v1alpha1.Fleet, int, error) {
	at, err := h.FindFleet(inFleet)
	if err != nil {
		return nil, 0, err
	}
	i, err := status.FindWave(&h.Fleets[at], wave)
	return &h.Fleets[at], i, err
}

func labels(h *status.Hub, places []int) []string {
	all := make([]string, len(places))
	for i, place := range places {
		all[i] = h.Label(place)
	}
	return all
}
