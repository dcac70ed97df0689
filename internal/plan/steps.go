package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// steps returns the hop itself: its fixes, the change of its pin, and the upgrade or the removal.
func (l *leg) steps() []v1alpha1.Step {
	if l.impassable() {
		return nil
	}
	var early, late []v1alpha1.Step
	for _, a := range l.actions(&l.work, l.crdsAction()) {
		step := l.fixStep(a)
		if step.Suspend = a.late && isSuspendable(l.journey.own.Deployer); a.late {
			late = append(late, step)
		} else {
			early = append(early, step)
		}
	}
	var last []v1alpha1.Step
	switch {
	case l.Change.Idle:
	case l.Change.To == nil:
		early, last = append(early, l.farewell()...), append(l.handOver(), l.uninstall()...)
	default:
		last = append(l.handOver(), l.upgrade())
	}
	steps := slices.Concat(early, joined(l.editPin(), late, last))
	if len(steps) > 0 && l.place == 0 {
		steps[0].Constraints = append(steps[0].Constraints, l.journey.unordered...)
	}
	l.expect(steps)
	return append(steps, l.followUps()...)
}

// joined makes one run of a pin's edit, the fixes that leave something down, and what ends that. With no such fix,
// the steps stand alone.
func joined(pin, late, last []v1alpha1.Step) []v1alpha1.Step {
	steps := slices.Concat(pin, late, last)
	if len(late) > 0 {
		for i := range steps {
			steps[i].Joined = i > 0
		}
		// The reconciler must not take the new pin up before the fixes are done.
		steps[0].Suspend = late[0].Suspend
	}
	return steps
}

func isSuspendable(deployer component.Deployer) bool {
	return slices.Contains([]component.Deployer{component.Flux, component.ArgoCD, component.ArgoCDHelm}, deployer)
}

// Observed reports whether stile can only watch a deployer, while a person has it act.
func Observed(deployer component.Deployer) bool {
	return slices.Contains([]component.Deployer{component.Terraform, component.Fleet, component.K3s}, deployer)
}

func (l *leg) changesPin() bool {
	return l.journey.Pin != nil && l.Change.From != nil && l.Change.To != nil && !l.installs() && l.From != l.To
}

// isPinnedAlready reports whether the hop's pin is written, so that it only has to arrive.
func (l *leg) isPinnedAlready() bool {
	return l.planner.TargetHasPins && len(l.journey.legs) == 1 && l.journey.Pin.File == ""
}

// hasPinStep leaves out the wait for a pin that helmfile reads from the checkout: only the upgrade brings that about.
func (l *leg) hasPinStep() bool {
	return l.changesPin() && (l.journey.own.Deployer != component.Helmfile || !l.isPinnedAlready())
}

func (l *leg) editPin() []v1alpha1.Step {
	if !l.hasPinStep() {
		return nil
	}
	edit := *l.journey.Pin
	if edit.To = l.To; l.place > 0 || edit.From == "" {
		edit.From = l.From
	}
	step := pinStep(l.step("pin", ""), edit)
	if l.isPinnedAlready() {
		step.Name = "Wait until the pin of " + step.Component + " arrives"
		step.Description = []string{"The target has " + edit.To + " already. Merge that, if it is not merged yet."}
	} else {
		step.Constraints = slices.Clone(l.journey.PinNotes)
	}
	return []v1alpha1.Step{step}
}

func pinStep(step v1alpha1.Step, edit v1alpha1.EditPin) v1alpha1.Step {
	step.Action.EditPin = &edit
	step.Name = "Pin " + step.Component + " at " + edit.To
	change := edit.From + " to " + edit.To + " in " + edit.File
	var took sum
	switch {
	case edit.File == "":
		step.Name = "Wait until " + step.Component + " is pinned at " + edit.To
		step.Description = []string{"A repository holds its pin: change " + edit.From + " to " + edit.To + " there, and merge."}
		took = sum{{0, "and as long as the merge takes"}}
	case edit.Via == v1alpha1.ViaEdit:
		step.Description, took = []string{"Changes " + change + ". Commit that yourself."}, sum{{time.Second, "to edit"}}
	case edit.Via == v1alpha1.ViaPullRequest:
		step.Description = []string{"Pushes a branch that changes " + change + ", and waits until it is merged."}
		took = sum{{time.Minute, "for it to arrive, after the review"}}
	default:
		step.Description, took = []string{"Changes " + change + ", commits and pushes."}, sum{{time.Minute, "for it to arrive"}}
	}
	step.Duration = took.duration()
	return step
}

