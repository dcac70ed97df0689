package live

import (
	"os"
	"strings"
	"sync/atomic"
)

// interrupted stops a run just after it has deleted a Deployment.
func interrupted(s *site) {
	s.installPlain("")
	s.chart("2.0.0", files{"templates/app.yaml": deployment("app", "new")})
	var running atomic.Pointer[process]
	var told atomic.Bool
	running.Store(s.intercepted(func(send func()) {
		send()
		if said, _ := s.try("kubectl -n SITE get deployment app"); strings.Contains(said, "NotFound") && !told.Swap(true) {
			_ = running.Load().Process.Signal(os.Interrupt)
		}
	}).background(applyNew + "--yes --settle 3s"))
	s.ends(running.Load(), 1, "until what was deleted is made again", "stile apply SITE goes on")
	s.exits(0, "kubectl -n SITE get deployment app -o jsonpath={.spec.selector}", `"app":"new"`)
	s.exits(0, "stile apply")
}

// byHand waits at a manual step, which a file cannot confirm.
func byHand(s *site) {
	s.installPlain("")
	s.run(`stile plan -n SITE --to app=./2.0.0 --name SITE --settle 0s -o json | jq '.spec.steps |= [.[0] | .id = "look" |
  .commence = true | .confirmed = true | .action = {manual: {instructions: "Look around."}}] + .' > plan.json`)
	s.exits(2, "stile apply plan.json --yes", "Look around.", "stile commence SITE look")
	s.isAt("1.0.0")
	s.exits(0, "stile commence SITE look")
	s.exits(0, "stile apply")
	s.isAt("2.0.0")
}

// editedByAnother keeps a run from doing, with its user's rights, what that user has not seen.
func editedByAnother(s *site) {
	s.installPlain(neverReady)
	s.run(`stile plan -n SITE --to app=./2.0.0 --name SITE --settle 0s -o json | jq '.spec.steps += [.spec.steps[0] |
  .id = "after" | .expect = {} | .action = {backUp: {}}]' > plan.json`)
	running := s.background("stile apply plan.json --yes")
	s.awaitSaid(running, "CrashLoopBackOff")
	s.exits(1, `kubectl -n stile-system patch updateplan SITE --type=merge -p '{"spec":{"settle":"1d"}}'`, "spec.settle")
	s.run(`kubectl -n stile-system patch updateplan SITE --type=json -p ` +
		`'[{"op":"replace","path":"/spec/steps/1/action","value":{"uninstall":{}}}]'`)
	s.ends(running, 1, "was edited while it ran")
	s.exits(1, "stile apply plan.json --yes", "has been edited")
	s.exits(0, "stile abort SITE")

	// A plan that kubectl has stored keeps its own spelling, which a consent must leave alone.
	s.run(`jq '.metadata.name = "SITE-typed" | .spec.steps[0] |= (.duration.eta = "60s" | .expect = {} | del(.commence))' plan.json |
  kubectl create -f -`)
	running = s.background("stile apply SITE-typed --yes --skip-gate health")
	s.awaitSaid(running, "CrashLoopBackOff")
	s.exits(0, "stile abort SITE-typed")
	s.ends(running, 5)
	s.exits(0, "kubectl -n stile-system get updateplan SITE-typed -o jsonpath={.spec.steps[0].duration.eta}", "60s")
}

// deletedByHand goes on where a person has done what a step was to do.
func deletedByHand(s *site) {
	s.installPlain("")
	s.chart("2.0.0", files{"templates/app.yaml": deployment("app", "new")})
	s.run("stile plan -n SITE --to app=./2.0.0 --name SITE --settle 0s -o json > plan.json; kubectl -n SITE delete deployment app")
	s.run(`jq '.metadata.name = "SITE-edited" | .spec.steps[-1].action.upgrade.chart.version = "3.0.0"' plan.json > edited.json`)
	s.exits(2, "stile apply edited.json --yes --wait 0s", "the plan says 3.0.0, and its chart is app 2.0.0")
	s.exits(0, "stile abort SITE-edited")
	s.exits(0, "stile apply plan.json --yes --wait 0s")
	s.isAt("2.0.0")
}
