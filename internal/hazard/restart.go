package hazard

import (
	"cmp"
	"fmt"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
)

// Restart is the id of the notes that tell which pods restart.
const Restart = "restart"

var restart = Hazard{
	ID: Restart,
	Doc: `The upgrade changes a workload's pod template, so its pods restart. The note says how many, and whether
service stops meanwhile, as it does with the Recreate strategy or a StatefulSet of one pod. With the OnDelete strategy
no pod restarts by itself: the new version runs only once you delete them. With a cluster, the counts are the live ones.`,
	find: func(c *change) (found []component.Finding) {
		for _, u := range c.updates() {
			if !u.new.Is("apps", "Deployment", "StatefulSet", "DaemonSet") || !restarts(u) {
				continue
			}
			pods := c.pods(u.new)
			who := component.Count(pods, "pod restarts", "pods restart")
			switch {
			case u.new.Kind == "DaemonSet" && pods < 0:
				who = "Its pod on every node restarts"
			case u.new.Kind == "DaemonSet":
				who += ", on " + component.Count(pods, "node", "nodes")
			case pods == 0:
				continue
			}
			finding := note(u.new.Ref, "spec.template", "%s.", who)
			finding.Pods = max(pods, 0)
			if strategy(u.new) == "OnDelete" {
				finding.Message, finding.Pods = "Its strategy is OnDelete, so its pods stay on the old version until you delete them.", 0
			} else if c.stopsServing(u.new) {
				finding.Message = fmt.Sprintf("%s, and service stops meanwhile.", who)
			}
			found = append(found, finding)
		}
		return found
	},
}

// A Rollout is a workload of the new side.
type Rollout struct {
	component.Object
	// Pods is -1 for a DaemonSet on unknown nodes.
	Pods int
	// Fresh says that it is new, Restarts that its pods are replaced, and Stops that it has none for a while then.
	Fresh, Restarts, Stops bool
}

// Rollouts returns what an analysed change does to each workload that it leaves running.
func Rollouts(of *component.Change) (rollouts []Rollout) {
	c := view(of)
	for _, workload := range c.new.workloads() {
		old, was := c.old.byKey[workload.Key()]
		rollout := Rollout{Object: workload, Pods: c.pods(workload), Fresh: !was, Stops: c.stopsServing(workload)}
		rollout.Restarts = was && restarts(update{old, workload}) && strategy(workload) != "OnDelete"
		if replicas, set := component.Get(workload.Body, "spec", "replicas").(int64); set && !was {
			rollout.Pods = int(replicas)
		}
		rollouts = append(rollouts, rollout)
	}
	return rollouts
}

func restarts(u update) bool { return !kubeapi.SamePods(u.old, u.new) }

func strategy(workload component.Object) string {
	spec := workload.Body["spec"]
	return cmp.Or(component.At[string](spec, "strategy", "type"), component.At[string](spec, "updateStrategy", "type"))
}

// pods returns how many pods a workload has before the upgrade, or -1 for a DaemonSet on unknown nodes.
func (c *change) pods(workload component.Object) int {
	body := c.old.byKey[workload.Key()].Body
	if live, _ := c.live(workload.Key()); live != nil {
		body = live.Body
	}
	if workload.Kind == "DaemonSet" {
		if scheduled, known := component.Get(body, "status", "desiredNumberScheduled").(int64); known {
			return int(scheduled)
		}
		return cmp.Or(c.Cluster.Nodes, -1)
	}
	if replicas, set := component.Get(body, "spec", "replicas").(int64); set {
		return int(replicas)
	}
	return 1
}

// stopsServing reports whether a rollout has a moment with no pod at all.
func (c *change) stopsServing(workload component.Object) bool {
	surge := component.Get(workload.Body, "spec", "strategy", "rollingUpdate", "maxSurge")
	unavailable := component.Get(workload.Body, "spec", "strategy", "rollingUpdate", "maxUnavailable")
	return strategy(workload) == "Recreate" || unavailable == "100%" || c.pods(workload) == 1 &&
		(workload.Kind == "StatefulSet" || surge == int64(0) || surge == "0%" || component.At[int64](unavailable) > 0)
}
