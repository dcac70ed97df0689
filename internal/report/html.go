package report

import (
	_ "embed"
	"html/template"
	"io"
	"strings"
	"sync"

	"stile.dev/stile/internal/assess"
)

//go:embed check.html
var checkHTML string

var checkPage = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("check").Funcs(template.FuncMap{
		"plain": Plain, "capitalised": Capitalised, "isWebAddress": webAddress.MatchString,
		"command": func(run string) string { return strings.Join(commandLines(run, commandWidth), "\n") },
	}).Parse(checkHTML))
})

// HTML writes a check as one page that loads nothing and runs no script.
func HTML(w io.Writer, report assess.Report) error {
	return checkPage().Execute(w, newDocument(report, true))
}
