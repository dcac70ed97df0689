package live

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	tabs "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A tab is one of Chromium's.
type tab struct {
	*site
	ctx context.Context
}

// browser starts Chromium, which reaches nothing but loopback. chromedp turns its sandbox off only for root.
func (s *site) browser() *tab {
	s.Helper()
	var path string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
		}
	}
	switch {
	case path == "" && os.Getenv("CI") != "":
		s.Fatal("chromium is not on PATH")
	case path == "":
		s.Skip("chromium is not on PATH")
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1200, 550),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP rebound.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	s.Cleanup(release)
	return (&tab{s, allocator}).another()
}

func (t *tab) another() *tab {
	ctx, closeTab := chromedp.NewContext(t.ctx)
	t.Cleanup(closeTab)
	t.must(chromedp.Do(ctx))
	return &tab{t.site, ctx}
}

func (t *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, time.Minute)
	defer cancel()
	t.must(chromedp.Do(ctx, actions...))
}

func (t *tab) open(address string) {
	t.Helper()
	t.raise()
	t.do(chromedp.Navigate(t.expand(address)))
}

func (t *tab) raise() {
	_, err := chromedp.Call(t.ctx, tabs.BringToFront, cdp.Empty{})
	t.must(err)
}

// value returns what a script comes to, or else its error: a page may be loading.
func (t *tab) value(script string) string {
	ctx, cancel := context.WithTimeout(t.ctx, 10*time.Second)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[string]("{ const $ = q => document.querySelector(q); String("+script+") }"))
	if err != nil {
		return "error: " + err.Error()
	}
	return value
}

// sees waits until what a script comes to has some texts.
func (t *tab) sees(script string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
			value := t.value(script)
			if strings.Contains(value, t.expand(part)) {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("%s lacks %q:\n%s\nThe page:\n%s", script, part, value, t.value("document.body.innerText"))
			}
		}
	}
}

// reads waits until a page has loaded that shows some texts.
func (t *tab) reads(parts ...string) {
	t.Helper()
	t.sees(`document.readyState == "complete" && document.body.innerText`, parts...)
}

func (t *tab) press(keys string) {
	t.Helper()
	t.do(chromedp.KeyEvent(keys))
}

// tabTo presses Tab until a control has the focus that has a text or an id. Each on the way must show its focus.
func (t *tab) tabTo(text string) {
	t.Helper()
	const focused = `(e => (e == document.body || getComputedStyle(e).outlineStyle != "none") + " " +
		(e == document.body ? "" : "#" + e.id + " " + (e.role ? "" : e.innerText)))(document.activeElement)`
	var passed []string
	for range 80 {
		at := t.value(focused)
		if len(passed) > 0 && !strings.HasPrefix(at, "true") {
			t.Fatalf("the focus does not show: %s", at)
		}
		if passed = append(passed, at); strings.Contains(at, t.expand(text)) {
			return
		}
		t.press(kb.Tab)
	}
	t.Fatalf("Tab does not lead to %q, but to %q", text, passed)
}

// choose follows a link or pushes a button, by keyboard.
func (t *tab) choose(text string, thenReads ...string) {
	t.Helper()
	t.tabTo(text)
	t.press(kb.Enter)
	t.reads(thenReads...)
}
