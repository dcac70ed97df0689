package simulated

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

// A ledger is what has really happened in a trial. It reads no status of the hub's, and uses no rule of Decide's code.
type ledger struct {
	*trial
	pages    map[*v1alpha1.FleetCluster]*page
	failures []failure
	started  map[stage]bool
	// burntIn is the most clusters that have been seen to be healthy on a release for a whole burn-in.
	burntIn map[stage]int
	// members are those of each wave, as of the decision that is being judged.
	members map[string][]*v1alpha1.FleetCluster
}

// A page is one cluster's. Its times are by the hub's clock.
type page struct {
	quirks map[string]quirk
	// attempts holds the number of the last at each version.
	attempts          map[string]int32
	arrived, answered time.Time
	moved             bool
}

type failure struct {
	v1alpha1.AttemptRef
	version, wave string
}

func order(version string) int { return slices.Index(versions, version) }

func wentWrong(a *v1alpha1.Attempt) bool {
	return len(faultsOf(a)) > 0
}

func faultsOf(a *v1alpha1.Attempt) (faults []v1alpha1.Fault) {
	if a != nil && a.Misbehaved {
		faults = append(faults, v1alpha1.Misbehaved)
	}
	if a != nil && a.Status == v1alpha1.Failed {
		faults = append(faults, "")
	}
	return faults
}

func isWell(c *v1alpha1.FleetCluster) bool {
	return len(c.Status.Conditions) == 4 &&
		!slices.ContainsFunc(c.Status.Conditions, func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue })
}

// mayBegin reports whether an assignment lets a cluster begin an attempt.
func mayBegin(c *v1alpha1.FleetCluster, told *v1alpha1.Assignment) bool {
	last := c.Status.Attempt
	return told != nil && told.Order == v1alpha1.Proceed && !last.Underway() &&
		(last == nil || last.Version != told.Version || last.Number < told.Attempt)
}

// isWrittenOff reports whether a person has given up on the plan of a cluster that cannot be reached.
func (l *ledger) isWrittenOff(c *v1alpha1.FleetCluster) bool {
	attempt := c.Status.Attempt
	reached := !l.mayBeSilent(c) && !slices.ContainsFunc(c.Status.Conditions, func(c metav1.Condition) bool {
		return c.Status != metav1.ConditionTrue && (c.Type == v1alpha1.Connected || c.Type == v1alpha1.Authenticated)
	})
	return attempt.Underway() && !reached &&
		(l.standing(attempt.Version) == nil || l.pin(c) != "" && order(l.pin(c)) < order(attempt.Version))
}

func (l *ledger) takesAPlace(c *v1alpha1.FleetCluster) bool {
	return c.Status.Attempt.Underway() && !l.isWrittenOff(c) || mayBegin(c, c.Status.Assignment)
}

// noteWrite is given what a member's status held before it wrote.
func (l *ledger) noteWrite(c *v1alpha1.FleetCluster, before *v1alpha1.Attempt, answered int64, version string) {
	page, attempt := l.pages[c], c.Status.Attempt
	if c.Status.Answered != answered {
		page.answered = l.Now
	}
	if c.Status.Version != version {
		if page.arrived, page.moved = l.Now, false; order(c.Status.Version) < order(version) {
			l.fail(c, "it was downgraded from %s", version)
		}
	}
	if attempt != before {
		// An abort spends nothing once the cluster has tried another release: it is then planned for from another start.
		if before != nil && before.Status == v1alpha1.Aborted && !before.Misbehaved && before.Version != attempt.Version {
			page.attempts[before.Version] = l.lastFailure(c, before.Version)
		}
		if attempt.Number <= page.attempts[attempt.Version] {
			l.fail(c, "it makes attempt %d at %s twice", attempt.Number, attempt.Version)
		}
		if page.attempts[attempt.Version] = attempt.Number; attempt.Number > 1 {
			l.met["retry"]++
		}
	}
	if attempt != nil && attempt.Status == v1alpha1.Aborted {
		l.met["Aborted"]++
	}
	for _, fault := range faultsOf(attempt) {
		ref := v1alpha1.AttemptRef{Cluster: fleet.Key(c), Attempt: attempt.Number, Fault: fault}
		if !slices.ContainsFunc(l.failures, func(f failure) bool { return f.AttemptRef == ref && f.version == attempt.Version }) {
			l.failures = append(l.failures, failure{ref, attempt.Version, c.Spec.Wave})
		}
	}
}

