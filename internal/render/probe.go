package render

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/render/worker"
	"stile.dev/stile/internal/valuepath"
	"stile.dev/stile/internal/yamlfile"
)

// probe finds the user's keys that the new chart ignores, and the defaults that changed under them.
func (p pair) probe(ctx context.Context) (probes component.ValueProbes, err error) {
	if p.old.own.Digest() == p.next.own.Digest() {
		return probes, nil
	}
	oldChosen, nextChosen := p.old.chosen(), p.next.chosen()
	ignored, untried, err := p.findIgnored(ctx, keysSetInBoth(oldChosen, nextChosen))
	if err != nil {
		return probes, err
	}
	probes.Ignored = ignoredValues(ignored)
	probes.Skipped = skippedKeys(
		"Whether the new chart still reads %s: the probes were refused or ran out of time.",
		untried,
	)
	probes.Defaults, err = p.findDefaults(ctx, yamlfile.MergeValues(oldChosen, nextChosen))
	return probes, err
}

// chosen returns the values that are the user's. Those of an umbrella chart are, as far as they reach its dependency.
func (s side) chosen() component.Values {
	if s.job.Dependency == "" {
		return s.Component.Values
	}
	all, reaching := yamlfile.MergeValues(s.Chart.Defaults(), s.Component.Values), component.Values{}
	for _, key := range []string{s.job.Dependency, "global"} {
		if value, set := all[key]; set {
			reaching[key] = value
		}
	}
	return reaching
}

func keysSetInBoth(old, next component.Values) []valuepath.Setting {
	return slices.DeleteFunc(valuepath.DeepLeaves(next), func(leaf valuepath.Setting) bool {
		_, setsNothing := leaf.Value.(map[string]any)
		_, wasSet := leaf.Path.Get(old)
		return setsNothing || !wasSet
	})
}

// A funnel puts questions about fewer and fewer keys. It asks nothing once no key is left, or after an error.
type funnel struct {
	keys    []valuepath.Setting
	effects []worker.Effect
	untried []valuepath.Setting
	err     error
}

func (f *funnel) ask(ctx context.Context, seat *seat, about side, question worker.Question) {
	if len(f.keys) == 0 || f.err != nil {
		f.effects = nil
		return
	}
	question.Settings = f.keys
	var reply *worker.Reply
	if reply, f.err = about.probe(ctx, seat, question); f.err == nil {
		f.keep(reply.Effects)
		f.untried = append(f.untried, reply.Untried...)
	}
}

func (f *funnel) keep(effects []worker.Effect) {
	f.keys, f.effects = nil, effects
	for _, effect := range effects {
		f.keys = append(f.keys, effect.Setting)
	}
}

func (p pair) findIgnored(ctx context.Context, keys []valuepath.Setting) ([]worker.Effect, []valuepath.Setting, error) {
	f := funnel{keys: keys}
	f.ask(ctx, p.nextSeat, p.next, worker.Question{Task: worker.FindUnread})
	f.ask(ctx, p.oldSeat, p.old, worker.Question{Task: worker.FindShaping})
	// A key is not the new chart's doing if the old one would ignore it too, with the new values on the new cluster.
	aligned := p.old
	aligned.job, aligned.Lookup = p.next.job, p.next.Lookup
	aligned.job.Chart, aligned.job.Dependency = p.old.job.Chart, p.old.job.Dependency
	aligned.job.ValuesFiles = p.old.job.ValuesFiles
	again := funnel{keys: f.keys, err: f.err}
	again.ask(ctx, p.oldSeat, aligned, worker.Question{Task: worker.FindShaping})
	f.keep(append(again.effects, slices.DeleteFunc(f.effects, func(effect worker.Effect) bool {
		return !slices.ContainsFunc(again.untried, func(key valuepath.Setting) bool {
			return slices.Equal(key.Path, effect.Setting.Path)
		})
	})...))
	f.err = again.err
	f.ask(
		ctx,
		p.nextSeat,
		p.next,
		worker.Question{Task: worker.ProveIgnored, Effects: f.effects, Known: p.oldResult.values},
	)
	return f.effects, f.untried, f.err
}

func ignoredValues(effects []worker.Effect) (ignored []component.IgnoredValue) {
	for _, effect := range effects {
		ignored = append(ignored, component.IgnoredValue{
			Key: effect.Setting.Path.String(), Successor: effect.Successor, Shaped: effect.Shaped,
		})
	}
	slices.SortFunc(ignored, func(a, b component.IgnoredValue) int { return strings.Compare(a.Key, b.Key) })
	return ignored
}

const mostNamedKeys = 10

// skippedKeys returns one sentence about keys, or none for none.
func skippedKeys(format string, keys []valuepath.Setting) []string {
	if len(keys) == 0 {
		return nil
	}
	var names []string
	for _, key := range keys[:min(len(keys), mostNamedKeys)] {
		names = append(names, key.Path.String())
	}
	list := strings.Join(names, ", ")
	if more := len(keys) - len(names); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return []string{fmt.Sprintf(format, list)}
}