const handOverID = "hand-over"

func isHandOver(step v1alpha1.Step) bool {
	return step.Action.Manual != nil && strings.HasSuffix(step.ID, "-"+handOverID)
}

// handOver asks a person to have the deployer act, where neither stile nor a new pin can.
func (l *leg) handOver() []v1alpha1.Step {
	own := l.journey.own
	removes := l.Change.To == nil
	byStile := own.Deployer == component.Helmfile && (removes || l.planner.HasCheckout)
	if l.journey.Pin == nil || byStile || l.hasPinStep() && !Observed(own.Deployer) {
		return nil
	}
	what := "the change"
	if removes {
		what = "its removal"
	}
	return []v1alpha1.Step{handOverStep(l.step(handOverID, ""), own, what)}
}

func handOverStep(step v1alpha1.Step, own component.Component, what string) v1alpha1.Step {
	title := own.Behaviour().Title
	how := map[component.Deployer]string{
		component.Terraform: "Apply " + what + " with Terraform.",
		component.Helmfile:  "Apply " + what + " with helmfile. With --repo, the helmfile's folder, stile does that.",
		component.K3s:       "Bring " + what + " to its HelmChart in the cluster.",
	}
	step.Name = step.Component + ": hand " + what + " to " + title
	step.Action.Manual = &v1alpha1.Manual{
		Cause:        "A repository declares it, and stile does not go around " + title + ".",
		Instructions: cmp.Or(how[own.Deployer], "Merge "+what+"."),
	}
	return step
}

func (l *leg) upgrade() v1alpha1.Step {
	id := l.journey.id
	upgrade := v1alpha1.Upgrade{
		From: l.From, Chart: l.Target, Values: l.values, ServerSide: l.serverSide, ForceConflicts: l.forceConflicts,
		WayBack: l.wayBack(),
	}
	step := l.step("upgrade", "Upgrade "+id+" to "+l.To)
	switch {
	case l.installs():
		step, upgrade.From = l.step("install", "Install "+id+" "+l.To), ""
	case l.Move == component.Downgraded:
		step.Name = "Downgrade " + id + " to " + l.To
	case l.Move == component.Reconfigured:
		step.Name = "Reconfigure " + id
	}
	if expects := l.Change.To.Expects; expects != nil && l.place == len(l.journey.legs)-1 {
		upgrade.HealthCheck = expects.Check.Text
	}
	step.Action.Upgrade = &upgrade
	step.Description, step.Constraints = l.describe(upgrade), firstLines(l.advice)
	if step.Reversible = upgrade.WayBack.Outlook != v1alpha1.OneWay; !step.Reversible {
		step.Constraints = slices.Concat(upgrade.WayBack.Reasons, step.Constraints)
		if l.Change.To.Options.RollsBack {
			step.Constraints = append(step.Constraints,
				l.journey.own.Behaviour().Title+" is set to roll a failed upgrade back by itself: turn that off first.")
		} else if l.Change.To.Options.UninstallsFailed {
			step.Constraints = append(step.Constraints,
				l.journey.own.Behaviour().Title+" is set to uninstall the release if the upgrade fails: turn that off first.")
		}
	}
	if l.vouchedFor() {
		step.Constraints = add(step.Constraints, l.Record.Precondition)
	}
	step.Impact, step.Duration = l.impactOfUpgrade(), l.timeToUpgrade().duration()
	return step
}

func (l *leg) describe(upgrade v1alpha1.Upgrade) []string {
	through := "Through " + l.journey.own.Behaviour().Title
	if upgrade.From != "" && upgrade.From != l.To {
		through += ", from " + upgrade.From
	}
	lines := add([]string{through + "."}, describeValues(upgrade.Values)...)
	if l.journey.own.Deployer == component.Helmfile {
		lines = append(lines, "stile apply runs helmfile in the folder of --repo or --to, and else waits until you have.")
	}
	if l.vouchedFor() {
		lines = add(lines, l.Record.Summary)
	}
	if upgrade.ServerSide {
		lines = append(lines, "Applies server-side.")
	}
	if upgrade.ForceConflicts {
		lines = append(lines, "Takes fields from their other managers.")
	}
	return lines
}
