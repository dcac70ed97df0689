package observe

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"stile.dev/stile/internal/conduct"
	_ "stile.dev/stile/internal/seeded"
)

// A story plays one workload through a model, on a clock of its own. Its pod N is on the node N.
type story struct {
	now   time.Time
	model *model
	w     workload
	// told holds each way that the component has stood: well, progressing, degraded or unavailable.
	told []string
}

var longAgo = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func newStory(kind string, pods, budget int) *story {
	s := &story{now: longAgo.AddDate(0, 1, 0), model: newModel(byMarks(nil, false)), w: workload{
		ref: ref{kind, "shop", "web"}, uid: "first", created: longAgo, template: "1", observed: true,
		desired: pods, available: pods, updated: pods, target: pods, budget: budget,
	}}
	s.model.podsSeenIn[""] = true
	facts := []fact{new(s.w)}
	for i := range pods {
		facts = append(facts, &node{name: fmt.Sprint(i), ready: true, stirred: longAgo}, s.podOn(i, true))
	}
	s.hear(s.model.begin(s.now, facts))
	return s
}

func (s *story) podOn(i int, ready bool) *pod {
	return &pod{uid: types.UID(fmt.Sprint(i)), owner: s.w.ref, node: fmt.Sprint(i), ready: ready, created: longAgo}
}

func (s *story) hear(observations []conduct.Observation) {
	for _, o := range observations {
		word := "well"
		switch {
		case o.Component == "":
			continue
		case o.Event == conduct.Gone:
			word = "gone"
		case o.Available.Status == conduct.False:
			word = "unavailable"
		case o.Degraded.Status == conduct.True:
			word = "degraded"
		case o.Progressing.Status == conduct.True:
			word = "progressing"
		}
		if len(s.told) == 0 || s.told[len(s.told)-1] != word {
			s.told = append(s.told, word)
		}
	}
}

func (s *story) wait(d time.Duration) {
	s.now = s.now.Add(d)
	s.hear(s.model.pass(s.now))
}

func (s *story) change(edit func(*workload)) {
	s.now = s.now.Add(time.Second)
	edit(&s.w)
	s.hear(s.model.applyWorkload(s.now, new(s.w), false))
}

func (s *story) has(available int) { s.change(func(w *workload) { w.available = available }) }

func (s *story) retemplate() {
	s.change(func(w *workload) { w.template, w.observed = w.template+"'", false })
	s.change(func(w *workload) { w.observed, w.updated, w.outdated = true, 0, w.desired })
}

func (s *story) complete() {
	s.change(func(w *workload) { w.available, w.updated, w.outdated = w.desired, w.desired, 0 })
}

func (s *story) scale(pods int) { s.change(func(w *workload) { w.desired, w.target = pods, pods }) }

func (s *story) node(i int, ready bool) {
	s.now = s.now.Add(time.Second)
	s.model.learnNode(s.now, node{name: fmt.Sprint(i), ready: ready}, false)
}

func (s *story) firstPod(ready bool) {
	s.now = s.now.Add(time.Second)
	s.model.learnPod(s.now, *s.podOn(0, ready), false)
}

func (s *story) crash(i int) {
	p := s.podOn(i, false)
	p.failing = true
	s.model.learnPod(s.now, *p, false)
}

