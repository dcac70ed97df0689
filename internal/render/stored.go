package render

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/render/worker"
	"stile.dev/stile/internal/valuepath"
)

// probeStored finds the keys that shape nothing in the new chart, and whose values the stored manifest shows in
// fields that the new render has lost.
func probeStored(
	ctx context.Context, seat *seat, next side, c Comparison, values component.Values,
) (probes component.ValueProbes, _ error) {
	f := funnel{keys: keysSetInBoth(values, next.chosen())}
	f.ask(ctx, seat, next, worker.Question{Task: worker.FindUnread})
	if len(f.keys) == 0 && len(f.untried) == 0 {
		return probes, f.err
	}
	lost, brought := lostFacts(c.Old.Objects, c.New.Objects), lostFacts(c.New.Objects, c.Old.Objects)
	var shown []worker.Effect
	var unproved []valuepath.Setting
	for _, key := range f.keys {
		// A value that turns up again in another field has moved with it, whichever key put it there.
		if effect := traces(key, lost); len(effect.Lost) > len(traces(key, brought).Lost) {
			shown = append(shown, effect)
		} else {
			unproved = append(unproved, key)
		}
	}
	f.keep(shown)
	f.ask(ctx, seat, next, worker.Question{Task: worker.ProveIgnored, Effects: shown})
	probes.Ignored = ignoredValues(f.effects)
	probes.Skipped = skippedKeys("Whether the installed chart read %s, for which the new one shows no use: "+
		"that chart is not at hand.", slices.Concat(unproved, f.untried))
	return probes, f.err
}

// lostFacts returns the facts of the old objects that the next ones lack.
func lostFacts(old, next []component.Object) (lost []worker.Fact) {
	withoutCRDs := func(objects []component.Object) []component.Object {
		return slices.DeleteFunc(slices.Clone(objects), component.Object.IsCRD)
	}
	kept := map[uint64]bool{}
	worker.EachFact(withoutCRDs(next), func(fact worker.Fact) { kept[fact.Hash()] = true })
	worker.EachFact(withoutCRDs(old), func(fact worker.Fact) {
		if !kept[fact.Hash()] {
			lost = append(lost, fact)
		}
	})
	return lost
}

// shortestTelling is the length from which a value is unlikely to be in a manifest by chance.
const shortestTelling = 8

// traces returns the facts that show a key's value. A short or plain one counts only beside the key's name.
func traces(key valuepath.Setting, facts []worker.Fact) worker.Effect {
	effect, value := worker.Effect{Setting: key}, key.Value
	if items, isList := value.([]any); isList && len(items) > 0 {
		value = items[0]
	}
	text, _, _ := strings.Cut(strings.TrimSpace(fmt.Sprint(value)), "\n")
	if number, isFloat := value.(float64); isFloat {
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if value == nil || value == false || text == "" {
		return effect
	}
	telling := len(text) >= shortestTelling &&
		strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	name, encoded := plainName(key.Path.Name()), base64.StdEncoding.EncodeToString([]byte(text))
	for _, fact := range facts {
		shows := holdsWord(fact.Text, text) || fact.Object.Kind == "Secret" && fact.Text == encoded
		if shows && (telling || namesKey(fact, name)) {
			effect.Lost, effect.Shaped = append(effect.Lost, fact.Hash()), fact.Object
		}
	}
	return effect
}

func namesKey(fact worker.Fact, name string) bool {
	field := strings.TrimSuffix(fact.Field, ".value")
	field = plainName(field[strings.LastIndexAny(field, ".[")+1:])
	// Every chart has many of these, so they say nothing of where a value came from.
	if name == "enabled" || name == "name" || name == "create" || name == "" {
		return false
	}
	return strings.Contains(field+" "+plainName(fact.Text), name) || field == "replicas" && name == "replicacount"
}

// plainName makes logLevel, log-level and LOG_LEVEL the same.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if !isWordRune(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// holdsWord reports whether a word is in a text, and not as a part of a longer one.
func holdsWord(text, word string) bool {
	joins := func(i int) bool { return 0 <= i && i < len(text) && (isWordRune(rune(text[i])) || text[i] == '.') }
	for from := 0; ; from++ {
		at := strings.Index(text[from:], word)
		if at < 0 {
			return false
		}
		if from += at; !joins(from-1) && !joins(from+len(word)) {
			return true
		}
	}
}
