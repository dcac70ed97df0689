package record

import (
	"slices"

	"stile.dev/stile/internal/component"
)

// A ruling is what a record decides about a jump forward, before it is put in words.
type ruling struct {
	verdict component.Verdict
	reason  string
	// by are the transitions that the verdict rests on, the lowest first.
	by []*Transition
}

func blocked(reason string, by ...*Transition) ruling { return ruling{component.Blocked, reason, by} }

func (f *File) judge(j jump) ruling {
	crossed := f.boundaries(j)
	switch {
	case j.from.Equal(j.to):
		return ruling{component.Unknown, noBoundaryCrossed, nil}
	case !f.withinStepLimit(j):
		return blocked(stepLimit)
	case f.builtIn:
		return f.judgeSoftly(crossed, j)
	case len(crossed) == 0:
		return f.judgeNone(j, component.Blocked)
	case len(crossed) == 1:
		return judgeOne(crossed[0], j)
	default:
		return judgeSeveral(crossed, j)
	}
}

func (f *File) judgeNone(j jump, pastCeiling component.Verdict) ruling {
	if top := f.highest(); top != nil && top.To.over(j.to) {
		return ruling{pastCeiling, beyondCeiling, []*Transition{top}}
	}
	return ruling{component.Unknown, noBoundaryCrossed, nil}
}

func judgeOne(t *Transition, j jump) ruling {
	switch {
	case t.From.Holds(j.from) && t.To.over(j.to):
		return blocked(beyondCeiling, t)
	case t.From.Holds(j.from):
		return ruling{t.verdict(), recorded, []*Transition{t}}
	case t.verdict() == component.Blocked:
		return blocked(recordBlocks, t)
	default:
		return blocked(undefinedOrigin, t)
	}
}

func judgeSeveral(crossed []*Transition, j jump) ruling {
	if blocking := withVerdict(crossed, component.Blocked); len(blocking) > 0 {
		return blocked(recordBlocks, blocking[0])
	}
	verdict, by := component.Safe, crossed
	if manual := withVerdict(crossed, component.Manual); len(manual) > 0 {
		verdict, by = component.Manual, manual
	}
	if verdict == component.Manual && len(by) > 1 || !spans(by, j) {
		return blocked(multipleBoundaries, crossed...)
	}
	if stop := missedStop(crossed, j); stop != nil {
		return blocked(requiredStop, stop)
	}
	return ruling{verdict, recorded, by}
}

// spans reports whether the lowest transition holds the origin and the highest reaches the target.
func spans(transitions []*Transition, j jump) bool {
	return transitions[0].From.Holds(j.from) && !transitions[len(transitions)-1].To.over(j.to)
}

// judgeSoftly is for built-in records. They age, so only what upstream demands blocks, and what they do not cover
// is left to the findings.
func (f *File) judgeSoftly(crossed []*Transition, j jump) ruling {
	// A transition from versions that the cluster has left behind asks nothing of it.
	ahead := slices.DeleteFunc(slices.Clone(crossed), func(t *Transition) bool { return t.From.over(j.from) })
	blocking, manual := withVerdict(ahead, component.Blocked), withVerdict(ahead, component.Manual)
	switch stop := missedStop(ahead, j); {
	case stop != nil:
		return blocked(requiredStop, stop)
	case len(blocking) > 0 && blocking[0].From.Holds(j.from):
		return blocked(recorded, blocking[0])
	case len(blocking) > 0:
		return blocked(recordBlocks, blocking[0])
	case len(manual) > 0:
		return ruling{component.Manual, recorded, manual}
	case len(ahead) == 0:
		return f.judgeNone(j, component.Unknown)
	case len(ahead) == len(crossed) && spans(crossed, j):
		return ruling{component.Safe, recorded, crossed}
	case ahead[len(ahead)-1].To.over(j.to):
		return ruling{component.Unknown, beyondCeiling, ahead[len(ahead)-1:]}
	default:
		return ruling{component.Unknown, undefinedOrigin, crossed[:1]}
	}
}
