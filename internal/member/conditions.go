package member

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
)

// record puts what a look has found into a status. The same finding changes nothing a second time.
func (f finding) record(cluster *v1alpha1.FleetCluster, now time.Time) {
	status, now := &cluster.Status, now.Truncate(time.Second)
	status.Answered, status.ObservedGeneration = f.serial, f.generation
	for _, condition := range f.conditions() {
		condition.LastTransitionTime = metav1.NewTime(now)
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	if f.failure != nil {
		return
	}
	healthy := meta.FindStatusCondition(status.Conditions, v1alpha1.ControllersHealthy)
	if healthy.Status == metav1.ConditionTrue && f.health.troubled.After(healthy.LastTransitionTime.Time) {
		// The cluster's clock may be ahead.
		healthy.LastTransitionTime.Time = slices.MinFunc([]time.Time{f.health.troubled, now}, time.Time.Compare)
	}
	if status.Attempt.Underway() {
		// It may have been claimed while this look was made, and stays tied to the cluster that it was planned for.
		if status.Facts == nil || status.Facts.ID == f.facts.ID {
			status.Facts = f.facts
		}
		return
	}
	if status.Facts != nil && status.Facts.ID != f.facts.ID {
		status.Version, status.Since = "", nil
	}
	status.Facts = f.facts
	setVersion(status, recognise(cluster, f.candidates, f.facts.Incomplete), now)
	for _, c := range f.candidates {
		if c.version == status.Version {
			status.Channel = c.channel
		}
	}
}

func setVersion(status *v1alpha1.FleetClusterStatus, version string, since time.Time) {
	switch {
	case version == "":
		status.Version, status.Channel, status.Since = "", "", nil
	case version != status.Version || status.Since == nil:
		status.Version, status.Channel, status.Since = version, "", new(metav1.NewTime(since).Rfc3339Copy())
	}
}

func (f finding) conditions() []metav1.Condition {
	connected := metav1.Condition{Type: v1alpha1.Connected, Status: metav1.ConditionTrue, Reason: "Answers"}
	authenticated := metav1.Condition{Type: v1alpha1.Authenticated, Status: metav1.ConditionTrue, Reason: "Accepted"}
	healthy := metav1.Condition{Type: v1alpha1.ControllersHealthy, Status: metav1.ConditionTrue, Reason: "Available"}
	registered := metav1.Condition{Type: v1alpha1.CRDsRegistered, Status: metav1.ConditionTrue, Reason: "Established"}
	deny := func(c *metav1.Condition, reason, message string) {
		c.Status, c.Reason, c.Message = metav1.ConditionFalse, reason, message
	}
	doubt := func(message string, conditions ...*metav1.Condition) {
		for _, c := range conditions {
			c.Status, c.Reason, c.Message = metav1.ConditionUnknown, "NotSeen", message
		}
	}
	const unseen = "The cluster could not be looked at."
	switch denied, isDenied := errors.AsType[*Denied](f.failure); {
	case isDenied:
		deny(&authenticated, denied.Reason, sentence("%s", denied.Message))
		doubt(unseen, &healthy, &registered)
		if denied != errRefused && denied != errForbidden {
			doubt(unseen, &connected)
		}
	case errors.Is(f.failure, errOtherCluster):
		deny(&connected, "OtherCluster", sentence("Nothing is done, since %v", f.failure))
		doubt(unseen, &authenticated, &healthy, &registered)
	case f.failure != nil:
		deny(&connected, "Unreachable", sentence("The cluster does not answer: %v", f.failure))
		doubt(unseen, &authenticated, &healthy, &registered)
	case f.health.unread != "":
		doubt(sentence("Not everything could be read: %s", f.health.unread), &healthy, &registered)
	}
	if f.failure == nil && len(f.health.unwell) > 0 {
		deny(&healthy, "Unavailable", sentence("Not healthy: %s", someOf(f.health.unwell)))
	}
	if f.failure == nil && len(f.health.unregistered) > 0 {
		deny(&registered, "NotEstablished", sentence("The CRD %s", someOf(f.health.unregistered)))
	}
	return []metav1.Condition{connected, authenticated, healthy, registered}
}

// untroubled reports whether no condition is false or unknown.
func untroubled(status v1alpha1.FleetClusterStatus) bool {
	return !slices.ContainsFunc(status.Conditions, func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue })
}
