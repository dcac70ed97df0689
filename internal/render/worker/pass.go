package worker

import (
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/valuepath"
)

// A pass is one run over some templates of a chart. They share a copy of the values, which templates can edit.
type pass struct {
	session  *session
	executor *executor
	values   map[string]any
	scope    map[string]any
	// file is the template that is running.
	file    *templateFile
	printed int

	tape  tape
	draws map[draw]int
	// anew makes the random functions answer otherwise than the tape.
	anew bool
	// probing marks a pass with altered values.
	probing bool
	// existing, where it is set, answers lookup in place of the cluster.
	existing func(component.Lookup) map[string]any
	// blind is set once a lookup has gone unanswered.
	blind bool
	// complaint is the message of a fail or required.
	complaint *string
}

func (s *session) newPass(from setup) *pass {
	return &pass{
		session: s, executor: from.executor, values: valuepath.Clone(from.values), tape: s.tape, draws: map[draw]int{},
	}
}

// A failure is a template that could not be run to its end, or whose output is no YAML.
type failure struct {
	file string
	// err is the engine's or the parser's, and may quote values.
	err       error
	complaint *string
	// blind says that a lookup had gone unanswered in the same template.
	blind bool
	// limit marks an err that is one of stile's limits.
	limit bool
}

func (p *pass) run(file *templateFile) (string, *failure) {
	if err := p.executor.start(); err != nil {
		return "", &failure{err: err}
	}
	job := p.session.job
	if p.scope == nil {
		release := map[string]any{
			"Name": job.Name, "Namespace": job.Namespace, "Service": "Helm",
			"IsUpgrade": job.IsUpgrade, "IsInstall": !job.IsUpgrade, "Revision": job.Revision,
		}
		p.scope = newScope(p.executor.top, common.Values(p.values), release, p.session.capabilities)
	}
	scope := p.scope
	for _, name := range file.place.Keys() {
		scope = component.At[map[string]any](scope, "Subcharts", name)
	}
	p.file, p.blind = file, false
	text, err := p.executor.execute(p, file, scope)
	if err != nil {
		return "", &failure{file: file.name, err: err, complaint: p.complaint, blind: p.blind}
	}
	if p.printed += len(text); p.printed > p.session.server.Output<<20 {
		return "", &failure{file: file.name, err: p.session.server.outputError(), limit: true}
	}
	return text, nil
}

// runAll returns the output of each template that is wanted, by name. The others run too: they can refuse values.
func (p *pass) runAll(files []*templateFile) (map[string]string, *failure) {
	texts := map[string]string{}
	for _, file := range files {
		text, failed := p.run(file)
		if failed != nil {
			return nil, failed
		}
		if p.session.wants(file.name) && strings.TrimSpace(text) != "" {
			texts[file.name] = text
		}
	}
	return texts, nil
}

func (p *pass) lookup(ref component.Lookup) map[string]any {
	if p.existing != nil {
		return valuepath.Clone(p.existing(ref))
	}
	answer := p.session.lookup(ref)
	p.blind = p.blind || !answer.known
	return valuepath.Clone(answer.object)
}
