package report

import (
	_ "embed"
	"html/template"
	"io"
	"strings"
	"sync"

	"stile.dev/stile/internal/conduct"
)

//go:embed conduct.html
var conductHTML string

var conductPage = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("conduct").Funcs(template.FuncMap{
		"plain": Plain, "lower": strings.ToLower,
	}).Parse(conductHTML))
})

// ConductHTML writes a timeline for each recording, as one page that loads nothing and runs no script.
func ConductHTML(w io.Writer, r conduct.Report) error {
	page := struct {
		Verdict    conduct.Verdict
		Headline   string
		Compliance [][]string
		Timelines  []timeline
		Notes      []conductNote
	}{Verdict: r.Verdict, Headline: conductHeadline(r), Notes: conductNotes(r)}
	if len(r.Recordings) > 1 {
		page.Compliance = complianceRows(r)
	}
	numbered := 0
	for _, u := range r.Recordings {
		page.Timelines = append(page.Timelines, newTimeline(u, numbered))
		numbered += len(u.Violations)
	}
	return conductPage().Execute(w, page)
}