func (l *ledger) lastFailure(c *v1alpha1.FleetCluster, version string) (number int32) {
	for _, f := range l.failures {
		if f.Cluster == fleet.Key(c) && f.version == version {
			number = f.Attempt
		}
	}
	return number
}

func (l *ledger) waveOf(c *v1alpha1.FleetCluster) int {
	return slices.IndexFunc(l.fleet.Spec.Waves, func(w v1alpha1.Wave) bool { return w.Name == c.Spec.Wave })
}

func (l *ledger) share(limit *intstr.IntOrString, wave string) int {
	if limit == nil {
		return 0
	}
	if percent, found := strings.CutSuffix(limit.StrVal, "%"); found {
		n, _ := strconv.Atoi(percent)
		return n * len(l.members[wave]) / 100
	}
	return int(limit.IntVal)
}

func (l *ledger) pin(c *v1alpha1.FleetCluster) string {
	return string(cmp.Or(c.Spec.PinnedVersion, l.fleet.Spec.Waves[l.waveOf(c)].PinnedVersion))
}

// standing returns a release that exists and is not withdrawn, or nil.
func (l *ledger) standing(version string) *v1alpha1.PlatformReleaseSpec {
	for i := range l.Releases {
		if r := &l.Releases[i].Spec; string(r.Version) == version && !r.Withdrawn {
			return r
		}
	}
	return nil
}

// mayHave reports whether a release is newer than a cluster's, in its channel or under its pin, and admissible.
func (l *ledger) mayHave(c *v1alpha1.FleetCluster, version string) bool {
	release := l.standing(version)
	if release == nil || order(version) <= order(c.Status.Version) {
		return false
	}
	reach := slices.Index(allChannels, c.Spec.Channel)
	if pin := l.pin(c); pin != "" {
		base, _, _ := strings.Cut(pin, "-")
		if order(version) < order(pin) || version != base && !strings.HasPrefix(version, base+"-hotfix") {
			return false
		}
		if pinned := l.standing(pin); pinned != nil {
			reach = max(reach, slices.Index(allChannels, pinned.Channel))
		}
	}
	needs, facts := release.Compatibility, c.Status.Facts
	return slices.Index(allChannels, release.Channel) <= reach &&
		(needs.Kubernetes == "" || facts.KubeVersion != "1.32.4") && (needs.Distributions == nil || facts.Distribution == "eks") &&
		(needs.Companions == nil || facts.Components[0].Version != "1.9.0") && (needs.CRDs == nil || facts.CRDs[0].Served)
}

// newest returns "" where the cluster may have none.
func (l *ledger) newest(c *v1alpha1.FleetCluster) string {
	for _, version := range slices.Backward(versions) {
		if l.mayHave(c, version) {
			return version
		}
	}
	return ""
}

func (l *ledger) approved(kind v1alpha1.ApprovalType, version string, fits func(*v1alpha1.Approval) bool) bool {
	for i := range l.fleet.Spec.Approvals {
		if a := &l.fleet.Spec.Approvals[i]; a.Type == kind && string(a.Version) == version && fits(a) {
			return true
		}
	}
	return false
}

func (l *ledger) halted(version string) bool {
	counted, byWave := map[string]bool{}, map[string]int{}
	for _, f := range l.failures {
		if f.version == version && !counted[f.Cluster] &&
			!l.approved(v1alpha1.ResumeApproval, version, func(a *v1alpha1.Approval) bool { return slices.Contains(a.Failures, f.AttemptRef) }) {
			counted[f.Cluster] = true
			byWave[f.wave]++
		}
	}
	return slices.ContainsFunc(l.fleet.Spec.Waves, func(w v1alpha1.Wave) bool {
		return byWave[w.Name] > l.share(w.FailureBudget, w.Name)
	})
}

