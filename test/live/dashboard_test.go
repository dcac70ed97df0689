package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
	"stile.dev/stile/test/internal/controllertest"
)

// A visit is a browser on a dashboard that allows changes, and that reaches its cluster through a relay.
type visit struct {
	*tab
	board *dashboard
	relay *controllertest.Relay
}

// TestDashboard is one story: a cluster gets a plan, becomes a hub, and is lost.
func TestDashboard(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.New(t, sandbox.Options{}))
	v := visit{tab: s.browser(), relay: s.relayedKubeconfig()}
	v.board = s.dashboard("stile dashboard --listen 127.0.0.1:0 --allow-changes --kubeconfig relayed.yaml")
	for _, part := range []func(){
		v.commencesAPlan, v.showsAFleetLive, v.refuses, v.approves, v.keepsTextAsText, v.worksWithNoScript,
		v.servesManyTabs, v.saysWhatIsForbidden, v.losesTheCluster, v.losesTheDashboard,
	} {
		part()
	}
}

func (v visit) commencesAPlan() {
	v.open(v.board.link)
	v.reads("There is no plan yet")
	v.sees(`location.href + "|"`, v.board.origin+"/|")

	v.chart("1.0.0", files{"templates/app.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {colour: red}}"})
	v.chart("2.0.0", files{"templates/app.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {colour: blue}}"})
	v.must(ownapi.Install(v.Context(), v.ownClient(), "updateplans"))
	v.run(`helm -n SITE install app ./1.0.0
kubectl create namespace stile-system
stile plan -n SITE --to app=./2.0.0 --name SITE --settle 0s -o yaml | kubectl create -f -`)
	v.reads("Not started: SITE")

	v.choose("SITE", "No controller runs this plan")
	v.choose("Commence the next step", "Nothing is changed until you agree", "goes when its turn comes")
	v.run(`kubectl -n stile-system patch updateplan SITE --type merge -p '{"spec":{"settle":"1ms"}}'`)
	v.await("the edit to be seen", func() bool {
		return v.board.form(v.value("location.pathname + location.search")).Get("seal") != v.value(`$("[name=seal]").value`)
	})
	v.choose("#confirm", "Things have changed since this was shown")
	if v.storedPlan().Spec.Steps[0].Commence {
		v.Fatal("a plan was commenced that had been edited since it was shown")
	}
	v.choose("#confirm", "Stored")
	v.choose("Go back", "commenced by admin")
	v.run("stile apply SITE")
	v.reads("Completed", "Conduct timeline", "No violation was seen")
	v.expectIn(v.run("kubectl -n SITE get configmap app -o yaml"), "colour: blue")
	if entry := v.audited()[0]; entry.User != "admin" || entry.Runner != "stile dashboard" {
		v.Errorf("the audit log begins with %+v", entry)
	}
}

func setHealth(status *v1alpha1.FleetClusterStatus, trouble string) {
	for _, name := range []string{v1alpha1.Connected, v1alpha1.Authenticated, v1alpha1.CRDsRegistered, v1alpha1.ControllersHealthy} {
		condition := metav1.Condition{Type: name, Status: metav1.ConditionTrue, Reason: "Seen"}
		if name == v1alpha1.ControllersHealthy && trouble != "" {
			condition.Status, condition.Message = metav1.ConditionFalse, trouble
		}
		meta.SetStatusCondition(&status.Conditions, condition)
	}
}

func (v visit) showsAFleetLive() {
	v.becomeHub()
	objects := `---
{apiVersion: stile.dev/v1alpha1, kind: Fleet, metadata: {name: prod}, spec: {waves: [{name: first, approval: Manual, maxConcurrent: 9}]}}
---
apiVersion: stile.dev/v1alpha1
kind: PlatformRelease
metadata: {name: second}
spec: {version: 2.0.0, components: [{name: app, namespace: apps, repository: "oci://charts.example.org/all", version: 2.0.0}]}`
	names := []string{"east-1", "east-2", "west-1"}
	for _, name := range names {
		objects += "\n---\n{apiVersion: stile.dev/v1alpha1, kind: FleetCluster, metadata: {name: " + name +
			"}, spec: {wave: first, mode: Push, kubeconfig: {secretName: none}}}"
	}
	v.write("fleet.yaml", objects)
	v.run("kubectl -n SITE apply -f fleet.yaml")
	for _, name := range names {
		v.report(name, func(status *v1alpha1.FleetClusterStatus) {
			status.ObservedGeneration, status.Version, status.Verdict = 1, "1.0.0", "clear"
			status.Facts = &v1alpha1.ClusterFacts{KubeVersion: "1.34.0"}
			status.Assessment = &v1alpha1.Assessment{
				Version: "2.0.0", Digest: "first", Steps: []v1alpha1.StepSummary{{ID: "up", Name: "Upgrade app"}},
			}
			setHealth(status, "")
		})
	}
	v.open(v.board.origin)
	v.reads("2.0.0 waits for approval of first", "west-1")

	v.press("/" + kb.Backspace + "east") // chromedp types the slash even after a page has taken the key
	v.sees(`$("#matched").innerText`, "2 of them")
	v.tabTo("east-1")
	v.press(kb.ArrowRight)
	const place = `[window.kept, document.activeElement.pathname, $("#search").value, getSelection(), scrollY > 0]`
	v.sees(`(window.kept = "unreloaded", scrollTo(0, 50), getSelection().selectAllChildren($(".eyebrow")), `+place+`)`, "east-2")
	v.report("east-2", func(status *v1alpha1.FleetClusterStatus) { setHealth(status, "app has no ready pod.") })
	v.reads("2 things need a person", "app has no ready pod.")
	v.sees(place, "unreloaded,/clusters/SITE/east-2,east,Fleet prod,true")
	v.press(kb.Enter)
	v.reads("Unhealthy", "Its plan for 2.0.0")
}

