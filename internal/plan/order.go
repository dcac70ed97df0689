package plan

import (
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
)

// A rule tells whether one component goes before another.
type rule struct {
	holds func(first, then *journey) bool
	// why completes "FIRST would go first, since it …". It is empty for a rule that cannot be broken.
	why string
	// needed says that the first must be healthy for the other.
	needed bool
}

// The rules, the firmest first. One that would close a cycle with those before it gives way, if it can.
var rules = []rule{
	{holds: isDeclared, needed: true},
	{holds: isDemanded, needed: true},
	{holds: handsOver, why: "gives up objects that this one takes"},
	{holds: providesCRD, why: "has the CRD of one of its objects", needed: true},
	{holds: admits, why: "has a webhook for one of its objects"},
}

// ordered puts what stays or comes in dependency order, and then what goes in the reverse of that.
func ordered(journeys []*journey) ([]*journey, error) {
	var staying, going []*journey
	for _, j := range journeys {
		if j.Change.To == nil {
			going = append(going, j)
		} else {
			staying = append(staying, j)
		}
	}
	staying, err := sorted(staying)
	if err != nil {
		return nil, err
	}
	going, err = sorted(going)
	slices.Reverse(going)
	return append(staying, going...), err
}

func sorted(journeys []*journey) (order []*journey, err error) {
	for _, r := range rules {
		for _, then := range journeys {
			for _, first := range journeys {
				if first != then && r.holds(first, then) {
					if err := then.follow(first, r); err != nil {
						return nil, err
					}
				}
			}
		}
	}
	var place func(*journey)
	place = func(j *journey) {
		if slices.Contains(order, j) {
			return
		}
		for _, first := range j.first {
			place(first)
			for _, l := range j.legs {
				l.afterNodes = l.afterNodes || first.endsAfterNodes() && !l.Change.Idle
			}
		}
		order = append(order, j)
	}
	for _, j := range journeys {
		place(j)
	}
	return order, nil
}

func (j *journey) endsAfterNodes() bool { return len(j.legs) > 0 && j.legs[len(j.legs)-1].afterNodes }

func (j *journey) follow(first *journey, r rule) error {
	switch cycle := first.pathTo(j, map[*journey]bool{}); {
	case cycle == nil:
		if j.first = add(j.first, first); r.needed {
			j.needs = add(j.needs, first.id)
		}
	case r.why == "":
		return fmt.Errorf("these components depend on each other, so none can go first: %s needs %s",
			j.id, strings.Join(cycle, ", which needs "))
	default:
		j.unordered = add(j.unordered, fmt.Sprintf("%s would go first, since it %s, but that is a cycle: %s follows %s.",
			first.id, r.why, cycle[0], strings.Join(cycle[1:], ", which follows ")))
	}
	return nil
}

// pathTo returns the ids from j to a journey that it follows, or nil.
func (j *journey) pathTo(goal *journey, seen map[*journey]bool) []string {
	if j == goal {
		return []string{j.id}
	}
	seen[j] = true
	for _, first := range j.first {
		if seen[first] {
			continue
		}
		if path := first.pathTo(goal, seen); path != nil {
			return append([]string{j.id}, path...)
		}
	}
	return nil
}

func isDeclared(first, then *journey) bool { return dependsOn(then.own, first.own) }

func dependsOn(c, other component.Component) bool {
	return c.Name != other.Name && slices.Contains(c.DependsOn, other.Name)
}

func isDemanded(first, then *journey) bool {
	return then.hasFix(func(f fix) bool { return f.Kind == component.Follow && f.Release.Name == first.own.Name })
}

func handsOver(first, then *journey) bool {
	return first.hasFix(func(f fix) bool { return f.Kind == component.Adopt && f.Release == keyOf(then.own) })
}

func (j *journey) hasFix(matches func(fix) bool) bool {
	return slices.ContainsFunc(j.legs, func(l *leg) bool { return slices.ContainsFunc(l.fixes, matches) })
}
