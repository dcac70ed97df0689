package hazard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
	"stile.dev/stile/internal/remedy"
)

var applyRejected = Hazard{
	ID: "apply-rejected",
	Doc: `The API server refuses an object of the new version, so the upgrade fails half way. Either the object is
invalid by itself, or it becomes so when merged with the live one: a rollingUpdate is left beside Recreate, a port name
is there twice, or a custom resource has a field that the CRD in the cluster does not declare. Helm's client-side apply
also fails on a hook that is still there from its last run. With a cluster, stile sends each changed object as a dry
run, and shows the server's own words.`,
	find: func(c *change) (found []component.Finding) {
		offline := map[component.Key][]component.Finding{}
		for _, finding := range slices.Concat(c.invalidObjects(), c.invalidMerges(), c.invalidResources()) {
			offline[finding.Object.Key()] = append(offline[finding.Object.Key()], finding)
		}
		for _, object := range c.new.objects {
			guessed := offline[object.Key()]
			answer, sent := c.dryRun(object.Key())
			// A server that silently drops a field or a port has accepted the object, too.
			mayDrop := isCustom(object.Ref) || object.Is("", "Service") && !c.mayApplyServerSide(object)
			if !sent || answer.Rejection == "" && mayDrop {
				found = append(found, guessed...)
			} else if answer.Rejection != "" && !refusesStoredVersion(object, answer) &&
				(len(guessed) > 0 || !c.breaksUpdateRule(object)) {
				finding := rejected(object, "", "")
				if len(guessed) > 0 {
					finding = guessed[0]
				}
				finding.Severity, finding.Message = component.Error, "The API server refuses it: "+sentence(answer.Rejection)
				found = append(found, finding)
			}
		}
		return append(found, c.hooksInTheWay()...)
	},
}

// refusesStoredVersion reports whether the server objects only to what crd-stored-version-removed speaks of, and
// mends. It names any fault of the spec before that.
func refusesStoredVersion(object component.Object, answer component.DryRun) bool {
	return object.IsCRD() && strings.HasPrefix(answer.Rejection, "status.storedVersions[")
}

func rejected(object component.Object, field, message string) component.Finding {
	return component.Finding{
		Severity: component.Error,
		Object:   object.Ref,
		Field:    field,
		Message:  message,
		Headline: "mend what the API server refuses",
		Steps: steps(
			remedy.Edit("mend-object", "Change the values that shape it, or take a version that renders it right."),
		),
	}
}

func (c *change) invalidObjects() (found []component.Finding) {
	for _, object := range c.applied() {
		old, was := c.old.byKey[object.Key()]
		if object.IsCRD() || was && c.isUnchanged(old, object) {
			continue
		}
		faults := kubeapi.Invalid(object)
		if was && len(faults) > 0 {
			faults = without(faults, kubeapi.Invalid(old))
		}
		for _, fault := range faults {
			if !fault.ServerSideOnly {
				found = append(found, rejected(object, fault.Field, fmt.Sprintf("Its %s %s.", fault.Field, fault.Cause)))
			} else if c.mayApplyServerSide(object) {
				found = append(found, rejected(object, fault.Field,
					fmt.Sprintf("Its %s %s, which a server-side apply refuses.", fault.Field, fault.Cause)))
			}
		}
	}
	return found
}

func (c *change) isUnchanged(old, next component.Object) bool {
	return old.Origin == component.FromTemplate && !c.deletes(old) &&
		!slices.ContainsFunc(c.updates(), func(u update) bool { return u.new.Ref == next.Ref })
}

func (c *change) invalidMerges() (found []component.Finding) {
	for _, u := range c.updates() {
		left, isLeft := kubeapi.LeftoverStrategy(u.old, u.new)
		if isLeft && (!left.ServerSideOnly || c.mayApplyServerSide(u.new)) {
			finding := rejected(u.new, "spec."+left.Strategy, "Its strategy becomes "+left.Type+
				", and the rollingUpdate that the API server filled in stays beside it, which is refused.")
			finding.Headline = "change the update strategy first"
			finding.Steps = c.fix.DropRollingUpdate(u.new.Ref, left.Strategy, left.Type)
			found = append(found, finding)
		}
		if c.does.ApplyModeOf(u.new) != component.ServerSide {
			found = append(found, c.mergedPorts(u)...)
		}
	}
	return found
}

func (c *change) invalidResources() (found []component.Finding) {
	for _, v := range c.verdicts() {
		var faults []component.Finding
		schema := "its CRD"
		if v.stale {
			schema = "the old CRD"
		}
		if len(v.undeclared) > 0 {
			finding := rejected(v.object, v.undeclared[0],
				fmt.Sprintf("It sets %s, which %s does not declare, so the upgrade fails.", some(v.undeclared), schema))
			if !c.mayApplyServerSide(v.object) {
				finding.Message = fmt.Sprintf(
					"It sets %s, which %s does not declare and silently drops.",
					some(v.undeclared),
					schema,
				)
			}
			faults = append(faults, finding)
		}
		for _, violation := range v.invalid {
			faults = append(faults, rejected(v.object, violation.Field, fmt.Sprintf("It does not fit %s because %s %s",
				schema, cmp.Or(violation.Field, "it"), sentence(violation.Cause))))
		}
		for _, finding := range faults {
			if v.stale {
				finding.Headline, finding.Steps = "apply the chart's CRDs first", c.applyStaleCRDs()
			}
			found = append(found, finding)
		}
	}
	return found
}
