package component

import (
	"slices"
	"strings"
)

// Custody is how a repository brings a component to its cluster.
type Custody struct {
	// Folder is the part of the repository that was read. Two folders are two sites, not one that changes.
	Folder string
	// Destination is the cluster as the deployer is told it, and empty for the one that it runs in or against.
	Destination string
	// Holders stand above the component's declaration, the nearest first.
	Holders []Holder
	// Revisions are the tags, commits and side branches that its files come from, none of which is read.
	Revisions []string
	// PrunesNamespace says that its Namespace is a plain manifest, which is deleted when it leaves the source.
	PrunesNamespace bool
	// Halt is set where the repository tells the deployer to take no new values for it, and PinHalt no new version.
	Halt, PinHalt Halt
}

// A Halt is a setting that keeps a change in the repository from its cluster.
type Halt struct {
	Object Ref
	// Setting is as it is written, such as "suspend: true".
	Setting string
}

// A Holder applies or generates a declaration: a Flux Kustomization, an app of apps, an ApplicationSet, or an
// address in Terraform's state.
type Holder struct {
	Ref
	// Prunes says that it deletes a declaration that leaves it, and Cascades that it does so when it is deleted.
	Prunes, Cascades bool
	// Exclusive says that no other can take a declaration over from it. Otherwise the two race.
	Exclusive bool
	// Succeeds has the Terraform addresses that moved and removed blocks let it follow without harm.
	Succeeds []string
}

// AddressUnder reports whether a Terraform address is another, or lies in it.
func AddressUnder(address, outer string) bool {
	rest, found := strings.CutPrefix(address, outer)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Forgets reports whether Terraform lets go of a component of an earlier inventory without destroying it.
func (i Inventory) Forgets(c Component) bool {
	return c.Custody != nil && len(c.Custody.Holders) > 0 && slices.ContainsFunc(i.Forgotten[c.Entry],
		func(outer string) bool { return AddressUnder(c.Custody.Holders[0].Name, outer) })
}

// Custodies returns both sides' custody, where they are one site at two times.
func (m Move) Custodies() (from, to Custody, comparable bool) {
	if m.From == nil || m.To == nil || m.From.Custody == nil || m.To.Custody == nil {
		return from, to, false
	}
	from, to = *m.From.Custody, *m.To.Custody
	return from, to, from.Folder == to.Folder && m.From.Deployer == m.To.Deployer
}

// Redirected reports whether the deployer is pointed at another cluster.
func (m Move) Redirected() bool {
	from, to, comparable := m.Custodies()
	return comparable && from.Destination != to.Destination
}

// A Handover is one Holder taking the place of another that may delete the declaration.
type Handover struct{ From, To Holder }

// Certain reports whether the old holder deletes the declaration, whichever of the two acts first.
func (h Handover) Certain() bool { return h.From.Exclusive && h.From.Prunes && h.From.Cascades }

// Handover returns the nearest holder that changes, if a deletion would reach the component from there.
func (m Move) Handover() (Handover, bool) {
	from, to, comparable := m.Custodies()
	for i := 0; comparable && i < min(len(from.Holders), len(to.Holders)); i++ {
		old, next := from.Holders[i], to.Holders[i]
		if old.Key() != next.Key() {
			follows := slices.ContainsFunc(next.Succeeds, func(outer string) bool { return AddressUnder(old.Name, outer) })
			return Handover{old, next}, (old.Prunes || old.Cascades) && !follows
		}
		if !old.Cascades {
			break
		}
	}
	return Handover{}, false
}
