package hazard

import (
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
	"stile.dev/stile/internal/remedy"
)

// runs reports whether the deployer runs a hook of the new side.
func (c *change) runs(hook component.Object) bool { return c.does.Runs(hook, c.installs()) }

// lasts reports whether an object of the side is still in the cluster once its install or upgrade is over.
func (s side) lasts(object component.Object) bool {
	if object.Origin != component.FromHook {
		return true
	}
	ran := s.does.Runs(object, true) || s.does.Runs(object, false) || object.RunsOn("crd-install")
	return ran && !s.does.DeletesAfter(object)
}

// exists reports whether the cluster has an object of the new side already, or is taken to.
func (c *change) exists(next component.Object) bool {
	if live, seen := c.live(next.Key()); seen {
		return live != nil
	}
	old, was := c.old.byKey[next.Key()]
	return was && c.old.lasts(old) && (!c.uninstalls() || !c.deletes(old)) || c.From != nil && c.alwaysExists(next)
}

// discards reports whether sending an object of the new side deletes the one that is there. No mark spares it.
func (c *change) discards(next component.Object) bool {
	return (c.does.DeletesFirst(next) || c.does.DeletesAfter(next)) && c.writes(next, true) && c.exists(next)
}

// discardedBefore reports whether an upgrade to the old side deleted the object in the same way.
func (c *change) discardedBefore(next component.Object) bool {
	old, was := c.old.byKey[next.Key()]
	return was && (c.did.DeletesFirst(old) || c.did.DeletesAfter(old)) &&
		(old.Origin != component.FromHook || c.did.Runs(old, false))
}

// discardFinding speaks of an object that is deleted by being sent. Lost completes "and with it".
func (c *change) discardFinding(next component.Object, lost string) component.Finding {
	cause, advice := "It is a hook", "Take its hook annotations off, through the chart's values or a post-renderer."
	if next.Origin != component.FromHook {
		cause, advice = "It is replaced by force", "Take Force=true out of its sync options."
	}
	finding := component.Finding{
		Severity: component.Warning, Object: next.Ref, Headline: "keep what is deleted whenever it is sent",
		Message: cause + ", so " + c.does.Title + " deletes the one that is there, and with it " + lost + ".",
		Steps:   steps(remedy.Edit("stop-deleting", advice)),
	}
	if !c.discardedBefore(next) {
		finding.Severity = component.Error
		finding.Irreversible = next.String() + " is deleted, and with it " + lost + "."
	}
	return finding
}

// hooksInTheWay finds the hooks that Helm creates without deleting the last one. Only a server-side apply gets past that.
func (c *change) hooksInTheWay() (found []component.Finding) {
	for _, hook := range c.applied() {
		if hook.Origin != component.FromHook || !c.does.Stores || c.does.Apply == component.ServerSide ||
			component.Get(hook.Body, "metadata", "name") == nil || c.does.DeletesFirst(hook) || !c.exists(hook) ||
			c.isFrozen(hook) {
			continue
		}
		finding := rejected(hook, "", "It is a hook that is not deleted before it is made, and the last one is still "+
			"there, which a client-side upgrade fails on.")
		finding.Headline = "clear away the hooks that are in the way"
		finding.Steps = steps(c.fix.Delete(hook.Ref, "Delete it just before upgrading."))
		if hook.IsCRD() || holdsData(hook.Ref) {
			finding.Headline, finding.Steps = "apply this upgrade server-side", steps(c.fix.ApplyServerSide())
		}
		// One that runs only on upgrades is there only if there has been one.
		old := c.old.byKey[hook.Key()]
		_, seen := c.live(hook.Key())
		if c.does.Apply == component.AsLastRevision || !seen && old.Origin == component.FromHook && !c.did.Runs(old, true) {
			finding.Severity = component.Warning
		}
		found = append(found, finding)
	}
	return found
}

// isFrozen reports whether immutable-field has an object recreated already.
func (c *change) isFrozen(object component.Object) bool {
	var guessed []kubeapi.Frozen
	if i := slices.IndexFunc(c.updates(), func(u update) bool { return u.new.Ref == object.Ref }); i >= 0 {
		guessed = c.frozen(c.updates()[i])
	}
	return len(c.settle(object, guessed)) > 0
}
