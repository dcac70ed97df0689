package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// markupChart makes the example's queue-ui fail with a message that is markup.
const markupChart = `cp -R "$PROJECT/test/testdata/platform/." .
cat >after/charts/queue-ui/templates/refuse.yaml <<'END'
{{ fail "</p></details><img src=/image><script>document.title = 'ran'</script><a href=//example.org>link</a>" }}
END
stile check --from before --to after --records records --fail-on none -o html`

// probe writes what the browser has made of the page into the page.
const probe = `<script>addEventListener("load", () => {
  const count = selector => document.querySelectorAll(selector).length, page = document.documentElement
  document.body.textContent = ["title=" + document.title, "rows=" + count("tbody tr"),
    "foreign=" + count("main img, main script, a[href^='//']"),
    "shown=" + document.body.innerText.includes("<img src=/image>"),
    "overflow=" + (page.scrollWidth - page.clientWidth),
    "astray=" + [...document.querySelectorAll("a[href^='#']")].filter(a => !count(a.hash)).length].join(" ")
})</script>`

func TestThePageInABrowser(t *testing.T) {
	t.Parallel()
	page := mustBash(t, t.TempDir(), markupChart, "PROJECT="+project())
	expect(t, "what the browser saw", probed(t, page, probe),
		"<body>title=blocked · stile check rows=5 foreign=0 shown=true overflow=0 astray=0<")
}

// probed returns a page as a narrow browser has it after a script has run in it. The page must load nothing.
func probed(t *testing.T, page, probe string) string {
	t.Helper()
	browser := need(t, "chromium", "chromium-browser", "google-chrome")
	// The page must hold without its policy, which would stop the probe too.
	expect(t, "the page", page, `Content-Security-Policy" content="default-src 'none'`)
	page = regexp.MustCompile(`<meta http-equiv.*`).ReplaceAllLiteralString(page, probe)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" && r.URL.Path != "/favicon.ico" {
			t.Errorf("the page loads %s", r.URL)
		}
		fmt.Fprint(w, page)
	}))
	defer server.Close()
	arguments := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--window-size=500,800", "--dump-dom", server.URL,
	}
	if os.Geteuid() == 0 {
		arguments = append(arguments, "--no-sandbox")
	}
	seen, err := exec.CommandContext(t.Context(), browser, arguments...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(seen)
}
