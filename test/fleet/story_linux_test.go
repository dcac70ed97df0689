package fleet

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/checkout/gittest"
)

var patience = flag.Duration("patience", 3*time.Minute, "how long any one thing is waited for")

const burnIn = 4 * time.Second

// Each chapter begins where the one before has ended.
func TestFleet(t *testing.T) {
	r := newRig(t)
	r.clustersJoin()
	for _, chapter := range []struct {
		name string
		tell func(*rig)
	}{
		{"an agent is kept to its own cluster", (*rig).agentIsConfined},
		{"the hub is killed in the first wave", (*rig).firstWave},
		{"credentials expire in its burn-in", (*rig).firstBurnIn},
		{"a Git push loses a race in the second", (*rig).secondWave},
		{"the agent loses the hub in the third", (*rig).thirdWave},
		{"an inadmissible and an unhealthy cluster are passed over", (*rig).passedOver},
		{"a pinned cluster stays and takes a hotfix", (*rig).pinAndHotfix},
		{"one cluster needs a person and one hangs", (*rig).manualAndHung},
		{"a release fails in the first wave", (*rig).failure},
		{"an idle fleet writes nothing", (*rig).idle},
		{"nothing has run twice", (*rig).ranOnce},
	} {
		if !t.Run(chapter.name, func(t *testing.T) { chapter.tell(r.in(t)) }) {
			return
		}
	}
}

func (r *rig) clustersJoin() {
	r.create(fmt.Sprintf(`{apiVersion: stile.dev/v1alpha1, kind: Fleet, metadata: {name: main}, spec: {waves: [
  {name: canary, burnIn: 1h}, {name: early, burnIn: %s}, {name: rest, maxConcurrent: 3}]}}`, burnIn))
	r.publish("1.0.0", "1.0.0", "")
	r.must(os.WriteFile(r.path("git-login.yaml"), fmt.Appendf(nil,
		"{apiVersion: v1, kind: Secret, stringData: {username: %q, password: %q}}", gittest.Username, gittest.Password), 0o600))
	r.awaitPod(git, "1.0.0")
	r.run("stile fleet join push --wave canary", "mode Push")
	r.run(fmt.Sprintf("stile fleet join git --wave early --mode gitops --server https://%s --git-url %s --git-folder clusters/git "+
		"--git-login git-login.yaml", r.toGit.Address, r.repository.URL), "mode GitOps")
	r.run(fmt.Sprintf("stile fleet join pull --mode pull --hub-server https://%s --trusted-repository %s --set leaseDuration=%s",
		r.toHub.Address, r.charts, *lease), "mode Pull")
	r.agent.Start(r.T, r.boxes[pull], 1)
	for _, name := range members {
		r.edit(name, `{"distribution": "k3s", "plans": {"settle": "0s"}}`)
	}
}

func (r *rig) agentIsConfined() {
	const agent = "kubectl --kubeconfig agent "
	r.run("kubectl --context pull -n stile-system get secret stile-hub -o go-template='{{.data.kubeconfig | base64decode}}' >agent")
	r.run(agent + "get fleetcluster pull")
	for _, request := range []string{
		"-n stile-cluster-push get fleetcluster push",
		"-n stile-cluster-push get secret stile-push-kubeconfig",
		`-n stile-cluster-push patch fleetcluster push --subresource status --type merge -p '{"status": {"version": "1.1.0"}}'`,
		`patch fleetcluster pull --type merge -p '{"spec": {"wave": "canary"}}'`,
		"get fleetclusters --all-namespaces",
		"delete platformrelease platform-1.0.0",
	} {
		r.run("! "+agent+request, "(Forbidden)")
	}
}

func (r *rig) firstWave() {
	for _, name := range members {
		r.awaitState(name, "1.0.0 ")
	}
	r.publish("1.1.0", "1.1.0", "")
	r.await("the new pod of push to be waited for", func() bool {
		plans, _ := r.try("kubectl --context push -n stile-system get updateplans -o jsonpath='{..phase}'")
		return strings.Contains(plans, string(v1alpha1.Verifying))
	})
	r.kill(r.controller)
	r.setReady(push, corev1.ConditionTrue)
	r.awaitState(push, "1.1.0 BurningIn")
	r.awaitState(git, "1.0.0 Waiting/BurnIn")
	r.awaitState(pull, "1.0.0 Waiting/EarlierWave")
	r.run("stile fleet why git", "canary")
}

