//go:build unix

package gitops

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/helmfile"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

const helmfileText = `environments: {staging: {}, prod: {}}
---
repositories: [{name: SITE, url: "CHARTS"}]
releases:
  - name: widget
    namespace: SITE
    chart: SITE/widget
    version: 1.0.0
    values: [{colour: "{{ .Environment.Name }}", password: ` + password + `}]
    hooks: [{events: [presync], command: sh, args: [./hook.sh]}]
  - {name: bystander, namespace: SITE-other, chart: SITE/widget, version: 1.1.0}
`

var toolsOnPath sync.Once

// underHelmfile is for tests that are not parallel, as they share Helm's list of repositories.
func underHelmfile(t *testing.T) *world {
	w := newWorld(t)
	program := sandboxtest.Judge(t, "helmfile")
	toolsOnPath.Do(func() {
		w.must(os.Setenv("PATH", filepath.Dir(sandboxtest.Tool(t, "helm"))+":"+os.Getenv("PATH")+":"+filepath.Dir(program)))
	})
	t.Cleanup(func() { _ = w.command("helm repo remove SITE").Run() })
	w.write("checkout/hook.sh", "")
	w.commitFirst("helmfile.yaml.gotmpl", helmfileText)
	w.run("cd checkout; helmfile -e staging -l name=widget sync")
	return w
}

func (w *world) helmfileCourse(to string) *course {
	edit := &v1alpha1.EditPin{File: "helmfile.yaml.gotmpl", Cluster: "staging", From: "1.0.0", To: to,
		Via: v1alpha1.ViaEdit}
	return w.course("helmfile", v1alpha1.Action{EditPin: edit}, upgradeTo(to))
}

func TestHelmfileFailureIsCensoredAndUndone(t *testing.T) {
	w := underHelmfile(t)
	c := w.helmfileCourse("2.0.0")
	c.waits("upgrade", c.upgrade, "change the version of widget from 1.0.0 to 2.0.0")
	c.finishes("pin", editPin)
	w.write("checkout/hook.sh", "echo cannot log in with "+password+" >&2; exit 1")
	if said := c.fails("upgrade", c.upgrade, "cannot log in with (hidden)"); strings.Contains(said, password) {
		t.Errorf("the password is in %q", said)
	}
	if !c.saved["upgrade"].Unapplied() {
		t.Error("a helmfile that has made no revision counts as having applied something")
	}
	w.write("checkout/hook.sh", "")
	c.fails("upgrade", c.upgrade, "immutable")
	if c.saved["upgrade"].Unapplied() {
		t.Error("a failed revision counts as having applied nothing")
	}
	c.fails("upgrade", func(ctx context.Context, job *act.Job) (act.Outcome, error) {
		return helmfile.Deployer{}.CanRollBack(ctx, job, v1alpha1.ReleaseCheckpoint{Version: "1.0.0"})
	}, "the revision that had 1.0.0 is not known")
	c.finishes("upgrade", c.rollBack)
	w.runs("1.0.0")
	w.expect("PersistentVolumeClaim", "data", "metadata.name", "data")
	w.prints("git -C checkout status --short", "")
}

func TestHelmfileGoesOnAfterAKill(t *testing.T) {
	w := underHelmfile(t)
	c := w.helmfileCourse("1.1.0")
	c.finishes("pin", editPin)
	// A helm that is killed while it waits leaves its revision pending.
	helm := w.command("exec helm -n SITE upgrade widget SITE/widget --version 3.0.0 --wait")
	w.must(helm.Start())
	w.await("the revision to be applied", func() bool {
		return w.field("Deployment", "widget", "metadata.generation") == int64(2)
	})
	w.must(helm.Process.Kill())
	_ = helm.Wait()
	c.waits("upgrade", c.upgrade, "someone else's helm", "pending-upgrade")

	c.finishes("upgrade", helmfile.GiveUp)
	c.waits("upgrade", c.upgrade, "someone else's helm")

	saved := c.saved["upgrade"]
	saved.Pin = &v1alpha1.PinCheckpoint{Asked: "upgrade"}
	c.saved["upgrade"] = saved
	c.finishes("upgrade", helmfile.GiveUp)
	w.contains(w.run("helm -n SITE status widget"), "STATUS: failed")
	c.finishes("upgrade", c.upgrade, "1.1.0 as revision 3")
	w.runs("1.1.0")
}

func TestTerraformIsOnlyWaitedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.commitFirst("main.tf", `resource "helm_release" "widget" {
  name       = "widget"
  namespace  = "SITE"
  repository = "CHARTS"
  chart      = "widget"
  version    = "1.0.0"
}
`)
	w.run("helm -n SITE install widget CHARTS/widget-1.0.0.tgz")
	c := w.course("terraform", w.locate(v1alpha1.ViaCommit), upgradeTo("1.1.0"))
	c.finishes("pin", editPin)
	w.prints("cd checkout; git status --short; git rev-list --count HEAD; grep -c 1.1.0 main.tf", "2\n1")
	c.waits("upgrade", c.upgrade, "have Terraform bring widget to 1.1.0")
	w.run("helm -n SITE upgrade widget CHARTS/widget-1.1.0.tgz")
	c.finishes("upgrade", c.upgrade)
	c.fails("upgrade", c.retreat, "stile does not run Terraform")
	c.fails("upgrade", c.rollBack, "stile does not run Terraform")
	c.waits("upgrade", c.deployer.Uninstall, "have Terraform remove widget")
	w.history("1.0.0 1.1.0")
}
