package plan

import (
	"errors"
	"strings"
	"testing"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/hazard"
	"stile.dev/stile/internal/record"
)

var (
	pots      = definition("Pot", "v1")
	potsOfTwo = definition("Pot", "v1", "v2")
	potsOfV2  = definition("Pot", "v2")
	claim     = object("v1", "PersistentVolumeClaim", "data", nil)
	web       = workload("Deployment", "web", "web", "web:1")
	newWeb    = workload("Deployment", "web", "web", "web:2")
	otherWeb  = workload("Deployment", "web", "other", "web:2")
)

func TestFixesBecomeSteps(t *testing.T) {
	budget := object("policy/v1beta1", "PodDisruptionBudget", "web", nil)
	for name, test := range map[string]struct {
		change *component.Change
		want   string
	}{
		"nothing in the way": {change("kiln", objects(web), objects(newWeb)), "kiln-upgrade"},
		"two stale CRDs": {
			change("kiln", objects(), objects(inFolder(pots), inFolder(definition("Lid", "v1")))), "kiln-crds kiln-upgrade",
		},
		"a CRD moves to crds/": {
			change("kiln", objects(pots), objects(inFolder(pots))), "kiln-back-up kiln-keep kiln-crds kiln-upgrade",
		},
		"a CRD moves from crds/": {change("kiln", objects(inFolder(pots)), objects(pots)), "kiln-adopt kiln-upgrade"},
		"a CRD comes with its object": {
			change("kiln", objects(), objects(pots, resource("Pot", "first"))), "kiln-crds kiln-adopt kiln-upgrade",
		},
		"a claim goes": {change("kiln", objects(claim), objects()), "kiln-keep kiln-upgrade"},
		"what is destructive comes last": {
			change("kiln", objects(web, claim), objects(otherWeb, inFolder(pots))),
			"kiln-keep kiln-crds kiln-recreate-web +kiln-upgrade",
		},
		"a stored version goes": {
			seen(change("kiln", objects(inFolder(potsOfTwo)), objects(inFolder(potsOfV2))), 3),
			"kiln-back-up !kiln-migrate-pots kiln-crds kiln-upgrade",
		},
		"a storage version comes": {change("kiln", objects(inFolder(pots)), objects(inFolder(potsOfTwo))), "!kiln-crds !kiln-upgrade"},
		"a CRD with no objects is replaced": {
			seen(change("kiln", objects(inFolder(pots)), objects(inFolder(potsOfV2))), 0),
			"kiln-back-up kiln-delete-pots +!kiln-crds +!kiln-upgrade",
		},
		"a CRD with objects is not": {
			seen(change("kiln", objects(pots), objects(potsOfV2)), 1), "#kiln-crd-stored-version-removed",
		},
		"nor is one whose scope changes": {
			seen(change("kiln", objects(pots), objects(pots.With("Cluster", "spec", "scope"))), 1),
			"#kiln-immutable-field !kiln-upgrade",
		},
		"the stored manifest has a removed API": {change("kiln", objects(budget), objects()), "kiln-rewrite-manifest kiln-upgrade"},
		"an install":                            {change("kiln", nil, objects(web)), "kiln-install"},
		"a removal":                             {change("kiln", objects(web), nil), "kiln-save kiln-uninstall"},
		"a removal that would lose data": {
			change("kiln", objects(claim), nil), "#kiln-data-deleted kiln-save !kiln-uninstall",
		},
	} {
		t.Run(name, func(t *testing.T) { same(t, sketch(made(t, inputOf(test.change), Options{})), test.want) })
	}
}