func (r *rig) firstBurnIn() {
	r.expireToken()
	// The burn-in is over by the clock, and the hub still takes push for healthy.
	r.run(fmt.Sprintf(`kubectl patch fleet main --type json -p '[{"op": "replace", "path": "/spec/waves/0/burnIn", "value": "%s"}]'`, burnIn))
	if status := r.awaitState(push, "1.1.0 Unreachable"); !meta.IsStatusConditionFalse(status.Conditions, v1alpha1.Authenticated) {
		r.Errorf("the conditions of push are %v", status.Conditions)
	}
	r.awaitWave("1.1.0", 0, v1alpha1.WaveTroubled)
	r.repository.LoseNextPush(map[string]string{"README.md": "A colleague was first.\n"})
	renewed := time.Now()
	r.run("stile fleet join push", "joined again")
	r.expectStartAfterBurnIn(git, renewed)
}

// expectStartAfterBurnIn waits for a member to begin 1.1.0.
func (r *rig) expectStartAfterBurnIn(name string, healthySince time.Time) {
	r.Helper()
	r.await(name+" to begin", func() bool { return r.status(name).Attempt != nil })
	if began := r.status(name).Attempt.StartedAt; began.Sub(healthySince) < burnIn {
		r.Errorf("%s has begun at %s, and the wave before it is healthy only since %s", name, began, healthySince)
	}
}

func (r *rig) secondWave() {
	r.awaitPod(git, "1.1.0")
	ready := time.Now()
	r.setReady(git, corev1.ConditionTrue)
	r.expectIn(r.repository.Read("README.md"), "A colleague was first.")
	r.expectIn(r.repository.Read(pinFile), "version: 1.1.0")
	r.expectStartAfterBurnIn(pull, ready)
}

func (r *rig) thirdWave() {
	r.awaitPod(pull, "1.1.0")
	r.toHub.Cut()
	r.setReady(pull, corev1.ConditionTrue)
	r.run("kubectl --context pull -n stile-system wait updateplan pull-1.1.0 --for jsonpath='{.status.status}'=Completed --timeout " +
		patience.String())
	if !r.status(pull).Attempt.Underway() {
		r.Error("the agent has reached the hub")
	}
	r.toHub.Mend()
	r.awaitState(pull, "1.1.0 UpToDate")
	r.awaitWave("1.1.0", 2, v1alpha1.WaveDone)
	r.run("stile fleet status", "canary", "early", "rest", "1.1.0")
}

// gather puts all in the last wave, where they are neighbours. The waves before it are empty, and need prove nothing.
func (r *rig) gather() {
	r.run(`kubectl patch fleet main --type json -p '[{"op": "add", "path": "/spec/waves/1/minClusters", "value": 0},
  {"op": "add", "path": "/spec/waves/0/minClusters", "value": 0}]'`)
	r.edit(push, `{"wave": "rest"}`)
	r.edit(git, `{"wave": "rest"}`)
}

func (r *rig) passedOver() {
	r.setReady(git, corev1.ConditionFalse)
	r.run("kubectl --context git -n " + namespace + " wait deployment widget --for condition=Available=false")
	r.gather()
	r.edit(push, `{"distribution": "eks"}`)
	r.awaitState(git, "1.1.0 Unhealthy")
	r.publish("1.2.0", "1.2.0", "distributions: [k3s]")
	r.awaitState(pull, "1.2.0 UpToDate")
	if wave := r.awaitWave("1.2.0", 2, v1alpha1.WaveDone); wave.Updated != 1 || wave.PassedOver != 2 {
		r.Errorf("the wave is %+v", wave)
	}
	r.expectIn(fmt.Sprint(r.awaitState(push, "1.1.0 Inadmissible").PassedOver), "1.2.0 compatibility.distributions")
	r.run("stile fleet why push", "k3s", "eks")
	r.run("stile fleet why git", "unhealthy", "widget")
	r.setReady(git, corev1.ConditionTrue)
}

func (r *rig) pinAndHotfix() {
	r.run("stile fleet pin push 1.1.0")
	r.edit(push, `{"distribution": "k3s"}`)
	r.awaitState(push, "1.1.0 Pinned")
	r.awaitState(git, "1.2.0 UpToDate")
	r.publish("1.1.0-hotfix.1", "1.1.1", "")
	r.awaitState(push, "1.1.0-hotfix.1 Pinned")
}

