package hazard

import (
	"cmp"
	"reflect"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/remedy"
)

var releaseStuck = Hazard{
	ID: "release-stuck",
	Doc: `The release is not at rest, so an upgrade would be refused or would not start. Helm takes a pending revision
for an operation in progress, for ever, if the process that began it was killed. Flux does nothing with a suspended
HelmRelease, and a stalled one has given up. Nor does a change arrive through a suspended source or Kustomization, or in
an object that is marked for its Kustomization to leave alone. An Application may be in the middle of a sync. Clear
that first. A Helm revision that failed blocks nothing, and is a note; so is a pending one under Flux or Fleet, which
clear it themselves.`,
	blind: true,
	find: func(c *change) []component.Finding {
		if c.From == nil || c.To == nil {
			return nil
		}
		if halt := c.halt(); halt.Setting != "" {
			return []component.Finding{{
				Severity: component.Error, Object: halt.Object, Headline: "resume the release",
				Message: "It has " + halt.Setting + ", so this change does not take effect.",
				Steps:   steps(remedy.Advice("resume", "Find out why that was set, then take it out.")),
			}}
		}
		if c.From.Release == nil || c.From.Release.State == "" {
			return nil
		}
		release := *c.From.Release
		finding := note(c.From.Owner, "", "Its revision %d is %s.", release.StateRevision, release.State)
		blocks := release.State != component.Failed
		switch release.State {
		case component.Failed:
			finding.Message = note(c.From.Owner, "", "Its revision %d failed.", release.StateRevision).Message
		case component.Suspended, component.Stalled, component.Syncing:
			finding.Message = "It is " + string(release.State) + "."
		default:
			if blocks = !c.does.Reconciles; blocks {
				finding.Message += " Helm refuses to upgrade until that has ended."
			} else {
				finding.Message += " " + c.does.Title + " clears that by itself."
			}
		}
		if release.Message != "" {
			finding.Message += " " + c.does.Title + " says: " + sentence(release.Message)
		}
		if blocks {
			finding.Severity, finding.Headline = component.Error, "bring the release to rest"
			finding.Steps = steps(c.fix.Unstick(release))
		}
		return []component.Finding{finding}
	},
}

// halt returns what keeps the part of the repository that changes from the cluster.
func (c *change) halt() (halt component.Halt) {
	if c.To.Custody == nil {
		return halt
	}
	if c.From.Version != c.To.Version {
		halt = c.To.Custody.PinHalt
	}
	if !reflect.DeepEqual(c.From.Values, c.To.Values) {
		halt = cmp.Or(halt, c.To.Custody.Halt)
	}
	return halt
}