func TestByDeployer(t *testing.T) {
	pin := func(via string) *v1alpha1.EditPin { return &v1alpha1.EditPin{File: "kiln.yaml", Via: via} }
	for name, test := range map[string]struct {
		deployer component.Deployer
		pin      *v1alpha1.EditPin
		want     string
	}{
		"Flux":         {component.Flux, nil, "kiln-keep ~kiln-recreate-web +kiln-upgrade"},
		"Flux and Git": {component.Flux, pin("commit"), "kiln-keep ~kiln-pin +~kiln-recreate-web +kiln-upgrade"},
		"Argo CD":      {component.ArgoCD, pin("pull-request"), "kiln-keep ~kiln-pin +~kiln-recreate-web +kiln-upgrade"},
		"helmfile":     {component.Helmfile, pin("edit"), "kiln-keep kiln-pin +kiln-recreate-web +kiln-upgrade"},
		"Terraform":    {component.Terraform, pin("edit"), "kiln-keep kiln-pin +kiln-recreate-web +kiln-hand-over +kiln-upgrade"},
	} {
		t.Run(name, func(t *testing.T) {
			in := inputOf(by(test.deployer, change("kiln", objects(web, claim), objects(otherWeb))))
			in.Moves[0].Pin = test.pin
			p := made(t, in, Options{})
			same(t, sketch(p), test.want)
			for _, step := range p.Spec.Steps {
				waits := step.Action.Manual != nil || step.Action.EditPin != nil && test.pin.Via == "pull-request"
				if waits != (step.Duration.Deadline == nil) {
					t.Errorf("%s has the deadline %v", step.ID, step.Duration.Deadline)
				}
			}
		})
	}
}

func TestExpectationsHoldAtEachStart(t *testing.T) {
	lids := definition("Lid", "v1")
	p := made(t, inputOf(seen(change("kiln", objects(pots, lids, web), objects(potsOfV2, otherWeb)), 0)), Options{})
	same(t, sketch(p), "kiln-back-up kiln-delete-pots +kiln-recreate-web +!kiln-upgrade")
	const start = `{"kubeVersion":"1.34","release":{"version":"1.0.0","revision":7},`
	same(t, p.Spec.Steps[0].Expect, start+`"unused":["pots.example.org","lids.example.org"]}`)
	same(t, p.Spec.Steps[1].Expect.Objects[0].UID, "uid-pots.example.org")
	same(t, p.Spec.Steps[2].Expect, `{"kubeVersion":"1.34","objects":[{"apiVersion":"apps/v1","kind":"Deployment",`+
		`"namespace":"apps","name":"web","uid":"uid-web"}],"unused":["lids.example.org"]}`)
	same(t, p.Spec.Steps[3].Expect, `{"kubeVersion":"1.34","unused":["lids.example.org"]}`)
	same(t, p.Spec.Steps[2].Impact.Outages[0].Name, "web")
}

func TestHopsExpectEachOther(t *testing.T) {
	in := inputOf(change("kiln", objects(web), objects(newWeb)))
	second := change("kiln", objects(newWeb), objects(web))
	second.From, second.To.Version = in.Moves[0].Change.To, "2.0.0"
	in.Moves[0].Hops = append(in.Moves[0].Hops, moveOf(assess.Assess(assess.Input{Change: second})).Hops...)
	in.Moves[0].Pin = &v1alpha1.EditPin{File: "helmfile.yaml", From: "~1.0", Via: "edit"}
	p := made(t, in, Options{})
	same(t, sketch(p), "kiln-1.1.0-pin kiln-1.1.0-upgrade kiln-2.0.0-pin kiln-2.0.0-upgrade")
	same(t, p.Spec.Steps[0].Action.EditPin.From+" "+p.Spec.Steps[2].Action.EditPin.From, "~1.0 1.1.0")
	same(t, p.Spec.Steps[2].Expect.Release, `{"version":"1.1.0"}`)
}

func TestWhatIsKeptIsNotLost(t *testing.T) {
	in := inputOf(change("kiln", objects(claim), objects()))
	upgrade := stepOf(t, made(t, in, Options{}), "kiln-upgrade")
	same(t, upgrade.Action.Upgrade.WayBack.Outlook, "clean")
	mentions(t, upgrade.Constraints, "copy them over")

	p := made(t, accepting(t, in, "data-deleted"), Options{})
	same(t, sketch(p), "!kiln-upgrade")
	same(t, p.Spec.Accepted, `["data-deleted:kiln"]`)
}

