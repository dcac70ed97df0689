package fleet

import (
	"cmp"
	"slices"
	"strconv"

	"stile.dev/stile/api/v1alpha1"
)

// A shelf holds one release of each version, the newest first, and remembers what many clusters ask of them alike.
type shelf struct {
	all      []v1alpha1.PlatformRelease
	releases []*release
	places   map[string]place
	views    map[view][]*release
	key      []byte
}

type release struct {
	*v1alpha1.PlatformRelease
	version string
	// index is its place on the shelf.
	index  int
	halted bool
	// unmet holds Unmet's answers, by the facts that they rest on.
	unmet map[string]*v1alpha1.PassedOver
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

func newShelf(releases []v1alpha1.PlatformRelease) *shelf {
	s := &shelf{all: NewestFirst(releases), places: map[string]place{}, views: map[view][]*release{}}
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
			unmet: map[string]*v1alpha1.PassedOver{},
		})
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

// admit returns the line of a release that a cluster fails. judged is false while the cluster has yet to say.
func (s *shelf) admit(r *release, facts *v1alpha1.ClusterFacts) (unmet *v1alpha1.PassedOver, judged bool) {
	needs := &r.Spec.Compatibility
	if facts == nil {
		return nil, false
	}
	key := append(append(append(s.key[:0], facts.Kubernetes...), 0), facts.Distribution...)
	key = strconv.AppendBool(append(key, 0), facts.Incomplete)
	for _, companion := range needs.Companions {
		key = append(key, 0)
		for i := range facts.Components {
			if c := &facts.Components[i]; c.Name == companion.Component || cmp.Or(c.Chart, c.Name) == companion.Component {
				key = append(append(key, 1), c.Version...)
			}
		}
	}
	for _, crd := range needs.CRDs {
		i := slices.IndexFunc(facts.CRDs, func(fact v1alpha1.CRDFact) bool { return fact.ServedCRD == crd })
		if i < 0 {
			return nil, false
		}
		key = strconv.AppendBool(key, facts.CRDs[i].Served)
	}
	s.key = key
	unmet, known := r.unmet[string(key)]
	if !known {
		unmet = Unmet(r.Spec, FactsOf(facts))
		r.unmet[string(key)] = unmet
	}
	return unmet, true
}
