package node

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/version"
	"pgregory.net/rapid"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/node/nodetest"
	_ "stile.dev/stile/internal/seeded"
)

// A simulation runs the step of group a against machines, people and writes that do as they are drawn.
type simulation struct {
	*rapid.T
	situation
	roster *roster
	// wasCordoned holds the nodes that someone else has cordoned, and launched those that have had a Job.
	wasCordoned, launched map[string]bool
	// owed counts the nodes that the external updater has removed, and not replaced.
	owed, joined int
}

func simulate(t *rapid.T) *simulation {
	s := &simulation{T: t, roster: &roster{}, wasCordoned: map[string]bool{}, launched: map[string]bool{}}
	s.situation = situation{
		now: time.Unix(0, 0), plan: "plan", step: "step", target: version.MustParseGeneric("1.34"),
		group: group{name: "a"}, jobs: map[string]updaterJob{},
	}
	objects := inOrder("a b")
	spec := &objects[0].Spec
	spec.MaxUnavailable = new(intstr.Parse(rapid.SampledFrom([]string{"1", "2", "4", "30%", "100%"}).Draw(t, "limit")))
	spec.TopologyKey = rapid.SampledFrom([]string{"", "zone"}).Draw(t, "topology")
	if s.chance(2) {
		spec.Updater = nodetest.JobUpdater()
	}
	if err := s.adopt(objects, nil); err != nil {
		t.Fatal(err)
	}
	for range rapid.IntRange(1, 15).Draw(t, "nodes") {
		n := s.join("1.33")
		n.Cordoned = s.chance(8)
		s.wasCordoned[n.Name] = n.Cordoned
	}
	return s
}

func (s *simulation) chance(in int) bool { return rapid.IntRange(1, in).Draw(s.T, "chance") == in }

func (s *simulation) join(kubelet string) *Node {
	s.joined++
	n := machines(kubelet, fmt.Sprintf("a%03d", s.joined))[0]
	n.Labels["zone"] = rapid.SampledFrom([]string{"x", "y", "z"}).Draw(s.T, "zone")
	s.nodes = append(s.nodes, n)
	return &s.nodes[len(s.nodes)-1]
}

func (s *simulation) node(name string) *Node {
	return &s.nodes[slices.IndexFunc(s.nodes, func(n Node) bool { return n.Name == name })]
}

func (s *simulation) handed(n Node) bool { return n.Hold != nil && n.Hold.Phase == Updating }

// disturb does one thing that a step does not expect.
func (s *simulation) disturb() {
	if len(s.nodes) == 0 {
		return
	}
	i := rapid.IntRange(0, len(s.nodes)-1).Draw(s.T, "node")
	n := &s.nodes[i]
	if _, seen := s.roster.seen[n.UID]; !seen && s.group.Updater.Job == nil {
		return // a replacement that goes before it is seen has never come
	}
	n.Labels = maps.Clone(n.Labels)
	events := []string{"join", "leave", "move", "disable", "down", "fail", "late", "kill"}
	switch rapid.SampledFrom(events).Draw(s.T, "event") {
	case "join":
		s.join("1.33")
	case "leave":
		if !s.handed(*n) {
			s.nodes = slices.Delete(s.nodes, i, i+1)
		}
	case "move":
		n.Labels[nodetest.PoolLabel] = "b"
	case "disable":
		n.Labels[v1alpha1.NodeDisabledLabel] = "true"
	case "down":
		n.Ready = false
	case "fail":
		if n.Hold != nil && s.running(*n) {
			s.jobs[n.Hold.Job] = updaterJob{ended: true, failure: "BackoffLimitExceeded"}
		}
	case "late":
		s.now = s.now.Add(time.Hour)
	case "kill":
		if s.owed+len(s.gone) == 0 { // else what is missed is forgiven in the end, which has a test of its own
			s.roster = rosterOf(s.roster.checkpoint())
		}
	}
}

// work lets the updaters get on: each at once, if they hurry.
func (s *simulation) work(hurry bool) {
	if s.owed > 0 && (hurry || s.chance(3)) {
		s.owed--
		s.join("1.34")
	}
	for i := len(s.nodes) - 1; i >= 0; i-- {
		switch n := &s.nodes[i]; {
		case !hurry && !s.chance(2):
		case !n.Ready:
			n.Ready = true
		case !s.handed(*n):
		case s.running(*n):
			n.Ready, n.Kubelet, s.jobs[n.Hold.Job] = false, s.target, updaterJob{ended: true}
		case n.Hold.Job != "" || !n.due(s.target):
		case s.chance(2):
			n.Ready, n.Kubelet = false, s.target
		default:
			s.nodes, s.owed = slices.Delete(s.nodes, i, i+1), s.owed+1
		}
	}
}