func TestStories(t *testing.T) {
	for _, test := range []struct {
		name, kind   string
		pods, budget int
		play         func(*story)
		want         string
	}{
		{"a rollout within its budget", deployment, 4, 1, func(s *story) { s.retemplate(); s.has(3); s.complete() },
			"well progressing well"},
		{"a rollout beyond it", deployment, 4, 1, func(s *story) { s.retemplate(); s.has(2); s.complete() },
			"well progressing degraded well"},
		{"the only pod is replaced", statefulSet, 1, 1, func(s *story) { s.retemplate(); s.has(0); s.complete() },
			"well progressing well"},
		{"the only pod is long in coming", statefulSet, 1, 1,
			func(s *story) { s.retemplate(); s.has(0); s.wait(6 * time.Minute); s.complete() },
			"well progressing unavailable well"},
		{"the only pod is replaced by one that crashes", statefulSet, 1, 1,
			func(s *story) { s.retemplate(); s.has(0); s.crash(0); s.wait(time.Second) }, "well progressing unavailable"},
		{"a rollout gets no further", daemonSet, 3, 1,
			func(s *story) { s.retemplate(); s.has(2); s.wait(11 * time.Minute) }, "well progressing degraded"},
		{"a new template is no excuse for what was down", statefulSet, 1, 1,
			func(s *story) { s.has(0); s.retemplate(); s.complete() }, "well unavailable well"},
		{"a template that waits for its pods to be deleted", daemonSet, 3, 1, func(s *story) {
			s.w.held = true
			s.retemplate()
			s.has(2)
			s.complete()
		}, "well progressing well"},
		{"scaling up", deployment, 2, 0, func(s *story) { s.scale(9); s.wait(time.Minute); s.has(5); s.has(9) }, "well"},
		{"scaling from zero", deployment, 1, 0, func(s *story) { s.scale(0); s.has(0); s.scale(1); s.has(1) }, "well"},
		{"scaling down and up before the count follows", deployment, 5, 0,
			func(s *story) { s.scale(2); s.scale(5); s.has(2); s.has(5) }, "well"},
		{"scaling up that never comes", deployment, 2, 0, func(s *story) { s.scale(9); s.wait(11 * time.Minute) },
			"well degraded"},
		{"pods lost after scaling", deployment, 2, 0, func(s *story) { s.scale(4); s.has(4); s.has(3) }, "well degraded"},
		{"a pod lost within the budget", daemonSet, 9, 1,
			func(s *story) { s.has(8); s.wait(time.Minute); s.has(9) }, "well"},
		{"and for long", daemonSet, 9, 1, func(s *story) { s.has(8); s.wait(6 * time.Minute) }, "well degraded"},
		{"and crashing", daemonSet, 9, 1, func(s *story) { s.crash(0); s.has(8) }, "well degraded"},
		{"a DaemonSet on a node that stays down", daemonSet, 3, 1,
			func(s *story) { s.node(0, false); s.firstPod(false); s.has(2); s.wait(time.Hour) }, "well"},
		{"a StatefulSet on a node that stays down", statefulSet, 3, 1,
			func(s *story) { s.node(0, false); s.firstPod(false); s.has(2); s.wait(time.Hour) }, "well degraded"},
		{"another pod's node is no excuse", deployment, 2, 0,
			func(s *story) { s.node(7, false); s.firstPod(false); s.has(1) }, "well degraded"},
		{"unless pods cannot be seen", deployment, 2, 0,
			func(s *story) { clear(s.model.podsSeenIn); s.node(7, false); s.has(1) }, "well"},
		{"a reboot that it has come through is no excuse", deployment, 1, 0, func(s *story) {
			s.node(0, false)
			s.firstPod(false)
			s.has(0)
			s.node(0, true)
			s.firstPod(true)
			s.has(1)
			s.firstPod(false)
			s.has(0)
		}, "well unavailable"},
		{"a pod reboots and is replaced before the first is heard of", statefulSet, 2, 1, func(s *story) {
			s.retemplate()
			s.has(1)
			s.node(0, false)
			s.firstPod(false)
			fell := s.now
			s.node(0, true)
			s.firstPod(true)
			s.firstPod(false)
			s.now = fell
			s.has(0)
		}, "well progressing"},
		{"deleted and made again", deployment, 1, 0, func(s *story) {
			s.model.learnPod(s.now, *s.podOn(0, false), true)
			s.hear(s.model.applyWorkload(s.now, new(s.w), true))
			s.change(func(w *workload) { w.uid, w.available, w.updated = "second", 0, 0 })
			s.complete()
		}, "well gone unavailable well"},
		{"made again around its orphaned pods", statefulSet, 1, 1, func(s *story) {
			s.hear(s.model.applyWorkload(s.now, new(s.w), true))
			s.change(func(w *workload) { w.uid, w.available, w.updated = "second", 0, 0 })
			s.complete()
		}, "well gone progressing well"},
	} {
		s := newStory(test.kind, test.pods, test.budget)
		if test.play(s); strings.Join(s.told, " ") != test.want {
			t.Errorf("%s: want %s, got %v", test.name, test.want, s.told)
		}
	}
}

// The follower gives the model a node's and a pod's news before the workload's that they cause, but in any order among
// themselves, and any distance ahead.
func TestARebootRaisesNothingInWhateverOrderItIsHeardOf(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pods := rapid.IntRange(1, 4).Draw(t, "pods")
		s := newStory(rapid.SampledFrom([]string{deployment, statefulSet, daemonSet}).Draw(t, "kind"), pods, 0)
		var heard [3]int // of the node, the pod and the workload: each goes down and comes up
		for heard[2] < 2 {
			next := rapid.IntRange(0, 2).Draw(t, "watch")
			if heard[next] == 2 || next == 2 && min(heard[0], heard[1]) <= heard[2] {
				continue
			}
			isBack := heard[next] == 1
			switch heard[next]++; {
			case next == 0:
				s.node(0, isBack)
			case next == 1:
				s.firstPod(isBack)
			case isBack:
				s.has(pods)
			default:
				s.has(pods - 1)
			}
			s.wait(time.Second)
		}
		if len(s.told) > 1 {
			t.Fatalf("it was %v", s.told)
		}
	})
}
