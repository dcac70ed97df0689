package steer

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/equality"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/status"
)

// The limits of the Fleet's schema.
const (
	mostApprovals = 500
	longestReason = 500
)

func checkReason(reason string) error {
	if n := utf8.RuneCountInString(reason); n > longestReason {
		return fmt.Errorf("a reason may have %d characters, and this has %d", longestReason, n)
	}
	return nil
}

// approve adds an edit that gives an approval, and prunes those that can no longer matter.
func (c *Change) approve(h *status.Hub, f *v1alpha1.Fleet, approval v1alpha1.Approval) {
	// Only what the state had is pruned: an approval that came since may be of a release that came since.
	obsolete := slices.DeleteFunc(slices.Clone(f.Spec.Approvals), func(a v1alpha1.Approval) bool {
		exists := slices.ContainsFunc(h.Releases, func(r v1alpha1.PlatformRelease) bool {
			return status.SameVersion(r.Spec.Version, a.Version)
		})
		return exists && (len(f.Spec.Approvals) < mostApprovals || !spent(h, a))
	})
	c.approves = append(c.approves, approval)
	c.edits = append(c.edits, editOf(f, func(fresh *v1alpha1.Fleet, s signature) error {
		signed := approval
		signed.By, signed.At = s.by, s.at
		var kept []v1alpha1.Approval
		for _, a := range append(fresh.Spec.Approvals, signed) {
			if !has(obsolete, a) && !has(kept, a) {
				kept = append(kept, a)
			}
		}
		if len(kept) > mostApprovals {
			return fmt.Errorf("the fleet %s has %d approvals, and may have no more: delete the releases that no cluster needs",
				f.Name, mostApprovals)
		}
		fresh.Spec.Approvals = kept
		return nil
	}))
}

// spent reports whether an approval is of a cluster that has left, or has taken that release or a later one.
func spent(h *status.Hub, a v1alpha1.Approval) bool {
	if a.Type != v1alpha1.ClusterApproval {
		return false
	}
	i, err := h.FindCluster(a.Cluster)
	return err != nil || fleet.Compare(h.Clusters[i].Status.Version, string(a.Version)) >= 0 && !h.Clusters[i].Status.Attempt.Underway()
}

// given returns the approval that allows the same as another, whoever gave it and why, or nil.
func given(approvals []v1alpha1.Approval, a v1alpha1.Approval) *v1alpha1.Approval {
	for i := range approvals {
		other := &approvals[i]
		if other.Type != a.Type || other.Cluster != a.Cluster || other.Version != a.Version {
			continue
		}
		if a.By, a.At, a.Reason = other.By, other.At, other.Reason; equality.Semantic.DeepEqual(a, *other) {
			return other
		}
	}
	return nil
}

func has(approvals []v1alpha1.Approval, a v1alpha1.Approval) bool { return given(approvals, a) != nil }
