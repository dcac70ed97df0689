package worker

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/secret"
	"stile.dev/stile/internal/valuepath"
)

// blame turns a failure into a refusal if the chart says so or the user's values cause it, and else into an error.
// It names the key by trying again with fewer of the values.
func (s *session) blame(failed *failure, try func(values map[string]any) *failure) (*component.Refusal, error) {
	if failed.limit {
		return nil, failed.err
	}
	place, expression, cause := failed.parts()
	// A banner goes only now, since a secret may hold its characters.
	if cause = s.withoutValues(cause); failed.complaint != nil {
		cause = banner.ReplaceAllString(cause, " ")
	}
	cause = secret.OneLine(cause)
	if failed.blind && s.job.LooksUp {
		return nil, fmt.Errorf("it needs a cluster to look up: %s", located(place, cause))
	}
	leaves := valuepath.Leaves(s.job.Values)
	failsWith := func(count int) bool {
		if s.server.late() {
			return false
		}
		values := map[string]any{}
		for _, leaf := range leaves[:count] {
			leaf.Path.Set(values, leaf.Value)
		}
		again := try(values)
		if again == nil {
			return false
		}
		samePlace, _, _ := again.parts()
		return again.file == failed.file && (samePlace == place || expression == "")
	}
	reason := component.RefusedValue{Key: s.keyIn(place, expression), Message: located(place, cause)}
	switch byDefault := len(leaves) == 0 || failsWith(0); {
	case byDefault && failed.complaint == nil:
		return nil, errors.New(reason.Message)
	case !byDefault && (reason.Key == "" || failed.complaint == nil):
		culprit := leaves[sort.Search(len(leaves)-1, func(i int) bool { return failsWith(i + 1) })]
		if !s.server.late() {
			reason.Key = culprit.Path.String()
		}
	}
	return &component.Refusal{Reasons: []component.RefusedValue{reason}}, nil
}

// explainUnparsable blames the first template whose output the parent could not read.
func (s *session) explainUnparsable() (Reply, error) {
	firstFault := func(texts map[string]string) *failure {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			if _, err := objectsOf(name, texts[name]); err != nil {
				return &failure{file: name, err: fmt.Errorf("the output of %w", err)}
			}
		}
		return nil
	}
	failed := firstFault(s.texts)
	if failed == nil {
		return Reply{}, nil
	}
	refusal, err := s.blame(failed, func(values map[string]any) *failure {
		_, texts, _ := s.attempt(values)
		return firstFault(map[string]string{failed.file: texts[failed.file]})
	})
	return Reply{Refusal: refusal}, err
}

func located(place, cause string) string {
	if place == "" {
		return cause
	}
	return cause + " (" + place + ")"
}

// A frame is one template's part of the engine's error: its file and line, and the expression that it was at.
var frame = regexp.MustCompile(`([^\s:]+:\d+):\d+:?\s+executing "[^"]*" at <((?s).*?)>:\s`)

// A banner is what charts draw around a message.
var banner = regexp.MustCompile(`[#=*!~-]{3,}`)

// parts returns where the innermost template failed, at which expression, and why.
func (f *failure) parts() (place, expression, cause string) {
	cause = f.err.Error()
	frames := frame.FindAllStringSubmatchIndex(cause, -1)
	for _, at := range frames {
		// Text that tpl runs has no file of its own.
		if named := cause[at[2]:at[3]]; !strings.Contains(named, loopName) && !strings.HasPrefix(named, "gotpl:") {
			place, expression = named, cause[at[4]:at[5]]
		}
	}
	if len(frames) > 0 {
		cause = cause[frames[len(frames)-1][1]:]
	}
	if f.complaint != nil {
		cause = *f.complaint
	}
	if subchart, mismatch := strings.CutPrefix(cause, "type mismatch on "); mismatch && f.file == "" {
		subchart, _, _ = strings.Cut(subchart, ":")
		cause = "the values of the subchart " + subchart + " must be a map"
	}
	if strings.Contains(cause, "has a nested reference name") {
		cause = "a template includes itself deeper than Helm's limit of 1000 levels"
	}
	return place, expression, cause
}

var (
	quotedText     = regexp.MustCompile(`"(\\.|[^"\\])*"`)
	valueReference = regexp.MustCompile(`\.Values((?:\.\w+)+)`)
)

// keyIn returns the value that a required asks for, where the expression shows it.
func (s *session) keyIn(place, expression string) string {
	matches := valueReference.FindAllStringSubmatch(quotedText.ReplaceAllString(expression, ""), -1)
	if len(matches) == 0 || !strings.HasPrefix(expression, "required") {
		return ""
	}
	var owner valuepath.Path
	eachChart(s.setup.chart, nil, func(sub *chartv2.Chart, subPlace valuepath.Path) {
		if strings.HasPrefix(place, sub.ChartFullPath()+"/templates/") {
			owner = subPlace
		}
	})
	keys := strings.Split(matches[len(matches)-1][1][1:], ".")
	return slices.Concat(owner, valuepath.Of(keys...)).String()
}

// withoutValues takes out of a message each text of the user's that is not a word of the chart's own, and the secrets
// among the defaults, which may come from a file of the user's in the chart.
func (s *session) withoutValues(message string) string {
	censor := secret.NewCensor(s.defaults).And(secret.Every(map[string]any(s.job.Values))...).Except(s.inChart)
	return censor.Hide(message)
}

func (s *session) inChart(text string) bool {
	for _, file := range s.chart.files {
		if strings.Contains(file.Name, "templates/") && bytes.Contains(file.Data, []byte(text)) {
			return true
		}
	}
	return false
}
