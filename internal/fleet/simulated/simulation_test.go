package simulated

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

var seeds = flag.Int("seeds", 60, "simulate this `number` of small fleets")

func TestSmallFleetsKeepTheInvariants(t *testing.T) {
	met := map[string]int{}
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d := dice{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), grain: 5 * time.Minute, storm: 120}
			newTrial(t, d, 1+d.IntN(4), 1+d.IntN(12), met).run(25)
		})
	}
	t.Log(met)
	if flag.Lookup("test.run").Value.String() == "" {
		expectMet(t, met, fleet.BurnInRestarted, fleet.BurnInExpedited, fleet.ReleaseHalted, fleet.ReleaseResumed,
			fleet.ApprovalNeeded, "Aborted", "retry", "silent agent", "kill", "conflict", "wave after a burn-in")
	}
}

func TestTenThousandClustersKeepTheInvariants(t *testing.T) {
	met := map[string]int{}
	newTrial(t, dice{Rand: rand.New(rand.NewPCG(1, 0)), grain: time.Hour, storm: 6, crowd: true}, 3, 10_000, met).run(5)
	t.Log(met)
	expectMet(t, met, fleet.ClusterFailed, "retry", "silent agent", "kill", "conflict", "wave after a burn-in")
}

// expectMet keeps a simulation from passing because nothing has happened in it.
func expectMet(t *testing.T, met map[string]int, cases ...string) {
	t.Helper()
	for _, name := range cases {
		if met[name] == 0 {
			t.Errorf("the simulation has never met: %s", name)
		}
	}
}

// A trial is a world whose hub is killed and loses writes, with a ledger that judges each decision.
type trial struct {
	*testing.T
	*World
	fleet  *v1alpha1.Fleet
	dice   dice
	ledger *ledger
	joined int
	// calm is when the faults of the hub stop.
	calm time.Time
	met  map[string]int
}

func newTrial(test *testing.T, d dice, waves, clusters int, met map[string]int) *trial {
	t := &trial{T: test, World: newWorld(), dice: d, met: met, calm: monday.Add(time.Duration(d.storm) * d.grain)}
	t.fleet = &t.Fleets[0]
	t.fleet.Spec.Policy.Fixes, t.fleet.Spec.AgentTimeout = []v1alpha1.FixKind{"applyCRDs"}, new(lasting(2*d.grain))
	for i := range waves {
		t.fleet.Spec.Waves = append(t.fleet.Spec.Waves, d.wave(fmt.Sprint("w", i)))
	}
	t.ledger = &ledger{trial: t, pages: map[*v1alpha1.FleetCluster]*page{}, started: map[stage]bool{}, burntIn: map[stage]int{}}
	t.publish("1.0.0", v1alpha1.Stable)
	t.publish("1.1.0", v1alpha1.Stable).Compatibility = d.compatibility()
	for range clusters {
		t.addCluster()
	}
	return t
}

func (t *trial) run(meddlings int) {
	var times []time.Time
	for range meddlings {
		times = append(times, monday.Add(t.dice.grains(t.dice.storm)))
	}
	slices.SortFunc(times, time.Time.Compare)
	for _, at := range times {
		t.runUntil(at)
		t.meddle()
	}
	t.runUntil(t.calm)
	t.fleet.Spec.Paused = false
	// From here on, people give each approval by the next day.
	for days := 0; ; days++ {
		busy := t.runUntil(t.Now.Add(24 * time.Hour))
		if !t.approve(func() bool { return true }) && !busy {
			break
		}
		if days > 100 {
			t.fail(nil, "the fleet comes to no rest")
		}
	}
	t.ledger.allAreServed()
}

// runUntil reports whether anything is due after the end.
func (t *trial) runUntil(end time.Time) (busy bool) {
	for {
		next := t.settle()
		if !t.Now.Before(end) {
			return !next.IsZero()
		}
		t.Now = earliest(next, end)
	}
}

