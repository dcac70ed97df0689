package hazard

import (
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/remedy"
)

var ownershipConflict = Hazard{
	ID: "ownership-conflict",
	Doc: `An object joins the release and already exists outside it: it came from crds/, was a hook, was kept by an
earlier release, or was made by hand. Helm refuses to upgrade over an object that lacks the release's label and
annotations. Set those, and Helm takes it over. Flux, Argo CD and Fleet take it without asking, which is a warning
where it belongs to another release.`,
	find: func(c *change) (found []component.Finding) {
		for _, object := range c.new.objects {
			existing, cause := c.outsider(object)
			if cause == "" || isMarkedFor(existing, *c.To) {
				continue
			}
			finding := component.Finding{
				Severity: component.Error, Object: object.Ref,
				Headline: "hand existing objects to the release",
				Message:  cause + ", so " + c.does.Title + " refuses to take it into the release.",
				Steps:    steps(c.fix.Adopt(object.Ref, *c.To)),
			}
			other := existing.Annotation("meta.helm.sh/release-name")
			switch {
			case !c.does.Adopts:
			case other != "" && (c.From == nil || other != c.From.Name) && c.giver(object) == nil, c.rival(object) != nil:
				finding.Severity, finding.Headline = component.Warning, "give each object one owner"
				finding.Message = cause + ", and " + c.does.Title + " takes it without asking."
				finding.Steps = steps(c.fix.Show(object.Ref, "See that its present owner can do without it."))
			default:
				continue
			}
			if c.rival(object) != nil {
				finding.Headline = "give each object one owner"
				finding.Steps = steps(remedy.Edit("one-owner", "Turn the object off in one of the two."))
			}
			found = append(found, finding)
		}
		return found
	},
}

// outsider returns a joining member as it exists already, with the cause as a clause; or "" where it does not.
func (c *change) outsider(object component.Object) (existing component.Object, cause string) {
	key := object.Key()
	old, was := c.old.byKey[key]
	// What an uninstall spares still has the marks of its release.
	stays := was && old.Origin == component.FromTemplate && c.To != nil && !c.renamed() && !c.handedOver()
	if object.Origin != component.FromTemplate || stays || was && c.deletes(old) {
		return existing, ""
	}
	if rival := c.rival(object); rival != nil {
		return existing, rival.name() + " has it too"
	} else if c.isAbsent(key) {
		return existing, ""
	}
	existing = old
	live, _ := c.live(key)
	if live != nil {
		existing = *live
	}
	switch giver := c.giver(object); {
	case giver != nil && c.sharesUnit(giver) && giver.old.hasMember(key):
		return existing, ""
	case giver != nil && giver.deletes(giver.old.byKey[key]):
		return existing, "" // object-moved speaks of it
	case giver != nil:
		cause = "It exists already, as part of " + giver.name()
	case was && old.Origin == component.FromCRDsFolder:
		cause = "It moves from crds/ to the templates, and the live one has no owner"
	case was && old.Origin == component.FromHook && (c.old.lasts(old) || live != nil):
		cause = "It was a hook, and the live one has no owner"
	case was && old.Origin == component.FromTemplate:
		cause = "It is left from the old release"
	case live != nil && live.Annotation("meta.helm.sh/release-name") != "":
		cause = "It belongs to the release " + live.Annotation("meta.helm.sh/release-name")
	case live != nil, c.From != nil && c.alwaysExists(object), c.wasPlain(object):
		cause = "It exists already, and belongs to no release"
	}
	return existing, cause
}

// giver returns the neighbour that has an object before the change.
func (c *change) giver(object component.Object) *change {
	for _, neighbour := range c.neighbours() {
		if old, had := neighbour.old.byKey[object.Key()]; had && neighbour.old.lasts(old) && neighbour.To != plainManifests {
			return neighbour
		}
	}
	return nil
}

// rival returns a neighbour with a release of its own that has an object as a member after the change.
func (c *change) rival(object component.Object) *change {
	for _, neighbour := range c.neighbours() {
		if neighbour.new.hasMember(object.Key()) && neighbour.To != plainManifests && !c.sharesUnit(neighbour) {
			return neighbour
		}
	}
	return nil
}

func (c *change) wasPlain(object component.Object) bool {
	return slices.ContainsFunc(c.Withdrawn, func(o component.Object) bool { return o.Key() == object.Key() })
}

func (c *change) alwaysExists(object component.Object) bool {
	return object.Is("", "Namespace") && object.Name == c.From.Namespace ||
		object.Is("", "ServiceAccount") && object.Name == "default"
}

func isMarkedFor(object component.Object, release component.Component) bool {
	return object.Label("app.kubernetes.io/managed-by") == "Helm" &&
		object.Annotation("meta.helm.sh/release-name") == release.Name &&
		object.Annotation("meta.helm.sh/release-namespace") == release.Namespace
}