// pass carries out a decision, of which any write may be lost unless it hurries.
func (s *simulation) pass(hurry bool) decision {
	if s.now = s.now.Add(time.Second); s.group.Updater.Job == nil {
		s.gone = s.roster.call(s.situation)
	}
	halted := slices.ContainsFunc(s.nodes, func(n Node) bool {
		return s.handed(n) && !n.disabled() &&
			(s.jobs[n.Hold.Job].failure != "" || !n.Ready && s.overdue(n) && s.launched[n.Name])
	})
	d := decide(s.situation)
	if halted && len(d.begin)+len(d.drain) > 0 {
		s.Fatalf("a group that should stop goes on with %s %s", names(d.begin), names(d.drain))
	}
	made := func(Node) bool { return hurry || !s.chance(4) }
	for _, n := range those(d.release, made) {
		s.release(n)
	}
	for _, n := range those(d.launch, made) {
		if s.launched[n.Name] {
			s.Fatalf("%s gets a second Job", n.Name)
		}
		s.launched[n.Name], s.jobs[n.Hold.Job] = true, updaterJob{created: s.now}
	}
	for _, n := range those(d.drain, made) {
		hold := *n.Hold
		if hold.Phase, hold.Since = Updating, metav1.NewTime(s.now); s.group.Updater.Job != nil {
			hold.Job = jobName(n)
		}
		s.node(n.Name).Hold = &hold
		s.roster.note(n, &hold)
		s.checkLimit(func(n Node) bool { return s.handed(n) && (!n.at(s.target) || s.running(n)) })
	}
	for _, n := range those(d.begin, made) {
		if !s.member(n) || !n.due(s.target) || !n.Ready {
			s.Fatalf("%+v is begun", n)
		}
		s.node(n.Name).Cordoned = true
		s.node(n.Name).Hold = &Hold{
			Plan: s.plan, Step: s.step, Phase: Draining, Since: metav1.NewTime(s.now), WasCordoned: n.Cordoned,
		}
		held := those(s.nodes, func(n Node) bool { return n.Hold != nil && !n.disabled() })
		s.checkLimit(func(other Node) bool { return other.Hold != nil || other.Cordoned && !n.Cordoned && len(held) > 1 })
		if slices.ContainsFunc(held, func(other Node) bool { return s.group.domain(other) != s.group.domain(n) }) {
			s.Fatalf("%s are in several zones", names(held))
		}
	}
	return d
}

func (s *simulation) release(n Node) {
	if s.handed(n) && (!n.Ready || s.running(n) || n.due(s.target)) {
		s.Fatalf("%s is released unfit", n.Name)
	}
	s.roster.note(n, nil)
	s.node(n.Name).Cordoned, s.node(n.Name).Hold = n.Hold.WasCordoned, nil
}

func (s *simulation) checkLimit(counts func(Node) bool) {
	members := s.groups.members("a", s.nodes)
	out := those(members, func(n Node) bool { return !n.disabled() && (!n.Ready || counts(n)) })
	if limit := s.group.limit(members, s.owed); len(out)+s.owed > limit {
		s.Fatalf("%s and %d removed nodes are out, where %d may be", names(out), s.owed, limit)
	}
}

func (s *simulation) turmoil() {
	for range rapid.IntRange(1, 60).Draw(s.T, "passes") {
		s.pass(false)
		s.work(false)
		if s.chance(3) {
			s.disturb()
		}
	}
}

func (s *simulation) checkCordons() {
	for _, n := range s.nodes {
		if (n.Hold != nil || n.Cordoned != s.wasCordoned[n.Name]) && (!n.disabled() || n.Ready && !s.running(n)) {
			s.Fatalf("%s is left with cordon %t and hold %+v", n.Name, n.Cordoned, n.Hold)
		}
	}
}

func TestAStepKeepsItsLimitsWhateverHappensAndEndsOnceThatStops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := simulate(t)
		s.turmoil()
		for name, job := range s.jobs {
			if job.failure != "" {
				s.jobs[name] = updaterJob{created: s.now}
			}
		}
		for passes := 0; ; passes++ {
			s.now = s.now.Add(time.Minute / 2)
			d := s.pass(true)
			if d.done {
				break
			}
			if s.work(true); passes > 400 {
				t.Fatalf("it does not end: %+v", d)
			}
		}
		if due := those(s.nodes, func(n Node) bool { return s.member(n) && n.due(s.target) }); len(due) > 0 {
			t.Fatalf("it is done without %s", names(due))
		}
		s.checkCordons()
	})
}

func TestACleanUpAtAnyMomentGivesEveryFitNodeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := simulate(t)
		s.turmoil()
		if s.chance(2) { // the plan is deleted
			clear(s.jobs)
		}
		for range 4 {
			for _, n := range decideCleanUp(s.situation).release {
				s.release(n)
			}
			s.work(true)
		}
		d := decideCleanUp(s.situation)
		if !d.done {
			t.Fatalf("it does not end: %+v", d)
		}
		for _, n := range d.left {
			if !s.handed(n) || n.at(s.target) {
				t.Fatalf("%+v is left", n)
			}
			s.nodes = those(s.nodes, func(other Node) bool { return other.Name != n.Name })
		}
		s.checkCordons()
	})
}

func firstPass(t *testing.T, group string, nodes []Node) situation {
	s := situation{plan: "plan", step: "step", target: version.MustParseGeneric("1.34"), nodes: nodes}
	s.group.name = group
	if err := s.adopt(nil, nil); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestDisablingADeadNodeMakesRoomExceptInTheControlPlane(t *testing.T) {
	for group, want := range map[string]string{v1alpha1.DefaultGroup: "a2", v1alpha1.ControlPlaneGroup: ""} {
		nodes := machines("1.33", "a1 a2 m1 m2 m3")
		for _, dead := range []*Node{&nodes[0], &nodes[2]} {
			dead.Ready, dead.Labels[v1alpha1.NodeDisabledLabel] = false, "true"
		}
		if got := names(decide(firstPass(t, group, nodes)).begin); got != want {
			t.Errorf("%s begins %q, not %q", group, got, want)
		}
	}
}

func TestANodeThatWentUnseenIsWaitedForOnlyUntilTheTimeout(t *testing.T) {
	s := firstPass(t, v1alpha1.DefaultGroup, machines("1.33", "a1"))
	r := rosterOf(&v1alpha1.NodesCheckpoint{Size: 2})
	for _, want := range []string{"", "", "a1"} {
		s.gone = r.call(s)
		if got := names(decide(s).begin); got != want {
			t.Errorf("at %s it begins %q, not %q", s.now, got, want)
		}
		s.now = s.now.Add(6 * time.Minute)
	}
}