const pause = "/change?do=pause&fleet=prod"

func (v visit) refuses() {
	d, form := v.board, v.board.form(pause)
	post := func(form url.Values, headers ...string) string {
		return d.ask(http.MethodPost, pause, form, headers...)
	}
	v.expectIn(post(url.Values{"seal": form["seal"]}, "Origin", d.origin, "Cookie", "token="+d.token), "403", "needs the token")
	v.expectIn(post(form), "403", "did not come from")
	v.expectIn(post(form, "Origin", "null"), "403", "did not come from")
	v.expectIn(post(form, "Origin", "http://rebound.test", "Host", "rebound.test"), "403", "only as localhost")
	v.expectIn(post(url.Values{"token": {d.token}}, "Origin", d.origin), "409", "Things have changed")
	for _, path := range []string{"/", pause, "/static/controls.js"} {
		if page := d.get(path); strings.Contains(page, d.token) {
			v.Errorf("%s has the token", path)
		}
	}

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<html><form method=post action="%s"><input name=seal value=%s><input name=token value=%s><button>Send`,
			d.origin+pause, form.Get("seal"), d.token)
	}))
	defer other.Close()
	v.open(other.URL)
	v.choose("Send", "did not come from one of the dashboard's own pages")
	v.open(strings.Replace(d.origin, "127.0.0.1", "rebound.test", 1) + pause)
	v.reads("only as localhost")
	v.open(d.origin + pause + "#token=WRONG")
	v.choose("#confirm", "A change needs the token", "The token that the dashboard printed")

	reader := v.dashboard("stile dashboard --listen localhost:0")
	v.expectIn(reader.ask(http.MethodPost, pause, url.Values{"seal": form["seal"], "token": {""}}, "Origin", reader.origin), "403", "read-only")
	v.open(reader.origin)
	v.sees(`document.body.textContent + document.querySelectorAll(".offer").length + " buttons"`, "stile fleet approve 2.0.0 --wave first", "0 buttons")
	v.open(reader.origin + pause)
	v.reads("This dashboard is read-only")
	v.expectIn(v.run("kubectl get fleet prod -o jsonpath='generation {.metadata.generation}'"), "generation 1")
	v.open(d.link)
}

func (v visit) approves() {
	v.choose("Approve first", "east-1 and west-1 start on 2.0.0 now")
	v.choose("#confirm", "Stored")
	v.choose("Go back", "2.0.0 is rolling out in first")

	v.report("west-1", func(status *v1alpha1.FleetClusterStatus) { status.Assessment.NeedsPerson = "It is a downgrade." })
	v.reads("It is a downgrade.")
	v.choose("west-1", "Its plan for 2.0.0")
	v.choose("Approve its plan", "Let west-1 take 2.0.0", "Upgrade app")
	v.report("west-1", func(status *v1alpha1.FleetClusterStatus) {
		status.Assessment.Digest, status.Assessment.Steps[0].Name = "second", "Upgrade it otherwise"
	})
	v.await("the new plan", func() bool { return strings.Contains(v.board.get("/clusters/SITE/west-1"), "otherwise") })
	v.choose("#confirm", "Things have changed since this was shown", "Upgrade it otherwise")
	v.choose("#confirm", "Stored")
	v.choose("Go back", "It is being upgraded to 2.0.0")
	v.expectIn(v.run(`kubectl get fleet prod -o jsonpath='{range .spec.approvals[*]}{.type} {.by} {.digest};{end}'`),
		"Wave admin ;Cluster admin second;")
}

func (v visit) keepsTextAsText() {
	const markup = `"'></a></p><img src=/x><script>window.ran = 1</script>` + "\u202e"
	v.open(v.board.origin + "/clusters/SITE/east-2")
	v.report("east-2", func(status *v1alpha1.FleetClusterStatus) {
		setHealth(status, markup)
		now, steps := metav1.Now(), []v1alpha1.StepSummary{{ID: markup, Name: markup}}
		steps[0].Status, steps[0].StartedAt = v1alpha1.InProgress, &now
		status.Version, status.Verdict, status.Facts.Distribution = markup, markup, markup
		status.Assessment.Moves = []v1alpha1.MoveSummary{{Name: markup, From: markup, Verdict: markup}}
		status.Assessment.Findings = []v1alpha1.FindingSummary{{
			Component: markup, Hazard: "restart", Severity: markup, Message: markup, Steps: []v1alpha1.Advice{{Description: markup, Run: markup}},
		}}
		status.Attempt = &v1alpha1.Attempt{
			Version: "2.0.0", Number: 1, Status: v1alpha1.InProgress, StartedAt: now, Message: markup, Steps: steps,
			Violations: []v1alpha1.Violation{{ID: markup, Rule: markup, Component: markup, From: now, Message: markup}},
		}
	})
	v.reads("Conduct timeline")
	v.choose("Copy")
	v.choose("What restart means")
	v.report("east-2", func(status *v1alpha1.FleetClusterStatus) { status.Assessment.Skipped = []string{"One more thing."} })
	v.reads("One more thing.")
	v.sees(`$("#findings details").open`, "true")
	v.sees("getSelection()", `<img src=/x><script>window.ran = 1</script>\u202e`)

	const foreign = `[document.querySelectorAll("main img, main script").length, window.ran, /\u202e/.test(document.body.textContent),
		document.body.innerText.includes("<img src=/x>"), "overflow", (e => e.scrollWidth - e.clientWidth)(document.documentElement)]`
	v.do(chromedp.EmulateViewport(360, 700))
	for _, path := range []string{"/clusters/SITE/east-2", "/", "/releases/2.0.0", "/clusters/" + url.PathEscape(markup)} {
		v.open(v.board.origin + path)
		v.sees(foreign, "0,,false,true,overflow,0")
	}
	v.do(chromedp.ResetViewport())
}