func (t *trial) settle() (next time.Time) {
	for range maxRounds {
		next = time.Time{}
		dawdles := false
		for _, cluster := range t.Clusters {
			m := t.member(cluster)
			for t.write(m) {
				// The hub also sees what a member has only half done.
				if t.stormy() && !t.dice.crowd && t.dice.oneIn(2) {
					dawdles = true
					break
				}
			}
			next = earliest(next, m.due)
		}
		if t.Now.Before(t.Since) && !dawdles {
			return earliest(next, t.Since)
		}
		if !t.Now.Before(t.Since) && !t.reconcile() && !dawdles {
			t.checkAgain()
			return earliest(next, t.Decision.Again)
		}
	}
	t.fail(nil, "the hub and its members come to no rest")
	return next
}

func (t *trial) stormy() bool { return t.Now.Before(t.calm) }

// write lets a member make one, and reports whether it did.
func (t *trial) write(m *member) bool {
	attempt, answered, version := m.status.Attempt, m.status.Answered, m.status.Version
	if !m.act() {
		return false
	}
	t.ledger.noteWrite(m.cluster, attempt, answered, version)
	return true
}

// reconcile is one pass of the hub. It reports whether that had anything to store.
func (t *trial) reconcile() (changed bool) {
	var before fleet.State
	compares := !t.dice.crowd && t.dice.oneIn(10)
	if compares {
		before = t.Snapshot()
	}
	t.Decision = fleet.Decide(t.State, t.Now)
	if compares && !reflect.DeepEqual(before, t.State) {
		t.fail(nil, "Decide has edited the state")
	}
	t.met["decision"]++
	t.ledger.judge(t.Decision)
	if !t.changes(t.Decision) {
		return false
	}
	// The fleet's status is write -1. The hub is killed before the write of this number.
	killedAt := len(t.Clusters)
	if t.stormy() && (t.dice.oneIn(12) || t.dice.crowd && t.dice.oneIn(12)) {
		killedAt, t.Since = t.dice.IntN(len(t.Clusters)+1)-1, t.Now.Add(pick(t.dice, 0, t.dice.grain, t.dice.grains(t.dice.storm/6)))
		t.met["kill"]++
	}
	if killedAt < 0 {
		return true
	}
	t.storeFleet(0, t.Decision)
	for _, event := range t.Decision.Events {
		t.met[event.Reason]++
	}
	filled := map[string]bool{}
	for i, standing := range t.Decision.Clusters[:killedAt] {
		switch cluster := t.Clusters[i]; {
		case !standing.Changed:
		case t.stormy() && t.dice.rarely(4) && (t.write(t.member(cluster)) || t.dice.oneIn(4)):
			t.met["conflict"]++
		default:
			had := t.ledger.takesAPlace(cluster)
			standing.Store(&cluster.Status, t.Now)
			filled[cluster.Spec.Wave] = filled[cluster.Spec.Wave] || !had && t.ledger.takesAPlace(cluster)
			if standing.Silent {
				t.met["silent agent"]++
			}
		}
	}
	t.ledger.checkPlaces(filled)
	return true
}

func (t *trial) changes(decision fleet.Decision) bool {
	return len(decision.Events) > 0 || slices.ContainsFunc(decision.Clusters, func(s fleet.Standing) bool { return s.Changed }) ||
		t.differs(0, decision)
}

// checkAgain holds that a state at rest stays so until the decision's Again, or for ever where that is zero.
func (t *trial) checkAgain() {
	if t.dice.crowd && !t.Decision.Again.IsZero() {
		return
	}
	last := earliest(t.Decision.Again, t.Now.AddDate(1, 0, 0)).Add(-time.Millisecond)
	if t.changes(fleet.Decide(t.State, last)) {
		t.fail(nil, "the decision changes by %s, and its Again is %s", last, t.Decision.Again)
	}
}

func (t *trial) fail(cluster *v1alpha1.FleetCluster, format string, arguments ...any) {
	t.Helper()
	if cluster != nil {
		format = cluster.Name + ": " + format
	}
	var shown any = cluster
	if !t.dice.crowd {
		shown = t.State
	}
	state, _ := yaml.Marshal(shown)
	t.Fatalf("at %s, %s\n%s", t.Now.Format(time.RFC3339), fmt.Sprintf(format, arguments...), state)
}
