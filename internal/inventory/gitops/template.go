package gitops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"stile.dev/stile/internal/secret"
	"stile.dev/stile/internal/yamlfile"
)

// The limits on one build, template or module.
const (
	MaxTime     = time.Minute
	maxSequence = 1_000_000
)

// Bounded runs work that cannot be interrupted and may panic, and gives up on it after MaxTime.
func Bounded[V any](ctx context.Context, work func() (V, error)) (value V, err error) {
	type result struct {
		value V
		err   error
	}
	done := make(chan result, 1)
	go func() {
		r := result{err: errors.New("it holds something that cannot be evaluated")}
		defer func() {
			_ = recover() // what a library panics with may quote a secret
			done <- r
		}()
		r.value, r.err = work()
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return value, ctx.Err()
	case <-time.After(MaxTime):
		return value, fmt.Errorf("it takes longer than the limit of %.0f seconds", MaxTime.Seconds())
	}
}

var errLongSequence = fmt.Errorf("longer than the limit of %d items", maxSequence)

// templateFunctions are Sprig's and the YAML ones that every deployer adds, without those that reach outside.
var templateFunctions = sync.OnceValue(func() template.FuncMap {
	functions := sprig.TxtFuncMap()
	untilStep := functions["untilStep"].(func(int, int, int) []int)
	steps := func(start, stop, step int) ([]int, error) {
		if step != 0 && (float64(stop)-float64(start))/float64(step) > maxSequence {
			return nil, errLongSequence
		}
		return untilStep(start, stop, step), nil
	}
	maps.Copy(functions, template.FuncMap{
		"print":         fmt.Sprint, // Go's own are named here so that they are charged too
		"printf":        fmt.Sprintf,
		"println":       fmt.Sprintln,
		"env":           func(string) string { return "" },
		"expandenv":     func(text string) string { return text },
		"getHostByName": func(string) string { return "" },
		"untilStep":     steps,
		"until":         func(count int) ([]int, error) { return steps(0, count, 1) },
		"repeat": func(count int, text string) (string, error) {
			if float64(count)*float64(len(text)) > yamlfile.MaxSize {
				return "", ErrLongOutput
			}
			return strings.Repeat(text, max(count, 0)), nil
		},
		"toYaml": func(value any) (string, error) {
			text, err := yaml.Marshal(value)
			return strings.TrimSuffix(string(text), "\n"), err
		},
		"fromYaml": func(text string) (map[string]any, error) { return yamlfile.Values("fromYaml", []byte(text)) },
	})
	return functions
})

// ErrLongOutput is the fault of a template or substitution that makes too much text.
var ErrLongOutput = fmt.Errorf("its output is larger than the limit of %d MiB", yamlfile.MaxSize>>20)

var (
	identifier    = regexp.MustCompile(`[A-Za-z_]\w*`)
	templateFault = regexp.MustCompile(`(?s)^template: :(\d+):(?:\d+:)? (?:executing "" )?(.*)`)
)

type limitedBuffer struct{ bytes.Buffer }

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.Len()+len(data) > yamlfile.MaxSize {
		return 0, ErrLongOutput
	}
	return b.Buffer.Write(data)
}

// A Template is how a deployer renders Go templates.
type Template struct {
	Functions template.FuncMap
	// Strict makes a missing key an error.
	Strict bool
	// Left and Right default to {{ and }}.
	Left, Right string
}

// Render renders a text that begins at a place. Call it within Bounded.
func (t Template) Render(at Place, text string, data any) (string, error) {
	// Handing over only the functions that the text names is many times faster than handing over all.
	named, left := template.FuncMap{}, budget(maxMade)
	for _, word := range identifier.FindAllString(text, -1) {
		for _, functions := range []template.FuncMap{templateFunctions(), t.Functions} {
			if function, known := functions[word]; known {
				named[word] = left.charged(function)
			}
		}
	}
	parsed := template.New("").Delims(t.Left, t.Right).Funcs(named)
	if t.Strict {
		parsed.Option("missingkey=error")
	}
	var output limitedBuffer
	_, err := parsed.Parse(text)
	if err == nil {
		err = parsed.Execute(&output, data)
	}
	if err == nil {
		return output.String(), nil
	}
	cause := err.Error()
	if match := templateFault.FindStringSubmatch(cause); match != nil {
		line, _ := strconv.Atoi(match[1])
		at.Line, cause = at.Line+line-1, match[2]
	}
	cause, _, _ = strings.Cut(secret.NewCensor(data).Hide(cause), "\n")
	return "", &yamlfile.Error{File: at.File, Line: at.Line, Cause: "the template fails: " + cause}
}
