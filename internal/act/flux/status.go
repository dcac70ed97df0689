package flux

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// A status is what a controller says of a HelmRelease or a source.
type status struct {
	// Generation is the object's own.
	Generation              int64              `json:"-"`
	ObservedGeneration      int64              `json:"observedGeneration"`
	Conditions              []metav1.Condition `json:"conditions"`
	History                 []snapshot         `json:"history"`
	Failures                int64              `json:"failures"`
	LastAttemptedGeneration int64              `json:"lastAttemptedGeneration"`
	LastAttemptedRevision   string             `json:"lastAttemptedRevision"`
	LastHandledResetAt      string             `json:"lastHandledResetAt"`
	LastHandledForceAt      string             `json:"lastHandledForceAt"`
}

// A snapshot is one of Helm's revisions.
type snapshot struct {
	Version      int32  `json:"version"`
	ChartVersion string `json:"chartVersion"`
	Status       string `json:"status"`
}

func statusOf(object component.Object) (s status) {
	// The CRD's schema has checked the types.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(gitops.Map(object.Body, "status"), &s)
	s.Generation = component.At[int64](object.Body, "metadata", "generation")
	slices.SortFunc(s.History, func(a, b snapshot) int { return cmp.Compare(b.Version, a.Version) })
	return s
}

func (s status) condition(kind string) metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(s.Conditions, kind), &metav1.Condition{})
}

func (s status) is(kind string) bool { return s.condition(kind).Status == metav1.ConditionTrue }

func (s status) isObserved() bool { return s.ObservedGeneration == s.Generation }

func (s status) isReady() bool { return s.isObserved() && s.is("Ready") }

func (s status) newest() snapshot {
	if len(s.History) == 0 {
		return snapshot{}
	}
	return s.History[0]
}

// lastGood returns the newest revision that had a version deployed, or 0.
func (s status) lastGood(version string) int32 {
	for _, revision := range s.History {
		if owner.IsVersion(revision.ChartVersion, version) &&
			slices.Contains([]string{"deployed", "superseded"}, revision.Status) {
			return revision.Version
		}
	}
	return 0
}

// hasAttempted reports whether the failures and conditions are those of the spec as it is, at a version. The observed
// generation does not tell: it moves for a suspended object, and stays while a failure is retried.
func (s status) hasAttempted(version string) bool {
	return s.LastAttemptedGeneration == s.Generation && owner.IsVersion(s.LastAttemptedRevision, version)
}

func (s status) hasDeployed(version string) bool {
	return s.isReady() && s.hasAttempted(version) && !s.is("Reconciling") && !s.is("Remediated") &&
		s.newest().Status == "deployed" && owner.IsVersion(s.newest().ChartVersion, version)
}

// failure returns Flux's words for why it has not got to a version, or "" while it may.
func (s status) failure(version string) string {
	released, remediated, stalled := s.condition("Released"), s.condition("Remediated"), s.condition("Stalled")
	var cause string
	switch {
	case !s.hasAttempted(version) || s.Failures == 0:
		// These two are left from an attempt at something else, and the rest are faults of the spec.
		if s.is("Stalled") && stalled.ObservedGeneration == s.Generation &&
			stalled.Reason != "RetriesExceeded" && stalled.Reason != "MissingRollbackTarget" {
			return stalled.Message
		}
		return ""
	case released.Status == metav1.ConditionFalse && strings.HasSuffix(released.Reason, "Failed"):
		cause = released.Message
	case s.condition("TestSuccess").Status == metav1.ConditionFalse &&
		s.condition("Ready").Status == metav1.ConditionFalse:
		cause = s.condition("TestSuccess").Message
	case s.is("Stalled") || s.is("Remediated"):
		return cmp.Or(stalled.Message, remediated.Message)
	default:
		return ""
	}
	if s.is("Remediated") {
		return "it was undone after this: " + cause
	}
	return cause
}

// progress says what the controller is doing.
func (s status) progress() string {
	for _, kind := range []string{"Ready", "Reconciling"} {
		c := s.condition(kind)
		if c.ObservedGeneration == s.Generation && c.Status != "" && (kind != "Ready" || !s.is(kind)) {
			return c.Message
		}
	}
	return "its controller has not taken it up yet"
}
