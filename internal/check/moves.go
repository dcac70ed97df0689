package check

import (
	"reflect"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
)

// likenesses tell that two components are the same one, the surest first. An empty key tells nothing.
var likenesses = []func(c *component.Component) string{
	func(c *component.Component) string { return key(c.Cluster, c.Namespace, c.Name, part(c), c.Chart) },
	func(c *component.Component) string { return key(c.Cluster, c.Namespace, c.Name, part(c)) },
	// One deployer's cluster may get a name while another's stays without.
	func(c *component.Component) string { return keyIf(c.Pin.File, c.Namespace, c.Name, part(c)) },
	func(c *component.Component) string {
		if c.Deployer == component.Fleet { // one GitRepo owns bundles that have nothing in common
			return ""
		}
		return keyIf(c.Owner.Name, c.Owner.Kind, c.Owner.Namespace, c.Cluster, part(c))
	},
	func(c *component.Component) string { return key(c.Cluster, c.Name, c.Chart) },
	// A chart that many releases share, such as a generic one for applications, says nothing by itself.
	func(c *component.Component) string { return keyIf(c.Pin.File, c.Cluster, c.Chart, c.Repository) },
}

func key(parts ...string) string { return strings.Join(parts, "\x00") + "\x00" }

func keyIf(needed string, parts ...string) string {
	if needed == "" {
		return ""
	}
	return key(append(parts, needed)...)
}

func part(c *component.Component) string {
	if c.Umbrella == nil {
		return ""
	}
	return c.Umbrella.Key
}

// Moves pairs the components of two inventories. Those that stay as they are come as idle moves.
// Replaced names the component that an added one takes the place of.
func Moves(from, to []component.Component, replaced func(component.Component) (string, bool)) (moves []component.Move) {
	old, next := pointers(from), pointers(to)
	alignClusters(old, next)
	old, next = folded(old, next), folded(next, old)
	before, after := units(old), units(next)
	pair := func(oldKey, nextKey func(*component.Component) string, surest bool) {
		candidates := map[string][]*component.Component{}
		for _, c := range old {
			candidates[oldKey(c)] = append(candidates[oldKey(c)], c)
		}
		taken := map[*component.Component]bool{}
		next = slices.DeleteFunc(next, func(c *component.Component) bool {
			k := nextKey(c)
			found := candidates[k]
			if k == "" || len(found) == 0 || len(found) > 1 && !surest ||
				found[0].Cluster != c.Cluster && found[0].Cluster != "" && c.Cluster != "" {
				return false
			}
			moves, taken[found[0]], candidates[k] = append(moves, newMove(found[0], c)), true, found[1:]
			return true
		})
		old = slices.DeleteFunc(old, func(c *component.Component) bool { return taken[c] })
	}
	for i, likeness := range likenesses {
		pair(likeness, likeness, i == 0)
	}
	pair(func(c *component.Component) string { return key(c.Cluster, c.Name) }, func(c *component.Component) string {
		name, _ := replaced(*c)
		return key(c.Cluster, name)
	}, false)
	for _, c := range next {
		moves = append(moves, component.Move{Kind: component.Added, To: c, Partial: before[unitOf(c)]})
	}
	for _, c := range old {
		moves = append(moves, component.Move{Kind: component.Removed, From: c, Partial: after[unitOf(c)]})
	}
	return moves
}

type unit struct {
	cluster string
	component.Key
}

func unitOf(c *component.Component) unit { return unit{c.Cluster, c.Unit()} }

func units(components []*component.Component) map[unit]bool {
	all := map[unit]bool{}
	for _, c := range components {
		all[unitOf(c)] = true
	}
	return all
}

// pointers copies the components, so that a move may edit its sides.
func pointers(components []component.Component) (all []*component.Component) {
	for _, c := range components {
		all = append(all, &c)
	}
	return all
}

func newMove(from, to *component.Component) component.Move {
	// Older recipes name no namespace.
	if from.Namespace == "" {
		from.Namespace = to.Namespace
	} else if to.Namespace == "" {
		to.Namespace = from.Namespace
	}
	move := component.Move{From: from, To: to}
	move.Kind = kindOf(move)
	// A cluster has in the clear what its repository has encrypted.
	move.Unseen = (from.Release == nil) == (to.Release == nil) && to.Unread != "" && from.Unread != to.Unread
	move.Idle = move.Kind == component.Reconfigured && sameInput(*from, *to) && !move.Redeclared() && !move.Unseen
	return move
}

func kindOf(move component.Move) component.MoveKind {
	from, to := component.ParseVersion(move.From.Version), component.ParseVersion(move.To.Version)
	switch comparable := from != nil && to != nil; {
	case move.From.Name != move.To.Name || move.From.Namespace != move.To.Namespace:
		return component.Moved
	case sameVersion(move.From.Version, move.To.Version) || comparable && to.Equal(from):
		return component.Reconfigured
	case comparable && to.LessThan(from) && move.From.Chart == move.To.Chart:
		return component.Downgraded
	}
	return component.Upgraded
}

func sameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }

// sameInput reports whether the deployer is given the same on both sides.
func sameInput(from, to component.Component) bool {
	sameValues := len(from.Values)+len(to.Values) == 0 || reflect.DeepEqual(from.Values, to.Values)
	if from.Chart != to.Chart || !sameVersion(from.Version, to.Version) || !sameValues {
		return false
	}
	// A cluster does not tell the rest in the way that a repository writes it.
	if (from.Release == nil) != (to.Release == nil) {
		return to.Local == nil && (from.Owner.Kind == "" || from.Owner.Kind != to.Owner.Kind || sameDeclaration(from, to))
	}
	sameFiles := from.Local == to.Local ||
		from.Local != nil && to.Local != nil && from.Local.Sum != "" && from.Local.Sum == to.Local.Sum
	return sameFiles &&
		from.Repository == to.Repository && from.Digest == to.Digest && from.Deployer == to.Deployer &&
		from.Rendered == to.Rendered && (from.ReadRendered == nil) == (to.ReadRendered == nil) &&
		reflect.DeepEqual(from.Options, to.Options) &&
		slices.Equal(from.ValuesFiles, to.ValuesFiles) && slices.Equal(from.PostRenderers, to.PostRenderers)
}

// sameDeclaration compares what a HelmRelease or the like tells alike in a cluster and in a repository.
func sameDeclaration(from, to component.Component) bool {
	if from.NoChart != "" || to.NoChart != "" {
		return true
	}
	return (from.Repository == to.Repository || from.Repository == "") && from.Digest == to.Digest &&
		slices.Equal(from.ValuesFiles, to.ValuesFiles) && slices.Equal(from.PostRenderers, to.PostRenderers)
}