func TestAFieldConflictIsAChoice(t *testing.T) {
	c := seen(change("kiln", objects(web), objects(newWeb)), 0)
	c.Live.DryRuns = map[component.Key]component.DryRun{
		web.Key(): {Conflicts: []component.FieldConflict{{Manager: "kubectl", Field: "spec.replicas"}}},
	}
	p := made(t, inputOf(c), Options{})
	same(t, sketch(p), "#kiln-field-conflict kiln-upgrade")
	same(t, p.Spec.Steps[1].Action.Upgrade.ForceConflicts, "false")
	p = made(t, accepting(t, inputOf(c), "field-conflict"), Options{})
	same(t, p.Spec.Steps[0].Action.Upgrade.ForceConflicts, "true")
}

func TestPeopleComeFirst(t *testing.T) {
	ignoring := change("shop", objects(), objects())
	ignoring.Probes.Ignored = []component.IgnoredValue{{Key: "days"}}
	in := inputOf(change("cart", objects(web), objects(newWeb)), change("kiln", objects(), objects()), ignoring)
	kiln := &in.Moves[1].Hops[0]
	kiln.Standing, kiln.Record.Verdict = component.Manual, component.Manual
	kiln.Record.Steps = []component.Step{{Description: "Cool it."}, {ID: "upgrade"}, {Description: "Fire it."}}
	kiln.Record.Crossed = []*record.Transition{{
		Impact: &record.Impact{Users: "major", Info: []string{"No firing starts."}}, ETA: 3600e9,
		Checks: []record.Check{{APIVersion: "example.org/v1", Kind: "Pot", Expression: "true"}},
	}}
	p := made(t, in, Options{})
	same(t, sketch(p), "#shop-values-ignored kiln-before cart-upgrade kiln-upgrade kiln-after shop-upgrade")
	same(t, stepOf(t, p, "kiln-after").Action.Manual.Instructions, "Fire it.")
	mentions(t, p.Spec.Steps[0].Constraints, "Confirming cannot mend", "--accept values-ignored:shop")
	upgrade := stepOf(t, p, "kiln-upgrade")
	same(t, upgrade.Impact, `{"users":"major","workloads":"none","info":["No firing starts."]}`)
	same(t, upgrade.Duration.Info, `["1h by its record"]`)
	same(t, upgrade.Checks, `[{"apiVersion":"example.org/v1","kind":"Pot","expression":"true"}]`)
}

func TestDoubtsNeedAccepting(t *testing.T) {
	input := func() Input {
		major, unread, branch := change("a", objects(), objects()), change("b", objects(), objects()), change("c", objects(), objects())
		major.Old.Chart.AppVersion, major.New.Chart.AppVersion = "1.0.0", "2.0.0"
		unread.New, branch.To.Version = nil, "main"
		in := inputOf(major, unread, branch)
		in.Incomplete = true
		return in
	}
	_, _, err := Make(input(), Options{})
	open, is := errors.AsType[*Unaccepted](err)
	if !is {
		t.Fatal(err)
	}
	same(t, open.Words, `["incomplete","major-version:a","not-analysed:b","unversioned:c"]`)
	_, waivers, _ := ParseAcceptances(open.Words)
	same(t, made(t, accepting(t, input(), open.Words...), Options{Waivers: waivers}).Spec.Accepted, string(asJSON(open.Words)))

	if _, _, err := ParseAcceptances([]string{"not-analysed:"}); err == nil {
		t.Error("an empty name accepted every component")
	}
}

func TestRefusedValues(t *testing.T) {
	c := change("kiln", objects(web), objects())
	c.New.Refusal = &component.Refusal{Reasons: []component.RefusedValue{{Key: "size", Message: "too large"}}}
	same(t, sketch(made(t, inputOf(c), Options{})), "#kiln-values-rejected")

	// Where both sides refuse them, they are not the ones in use. The move must not drop out of the plan.
	c.Old.Refusal = c.New.Refusal
	in := inputOf(c)
	in.Moves[0].Hops[0].Standing = component.Manual
	_, _, err := Make(in, Options{})
	mentions(t, err, "--accept not-analysed:kiln")
}