func (v visit) worksWithNoScript() {
	plain := v.another()
	_, err := chromedp.Call(plain.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	v.must(err)
	plain.open(v.board.origin)
	plain.reads("As of")
	plain.tabTo("#search")
	plain.press("west" + kb.Enter)
	plain.reads("1 of them")
	plain.open(v.board.origin + pause)
	plain.tabTo("#token")
	plain.press(v.board.token + kb.Enter)
	plain.reads("Stored")
	v.open(v.board.origin)
	v.reads("The fleet is paused")
}

// servesManyTabs opens more than a browser has connections for.
func (v visit) servesManyTabs() {
	var last *tab
	for range 6 {
		last = v.another()
		last.open(v.board.origin)
	}
	last.choose("Resume the fleet", "Resume the fleet prod.")
	last.choose("#confirm", "Stored")
	v.raise()
	v.reads("2.0.0 is rolling out")
}

func (v visit) saysWhatIsForbidden() {
	limited := v.as("viewer", `[{apiGroups: ["", stile.dev], resources: [services, fleets, platformreleases, updateplans], verbs: [list, watch]}]`)
	v.expectIn(limited.dashboard("stile dashboard --listen 127.0.0.1:0").get("/"), "may not list and watch fleetclusters", "no fleet can be shown")
}

func (v visit) losesTheCluster() {
	form := v.board.form(pause)
	resume := v.relay.Hang()
	v.report("east-1", func(status *v1alpha1.FleetClusterStatus) { setHealth(status, "It broke meanwhile.") })
	v.reads("The cluster is not heard from", "s old", "How it stands now is not known")
	v.expectIn(v.board.ask(http.MethodPost, pause, form, "Origin", v.board.origin), "503", "No change is made")
	resume()
	v.reads("It broke meanwhile.")
	v.sees(`$("#lost")`, "null")
}

func (v visit) losesTheDashboard() {
	v.open(v.board.origin + pause)
	v.must(v.board.process.Process.Signal(os.Interrupt))
	v.ends(v.board.process, 0)
	v.reads("The dashboard does not answer", "s old")
	v.sees(`$("#confirm").disabled`, "true")
	v.dashboard("stile dashboard --listen " + strings.TrimPrefix(v.board.origin, "http://"))
	v.sees(`$("#offline").hidden + " " + $(".about").innerText`, "true ", "Read-only")
}
