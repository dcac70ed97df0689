package member

import (
	"errors"
	"strings"
	"testing"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/planning"
)

// An outline is a plan of one upgrade, with its report, for a case to edit.
type outline struct {
	*v1alpha1.UpdatePlanSpec
	move    *assess.Assessment
	upgrade *v1alpha1.Upgrade
	rules   rules
	cause   error
}

func summaryAfter(edit func(*outline)) summary {
	planned := planning.Planned{Plan: planOf("kiln"), Report: assess.Report{Components: []assess.Assessment{{
		Name: "kiln", Standing: component.Clear, Change: &component.Change{Old: &component.Rendering{}, New: &component.Rendering{}},
	}}}}
	o := outline{UpdatePlanSpec: &planned.Plan.Spec, move: &planned.Report.Components[0], upgrade: planned.Plan.Spec.Steps[0].Action.Upgrade}
	o.move.Change.From, o.move.Change.To = &component.Component{}, &component.Component{Repository: "https://charts.example.org"}
	o.Components = []v1alpha1.Component{{ID: "kiln", Deployer: string(component.Flux)}}
	o.upgrade.Values.Set = []v1alpha1.Value{{SecretKeyRef: &v1alpha1.SecretKeyRef{Name: "edge-values", Key: "word"}}}
	if edit(&o); o.cause != nil {
		planned.Plan = nil
	}
	return summarise("2.0.0", planned, o.cause, o.rules)
}

func (o *outline) before(action v1alpha1.Action) {
	o.Steps = append([]v1alpha1.Step{{ID: "first", Component: "kiln", Action: action}}, o.Steps...)
}

func (o *outline) finds(kind component.FixKind) {
	o.move.Standing = component.Manual
	o.move.Findings = append(o.move.Findings, component.Finding{
		Hazard: "immutable-field", Severity: component.Error, Steps: []component.Step{{Fix: component.Fix{Kind: kind}}},
	})
}

func (o *outline) recreates() {
	o.finds(component.Recreate)
	o.before(v1alpha1.Action{Fix: v1alpha1.Fix{Recreate: &v1alpha1.Recreate{}}})
}

func (o *outline) pins(file, via string) {
	o.before(v1alpha1.Action{EditPin: &v1alpha1.EditPin{File: file, Via: via}})
}

func TestWhatStandsInAPlansWay(t *testing.T) {
	for name, c := range map[string]struct {
		edit             func(*outline)
		obstacle, person string
	}{
		"nothing":          {edit: func(*outline) {}},
		"a fix":            {edit: (*outline).recreates},
		"more than a fix":  {edit: func(o *outline) { o.recreates(); o.finds(component.Implied) }, person: "do not account"},
		"a record's steps": {edit: func(o *outline) { o.recreates(); o.move.Record.Verdict = component.Manual }, person: "do not account"},
		"a route":          {edit: func(o *outline) { o.move.Standing = component.Blocked }, person: "is blocked"},
		"a downgrade":      {edit: func(o *outline) { o.move.Move = component.Downgraded }, person: "takes kiln back"},
		"a removal":        {edit: func(o *outline) { o.before(v1alpha1.Action{Uninstall: &v1alpha1.Uninstall{}}) }, person: "removes kiln"},
		"a manual step":    {edit: func(o *outline) { o.before(v1alpha1.Action{Manual: &v1alpha1.Manual{}}) }, person: "must do the step first"},
		"a pin in Git":     {edit: func(o *outline) { o.pins("", v1alpha1.ViaPullRequest) }, person: "must do the step first"},
		"blocked": {
			edit: func(o *outline) {
				o.before(v1alpha1.Action{Manual: &v1alpha1.Manual{Blocks: true, Cause: "It is stuck."}})
			},
			obstacle: "It is stuck.",
		},
		"a doubt": {
			edit: func(o *outline) {
				o.cause = &plan.Unaccepted{Causes: []string{"Why."}, Words: []string{"not-analysed:kiln"}}
			},
			obstacle: "add not-analysed:kiln to plans.accept",
		},
		"an error":  {edit: func(o *outline) { o.cause = errors.New("two\nlines") }, obstacle: "No plan can be made: two lines."},
		"untrusted": {edit: func(o *outline) { o.rules.trust = errors.New }, obstacle: "kiln cannot be installed: https://charts.example.org"},

		"GitOps":               {edit: func(o *outline) { o.rules.byCommit = true; o.pins("kiln.yaml", v1alpha1.ViaCommit) }},
		"GitOps with no pin":   {edit: func(o *outline) { o.rules.byCommit = true }, obstacle: "only commits"},
		"GitOps, a shared pin": {edit: func(o *outline) { o.rules.byCommit = true; o.pins("kiln.yaml", v1alpha1.ViaPullRequest) }, obstacle: "cannot be committed"},
		"GitOps with Terraform": {
			edit: func(o *outline) {
				o.rules.byCommit, o.Components[0].Deployer = true, string(component.Terraform)
				o.pins("kiln.tf", v1alpha1.ViaCommit)
			},
			obstacle: "only commits",
		},
	} {
		got := summaryAfter(c.edit)
		says := func(text, want string) bool { return strings.Contains(text, want) && (text == "") == (want == "") }
		if !says(got.Obstacle, c.obstacle) || !says(got.NeedsPerson, c.person) || (got.Digest == "") != (c.obstacle != "") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if got := summaryAfter((*outline).recreates); len(got.Fixes) != 1 || got.Fixes[0] != "recreate" || got.verdict != component.Manual {
		t.Errorf("a fix is told as %+v", got)
	}
}

func TestDigest(t *testing.T) {
	digest := func(edit func(*outline)) string {
		return summaryAfter(func(o *outline) { o.recreates(); edit(o) }).Digest
	}
	for name, c := range map[string]struct {
		edit func(*outline)
		same bool
	}{
		"an estimate":     {func(o *outline) { o.Steps[0].Duration.ETA.Duration = time.Hour }, true},
		"the plan's name": {func(o *outline) { o.upgrade.Values.Set[0].SecretKeyRef.Name = "edge-2-values" }, true},
		"a count of pods": {func(o *outline) { o.move.Findings[0].Message = "Its 4 pods stop." }, true},
		"another cluster": {func(o *outline) { o.ClusterID = "two" }, false},
		"another chart":   {func(o *outline) { o.upgrade.Chart.Digest = "other" }, false},
		"another object":  {func(o *outline) { o.Steps[0].Action.Recreate.Object.Name = "other" }, false},
		"another finding": {func(o *outline) { o.finds(component.Recreate) }, false},
	} {
		if same := digest(c.edit) == digest(func(*outline) {}); same != c.same {
			t.Errorf("%s: the same is %t", name, same)
		}
	}
}

func TestTheGravestFindingsAreTold(t *testing.T) {
	got := summaryAfter(func(o *outline) {
		for range maxFindings + 5 {
			o.move.Findings = append(o.move.Findings, component.Finding{Severity: component.Note})
		}
		o.recreates()
	})
	if len(got.Findings) != maxFindings || got.OmittedFindings != 6 || got.Findings[0].Hazard != "immutable-field" {
		t.Errorf("%d are told and %d left out, and the first is %+v", len(got.Findings), got.OmittedFindings, got.Findings[0])
	}
}