func (r *rig) manualAndHung() {
	resume := r.toGit.Hang()
	r.publish("1.3.0", "1.3.0", "")
	r.run("stile fleet unpin push")
	waiting := r.awaitState(push, "1.1.0-hotfix.1 NeedsPerson")
	r.expectIn(fmt.Sprint(waiting.Verdict, waiting.Assessment.Findings), "manual", "immutable-field")
	r.awaitState(pull, "1.3.0 ")
	r.awaitState(push, "1.1.0-hotfix.1 NeedsPerson")
	r.run("stile fleet approve 1.3.0 --cluster push --yes", "Deployment")
	r.awaitState(push, "1.3.0 ")
	r.awaitState(git, "1.2.0 Unreachable")
	r.awaitWave("1.3.0", 2, v1alpha1.WaveDone)
	resume()
	r.awaitState(git, "1.3.0 UpToDate")
}

func (r *rig) failure() {
	r.edit(push, `{"wave": "canary"}`)
	r.edit(git, `{"wave": "early"}`)
	r.publish("1.4.0", "1.4.0", "")
	r.await("the attempt of push to end", func() bool {
		attempt := r.status(push).Attempt
		return attempt.Version == "1.4.0" && !attempt.Underway()
	})
	if attempt := r.awaitState(push, "1.3.0 Failed").Attempt; attempt.Status != v1alpha1.Failed || !attempt.RolledBack {
		r.Errorf("its attempt is %+v", attempt)
	}
	r.run("kubectl --context push -n "+namespace+" get deployment widget -o jsonpath='{..image}'", "widget:1.3.0")
	r.awaitState(git, "1.3.0 Waiting/Halted")
	r.awaitState(pull, "1.3.0 Waiting/Halted")
	r.expectIn(r.rollout("1.4.0").Halt.Message, "canary", "stile-cluster-push/push")
}

// idle restarts both controllers, so that they look at everything again and remember nothing.
func (r *rig) idle() {
	r.awaitWave("1.3.0", 0, v1alpha1.WaveDone)
	r.awaitWave("1.3.0", 1, v1alpha1.WaveDone)
	r.await("the fleet to come to rest", func() bool {
		requests := r.listen(hub)
		time.Sleep(2 * time.Second)
		return !slices.ContainsFunc(requests(), isWrite) && !slices.ContainsFunc(members, func(name string) bool {
			status := r.status(name)
			return status.Answered != status.Assignment.Serial
		})
	})
	requests := map[string]func() []auditv1.Event{}
	for name := range r.boxes {
		requests[name] = r.listen(name)
	}
	r.kill(r.controller)
	r.kill(r.agent)
	for _, name := range members {
		r.await("a look at "+name, func() bool {
			return slices.ContainsFunc(requests[name](), func(e auditv1.Event) bool {
				return e.ObjectRef != nil && e.ObjectRef.Resource == "deployments"
			})
		})
	}
	time.Sleep(3 * time.Second)
	for name, made := range requests {
		for _, event := range made() {
			if isWrite(event) {
				r.Errorf("in %s, %s has asked for: %s %s", name, event.User.Username, event.Verb, event.RequestURI)
			}
		}
	}
}

func (r *rig) ranOnce() {
	r.expectHistory(push, "1.0.0 1.1.0 1.1.1 1.3.0 1.4.0 1.3.0")
	r.expectHistory(git, "1.0.0 1.1.0 1.2.0 1.3.0")
	r.expectHistory(pull, "1.0.0 1.1.0 1.2.0 1.3.0")
	for name, want := range map[string]string{
		push: "push-1.1.0 push-1.1.0-hotfix.1 push-1.3.0 push-1.4.0", git: "git-1.1.0 git-1.2.0 git-1.3.0", pull: "pull-1.1.0 pull-1.2.0 pull-1.3.0",
	} {
		if got := r.run("kubectl -n stile-system get updateplans -o jsonpath='{.items[*].metadata.name}' --context " + name); got != want {
			r.Errorf("the plans in %s are %s, want %s", name, got, want)
		}
	}
	const want = `Change the platform
Change the platform
Move widget from 1.0.0 to 1.1.0
Move widget from 1.1.0 to 1.2.0
Move widget from 1.2.0 to 1.3.0
`
	if got := r.repository.Git("log", "--reverse", "--format=%s", "main"); got != want {
		r.Errorf("the commits are\n%swant\n%s", got, want)
	}
}
