package plan

import (
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/record"
)

// Work is what the findings of a hop come to.
type work struct {
	fixes  []fix
	chores []*chore
	// advice loses nothing if it is ignored.
	advice []string
	// doubts are the warnings that no fix settles.
	doubts []component.Finding
	// unused names the CRDs that are taken to have no objects.
	unused                     []string
	serverSide, forceConflicts bool
}

// A fix is one that stile carries out, with the finding that it is for.
type fix struct {
	component.Fix
	cause component.Finding
}

func (l *leg) triage() (w work) {
	for _, finding := range l.Findings {
		switch {
		case finding.Accepted:
			// To accept a conflict is to choose the chart's value.
			w.forceConflicts = w.forceConflicts || hasFix(finding, component.ForceConflicts)
			continue
		case finding.Severity != component.Note && l.digested(finding):
			w.advice = add(w.advice, finding.Message)
		case finding.Severity != component.Note:
			w.take(finding, func(f component.Fix) component.FixKind { return l.meaning(finding, f) }, l.vouchedFor())
		}
		if finding.Unused {
			w.unused = add(w.unused, finding.Object.Name)
		}
	}
	if obstacle := l.journey.Obstacle; obstacle != nil && l.place == 0 {
		w.chores = slices.Insert(w.chores, 0, &chore{
			title: "it cannot be planned yet", blocks: true, causes: []string{obstacle.Cause},
			steps: []component.Step{{Description: obstacle.Instructions, Run: obstacle.Run}},
		})
	}
	w.chores = append(w.chores, l.recordChores()...)
	return w
}

// digested reports whether a finding is a chart's upgrade note for which the record has steps, which speak for it.
func (l *leg) digested(finding component.Finding) bool {
	return l.Record.Verdict == component.Manual &&
		slices.ContainsFunc(l.Record.Crossed, func(t *record.Transition) bool {
			return t.Verdict == component.Manual && t.IsAt(finding.Version)
		})
}

// settled reports whether the cluster shows that a record's step asks for nothing. What its hazards find has steps
// of its own, and its checks stand at the gate.
func (l *leg) settled(step component.Step) bool {
	return len(step.SettledBy) > 0 && l.Change.Live != nil && len(l.Change.Live.Skipped) == 0 &&
		!slices.ContainsFunc(l.Findings, func(f component.Finding) bool {
			check, isCheck := strings.CutPrefix(f.Field, "checks.")
			return isCheck && !f.Accepted && slices.Contains(step.SettledBy, check)
		})
}

func (l *leg) vouchedFor() bool { return l.Record.Verdict == component.Safe }

func hasFix(finding component.Finding, kinds ...component.FixKind) bool {
	return slices.ContainsFunc(finding.Steps, func(s component.Step) bool { return slices.Contains(kinds, s.Fix.Kind) })
}

// meaning returns a fix's kind, unless this is a case in which stile must not or cannot carry it out.
func (l *leg) meaning(finding component.Finding, f component.Fix) component.FixKind {
	count, counted := l.count(f.Object.Name)
	switch {
	case f.Kind == component.Delete && f.Object.IsCRD() && (!counted || count > 0),
		f.Kind == component.ForceConflicts,
		f.Kind == component.Uninstall && l.Change.To != nil:
		return component.Replan
	case l.Change.Idle && f.Kind == component.Implied,
		f.Kind == component.Recreate && finding.Severity != component.Error,
		f.Kind == component.ApplyCRDs && l.Target.Digest == "",
		f.Kind == component.ApplyServerSide && l.journey.Pin != nil:
		return component.ByHand
	}
	return f.Kind
}

// take shares a finding's steps out between stile and a person.
func (w *work) take(finding component.Finding, meaning func(component.Fix) component.FixKind, vouchedFor bool) {
	var (
		backUps, mends []fix
		byHand         []component.Step
		advice         []string
		blocks         = finding.Blocks
	)
	for _, step := range finding.Steps {
		switch meaning(step.Fix) {
		case component.Replan:
			blocks = true
		case component.ByHand:
			byHand = append(byHand, step)
		case component.Optional:
			advice = append(advice, about(finding, step.Description))
		case component.BackUpObject, component.BackUpInstances:
			backUps = append(backUps, fix{step.Fix, finding})
		default:
			mends = append(mends, fix{step.Fix, finding})
		}
	}
	settled := !blocks && len(byHand) == 0 && len(mends) > 0
	if !settled && finding.Severity == component.Warning {
		if vouchedFor {
			w.advice = add(w.advice, about(finding, finding.Message))
			return
		}
		w.doubts = append(w.doubts, finding)
	}
	switch {
	case blocks:
		w.choreFor(finding, true, false).addSteps(finding.Steps...)
		return
	case settled:
		w.fixes = append(w.fixes, backUps...)
	case len(byHand) == 0:
		w.choreFor(finding, false, false).backUp(backUps)
	}
	for _, step := range byHand {
		c := w.choreFor(finding, false, step.When == component.After && step.Fix.Kind == component.ByHand)
		c.addSteps(step)
		c.backUp(backUps)
	}
	w.fixes, w.advice = append(w.fixes, mends...), add(w.advice, advice...)
	if slices.ContainsFunc(mends, func(f fix) bool { return f.Kind == component.ApplyServerSide }) {
		// Where the release is known to be patched, forcing takes no field that the patch would have left.
		w.serverSide, w.forceConflicts = true, w.forceConflicts || finding.Severity == component.Error
	}
}

// of returns the fixes of some kinds.
func (w *work) of(kinds ...component.FixKind) []fix {
	return slices.DeleteFunc(slices.Clone(w.fixes), func(f fix) bool { return !slices.Contains(kinds, f.Kind) })
}

// kept reports whether a fix saves an object from deletion.
func (w *work) kept(ref component.Ref) bool {
	return slices.ContainsFunc(w.fixes, func(f fix) bool { return f.Kind == component.Keep && f.Object.Key() == ref.Key() })
}
