//go:build unix

package gitops

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/act/pin"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/test/internal/fluxtest"
)

const pinFile = "apps/the widget.yaml"

// commitFirst makes a bare remote with one file, the user's checkout of it, and a colleague's.
func (w *world) commitFirst(file, text string) {
	w.Helper()
	w.write("checkout/"+file, text)
	w.write("checkout/notes.txt", "first\n")
	w.run(`git init -q --bare -b trunk remote.git; cd checkout; git init -q -b trunk; git add .; git commit -qm First
git remote add origin ../remote.git; git push -qu origin trunk; git clone -q ../remote.git ../colleague`)
	w.Checkout = w.path("checkout")
}

// followGit applies the remote's branch as a Flux Kustomization would, and so reverts edits of what it declares.
func (w *world) followGit() (hold func() func()) {
	return w.control(func(ctx context.Context) {
		text, _ := w.command("git -C remote.git show 'trunk:" + pinFile + "'").Output()
		fluxtest.Apply(ctx, w.Cluster, text)
	})
}

func fluxFromGit(t *testing.T, spec string) (w *world, hold func() func()) {
	w = newWorld(t)
	w.commitFirst(pinFile, helmRepository+helmRelease(chartTemplate+spec))
	w.startFlux()
	hold = w.followGit()
	w.awaitFlux("Ready")
	return w, hold
}

func (w *world) locate(via string) v1alpha1.Action {
	w.Helper()
	found, err := pin.Locate(w.Context(), pin.Request{
		Checkout: w.Checkout, Component: component.Component{Name: "widget", Namespace: w.name, Version: "1.0.0"},
		To: "1.1.0", Via: via,
	})
	w.must(err)
	return v1alpha1.Action{EditPin: &found.Edit}
}

func (w *world) prints(script, want string) {
	w.Helper()
	if got := w.run(script); got != want {
		w.Errorf("%s printed\n%s\nand not\n%s", script, got, want)
	}
}

const subjects = "git -C remote.git log --format=%s trunk"

func TestCommitLeavesTheUsersWorkAloneAndOutlastsARaceAndAKill(t *testing.T) {
	t.Parallel()
	w, hold := fluxFromGit(t, "")
	c := w.course("flux", w.locate(v1alpha1.ViaCommit), upgradeTo("1.1.0"))
	w.run(`cd checkout; echo second >>notes.txt; git commit -qam Unpushed; echo staged >staged.txt; git add staged.txt
echo '# unsaved' >>'` + pinFile + `'; echo new >untracked.txt`)
	const state = "cd checkout; git rev-parse HEAD; git status -s; git diff HEAD; git branch; git worktree list"
	before := w.run(state)
	// A colleague's push lands between stile's fetch and its push.
	w.write("checkout/.git/hooks/pre-push", `#!/bin/sh
rm .git/hooks/pre-push; unset GIT_DIR; cd ../colleague
git -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m Colleague; git push -q`)
	c.unsaved = func(saved v1alpha1.Checkpoint) bool { return saved.Pin.Edited }
	release := hold()
	c.plan.Spec.Steps[0].Duration.Deadline = &metav1.Duration{Duration: time.Hour}
	pushed, err := c.until("pin", editPin, func(act.Outcome) bool { return true })
	w.must(err)
	w.contains(pushed.Message, "to trunk", "does not ask for 1.1.0 yet")
	if pushed.Waiting {
		t.Error("the plan can be aborted while its commit is on the way")
	}
	release()
	c.finishes("pin", editPin)
	c.finishes("upgrade", c.upgrade)
	w.runs("1.1.0")
	w.prints(subjects, "Move widget from 1.0.0 to 1.1.0\nColleague\nFirst")
	w.prints("git -C remote.git diff -U0 trunk~ trunk | grep '^[-+] '",
		"-      version: 1.0.0 # the pin\n+      version: 1.1.0 # the pin")
	w.prints(state, before)
	w.expect("HelmRelease", "widget", "metadata.annotations", nil)

	c.finishes("upgrade", c.retreat)
	w.expect("HelmRelease", "widget", "spec.chart.spec.version", "1.0.0")
	w.runs("1.1.0")
	c.finishes("upgrade", c.rollBack)
	w.runs("1.0.0")
	w.prints("git -C remote.git diff trunk~2 trunk; git -C remote.git rev-list --count trunk", "4")
}

