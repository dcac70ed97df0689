//go:build unix

package gitops

import "testing"

// The stories run stile itself. They take turns, since a cluster has one run at a time.
const apply = "stile apply -n SITE --name SITE --settle 0s --yes "

func TestStoryOfFlux(t *testing.T) {
	w := underFlux(t, layouts["template"], "upgrade: {timeout: 45s}")
	w.exits(0, apply+"--to widget@1.1.0 --set colour=blue")
	w.runs("1.1.0")
	w.expect("ConfigMap", "settings", "data.colour", "blue")

	w.exits(5, apply+"--to widget@3.0.0", "Helm upgrade failed")
	w.runs("1.1.0")

	w.exits(0, apply+"--to widget@2.0.0")
	w.runs("2.0.0")
	w.expect("HelmRelease", "widget", "spec.suspend", nil)
	w.history("1.0.0 1.1.0 3.0.0 1.1.0 2.0.0")
}

func TestStoryOfARollbackThatSomeoneHoldsUp(t *testing.T) {
	w := underFlux(t, layouts["template"], "")
	w.exits(0, apply+"--to widget@2.0.0")
	w.patch("HelmRelease", "widget", `{"spec": {"suspend": true}}`)
	w.exits(2, "stile rollback SITE --yes --wait 0s", "someone has suspended")
	w.runs("2.0.0")
	w.patch("HelmRelease", "widget", `{"spec": {"suspend": null}}`)
	w.exits(0, "stile apply SITE-rollback --yes")
	w.runs("1.0.0")
}

func TestStoryOfAnotherChart(t *testing.T) {
	w := underFlux(t, layouts["template"], "")
	w.run("stile plan -n SITE --name SITE --settle 0s --to widget@2.0.0 -o yaml >plan.yaml")
	w.exits(2, "sed 's/digest: sha256:./digest: sha256:x/' plan.yaml | stile apply - --yes --wait 0s", "its digest is")
	w.runs("1.0.0")
	w.exits(0, "stile abort SITE; kubectl -n stile-system delete updateplan SITE")
	// A chart that stile cannot get closes no gate, so this plan gets as far as the HelmRelease.
	w.exits(5, "sed 's,repository: .*,&/nowhere,' plan.yaml | stile apply - --yes --wait 0s", "stile changes a version")
}

func TestStoryOfArgoCD(t *testing.T) {
	w := underArgoCD(t, oneSource+selfHealing)
	w.exits(0, apply+"--to widget@2.0.0")
	w.runs("2.0.0")
	w.expect("Application", "widget", "metadata.annotations", nil)
}

func TestStoryOfACommit(t *testing.T) {
	w, _ := fluxFromGit(t, "upgrade: {timeout: 45s}")
	const commit = apply + "--repo checkout --via commit "
	w.exits(5, commit+"--to widget@3.0.0", "Helm upgrade failed")
	w.runs("1.0.0")
	w.exits(0, commit+"--to widget@2.0.0")
	w.runs("2.0.0")
	w.prints(subjects,
		"Move widget from 1.0.0 to 2.0.0\nMove widget from 3.0.0 to 1.0.0\nMove widget from 1.0.0 to 3.0.0\nFirst")
}

func TestStoryOfAPullRequest(t *testing.T) {
	w, _ := fluxFromGit(t, "upgrade: {crds: Skip}")
	const request = apply + "--repo checkout --to widget@1.2.0 "
	w.exits(0, request+"--prepare")
	w.expect("CustomResourceDefinition", "gadgets.example.io", "spec.names.kind", "Gadget")
	w.prints("git -C remote.git branch --format '%(refname:short)'", "trunk")
	w.exits(2, request+"--wait 1s", "open a pull request from the branch stile/SITE/widget-pin")
	w.runs("1.0.0")
	w.run("cd colleague; git pull -q origin stile/SITE/widget-pin; git push -q")
	w.exits(0, "stile apply --yes")
	w.runs("1.2.0")
}

func TestStoryOfHelmfile(t *testing.T) {
	w := underHelmfile(t)
	// stile is killed while helmfile is in a hook, and the next run finds that helmfile alive.
	w.write("checkout/hook.sh", "touch ../began; until [ -e ../go ] || [ ! -e hook.sh ]; do sleep 0.1; done")
	w.run(apply + `--repo checkout --cluster staging --to widget@2.0.0 >first 2>&1 &
until [ -e began ]; do kill -0 $! || { cat first; exit 1; }; sleep 0.1; done; kill -9 $!; wait $! || true
stile apply --yes --repo checkout >second 2>&1 &
until grep -q 'still at work' second; do kill -0 $! || { cat second; exit 1; }; sleep 0.1; done
touch go; wait $! || { cat second; exit 1; }; cat first second`)
	w.runs("2.0.0")
	w.expect("ConfigMap", "settings", "data.colour", "staging")
	w.prints("git -C checkout status --short; helm list -q -n SITE-other", "M helmfile.yaml.gotmpl\n M hook.sh")
}
