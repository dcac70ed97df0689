package fleet

import (
	"cmp"
	"slices"
	"strconv"

	"stile.dev/stile/api/v1alpha1"
)

// A profile is as much of a cluster's facts as any release asks about. The clusters that have one are judged together.
type profile struct {
	Facts
	surveys map[standpoint]survey
}

type standpoint struct {
	view
	newer int
}

// A survey sorts the releases that are newer than a cluster's own by whether it can have them. Clusters share it.
type survey struct {
	// candidates are those that it sees and may admit, the newest first. held is the newest that is halted.
	candidates []*release
	held       *release
	passedOver []v1alpha1.PassedOver
}

// profileOf returns nil for a cluster that has reported no facts.
func (s *shelf) profileOf(facts *v1alpha1.ClusterFacts) *profile {
	if facts == nil {
		return nil
	}
	key := append(append(append(s.key[:0], facts.KubeVersion...), 0), facts.Distribution...)
	key = strconv.AppendBool(append(key, 0), facts.Incomplete)
	for i := 0; i < len(facts.Components) && len(s.companions) > 0; i++ {
		if c := &facts.Components[i]; slices.Contains(s.companions, c.Name) || c.Chart != "" && slices.Contains(s.companions, c.Chart) {
			for _, part := range [...]string{c.Name, c.Chart, c.Version} {
				key = append(append(key, 0), part...)
			}
		}
	}
	for i := range facts.CRDs {
		crd := &facts.CRDs[i]
		key = strconv.AppendBool(append(append(append(append(key, 1), crd.Name...), 1), crd.Version...), crd.Served)
	}
	s.key = key
	p := s.profiles[string(key)]
	if p == nil {
		p = &profile{Facts: FactsOf(facts), surveys: map[standpoint]survey{}}
		p.judged = s.judged
		s.profiles[string(key)] = p
	}
	return p
}

// canJudge is false while the cluster has yet to say all that a release asks.
func (p *profile) canJudge(r *release) bool {
	return p != nil && !slices.ContainsFunc(r.Spec.Compatibility.CRDs, func(crd v1alpha1.ServedCRD) bool {
		_, answered := p.Served[crd]
		return !answered
	})
}

// survey must not be called before the halts are known.
func (s *shelf) survey(p *profile, from standpoint) (found survey) {
	if p != nil {
		if known, is := p.surveys[from]; is {
			return known
		}
		defer func() { p.surveys[from] = found }()
	}
	for _, r := range s.seen(from.channel, from.pin) {
		if r.index >= from.newer {
			break
		}
		var unmet *v1alpha1.PassedOver
		if p.canJudge(r) {
			unmet = Unmet(r.Spec, p.Facts)
		}
		switch {
		case unmet != nil && len(found.passedOver) < mostPassedOver:
			found.passedOver = append(found.passedOver, *unmet)
		case unmet != nil:
		case r.halted:
			found.held = cmp.Or(found.held, r)
		default:
			found.candidates = append(found.candidates, r)
		}
	}
	return found
}