func TestADoubtBesideAnErrorWaitsForAPerson(t *testing.T) {
	c := change("kiln", objects(claim), objects())
	c.Old.Chart.AppVersion, c.New.Chart.AppVersion = "1.0.0", "2.0.0"
	same(t, sketch(made(t, inputOf(c), Options{})), "kiln-major-version kiln-keep kiln-upgrade")
}

func TestNodesComeAfterWhatCanGoFirst(t *testing.T) {
	early, late := change("old", objects(), objects()), change("new", objects(), objects())
	late.New.Chart.KubeVersion = ">=1.35.0"
	early.Cluster.ToKubeVersion, late.Cluster.ToKubeVersion = "1.35", "1.35"
	in := inputOf(early, late)
	in.Nodes = []v1alpha1.Step{newStep("k8s", "Nodes", "")}
	in.Nodes[0].Action.Manual = &v1alpha1.Manual{Instructions: "Upgrade the control plane."}
	p := made(t, in, Options{})
	same(t, sketch(p), "old-upgrade k8s new-upgrade")
	same(t, p.Spec.Steps[0].Expect.KubeVersion+" "+p.Spec.Steps[2].Expect.KubeVersion, "1.34 1.35")
}

func TestNames(t *testing.T) {
	in := inputOf(change("kiln", objects(), objects()))
	same(t, made(t, in, Options{Cluster: "arn:aws:eks:eu-west-1:1:cluster/Prod_1"}).Name,
		"arn-aws-eks-eu-west-1-1-cluster-prod-1-kiln-1.1.0")
	long, longer := made(t, in, Options{Cluster: strings.Repeat("a.", 120)}), made(t, in, Options{Cluster: strings.Repeat("a.", 121)})
	if len(long.Name) > MaxName || long.Name == longer.Name {
		t.Errorf("%s\n%s", long.Name, longer.Name)
	}
	twin := change("kiln", objects(), objects())
	twin.From.Namespace, twin.To.Namespace = "other", "other"
	same(t, sketch(made(t, inputOf(in.Moves[0].Change, twin), Options{})), "kiln-apps-upgrade kiln-other-upgrade")
}

func TestTheClusterSettlesARecordsStep(t *testing.T) {
	records, err := record.Load("testdata/settled")
	if err != nil {
		t.Fatal(err)
	}
	notes := "## Upgrading\n\n### To 1.1.0\n\nYou must cool the kilns first.\n"
	failed := hazard.FailedCheck("kilns-cold", "No Kiln fires.", component.Sample{Count: 1, Names: []string{"big"}})
	for name, test := range map[string]struct {
		live   *component.Live
		notes  string
		failed []component.Finding
		want   string
	}{
		"the check holds":       {&component.Live{}, notes, nil, "kiln-upgrade"},
		"no cluster":            {nil, notes, nil, "kiln-before kiln-upgrade"},
		"something is not seen": {&component.Live{Skipped: []string{"the Kilns"}}, notes, nil, "kiln-before kiln-upgrade"},
		"the check fails":       {&component.Live{}, notes, []component.Finding{failed}, "kiln-incompatible kiln-before kiln-upgrade"},
		"a note that the record lacks": {
			&component.Live{}, strings.Replace(notes, "1.1.0", "1.0.5", 1), nil, "kiln-upstream-notes kiln-upgrade",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := change("kiln", objects(), objects())
			c.From.Version, c.To.Version, c.Live = "1.0.0", "1.1.0", test.live
			c.New.Chart.Documents = []component.Document{{Name: "README.md", Text: test.notes}}
			in := inputOf(c)
			in.Moves[0].Hops[0].Assessment = assess.Assess(assess.Input{Change: c, Record: records.For(*c.To), FailedChecks: test.failed})
			p := made(t, in, Options{})
			same(t, sketch(p), test.want)
			if checks := stepOf(t, p, "kiln-upgrade").Checks; len(checks) != 1 {
				t.Errorf("the gate has the checks %v", checks)
			}
		})
	}
}