// judge holds each order of a decision against the ledger, whether it will be stored or not.
func (l *ledger) judge(decision fleet.Decision) {
	l.members = map[string][]*v1alpha1.FleetCluster{}
	for _, c := range l.Clusters {
		l.members[c.Spec.Wave] = append(l.members[c.Spec.Wave], c)
	}
	stopped := map[string]bool{}
	for _, version := range versions {
		stopped[version] = l.fleet.Spec.Paused || l.standing(version) == nil || l.halted(version)
	}
	waves := l.surveyWaves()
	for i, standing := range decision.Clusters {
		c, told := l.Clusters[i], standing.Assignment
		switch attempt := c.Status.Attempt; {
		case attempt.Underway() && (told.Version != attempt.Version || told.Attempt != attempt.Number):
			l.fail(c, "its plan is overtaken by %+v", told)
		case attempt.Underway() && attempt.Status == v1alpha1.Failed:
		case attempt.Underway() && (told.Order == v1alpha1.Abort) != (l.standing(told.Version) == nil):
			l.fail(c, "its order is %s, and a plan is aborted just if its release is withdrawn", told.Order)
		case told.Order == v1alpha1.Proceed && stopped[told.Version]:
			l.fail(c, "it may go on with %s while that is paused, halted or withdrawn", told.Version)
		case mayBegin(c, told):
			if objection := cmp.Or(l.objection(c, standing), waves.objection(c, told.Version)); objection != "" {
				l.fail(c, "it may begin %s, though %s", told.Version, objection)
			}
		}
	}
}

func (l *ledger) objection(c *v1alpha1.FleetCluster, standing fleet.Standing) string {
	told, page := standing.Assignment, l.pages[c]
	quirk := page.quirks[told.Version]
	switch {
	case !l.mayHave(c, told.Version):
		return "its version, channel, pin or facts rule that out"
	case !isWell(c) || standing.Silent:
		return "it is unhealthy or unreachable"
	case !isOpen(l.fleet.Spec.Waves[l.waveOf(c)].Windows, l.Now) || !isOpen(c.Spec.Plans.Windows, l.Now):
		return "no window is open"
	case quirk == isBlocked || c.Status.Assessment == nil || c.Status.Assessment.Version != told.Version ||
		c.Status.Assessment.Digest != told.Digest:
		return "it has no such plan"
	case (quirk >= makesOtherFix || page.attempts[told.Version] > 0) &&
		!l.approved(v1alpha1.ClusterApproval, told.Version, func(a *v1alpha1.Approval) bool {
			return a.Attempt == told.Attempt && a.Digest == told.Digest && a.Cluster == fleet.Key(c)
		}):
		return "no one has approved its plan"
	}
	return ""
}

// isOpen knows windows in UTC, and days only of those that end before midnight.
func isOpen(windows []v1alpha1.Window, now time.Time) bool {
	return len(windows) == 0 || slices.ContainsFunc(windows, func(w v1alpha1.Window) bool {
		clock := now.Format("15:04")
		if w.End < w.Start {
			return clock >= w.Start || clock < w.End
		}
		return clock >= w.Start && clock < w.End && (w.Days == nil || slices.Contains(w.Days, now.Format("Mon")))
	})
}

// checkPlaces is for the waves in which the hub has just let a cluster go.
func (l *ledger) checkPlaces(filled map[string]bool) {
	for _, wave := range l.fleet.Spec.Waves {
		taken := 0
		for _, c := range l.members[wave.Name] {
			if l.takesAPlace(c) {
				taken++
			}
		}
		if filled[wave.Name] && taken > max(1, l.share(wave.MaxConcurrent, wave.Name)) {
			l.fail(nil, "%d clusters of %s may be upgraded at once", taken, wave.Name)
		}
	}
}

// allAreServed holds that, with no fault and every approval, each cluster has the newest release that it can have.
func (l *ledger) allAreServed() {
	for _, c := range l.Clusters {
		blocked := c.Status.Assessment != nil && c.Status.Assessment.Obstacle != ""
		if version := l.newest(c); version != "" && !blocked || c.Status.Attempt.Underway() {
			l.fail(c, "it never gets %s: %s", version, c.Status.Message)
		}
	}
}
