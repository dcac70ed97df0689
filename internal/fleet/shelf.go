package fleet

import (
	"slices"

	"stile.dev/stile/api/v1alpha1"
)

// A shelf holds one release of each version, the newest first, and remembers what many clusters ask of them alike.
type shelf struct {
	all      []v1alpha1.PlatformRelease
	releases []*release
	places   map[string]place
	views    map[view][]*release
	reasons  map[outlook]string
	// companions are those that any release asks for.
	companions []string
	profiles   map[string]*profile
	judged     map[question]string
	key        []byte
}

type release struct {
	*v1alpha1.PlatformRelease
	version string
	// index is its place on the shelf.
	index  int
	halted bool
}

// A place is where a version stands among the releases.
type place struct {
	// newer counts those before it.
	newer int
	// release is nil where none has the version.
	release *release
}

type view struct {
	channel v1alpha1.Channel
	pin     string
}

// An outlook is a view from a version.
type outlook struct {
	view
	running string
}

func newShelf(releases []v1alpha1.PlatformRelease) *shelf {
	s := &shelf{
		all: NewestFirst(releases), places: map[string]place{}, views: map[view][]*release{},
		reasons: map[outlook]string{}, profiles: map[string]*profile{}, judged: map[question]string{},
	}
	known := slices.Clone(s.all)
	for _, r := range releases {
		if _, valid := parseVersion(string(r.Spec.Version)); valid && r.Spec.Withdrawn {
			known = append(known, r)
		}
	}
	order := func(a, b v1alpha1.PlatformRelease) int {
		return Compare(string(b.Spec.Version), string(a.Spec.Version))
	}
	slices.SortStableFunc(known, order)
	known = slices.CompactFunc(known, func(a, b v1alpha1.PlatformRelease) bool { return order(a, b) == 0 })
	for i := range known {
		s.releases = append(s.releases, &release{
			PlatformRelease: &known[i], version: string(known[i].Spec.Version), index: i,
		})
		for _, companion := range known[i].Spec.Compatibility.Companions {
			if !slices.Contains(s.companions, companion.Component) {
				s.companions = append(s.companions, companion.Component)
			}
		}
	}
	return s
}

func (s *shelf) find(version string) place {
	p, known := s.places[version]
	if !known {
		var found bool
		p.newer, found = slices.BinarySearchFunc(s.releases, version, func(r *release, version string) int {
			return Compare(version, r.version)
		})
		if found {
			p.release = s.releases[p.newer]
		}
		s.places[version] = p
	}
	return p
}

// seen returns the releases that a channel or a pin sees, the newest first.
func (s *shelf) seen(channel v1alpha1.Channel, pin string) []*release {
	seen, known := s.views[view{channel, pin}]
	if !known {
		for _, r := range (Cluster{Channel: channel, Pin: pin}).sees(slices.Clone(s.all)) {
			if shelved := s.find(string(r.Spec.Version)).release; shelved.Name == r.Name {
				seen = append(seen, shelved)
			}
		}
		s.views[view{channel, pin}] = seen
	}
	return seen
}

// whyNone says why a cluster is offered nothing.
func (s *shelf) whyNone(v view, running string, passedOver []v1alpha1.PassedOver) string {
	c := Cluster{Channel: v.channel, Pin: v.pin, Running: running}
	if len(passedOver) > 0 {
		return c.whyNone(passedOver, true)
	}
	reason, known := s.reasons[outlook{v, running}]
	if !known {
		reason = c.whyNone(nil, len(s.seen(v.channel, v.pin)) > 0)
		s.reasons[outlook{v, running}] = reason
	}
	return reason
}
