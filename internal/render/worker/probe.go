package worker

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/valuepath"
)

type settings = []valuepath.Setting

func (s *session) probe(q Question) (reply Reply) {
	if s.failed != nil {
		return Reply{Untried: q.Settings}
	}
	s.untried = map[string]bool{}
	switch q.Task {
	case FindUnread:
		for _, setting := range s.findUnread(q.Settings) {
			reply.Effects = append(reply.Effects, Effect{Setting: setting})
		}
	case FindShaping:
		reply.Effects = s.findShaping(q.Settings)
	case ProveIgnored:
		reply.Effects = s.proveIgnored(q)
	default:
		reply.Effects = s.trySettings(q.Settings)
	}
	reply.Effects = slices.DeleteFunc(reply.Effects, func(e Effect) bool { return s.untried[e.Setting.Path.String()] })
	for _, setting := range q.Settings {
		if s.untried[setting.Path.String()] {
			reply.Untried = append(reply.Untried, setting)
		}
	}
	return reply
}

// findUnread returns the keys whose first alteration shows nothing. Nearly all that a user sets is read, and each
// key needs its own evidence, so the cheapest goes first: one render for all texts, then a template or two for each
// key, then the whole chart for the rest together.
func (s *session) findUnread(keys settings) settings {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key valuepath.Setting) bool {
		return s.chart.switches[key.Path.String()]
	})
	keys = s.withoutPrinted(keys)
	read := map[string]bool{}
	s.findEach(s.round(keys, 0), func(key valuepath.Setting, _ outcome) { read[key.Path.String()] = true })
	return without(keys, read)
}

func without(keys settings, gone map[string]bool) settings {
	return slices.DeleteFunc(slices.Clone(keys), func(key valuepath.Setting) bool { return gone[key.Path.String()] })
}

const likelyFiles = 3

// findEach reports the settings that change something, where most of them are expected to.
func (s *session) findEach(tried settings, found func(valuepath.Setting, outcome)) {
	var rest settings
next:
	for _, setting := range tried {
		if s.needsMerging(setting) {
			s.sift(settings{setting}, nil, found)
			continue
		}
		for _, file := range s.likeliest(settings{setting}, likelyFiles) {
			if s.server.late() {
				break
			}
			if result := s.try(settings{setting}, []*templateFile{file}); !result.quiet() {
				found(setting, result)
				continue next
			}
		}
		rest = append(rest, setting)
	}
	s.sift(rest, nil, found)
}

// likeliest returns the templates that speak most of each key. It is never nil.
func (s *session) likeliest(keys settings, each int) []*templateFile {
	files := []*templateFile{}
	wanted := slices.DeleteFunc(
		slices.Clone(s.executor.files),
		func(file *templateFile) bool { return !s.wants(file.name) },
	)
	for _, key := range keys {
		for _, file := range s.executor.mentions().likeliest(key.Path, wanted, s.texts, each) {
			if !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files
}

// round returns each key with its nth alteration, and leaves out those that have no more.
func (s *session) round(keys settings, nth int) (altered settings) {
	for _, key := range keys {
		if others := s.alterations(key.Path); nth < len(others) {
			altered = append(altered, valuepath.Setting{Path: key.Path, Value: others[nth]})
		}
	}
	return altered
}

const (
	sentinel = "zqstile"
	// mostFailures bounds the templates that may refuse sentinels, since each makes the engine start again.
	mostFailures = 3
)

var (
	versionText = regexp.MustCompile(`^v?\d+\.\d+`)
	testHook    = regexp.MustCompile(`helm\.sh/hook["']?:\s*["']?test`)
)

// withoutPrinted marks every text with its own sentinel, and drops the keys whose sentinel reaches an object.
func (s *session) withoutPrinted(keys settings) settings {
	var marked settings
	for _, key := range keys {
		// Versions are parsed as often as printed.
		if text, _ := key.Value.(string); text != "" && !versionText.MatchString(text) && !s.needsMerging(key) {
			key.Value = text + sentinel + strconv.Itoa(len(marked)) + "z"
			marked = append(marked, key)
		}
	}
	printed, failures, p := map[string]bool{}, 0, s.passWith(marked)
	for _, file := range s.likeliest(marked, 1) {
		text, failed := p.run(file)
		if failed != nil {
			failures++
		}
		if failures == mostFailures || s.server.late() {
			break
		}
		if !strings.Contains(text, sentinel) || testHook.MatchString(text) {
			continue
		}
		for line := range strings.Lines(text) {
			line, _, _ = strings.Cut(" "+line, " #")
			for _, rest := range strings.Split(line, sentinel)[1:] {
				digits, _, whole := strings.Cut(rest, "z")
				if i, err := strconv.Atoi(digits); whole && err == nil && 0 <= i && i < len(marked) {
					printed[marked[i].Path.String()] = true
				}
			}
		}
	}
	return without(keys, printed)
}

const widerFiles = 8

// findShaping returns what each key does, for those that do anything. Most are expected not to.
func (s *session) findShaping(keys settings) (effects []Effect) {
	for nth := 0; ; nth++ {
		tried, shaping := s.round(keys, nth), map[string]bool{}
		if len(tried) == 0 {
			return effects
		}
		var files []*templateFile
		if nth > 0 {
			files = s.inOrder(s.likeliest(tried, widerFiles))
		}
		s.sift(tried, files, func(alteration valuepath.Setting, result outcome) {
			key := alteration.Path.String()
			if s.untried[key] = result.failed; !result.failed {
				shaping[key], effects = true, append(effects, s.effect(alteration, result))
			}
		})
		keys = without(keys, shaping)
	}
}

func (s *session) inOrder(files []*templateFile) []*templateFile {
	slices.SortFunc(files, func(a, b *templateFile) int {
		return slices.Index(s.executor.files, a) - slices.Index(s.executor.files, b)
	})
	return files
}

func (s *session) effect(alteration valuepath.Setting, result outcome) Effect {
	value, _ := alteration.Path.Get(s.values)
	before, after := factsOf(result.before), factsOf(result.after)
	effect := Effect{
		Setting: valuepath.Setting{Path: alteration.Path, Value: value}, Alteration: alteration,
		Gained: after.without(before), Lost: before.without(after),
	}
	if _, unset := alteration.Value.(valuepath.Unset); unset {
		effect.Alteration = valuepath.Setting{}
	}
	object := cmp.Or(firstOnlyIn(result.before, result.after), firstOnlyIn(result.after, result.before))
	if object != nil {
		effect.Shaped = manifest.Place([]component.Object{*object}, s.job.Namespace)[0].Ref
	}
	return effect
}

func firstOnlyIn(objects, others []component.Object) *component.Object {
	for i, object := range objects {
		if !slices.ContainsFunc(others, func(other component.Object) bool { return sameBody(object, other) }) {
			return &objects[i]
		}
	}
	return nil
}

// trySettings returns the settings that would change an object.
func (s *session) trySettings(tried settings) (effects []Effect) {
	s.findEach(tried, func(setting valuepath.Setting, result outcome) {
		if !result.failed {
			effects = append(effects, Effect{Setting: setting})
		}
	})
	return effects
}
