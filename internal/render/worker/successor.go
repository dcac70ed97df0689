package worker

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/valuepath"
)

// A search looks for the keys that have taken over from ignored ones. Names choose what is tried; a successor
// is a key that does in this chart what the ignored one did in the old.
type search struct {
	*session
	places []place
	// end is the task's processor time at which the search stops. A finding stands without its successor.
	end time.Duration
}

// A place is a key that the chart has a default for or that its templates name.
type place struct {
	path  valuepath.Path
	words []string
	// fresh says that the old chart's values lack it. Open says that keys can be put under it.
	fresh, open bool
}

func (s *session) newSearch(known map[string]any) search {
	paths := map[string]valuepath.Path{}
	add := func(path valuepath.Path) {
		for end := range path {
			paths[path[:end+1].String()] = path[: end+1 : end+1]
		}
	}
	for _, leaf := range valuepath.Leaves(s.values) {
		add(leaf.Path)
	}
	eachChart(s.setup.chart, nil, func(sub *chartv2.Chart, at valuepath.Path) {
		for _, template := range sub.Templates {
			for _, reference := range s.executor.mentions().references[sub.ChartFullPath()+"/"+template.Name] {
				add(slices.Concat(at, valuepath.Of(strings.Split(reference, ".")...)))
			}
		}
	})
	found := search{session: s, end: s.server.spent() + s.server.Time/5}
	for _, key := range slices.Sorted(maps.Keys(paths)) {
		path := paths[key]
		value, _ := path.Get(s.values)
		_, old := path.Get(known)
		_, isMap := value.(map[string]any)
		_, isList := value.([]any)
		found.places = append(found.places, place{path, wordsOf(path), !old, value == nil || isMap || isList})
	}
	return found
}

var word = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)

func wordsOf(path valuepath.Path) []string {
	words := word.FindAllString(strings.Join(path.Keys(), " "), -1)
	for i := range words {
		words[i] = strings.TrimSuffix(strings.ToLower(words[i]), "s")
	}
	slices.Sort(words)
	return slices.Compact(words)
}

const mostCandidates = 12

// candidates returns the keys that are named most like one, with the rest of its path where a section has moved.
func (s search) candidates(key valuepath.Path) (paths []valuepath.Path) {
	type candidate struct {
		path  valuepath.Path
		score float64
	}
	var all []candidate
	for end := len(key); end > 0; end-- {
		head, words := key[:end], wordsOf(key[:end])
		for _, p := range s.places {
			sameName := strings.EqualFold(p.path.Name(), head.Name())
			if !p.fresh && !sameName || end < len(key) && !p.open || slices.Equal(p.path, head) {
				continue
			}
			shared := len(slices.DeleteFunc(slices.Clone(words), func(w string) bool { return !slices.Contains(p.words, w) }))
			score := float64(2*shared) / float64(len(words)+len(p.words)+1)
			for _, counts := range []bool{p.fresh, sameName, end == len(key)} {
				if counts {
					score += 0.3
				}
			}
			all = append(all, candidate{slices.Concat(p.path, key[end:]), score})
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	for _, c := range all {
		value, _ := c.path.Get(s.values)
		fields, _ := value.(map[string]any)
		repeated := slices.ContainsFunc(paths, func(path valuepath.Path) bool { return slices.Equal(path, c.path) })
		if len(fields) == 0 && !repeated {
			if paths = append(paths, c.path); len(paths) == mostCandidates {
				break
			}
		}
	}
	return paths
}

// successor returns the key whose alteration has most nearly the effect, or nil.
func (s search) successor(effect Effect) (best valuepath.Path) {
	value, alteration := effect.Setting.Value, effect.Alteration.Value
	if effect.Alteration.Path == nil {
		alteration = altered(value)
	}
	gained, lost, bestScore := setOf(effect.Gained), setOf(effect.Lost), 0.0
	for _, path := range s.candidates(effect.Setting.Path) {
		if s.server.spent() > s.end || bestScore == 1 {
			break
		}
		files := s.inOrder(s.likeliest(settings{{Path: path}}, likelyFiles))
		with := s.try(settings{{Path: path, Value: value}}, files)
		other := s.try(settings{{Path: path, Value: alteration}}, files)
		if with.failed || other.failed {
			continue
		}
		// Each outcome holds only the files that it changed.
		from, to := s.factsAfter(with, other), s.factsAfter(other, with)
		gains, losses := to.without(from), from.without(to)
		shared, wanted := gained.count(gains)+lost.count(losses), len(gained)+len(lost)
		score := float64(2*shared) / float64(wanted+len(gains)+len(losses))
		if shared > 0 && 3*shared >= min(wanted, len(gains)+len(losses)) && score > bestScore {
			best, bestScore = path, score
		}
	}
	return best
}

// namesake is for a chart whose objects were renamed too. It returns the one new key with the name of the ignored
// one that shapes the same kind of object, or nil.
func (s search) namesake(effect Effect) (found valuepath.Path) {
	key, value := effect.Setting.Path, effect.Setting.Value
	if isSwitch(value) || key.Name() == "name" || s.server.spent() > s.end {
		return nil
	}
	for _, p := range s.places {
		if p.fresh && strings.EqualFold(p.path.Name(), key.Name()) {
			if found != nil {
				return nil
			}
			found = p.path
		}
	}
	if found == nil {
		return nil
	}
	trial := settings{{Path: found, Value: altered(value)}}
	result := s.try(trial, s.inOrder(s.likeliest(trial, likelyFiles)))
	if !slices.ContainsFunc(result.after, func(o component.Object) bool { return o.Kind == effect.Shaped.Kind }) {
		return nil
	}
	return found
}

// factsAfter returns the facts of an outcome, over the files that it or the other changed.
func (s search) factsAfter(one, other outcome) factSet {
	objects := slices.Clone(one.after)
	for _, name := range other.changed {
		if !slices.Contains(one.changed, name) {
			objects = append(objects, s.shapes(name)...)
		}
	}
	return factsOf(objects)
}
