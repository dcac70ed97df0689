package live

import (
	"strings"
	"sync"

	"stile.dev/stile/internal/machine"
)

// installReselected installs two Deployments whose selectors change in 2.0.0, which has these labels on its pods.
func (s *site) installReselected(labels string, more files) {
	s.Helper()
	next := deployment("app", "new") + deployment("web", "new-web")
	s.chart("1.0.0", files{"templates/app.yaml": deployment("app", "old") + deployment("web", "old-web")})
	s.chart("2.0.1", files{"templates/app.yaml": next})
	more["templates/app.yaml"] = strings.Replace(next, "{labels: {app: new", "{labels: {app: new, "+labels, 1)
	s.chart("2.0.0", more)
	s.run("helm -n SITE install app ./1.0.0 --wait")
}

// deployments tells the ones that exist from any that had their names before.
func (s *site) deployments() string {
	return s.run("kubectl -n SITE get deployments -o jsonpath={.items[*].metadata.uid}")
}

func (s *site) stillHas(deployments string) {
	s.Helper()
	if now := s.deployments(); now != deployments || len(strings.Fields(now)) != 2 {
		s.Fatalf("the Deployments were %q, and are %q", deployments, now)
	}
}

const planNew = "stile plan -n SITE --to app=./2.0.0 --name SITE --settle 0s -o yaml > plan.yaml "

func anotherUpgradesMeanwhile(s *site) {
	s.installReselected(neverReady, files{})
	var once sync.Once
	var theirs string
	running := s.intercepted(func(send func()) {
		send()
		if said, _ := s.try("kubectl -n stile-system get updateplan SITE -o json"); strings.Contains(said, "RollingBack") {
			once.Do(func() {
				s.run("helm -n SITE upgrade app ./2.0.1")
				theirs = s.deployments()
			})
		}
	}).background(applyNew + "--yes --timeout 6s")
	s.ends(running, 5, "The rollback failed: revision 3 of the release app is not stile's")
	s.stillHas(theirs)
}

func revisionIsPruned(s *site) {
	s.installReselected("", files{})
	s.exits(0, applyNew+"--yes")
	before := s.deployments()
	s.run("kubectl -n SITE get secret sh.helm.release.v1.app.v1 -o yaml > first.yaml; kubectl delete -f first.yaml")
	s.exits(2, "stile rollback SITE --yes --wait 0s", "The rollback cannot be made", "no longer has revision 1")
	s.stillHas(before)
	s.run("kubectl create -f first.yaml")
	s.exits(0, "stile apply SITE-rollback --yes", machine.PlanCompleted)
	s.isAt("1.0.0")
}

func laterObjectHasMoved(s *site) {
	s.installReselected("", files{})
	s.run(planNew)
	s.run("kubectl -n SITE get deployment web -o yaml | kubectl replace --force -f -")
	before := s.deployments()
	s.exits(2, "stile apply plan.yaml --yes --wait 0s", "web has been made anew")
	s.stillHas(before)
	s.exits(0, "stile abort SITE")
}

func (s *site) isRestored(failing, cause string) {
	s.Helper()
	s.exits(5, failing, cause, "the upgrade is one-way",
		"Deleted, and not made again: Deployment/app, Deployment/web. stile rollback brings that back.")
	s.exits(0, "stile rollback SITE --yes", machine.PlanCompleted)
	s.exits(0, "kubectl -n SITE get deployments -o jsonpath={.items[*].spec.selector.matchLabels.app}", "old old-web")
}

func oneWayIsRefused(s *site) {
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"
	s.installReselected("", files{"templates/settings.yaml": settings})
	s.write("records/app.yaml", oneWayRecord)
	s.run(planNew + "--records records")
	s.apply(settings)
	s.isRestored("stile apply plan.yaml --yes", "settings")
	s.isAt("1.0.0")
}

func oneWayHookFails(s *site) {
	s.installReselected("", files{"templates/hook.yaml": `apiVersion: batch/v1
kind: Job
metadata: {name: prepare, annotations: {helm.sh/hook: pre-upgrade}}
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 1
  template:
    metadata: {labels: {` + neverReady + `}}
    spec: {restartPolicy: Never, containers: [{name: main, image: "example.org/app:2"}]}`})
	s.write("records/app.yaml", oneWayRecord)
	s.isRestored(applyNew+"--yes --records records", "prepare")
}
