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
}
