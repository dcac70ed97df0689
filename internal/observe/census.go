package observe

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/internal/conduct"
)

func (s *surroundings) learnPod(now time.Time, next pod, deleted bool) {
	siblings := s.pods[next.owner]
	if siblings == nil {
		siblings = map[types.UID]*pod{}
		s.pods[next.owner] = siblings
	}
	if deleted {
		next.ready, next.starting, next.leaving, next.gone = false, false, true, now
	}
	last := siblings[next.uid]
	switch {
	case last == nil && next.ready:
		next.fell, next.rose = time.Time{}, now
	case last == nil:
	case last.ready && !next.ready:
		next.starting, next.spell = false, spell{fell: now, roseBefore: last.rose}
		next.earlier = append([]spell{last.spell}, last.earlier[:min(len(last.earlier), 3)]...)
	default:
		next.starting = next.starting && last.starting
		if next.spell, next.earlier = last.spell, last.earlier; next.ready && !last.ready {
			next.rose = now
		}
	}
	siblings[next.uid] = &next
}

// follows reports whether the pod's last fall is its node's doing. One that has been ready since then is on its own.
func (p *pod) follows(now time.Time, host *node) bool {
	switch {
	case p.evicted:
		return true
	case host == nil:
		return false
	case !host.ready, p.leaving && host.draining(now):
		return true
	}
	return p.fellWith(now, host, p.spell)
}

func (p *pod) fellWith(now time.Time, host *node, down spell) bool {
	return now.Sub(host.stirred) < longPatience && p.created.Before(host.stirred) && !down.fell.IsZero() &&
		!down.roseBefore.After(host.stirred) && down.fell.Before(host.stirred.Add(statusLag))
}

// followed is like follows, for where the time that is asked about lies before the pod's last fall.
func (p *pod) followed(now, recent time.Time, host *node) bool {
	later := p.spell
	for _, down := range p.earlier {
		if host == nil || later.fell.Before(now) || down.rose.Before(recent) {
			break
		}
		if later = down; p.fellWith(now, host, down) {
			return true
		}
	}
	return false
}

// early reports whether the pod came with its node. Containers often crash there at first, until what they need is up.
func (p *pod) early(now time.Time, host *node, w *workload) bool {
	return w.kind == daemonSet && host != nil && host.stirred.After(w.created) && p.roseBefore.IsZero() &&
		p.created.Sub(host.stirred).Abs() < statusLag && now.Sub(host.stirred) < shortPatience
}

// A census is what a workload's pods say of why some are missing.
type census struct {
	ready, starting int
	// displaced counts those that nodes or evictions account for, and stranded those of them on a node that is down.
	displaced, stranded int
	failing             bool
	trouble             conduct.Cause
	// downSince is when the first of those that are not ready went down, and upSince when the first of the rest came up.
	downSince, upSince time.Time
}

func (s *surroundings) census(now time.Time, w *workload) (c census) {
	recent, replaced := now.Add(-statusLag-w.minReady), 0
	for _, p := range s.pods[w.ref] {
		host := s.nodes[p.node]
		displaced := p.follows(now, host)
		switch {
		case p.ready:
			if c.ready++; c.upSince.IsZero() || p.rose.Before(c.upSince) {
				c.upSince = p.rose
			}
			displaced = displaced && !p.fell.IsZero() && p.rose.After(recent)
		case !p.gone.IsZero() && p.gone.Before(recent):
			if displaced {
				replaced++
			}
			continue
		case !p.leaving:
			c.addUnready(now, p)
			c.failing = c.failing || p.failing && !displaced && !p.early(now, host, w)
		}
		if displaced || p.followed(now, recent, host) {
			c.displaced++
		}
		if host != nil && !host.ready && host.left.IsZero() && !p.ready && p.gone.IsZero() {
			c.stranded++
		}
	}
	c.displaced += min(replaced, c.starting)
	return c
}

func (c *census) addUnready(now time.Time, p *pod) {
	if p.starting && now.Sub(p.created) < longPatience {
		c.starting++
	}
	if c.downSince.IsZero() || p.fell.Before(c.downSince) {
		c.downSince = p.fell
	}
	if p.trouble.Reason != "" && (c.trouble.Reason == "" || p.trouble.Message < c.trouble.Message) {
		c.trouble = p.trouble
	}
}