func TestPullRequestWaitsForTheMerge(t *testing.T) {
	t.Parallel()
	w, _ := fluxFromGit(t, "")
	c := w.course("flux", w.locate(v1alpha1.ViaPullRequest), upgradeTo("1.1.0"))
	branch := "stile/" + c.plan.Name + "/pin"
	c.unsaved = func(saved v1alpha1.Checkpoint) bool { return saved.Pin.Edited }
	c.waits("pin", editPin, "open a pull request from the branch "+branch)
	c.waits("upgrade", c.upgrade, "the Kustomization apps would revert an edit")
	w.prints(subjects+"; git -C remote.git rev-list --count "+branch, "First\n2")
	w.run("cd colleague; git pull -q origin " + branch + "; git push -q")
	c.finishes("pin", editPin)
	c.finishes("upgrade", c.upgrade)
	c.fails("upgrade", c.retreat, "set the version of widget back")
	c.fails("upgrade", c.rollBack, "set the version of widget back to 1.0.0 in "+pinFile)
	w.runs("1.1.0")
}

func TestPinIsNotCommittedBeforeItsTime(t *testing.T) {
	t.Parallel()
	w, _ := fluxFromGit(t, "upgrade: {remediation: {retries: 1, strategy: uninstall}}")
	edit := w.locate(v1alpha1.ViaCommit)
	w.course("flux", edit, upgradeTo("1.1.0", oneWay)).waits("pin", editPin, "would uninstall a failed upgrade")
	w.course("flux", edit, upgradeTo("1.1.0", setting("size", "2"))).waits("pin", editPin, "with it set the value size")
	w.Local, w.Checkout = false, ""
	w.course("flux", edit, upgradeTo("1.1.0")).
		waits("pin", editPin, "change the version of widget from 1.0.0 to 1.1.0 in "+pinFile)
	w.prints(subjects, "First")
}

func TestPinEditsThatCannotBeMade(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.commitFirst(pinFile, helmRepository+helmRelease(chartTemplate))
	w.write("outside/"+pinFile, helmRepository+helmRelease(chartTemplate))
	w.must(os.Symlink("../outside", w.path("checkout/link")))
	fails := func(via string, edit func(*v1alpha1.EditPin), words string) {
		t.Helper()
		action := w.locate(via)
		edit(action.EditPin)
		w.course("flux", action).fails("pin", editPin, words)
	}
	for _, via := range []string{v1alpha1.ViaEdit, v1alpha1.ViaCommit} {
		fails(via, func(e *v1alpha1.EditPin) { e.Folder = "../outside" }, "../outside")
		fails(via, func(e *v1alpha1.EditPin) { e.Folder = "link" }, "folder link")
		fails(via, func(e *v1alpha1.EditPin) { e.File = "--all" }, "the plan has it in --all")
		fails(via, func(e *v1alpha1.EditPin) { e.To = "1.1.0\nsuspend: true" }, "is not a version")
		fails(via, func(e *v1alpha1.EditPin) { e.From = "0.9.0" }, "at 1.0.0, and the plan expects 0.9.0")
	}
	asPlanned := func(*v1alpha1.EditPin) {}
	w.write("remote.git/hooks/pre-receive", "#!/bin/sh\necho trunk is protected; exit 1")
	fails(v1alpha1.ViaCommit, asPlanned, "trunk is protected")
	w.run("git -C checkout switch -qc side")
	fails(v1alpha1.ViaCommit, asPlanned, "has no upstream")
	w.run("git -C checkout switch -q --detach")
	fails(v1alpha1.ViaCommit, asPlanned, "is on no branch")
	w.prints(subjects+"; git -C checkout status --short; grep -c 1.0.0 outside/apps/*", "First\n?? link\n1")
}

