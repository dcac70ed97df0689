package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
)

// A task is one thing to do about a component: its record's steps, or its findings of one kind.
type task struct {
	Title string
	// ID is what stile explain takes.
	ID       string
	Severity component.Severity
	Accepted bool
	Details  []string
	Steps    []taskStep
	Links    []string
}

// A taskStep is one step with its command for each object that it is for.
type taskStep struct {
	Description string
	Commands    []string
	// More counts the commands that were folded away.
	More int
}

// The most details and commands of one kind that are shown unless all are asked for.
const (
	shownDetails  = 3
	shownCommands = 3
)

// tasksOf returns what to do about a row, in order.
func tasksOf(r row, verbose bool) (tasks []task) {
	if t, has := recordTask(r); has {
		tasks = append(tasks, t)
	}
	type kind struct {
		hazard, headline string
		severity         component.Severity
		accepted         bool
	}
	var order []kind
	groups := map[kind][]component.Finding{}
	for _, f := range r.Findings {
		k := kind{f.Hazard, f.Headline, f.Severity, f.Accepted}
		if f.Severity == component.Note {
			continue
		}
		if groups[k] == nil {
			order = append(order, k)
		}
		groups[k] = append(groups[k], f)
	}
	for _, k := range order {
		tasks = append(tasks, findingsTask(r, groups[k], verbose))
	}
	if r.Reason == assess.NotAnalysed && len(tasks) == 0 {
		tasks = append(tasks, task{
			Title: "it could not be analysed", ID: r.Reason, Severity: component.Warning,
			Details: []string{"The cause is under \"Not checked\". " + r.Record.Explanation},
		})
	}
	return tasks
}

func recordTask(r row) (task, bool) {
	record := r.Record
	t := task{ID: record.Reason, Severity: component.Error, Accepted: record.Accepted, Links: record.References}
	switch record.Verdict {
	case component.Blocked:
		t.Title = "its record blocks this move"
		if len(r.Route) > 1 {
			t.Title = "stop at " + r.Route[0] + " first"
		} else if record.StopAt != "" {
			t.Title = "stop at " + record.StopAt + " first"
		}
		t.Details = []string{record.Explanation}
	case component.Manual:
		t.Title = "take the steps of its record"
	case component.Unversioned:
		t.Title, t.Severity, t.Details = "pin it to a version", component.Warning, []string{record.Explanation}
	default:
		return t, false
	}
	t.Details = appendIf(t.Details, "", record.Summary)
	t.Details = appendIf(t.Details, "Before you start: ", record.Precondition)
	t.Details = appendIf(t.Details, "Route: ", routeOf(r))
	t.Details = appendIf(t.Details, "Accepted: ", record.AcceptedBecause)
	for _, step := range record.Steps {
		description := step.Description
		if len(step.Deployers) > 0 {
			description = "With " + strings.ReplaceAll(
				strings.Trim(fmt.Sprint(step.Deployers), "[]"),
				" ",
				", ",
			) + ": " + description
		}
		t.Steps = append(t.Steps, taskStep{Description: timed(step, description), Commands: appendIf(nil, "", step.Run)})
	}
	return t, true
}

func routeOf(r row) string {
	if len(r.Route) < 2 {
		return ""
	}
	return strings.Join(append([]string{r.From}, r.Route...), " → ")
}

func appendIf(list []string, prefix, text string) []string {
	if text == "" {
		return list
	}
	return append(list, prefix+text)
}

func timed(step component.Step, description string) string {
	if step.When == component.After && !strings.Contains(description, "merged") {
		return "Afterwards: " + description
	}
	return description
}

func findingsTask(r row, findings []component.Finding, verbose bool) task {
	first := findings[0]
	t := task{
		Title: cmp.Or(first.Headline, "look into it"), ID: first.Hazard, Severity: first.Severity, Accepted: first.Accepted,
		Details: details(findings, verbose),
	}
	if first.Blocks && len(r.Route) > 1 {
		t.Title = "stop at " + r.Route[0] + " and migrate"
		t.Details = append(t.Details, "Route: "+routeOf(r)+". Check each hop for its steps.")
		return t
	}
	t.Details = appendIf(t.Details, "Accepted: ", first.AcceptedBecause)
	for _, when := range []component.When{component.Before, "", component.After} {
		for _, finding := range findings {
			for _, step := range finding.Steps {
				if step.When == when {
					t.addStep(step)
				}
			}
		}
	}
	return t
}

func (t *task) addStep(step component.Step) {
	description := timed(step, step.Description)
	place := slices.IndexFunc(t.Steps, func(s taskStep) bool { return s.Description == description })
	if place < 0 {
		place, t.Steps = len(t.Steps), append(t.Steps, taskStep{Description: description})
	}
	if s := &t.Steps[place]; step.Run != "" && !slices.Contains(s.Commands, step.Run) {
		s.Commands = append(s.Commands, step.Run)
	}
}

// folded returns the steps with only the first few commands of each.
func folded(steps []taskStep) []taskStep {
	steps = slices.Clone(steps)
	for i, step := range steps {
		if len(step.Commands) > shownCommands+1 {
			steps[i].Commands, steps[i].More = step.Commands[:shownCommands], len(step.Commands)-shownCommands
		}
	}
	return steps
}

// details has one line for each message, with all the objects that it is true of.
func details(findings []component.Finding, verbose bool) (lines []string) {
	var messages []string
	objects := map[string][]component.Ref{}
	for _, f := range findings {
		if _, seen := objects[f.Message]; !seen {
			messages, objects[f.Message] = append(messages, f.Message), nil
		}
		if f.Object.Kind != "" && !slices.Contains(objects[f.Message], f.Object) {
			objects[f.Message] = append(objects[f.Message], f.Object)
		}
	}
	for i, message := range messages {
		if i == shownDetails && len(messages) > shownDetails+1 && !verbose {
			return append(lines, fmt.Sprintf("And %d more like these.", len(messages)-i))
		}
		lines = append(lines, subjects(objects[message], verbose)+message)
	}
	return lines
}

func subjects(objects []component.Ref, verbose bool) string {
	if len(objects) == 0 {
		return ""
	}
	var names []string
	oneKind := !slices.ContainsFunc(objects, func(o component.Ref) bool { return o.Kind != objects[0].Kind })
	for _, object := range objects {
		if oneKind {
			names = append(names, object.Name)
		} else {
			names = append(names, shortKind(object)+" "+object.Name)
		}
	}
	shown := shownDetails - 1
	if verbose {
		shown = len(names)
	}
	switch {
	case len(objects) == 1:
		return shortKind(objects[0]) + " " + names[0] + ": "
	case oneKind:
		return fmt.Sprintf("%d %s (%s), each: ", len(objects), plural(shortKind(objects[0])), component.Few(names, shown))
	}
	return component.Few(names, shown) + ", each: "
}

func shortKind(object component.Ref) string {
	if object.IsCRD() {
		return "CRD"
	}
	return object.Kind
}

func plural(kind string) string {
	switch {
	case strings.HasSuffix(kind, "s"):
		return kind + "es"
	case strings.HasSuffix(kind, "y") && !strings.HasSuffix(kind, "ay"):
		return strings.TrimSuffix(kind, "y") + "ies"
	}
	return kind + "s"
}
