package web

import (
	"bytes"
	"cmp"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/status"
)

//go:embed static templates
var files embed.FS

// templates holds a set for each page, since each defines its own "main".
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/frame.html", "templates/parts.html"))
	sets := map[string]*template.Template{}
	for _, name := range []string{"fleet", "releases", "release", "cluster", "plans", "plan", "change", "notice"} {
		sets[name] = template.Must(template.Must(shared.Clone()).ParseFS(files, "templates/"+name+".html"))
	}
	return sets
})

var functions = template.FuncMap{
	"count": component.Count[int], "clipped": clipped, "brief": brief, "address": address, "segment": url.PathEscape,
	"when":    func(t time.Time) string { return t.UTC().Format(status.TimeLayout) },
	"clock":   func(t time.Time) string { return t.UTC().Format("15:04:05 MST") },
	"verdict": verdictLook, "severity": severityLook, "clusterLook": clusterLook, "conditionLook": conditionLook,
	"explanation": explanation,
}

// A page is what a route has to show.
type page struct {
	template string
	// code is 200 if left out.
	code           int
	Title, Section string
	// Fleet is the one that the page is of.
	Fleet string
	// Still keeps live updates from the body, which a person is to agree to as it was shown.
	Still bool
	Body  any
}

// A frame is a page with all that is around it.
type frame struct {
	page
	Place, Revision, Lost string
	Simulated, ReadOnly   bool
	Now                   time.Time
	// Age is that of the data, once the cluster is lost.
	Age        time.Duration
	Skipped    []string
	Controller status.Controller
	Fleets     []string
	HasPlans   bool
}

// Offers reports whether changes are offered.
func (f frame) Offers() bool { return !f.ReadOnly && f.Lost == "" }

// Offered returns concerns with their buttons only where changes are offered.
func (f frame) Offered(concerns []concern) []concern {
	concerns = slices.Clone(concerns)
	for i := 0; i < len(concerns) && !f.Offers(); i++ {
		concerns[i].Offer = offer{}
	}
	return concerns
}

// A notice is a page that has only something to say.
type notice struct {
	Look    look
	Message string
}

func missing(err error) page {
	return page{template: "notice", code: http.StatusNotFound, Title: "Not found", Body: notice{Look: unknown, Message: sentence(err)}}
}

// A drawn page is ready to send.
type drawn struct {
	code int
	html string
}

func (s *server) draw(v *view, r *http.Request, p page) drawn {
	if v.Now.IsZero() && !p.Still {
		p = page{template: "notice", code: http.StatusServiceUnavailable, Title: "Nothing has been read yet", Body: notice{Look: waiting}}
	}
	f := frame{
		page: p, Place: s.Place, Revision: v.revision, Lost: v.Lost, Simulated: s.Simulated, ReadOnly: s.Token == "",
		Now: v.Now, Age: v.made.Sub(v.Now), Skipped: v.Skipped, HasPlans: len(v.Plans) > 0 || len(v.Fleets) == 0,
	}
	for _, stored := range v.Fleets {
		f.Fleets, f.Controller = append(f.Fleets, stored.Name), v.hub.Controller
	}
	if f.Fleet = cmp.Or(f.Fleet, r.URL.Query().Get("fleet")); len(f.Fleets) < 2 {
		f.Fleet = ""
	}
	var raw bytes.Buffer
	if err := templates()[p.template].ExecuteTemplate(&raw, "frame", f); err != nil {
		return drawn{http.StatusInternalServerError, "The page cannot be drawn: " + template.HTMLEscapeString(err.Error())}
	}
	// The templates have escaped markup. This shows what would reorder a line, or hide in a command that is copied.
	var plain strings.Builder
	for line := range strings.SplitSeq(raw.String(), "\n") {
		plain.WriteString(report.Plain(line) + "\n")
	}
	return drawn{cmp.Or(p.code, http.StatusOK), plain.String()}
}

func (d drawn) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(d.code)
	_, _ = w.Write([]byte(d.html)) // the browser has gone
}

// address returns a path with a query of names and values. It leaves out those that are empty.
func address(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Add(pairs[i], pairs[i+1])
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}
