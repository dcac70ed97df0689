package worker

import (
	"bytes"
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"stile.dev/stile/internal/valuepath"
)

// mentions knows which templates speak of which names. It only guides probes to where they are likely to show
// something, so it reads the templates' text loosely; what is reported is always seen in a render.
type mentions struct {
	// units lists, for a field's name or two names with a dot, the files and defined templates that hold it.
	units map[string][]string
	// callers lists, for a quoted text, the units that hold it: those that include the template of that name.
	callers map[string][]string
	// compared lists, for a field's name, the quoted texts beside it in a comparison.
	compared map[string][]string
	// references lists the paths that follow .Values, by file.
	references map[string][]string
	reached    map[string]map[string]bool
}

func indexMentions(sources map[string][]byte) *mentions {
	m := &mentions{
		units: map[string][]string{}, callers: map[string][]string{}, compared: map[string][]string{},
		references: map[string][]string{}, reached: map[string]map[string]bool{},
	}
	for name, source := range sources {
		unit := name
		for action := range actions(source) {
			chains, texts := tokens(action)
			if strings.HasPrefix(strings.TrimLeft(action, "- \t\n"), "define") && len(texts) > 0 {
				unit = texts[0]
				// The text after a definition's end is taken for part of it, so its file stands as a caller.
				note(m.callers, unit, name)
			}
			compares := strings.Contains(action, "eq ") || strings.Contains(action, "ne ") || strings.Contains(action, "has ")
			for _, text := range texts {
				note(m.callers, text, unit)
				note(m.units, text, unit)
			}
			for _, chain := range chains {
				m.noteChain(chain, unit)
				if _, reference, found := strings.Cut(chain, ".Values."); found {
					note(m.references, name, reference)
				}
				if last := chain[strings.LastIndexByte(chain, '.')+1:]; compares {
					m.compared[last] = append(m.compared[last], texts...)
				}
			}
		}
	}
	return m
}

func note(lists map[string][]string, key, item string) {
	if list := lists[key]; len(list) == 0 || list[len(list)-1] != item {
		lists[key] = append(list, item)
	}
}

func (m *mentions) noteChain(chain, unit string) {
	previous := 0
	for start := 1; start < len(chain); {
		end := start + strings.IndexByte(chain[start:]+".", '.')
		note(m.units, chain[start:end], unit)
		if previous > 0 {
			note(m.units, chain[previous:end], unit)
		}
		previous, start = start, end+1
	}
}

// actions yields what stands between double braces.
func actions(source []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			var action []byte
			var found bool
			if _, source, found = bytes.Cut(source, []byte("{{")); !found {
				return
			}
			if action, source, _ = bytes.Cut(source, []byte("}}")); !yield(string(action)) {
				return
			}
		}
	}
}

// tokens returns the chains of fields in an action, such as .Values.image.tag, and its quoted texts.
func tokens(action string) (chains, texts []string) {
	for i := 0; i < len(action); i++ {
		end := i + 1
		switch action[i] {
		case '"':
			end += strings.IndexByte(action[end:]+`"`, '"')
			texts, i = append(texts, action[i+1:end]), end
		case '.':
			for end < len(action) && (action[end] == '.' || isWordByte(action[end])) {
				end++
			}
			chains, i = append(chains, action[i:end]), end-1
		}
	}
	return chains, texts
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// reach returns the units that hold a term, themselves or in what they include.
func (m *mentions) reach(term string) map[string]bool {
	if m.reached[term] == nil {
		found := map[string]bool{}
		for queue := slices.Clone(m.units[term]); len(queue) > 0; queue = queue[1:] {
			if unit := queue[0]; !found[unit] {
				found[unit] = true
				queue = append(queue, m.callers[unit]...)
			}
		}
		m.reached[term] = found
	}
	return m.reached[term]
}

// likeliest returns up to count of the files, those that speak most of a key first. Small output wins a tie.
func (m *mentions) likeliest(
	key valuepath.Path,
	files []*templateFile,
	texts map[string]string,
	count int,
) []*templateFile {
	scores := map[*templateFile]float64{}
	var ranked []*templateFile
	var place valuepath.Path
	var terms []map[string]bool
	for _, file := range files {
		if !key.Under(file.place) && key[0] != "global" {
			continue
		}
		if terms == nil || !slices.Equal(place, file.place) {
			place, terms = file.place, m.terms(key, file.place)
		}
		for _, reach := range terms {
			if reach[file.name] {
				scores[file] += 1 / float64(len(reach)) // a rare term says more
			}
		}
		if strings.Contains(path.Dir(file.name), "/tests") {
			scores[file] /= 2
		}
		if scores[file] > 0 {
			ranked = append(ranked, file)
		}
	}
	size := func(file *templateFile) uint { return uint(len(texts[file.name]) - 1) } // no output sorts last
	slices.SortStableFunc(ranked, func(a, b *templateFile) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(size(a), size(b)))
	})
	return ranked[:min(count, len(ranked))]
}

// terms returns the reach of each name and pair of names in a key, as the templates of the chart at a place write it.
func (m *mentions) terms(key, place valuepath.Path) (terms []map[string]bool) {
	if key.Under(place) {
		key = key[len(place):]
	}
	parent := "Values"
	for _, name := range key.Keys() {
		terms, parent = append(terms, m.reach(name), m.reach(parent+"."+name)), name
	}
	return terms
}
