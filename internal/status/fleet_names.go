package status

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/fleet"
)

// ErrNoFleet says that a hub has no Fleet at all.
var ErrNoFleet = errors.New("there is no Fleet: create one with its waves, and add clusters with stile fleet join")

// FindFleet returns the place of a fleet. Its name may be left out where there is only one.
func (h *Hub) FindFleet(name string) (int, error) {
	var names []string
	for _, f := range h.Fleets {
		names = append(names, f.Name)
	}
	switch i := slices.Index(names, name); {
	case i >= 0:
		return i, nil
	case len(names) == 0:
		return 0, ErrNoFleet
	case name != "":
		return 0, fmt.Errorf("there is no fleet %q%s", name, hint(name, names))
	case len(names) > 1:
		return 0, fmt.Errorf("there are several fleets, so name one with --fleet: %s", strings.Join(names, ", "))
	}
	return 0, nil
}

// FindWave returns the place of one of a fleet's waves.
func FindWave(f *v1alpha1.Fleet, name string) (int, error) {
	var names []string
	for _, wave := range f.Spec.Waves {
		names = append(names, wave.Name)
	}
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("the fleet %s has no wave %q%s", f.Name, name, hint(name, names))
}

// FindCluster returns the place of the cluster that NAME or NAMESPACE/NAME stands for.
func (h *Hub) FindCluster(word string) (int, error) {
	namespace, name, qualified := strings.Cut(word, "/")
	if !qualified {
		name = word
	}
	var keys []string
	for _, i := range h.named[name] {
		if qualified && h.Clusters[i].Namespace == namespace || !qualified && len(h.named[name]) == 1 {
			return i, nil
		}
		keys = append(keys, fleet.Key(h.Clusters[i]))
	}
	if !qualified && len(keys) > 1 {
		return 0, fmt.Errorf("several clusters are named %s, so give one of %s", name, strings.Join(keys[:min(len(keys), 10)], ", "))
	}
	if len(keys) == 0 {
		for i := range h.Clusters {
			keys = append(keys, h.Label(i))
		}
	}
	return 0, fmt.Errorf("there is no cluster %q%s", word, hint(name, keys))
}

// Label returns the shortest word that names the cluster at a place.
func (h *Hub) Label(i int) string {
	if len(h.named[h.Clusters[i].Name]) > 1 {
		return fleet.Key(h.Clusters[i])
	}
	return h.Clusters[i].Name
}

// FindRelease returns the release of a version, with or without its v. Of several, it is the one that is offered.
func (h *Hub) FindRelease(version string) (*v1alpha1.PlatformRelease, error) {
	var found *v1alpha1.PlatformRelease
	var versions []string
	for i := range h.Releases {
		release := &h.Releases[i]
		versions = append(versions, string(release.Spec.Version))
		if SameVersion(string(release.Spec.Version), version) && (found == nil || offeredBefore(release, found)) {
			found = release
		}
	}
	if found != nil {
		return found, nil
	}
	slices.SortFunc(versions, func(a, b string) int { return fleet.Compare(b, a) })
	if len(versions) == 0 {
		return nil, fmt.Errorf("there is no release %q, nor any other", version)
	}
	return nil, fmt.Errorf("there is no release %q; the newest: %s", version, strings.Join(versions[:min(len(versions), 5)], ", "))
}

func offeredBefore(a, b *v1alpha1.PlatformRelease) bool {
	if a.Spec.Withdrawn != b.Spec.Withdrawn {
		return b.Spec.Withdrawn
	}
	return a.Name < b.Name
}

// SameVersion reports whether two versions of a platform are one.
func SameVersion[A, B ~string](a A, b B) bool {
	return strings.TrimPrefix(string(a), "v") == strings.TrimPrefix(string(b), "v")
}

// hint ends an error with the name that was probably meant, or else with all of them, if they are few.
func hint(word string, known []string) string {
	if nearest := document.Nearest(word, known); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	like := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !strings.Contains(name, word) })
	switch {
	case len(like) > 0 && word != "":
		return "; did you mean " + strings.Join(like[:min(len(like), 3)], " or ") + "?"
	case len(known) > 0 && len(known) <= 8:
		return "; there is only " + strings.Join(known, ", ")
	}
	return ""
}