func TestLocateAsksWhichClusterAndNamesASharedPin(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("checkout/base/kustomization.yaml", "resources: [widget.yaml]")
	for _, cluster := range []string{"prod", "staging"} {
		w.write("checkout/clusters/"+cluster+"/kustomization.yaml", "resources: [../../base]")
	}
	w.commitFirst("base/widget.yaml", helmRepository+helmRelease(chartTemplate))
	request := pin.Request{
		Checkout: w.Checkout, Component: component.Component{Name: "widget", Namespace: w.name, Version: "1.0.0"},
		Cluster: "elsewhere", To: "1.1.0", Via: v1alpha1.ViaCommit,
	}
	if found, err := pin.Locate(t.Context(), request); err == nil || found.Edit.File != "" {
		t.Errorf("an unknown cluster has the pin %+v", found.Edit)
	}
	request.Cluster = "staging"
	found, err := pin.Locate(t.Context(), request)
	w.must(err)
	want := v1alpha1.EditPin{File: "base/widget.yaml", Cluster: "staging", From: "1.0.0", To: "1.1.0",
		Via: v1alpha1.ViaPullRequest}
	if found.Edit != want {
		t.Errorf("the edit is %+v, not %+v", found.Edit, want)
	}
	w.contains(strings.Join(found.Notes, " "), "also moves SITE/widget in prod")
}

func TestGitOwned(t *testing.T) {
	for metadata, want := range map[string]bool{
		`labels: {team: a}`:         false,
		`labels: {FLUX/name: apps}`: true,
		`labels: {FLUX/name: apps}, annotations: {FLUX/ssa: IfNotPresent}`:                          false,
		`labels: {FLUX/name: apps, FLUX/reconcile: disabled}`:                                       false,
		`annotations: {TRACK: "root:KIND:a/widget"}`:                                                true,
		`annotations: {TRACK: "root:KIND:a/other"}`:                                                 false,
		`labels: {app.kubernetes.io/instance: widget}`:                                              false,
		`labels: {app.kubernetes.io/instance: root}, managedFields: [{manager: argocd-controller}]`: true,
		`annotations: {meta.helm.sh/release-name: apps}`:                                            true,
		`ownerReferences: [{kind: ApplicationSet, name: all, controller: true}]`:                    true,
		`ownerReferences: [{kind: ConfigMap, name: anchor}]`:                                        false,
	} {
		metadata = strings.NewReplacer("FLUX", "kustomize.toolkit.fluxcd.io", "TRACK", "argocd.argoproj.io/tracking-id",
			"KIND", "helm.toolkit.fluxcd.io/HelmRelease").Replace(metadata)
		objects, err := manifest.Parse("owner",
			[]byte("{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: widget, "+metadata+"}}"))
		if err != nil || pin.GitOwned(objects[0]) != want {
			t.Errorf("%s: not %v (%v)", metadata, want, err)
		}
	}
}

func TestVersionsAsDeployersSpellThem(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"v1.2.0", "1.2.0"}: true, {"1.2.0+0123456789ab", "1.2.0+up3"}: true, {"1.2.0+4", "1.2.0"}: true,
		{"1.2.0_up3", "1.2.0+up3"}: true, {"1.2.0+up2", "1.2.0+up3"}: false, {"1.2.0-rc.1", "1.2.0"}: false,
		{"1.2", "1.2.0"}: false, {"1.x", "1.2.0"}: false, {"", ""}: false,
	} {
		if owner.IsVersion(pair[0], pair[1]) != want {
			t.Errorf("%q stands for %q: not %v", pair[0], pair[1], want)
		}
	}
	// The new version, the pin, and the version that the pin has brought.
	for words, want := range map[[3]string]string{
		{"2.0.0", "v1.0.0", "1.0.0"}: "v2.0.0", {"v2.0.0", "1.0.0", "v1.0.0"}: "2.0.0",
		{"2.0.0", "v1.0.0", "v1.0.0"}: "2.0.0", {"v2.0.0", "1.x", "v1.0.0"}: "v2.0.0",
	} {
		if got := owner.Spelled(words[0], words[1], words[2]); got != want {
			t.Errorf("%q is spelled %s, not %s", words, got, want)
		}
	}
}
