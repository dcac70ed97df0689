package plan

import (
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// worse returns the higher of two levels.
func worse(a, b v1alpha1.Level) v1alpha1.Level {
	levels := []v1alpha1.Level{v1alpha1.NoImpact, v1alpha1.MinorImpact, v1alpha1.MajorImpact}
	return levels[max(slices.Index(levels, a), slices.Index(levels, b), 0)]
}

func stopsPods(recreate v1alpha1.Recreate) bool {
	return component.Ref(recreate.Object).Is("apps", "Deployment", "StatefulSet", "DaemonSet") &&
		(!recreate.Orphan || recreate.PodSelector != "")
}

func impactOfRecreating(recreate v1alpha1.Recreate) v1alpha1.Impact {
	impact := v1alpha1.Impact{Users: v1alpha1.MinorImpact, Workloads: v1alpha1.NoImpact}
	ref := component.Ref(recreate.Object)
	switch {
	case stopsPods(recreate):
		impact.Users, impact.Workloads = v1alpha1.MajorImpact, v1alpha1.MajorImpact
		impact.Info = []string{ref.String() + " is down until the upgrade has made it again."}
		impact.Outages = []v1alpha1.ObjectRef{recreate.Object}
	case ref.Is("", "Service"):
		impact.Users, impact.Info = v1alpha1.MajorImpact, []string{ref.String() + " is unreachable until the upgrade."}
	case recreate.Orphan:
		impact.Users = v1alpha1.NoImpact
	}
	return impact
}

// impactOfUpgrade counts restarts as felt by workloads, and a time with no pod as felt by users too.
func (l *leg) impactOfUpgrade() v1alpha1.Impact {
	impact := v1alpha1.Impact{Users: v1alpha1.NoImpact, Workloads: v1alpha1.NoImpact}
	if !l.Change.Analysed() {
		impact.Workloads, impact.Info = v1alpha1.MinorImpact, []string{"Its objects are not known, so any pod may restart."}
	}
	pods, everyNode := 0, false
	var stopping []string
	for _, rollout := range l.rollouts() {
		if rollout.Fresh {
			continue
		}
		impact.Workloads, pods, everyNode = v1alpha1.MinorImpact, pods+max(rollout.Pods, 0), everyNode || rollout.Pods < 0
		if rollout.Stops {
			impact.Users, stopping = v1alpha1.MinorImpact, append(stopping, rollout.String())
			impact.Outages = append(impact.Outages, v1alpha1.ObjectRef(rollout.Ref))
		}
	}
	if pods > 0 {
		impact.Info = append(impact.Info, component.Count(pods, "pod restarts.", "pods restart."))
	}
	if everyNode {
		impact.Info = append(impact.Info, "Pods restart on every node.")
	}
	if len(stopping) > 0 {
		impact.Info = append(impact.Info, "Service stops meanwhile for "+listed(stopping)+".")
	}
	for _, transition := range l.Record.Crossed {
		if recorded := transition.Impact; recorded != nil {
			impact.Users = worse(impact.Users, v1alpha1.Level(recorded.Users))
			impact.Workloads = worse(impact.Workloads, v1alpha1.Level(recorded.Workloads))
			impact.Info = add(impact.Info, recorded.Info...)
		}
	}
	return impact
}
