package plan

import (
	"testing"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

func wayBack(t *testing.T, p *v1alpha1.UpdatePlan) *v1alpha1.UpdatePlan {
	t.Helper()
	back, err := WayBack(p)
	if err != nil {
		t.Fatal(err)
	}
	return valid(t, back)
}

func completed(p *v1alpha1.UpdatePlan) *v1alpha1.UpdatePlan { return ran(p, len(p.Spec.Steps), 0) }

func TestTheWayBackIsTheReverse(t *testing.T) {
	lids := definition("Lid", "v1")
	p := made(t, inputOf(change("a", objects(web), objects(otherWeb, pots)), change("b", nil, objects(lids)),
		change("c", objects(object("v1", "ConfigMap", "c", nil)), nil)), Options{Name: "next"})
	same(t, sketch(p), "a-recreate-web +a-upgrade b-install c-save c-uninstall")
	back := wayBack(t, completed(p))
	same(t, sketch(back), "c-save-restore b-back-up b-uninstall a-back-up a-keep a-recreate-web +a-roll-back")
	same(t, []string{back.Name, back.Spec.RollbackOf, back.Spec.Target}, `["next-rollback","next","`+p.Spec.Source+`"]`)
	same(t, back.Spec.Steps[0].Action.Restore, `{"plan":"next","step":"c-save"}`)
	same(t, stepOf(t, back, "b-uninstall").Expect.Unused, `["lids.example.org"]`)
	same(t, stepOf(t, back, "a-back-up").Expect.Release, `{"version":"1.1.0"}`)
	same(t, stepOf(t, back, "a-roll-back").Action.RollBack, `{"from":"1.1.0","to":{"version":"1.0.0","revision":7}}`)
	mentions(t, stepOf(t, p, "c-save").Action.BackUp.Objects, "sh.helm.release.v1.c.v7")

	same(t, sketch(wayBack(t, ran(p, 1, 0))), "a-recreate-web-restore")
	_, err := WayBack(completed(back))
	mentions(t, err, "is a rollback itself")
	_, err = WayBack(p)
	mentions(t, err, "nothing to roll back")
}

func TestTheWayBackEndsAtAOneWayStep(t *testing.T) {
	p := made(t, inputOf(steady("a"), change("b", objects(pots), objects(potsOfTwo)), steady("c")), Options{})
	back := wayBack(t, completed(p))
	same(t, sketch(back), "c-roll-back")
	mentions(t, back.Spec.Steps[0].Constraints, "b-upgrade cannot be undone")
	same(t, sketch(wayBack(t, ran(p, 1, 0))), "a-roll-back")
	_, err := WayBack(ran(p, 2, 0))
	mentions(t, err, "b-upgrade cannot be undone", "stored as v2")
}

func TestAOneWayUpgradeThatAppliedNothingIsUndone(t *testing.T) {
	p := made(t, inputOf(steady("a"), change("b", objects(pots, web), objects(potsOfTwo, otherWeb))), Options{})
	same(t, sketch(p), "a-upgrade b-recreate-web +!b-upgrade")
	p = completed(p)
	failed := &p.Status.Steps[2]
	failed.Status, failed.Failure = v1alpha1.Failed, &v1alpha1.Failure{Rollback: v1alpha1.RollbackNotTried}
	_, err := WayBack(p)
	mentions(t, err, "b-upgrade cannot be undone")
	failed.Checkpoint.Reached = v1alpha1.Prepared
	same(t, sketch(wayBack(t, p)), "b-recreate-web-restore a-roll-back")
	failed.Checkpoint.Reached = v1alpha1.Hooks
	same(t, sketch(wayBack(t, p)), "b-recreate-web-restore")
}

func TestAFailedUpgradeIsUndoneOnce(t *testing.T) {
	p := completed(made(t, inputOf(steady("a"), steady("b")), Options{}))
	failed := &p.Status.Steps[1]
	failed.Status, failed.Failure = v1alpha1.Failed, &v1alpha1.Failure{Rollback: v1alpha1.RollbackSucceeded}
	same(t, sketch(wayBack(t, p)), "a-roll-back")
	failed.Failure.Rollback = v1alpha1.RollbackFailed
	same(t, sketch(wayBack(t, p)), "b-roll-back a-roll-back")
	p.Status.Status = v1alpha1.Stuck
	_, err := WayBack(p)
	mentions(t, err, "still at its step")
}

func TestPinsAreEditedBack(t *testing.T) {
	pinned := func(deployer component.Deployer, c *component.Change) *v1alpha1.UpdatePlan {
		in := inputOf(by(deployer, c))
		in.Moves[0].Pin = &v1alpha1.EditPin{File: "kiln.yaml", Via: v1alpha1.ViaCommit}
		return made(t, in, Options{})
	}
	back := wayBack(t, completed(pinned(component.Flux, change("kiln", objects(web), objects(otherWeb)))))
	same(t, sketch(back), "~kiln-pin-back +~kiln-recreate-web +kiln-roll-back")
	same(t, back.Spec.Steps[0].Action.EditPin, `{"file":"kiln.yaml","from":"1.1.0","to":"1.0.0","via":"commit"}`)
	same(t, sketch(wayBack(t, completed(pinned(component.Terraform, steady("kiln"))))), "kiln-pin-back kiln-hand-over kiln-roll-back")

	// The reconciler acts on a pin whether or not the upgrade's step has started.
	same(t, sketch(wayBack(t, ran(pinned(component.Flux, steady("kiln")), 1, 0))), "kiln-pin-back kiln-roll-back")
	_, err := WayBack(ran(pinned(component.Flux, change("kiln", objects(pots), objects(potsOfTwo))), 1, 0))
	mentions(t, err, "cannot be undone")
}
