package record

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/secret"
)

// DraftInput is one analysed upgrade.
type DraftInput struct {
	Component, Chart, Repository, From, To string
	// Findings holds what was found under each deployer that was analysed.
	Findings map[component.Deployer][]component.Finding
	// OneWay says that the upgrade cannot be rolled back.
	OneWay bool
}

const draftHeader = `# A draft from stile's findings. It never says safe, because no container ran.
# Read upstream's notes, correct the steps, and add references.
`

// Draft writes a record with one transition, manual or blocked, that passes lint.
func Draft(in DraftInput) ([]byte, error) {
	t, err := draftTransition(in)
	if err != nil {
		return nil, err
	}
	f := File{
		APIVersion: stileFormat, Kind: recordKind, Component: cmp.Or(in.Component, in.Chart), Transitions: []Transition{t},
	}
	if !componentName.MatchString(f.Component) {
		f.Component = kebab(f.Component)
	}
	if f.Component == "" {
		return nil, errors.New("a record needs the name of its component")
	}
	if in.Chart != "" {
		f.Charts = []Chart{{Name: in.Chart}}
		if hasAddress(in.Repository) {
			f.Charts[0].Repositories = []string{secret.WithoutLogin(in.Repository)}
		}
	}
	text := bytes.NewBufferString(draftHeader)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(f), encoder.Close()); err != nil {
		return nil, err
	}
	return text.Bytes(), nil
}

func draftTransition(in DraftInput) (t Transition, err error) {
	j, ok := newJump(in.From, in.To)
	if !ok || !j.from.LessThan(j.to) {
		return t, fmt.Errorf("a record describes a move to a higher version, and %q to %q is not one", in.From, in.To)
	}
	from, _, _ := strings.Cut(j.from.String(), "+")
	to, _, _ := strings.Cut(j.to.String(), "+")
	if t.From, err = parseRange(">=" + from + " <" + to); err != nil {
		return t, err
	}
	if t.To, err = parseRange(to); err != nil {
		return t, err
	}
	var all []component.Finding
	for _, deployer := range component.Deployers {
		all = append(all, weighty(in.Findings[deployer])...)
	}
	t.Claim = Claim{Verdict: component.Manual, Summary: draftSummary(all), StepsByDeployer: draftGroups(in, to)}
	if slices.ContainsFunc(all, func(f component.Finding) bool { return f.Blocks }) {
		t.Verdict = component.Blocked
	}
	if in.OneWay {
		t.Reversible = new(false)
	}
	return t, nil
}

// weighty returns the findings above a note.
func weighty(findings []component.Finding) []component.Finding {
	isNote := func(f component.Finding) bool { return f.Severity == component.Note }
	return slices.DeleteFunc(slices.Clone(findings), isNote)
}

func draftSummary(findings []component.Finding) string {
	var hazards []string
	for _, finding := range findings {
		hazards = append(hazards, finding.Hazard)
	}
	if len(hazards) == 0 {
		return "The charts show no hazard, and no one has run this upgrade yet."
	}
	slices.Sort(hazards)
	return "The charts show " + component.Join(slices.Compact(hazards), "and") + "."
}

// draftGroups merges the deployers whose steps are the same. The largest group becomes the remainder.
func draftGroups(in DraftInput, to string) (groups []StepGroup) {
	for _, deployer := range component.Deployers {
		findings, analysed := in.Findings[deployer]
		steps := draftSteps(weighty(findings), analysed, to)
		i := slices.IndexFunc(groups, func(g StepGroup) bool { return g.suits(deployer, steps) })
		if i < 0 {
			i, groups = len(groups), append(groups, StepGroup{Steps: steps})
		}
		groups[i].Deployers = append(groups[i].Deployers, deployer)
	}
	slices.SortStableFunc(groups, func(a, b StepGroup) int { return cmp.Compare(len(a.Deployers), len(b.Deployers)) })
	groups[len(groups)-1].Deployers = nil
	return groups
}

// suits reports whether the group has a deployer's steps. Reasons name their deployer, so they are not compared:
// those of one deployer that runs Helm hold for the others.
func (g StepGroup) suits(deployer component.Deployer, steps []Step) bool {
	runsHelm := func(d component.Deployer) bool { return component.Component{Deployer: d}.Behaviour().Stores }
	return slices.EqualFunc(g.Steps, steps, func(a, b Step) bool {
		if runsHelm(g.Deployers[0]) && runsHelm(deployer) {
			a.Reason = b.Reason
		}
		return reflect.DeepEqual(a, b)
	})
}

func draftSteps(findings []component.Finding, analysed bool, to string) []Step {
	var before, after []Step
	if !analysed {
		before = []Step{{ID: "check", Description: "Run stile check with this deployer and take the steps that it prints."}}
	} else if len(findings) == 0 {
		before = []Step{{ID: "read-notes", Description: "Read upstream's notes up to " + to + "."}}
	}
	for _, finding := range findings {
		for _, step := range stepsFrom(finding) {
			if step.When == component.After {
				after = appendNew(after, step)
			} else {
				before = appendNew(before, step)
			}
		}
	}
	return withUniqueIDs(slices.Concat(before, []Step{{ID: "upgrade", Description: "Upgrade to " + to + "."}}, after))
}

func stepsFrom(finding component.Finding) (steps []Step) {
	why := finding.Message
	if finding.Object.Name != "" {
		why = finding.Object.String() + ": " + why
	}
	for _, s := range finding.Steps {
		// A record's texts are read without the space around them.
		steps = append(steps, Step{
			ID: s.ID, Description: cmp.Or(strings.TrimSpace(s.Description), why), Reason: cmp.Or(s.Reason, why),
			Run: strings.TrimSpace(s.Run), When: s.When,
		})
	}
	if len(steps) == 0 {
		return []Step{{ID: finding.Hazard, Description: cmp.Or(finding.Headline, "Review this finding."), Reason: why}}
	}
	return steps
}

// appendNew leaves out a step that several findings share.
func appendNew(steps []Step, step Step) []Step {
	same := func(s Step) bool { return s.Run != "" && s.Run == step.Run || reflect.DeepEqual(s, step) }
	if slices.ContainsFunc(steps, same) {
		return steps
	}
	return append(steps, step)
}

func withUniqueIDs(steps []Step) []Step {
	taken := map[string]bool{}
	for i := range steps {
		stem := cmp.Or(kebab(steps[i].ID), "step")
		id := stem
		for n := 2; taken[id]; n++ {
			id = fmt.Sprintf("%s-%d", stem, n)
		}
		steps[i].ID, taken[id] = id, true
	}
	return steps
}
