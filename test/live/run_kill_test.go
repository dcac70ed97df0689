package live

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

var kills = flag.Int("kills", 4, "how many runs to kill")

// TestAKilledRunEndsTheSame kills a run with SIGKILL just before or after one of its writes, and runs it again.
func TestAKilledRunEndsTheSame(t *testing.T) {
	t.Parallel()
	box := sandboxtest.New(t, sandbox.Options{Workloads: true})
	first := newSite(t, box)
	first.installPlain("")
	first.exits(0, applyNew+"--yes") // so that every later run finds the CRD of plans
	want, writes := knottedRun(newSite(t, box), -1)
	moments := rand.New(rand.NewPCG(1, 1)).Perm(2 * writes)
	for _, moment := range moments[:min(*kills, len(moments))] {
		t.Run(fmt.Sprintf("%s write %d of %d", []string{"before", "after"}[moment%2], moment/2+1, writes), func(t *testing.T) {
			if got, _ := knottedRun(newSite(t, box), moment); got != want {
				t.Errorf("it ends as\n%s\nand not as\n%s", got, want)
			}
		})
	}
}

// knottedRun upgrades through a kill at a moment, and returns the end state and how many writes the first run made.
func knottedRun(s *site, moment int) (state string, writes int) {
	s.installKnotted()
	const kept = `kubectl -n SITE get widgets.v1.SITE.example.org,gadgets.SITE.example.org -o custom-columns=:.metadata.uid,:.spec
kubectl -n SITE get configmap/found deployment/helper -o custom-columns=:.metadata.uid,:.data`
	before := s.run(kept)

	var victim atomic.Pointer[process]
	var count atomic.Int32
	var dead atomic.Bool
	killAt := func(now int) {
		if now == moment {
			dead.Store(true)
			_ = victim.Load().Process.Kill()
			time.Sleep(50 * time.Millisecond)
		}
	}
	victim.Store(s.intercepted(func(send func()) {
		n := int(count.Add(1)) - 1
		if killAt(2 * n); !dead.Load() {
			send()
		}
		killAt(2*n + 1)
	}).background(applyNew + "--yes"))
	if moment < 0 {
		s.ends(victim.Load(), 0)
	} else {
		_ = victim.Load().Wait() // it is killed, or has made fewer writes than the first run
		s.exits(0, applyNew+"--yes")
	}

	if after := s.run(kept); after != before {
		s.Errorf("the objects were\n%s\nand are\n%s", before, after)
	}
	completions := map[string]int{}
	for _, entry := range s.audited() {
		if entry.Event == machine.StepStarted || entry.Event == machine.StepCompleted {
			if completions[entry.Event+entry.Step]++; completions[entry.Event+entry.Step] > 1 {
				s.Errorf("%s of %s has happened twice", entry.Event, entry.Step)
			}
		}
	}
	state = s.run(`helm -n SITE list -o json | jq -c '.[] | [.chart, .status]'
helm -n SITE get manifest app
kubectl -n SITE get deployments,configmaps,jobs -o json | jq -cS '.items[] | select(.metadata.name != "kube-root-ca.crt") |
  [.kind, .metadata.name, .metadata.annotations["meta.helm.sh/release-name"], .spec.replicas, .data, .status.readyReplicas,
   .status.succeeded, .spec.selector.matchLabels.app]'
kubectl get crd widgets.SITE.example.org gadgets.SITE.example.org -o json |
  jq -cS '.items[] | [.spec.versions, .status.storedVersions, .metadata.annotations]'
kubectl -n stile-system get updateplans -o json |
  jq -c '.items[] | select(.spec.components[0].namespace == "SITE") | .status | [.status, [.steps[] | .id, .status]]'`)
	return strings.ReplaceAll(state, s.name, "SITE"), int(count.Load())
}
