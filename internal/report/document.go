package report

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"unicode"
	"unicode/utf8"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
)

const (
	// commandWidth fits the column of a pull request's conversation.
	commandWidth  = 90
	shownClusters = 20
)

// A document is a report as Markdown and HTML lay it out: a row for each result, with its detail folded.
type document struct {
	Verdict  component.Verdict
	Headline string
	Entries  []entry
	// Fresh points out acceptances, and Skipped lists the parts of the sources that were not read.
	Fresh, Skipped []string
	// AllUnchecked is Skipped with what each entry has left unchecked, each cause once.
	AllUnchecked []string
}

type entry struct {
	row
	FromPin, ToPin, By string
	Tasks              []task
	// Back, Unchecked and Asides are the rollback's reasons, what was skipped, and the notes.
	Back              string
	BackSteps         []taskStep
	Unchecked, Asides []string
}

// IsOpen reports whether the entry has something that its reader must act on.
func (e entry) IsOpen() bool { return e.Standing.ExitCode() != 0 }

// HasDetail reports whether there is more to the entry than its row.
func (e entry) HasDetail() bool {
	return len(e.Tasks)+len(e.Unchecked)+len(e.Asides) > 0 || e.Back != ""
}

func newDocument(report assess.Report, verbose bool) document {
	rows := rowsOf(report)
	d := document{
		Verdict: report.Verdict, Headline: headline(report),
		Fresh: freshAcceptances(rows), Skipped: notChecked(nil, report.Skipped, false),
		AllUnchecked: notChecked(rows, report.Skipped, len(rows) > 1),
	}
	for _, r := range rows {
		var back task
		for _, step := range r.Rollback.Steps {
			back.addStep(step)
		}
		e := entry{
			row: r, FromPin: shortPin(r.From), ToPin: shortPin(r.To), By: cmp.Or(string(r.Deployer), "-"),
			Tasks: withoutRepeats(tasksOf(r, verbose)), Back: wayBack(r, verbose), BackSteps: back.Steps,
			Unchecked: notChecked([]row{r}, nil, false), Asides: notesOf(r, verbose),
		}
		if shown := shownClusters; len(r.clusters) > 2 {
			if verbose {
				shown = len(r.clusters)
			}
			e.Asides = append(e.Asides, "The clusters are "+component.Few(r.clusters, shown)+".")
		}
		d.Entries = append(d.Entries, e)
	}
	return d
}

// withoutRepeats refers to an earlier task where it has the same steps, so that no one takes them twice.
func withoutRepeats(tasks []task) []task {
	for i, t := range tasks {
		same := slices.IndexFunc(tasks[:i], func(o task) bool { return !o.Accepted && reflect.DeepEqual(o.Steps, t.Steps) })
		if same >= 0 && len(t.Steps) > 0 {
			tasks[i].Steps = []taskStep{{Description: fmt.Sprintf("As in %d.", same+1)}}
		}
	}
	return tasks
}

// Capitalised begins text with a capital.
func Capitalised(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// Tag is the task's id, with its standing unless that is an error.
func (t task) Tag() string {
	if t.Accepted {
		return t.ID + ", accepted"
	} else if t.Severity == component.Warning {
		return t.ID + ", warning"
	}
	return t.ID
}
