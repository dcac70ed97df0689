package node

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"
	serverversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
)

// An Updater runs one node step, a pass at a time. It holds the watches that spare each pass a list, and nothing that
// another Updater would need to take the step over. It is not for concurrent use.
type Updater struct {
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	clientset kubernetes.Interface
	nodes     *mirror[*corev1.Node, Node]
	jobs      *mirror[*batchv1.Job, updaterJob]
	roster    *roster
	// serverReady says that the API server has been seen at the target.
	serverReady bool
}

// NewUpdater makes no request. The Updater must be closed when its step ends.
func NewUpdater() *Updater {
	u := &Updater{}
	u.life, u.end = context.WithCancel(context.Background())
	return u
}

// Close ends the watches.
func (u *Updater) Close() {
	u.end()
	u.running.Wait()
}

// Update makes one pass over a group's nodes, and never waits for a pod or a node.
func (u *Updater) Update(ctx context.Context, job *act.Job, action v1alpha1.UpdateNodes) (act.Outcome, error) {
	s, err := u.look(ctx, job, action)
	if err != nil {
		return act.Outcome{}, err
	}
	objects, err := readGroups(ctx, job.Client)
	if err == nil {
		err = s.adopt(objects, append(pledged(job.Plan), action))
	}
	if err == nil {
		s.closed, err = u.whyClosed(ctx, job, s)
	}
	if err == nil && s.group.Updater.Job == nil {
		s.gone, err = u.callRoster(ctx, job, s)
	}
	if err != nil {
		return act.Outcome{}, err
	}
	d := decide(s)
	if d.done {
		return act.Done("%s", farewell(job, s, d)), nil
	}
	heading := fmt.Sprintf("%d of %s updated", d.members-d.due, component.Count(d.members, "node", "nodes"))
	return u.carryOut(ctx, job, s, d, heading)
}

// CleanUp gives back the nodes of a step that is aborted or has failed. It waits for the updaters that are at work,
// within the group's timeout, and names the nodes that stay cordoned since they are not fit for work.
func (u *Updater) CleanUp(ctx context.Context, job *act.Job) (act.Outcome, error) {
	action := *job.Step.Action.UpdateNodes
	s, err := u.look(ctx, job, action)
	if apierrors.IsForbidden(err) {
		return act.Outcome{}, act.Fail("nodes with the label %s may be left cordoned: %w", v1alpha1.NodePhaseLabel, err)
	} else if err != nil {
		return act.Outcome{}, err
	}
	if objects, err := readGroups(ctx, job.Client); err == nil {
		_ = s.adopt(objects, []v1alpha1.UpdateNodes{action}) // no broken group is to keep a node cordoned
	}
	d := decideCleanUp(s)
	if d.done {
		return act.Done("%s", tellLeft(job, d.left)), nil
	}
	outcome, err := u.carryOut(ctx, job, s, d, "Giving the nodes back")
	outcome.Waiting = false
	return outcome, err
}

// look returns the nodes and Jobs as they are now, with the group as it was planned.
func (u *Updater) look(ctx context.Context, job *act.Job, action v1alpha1.UpdateNodes) (s situation, err error) {
	s = situation{plan: job.Plan.UID, step: job.Step.ID, group: group{name: action.Group, NodeGroupSpec: action.Planned}}
	if s.target, err = parseTarget(action.Version); err != nil {
		return s, act.Fail("%w", err)
	}
	if u.nodes == nil {
		if u.clientset, err = kubernetes.NewForConfig(job.Config); err != nil {
			return s, err
		}
		u.nodes, u.roster = &mirror[*corev1.Node, Node]{plain: nodeOf}, rosterOf(job.Checkpoint.Nodes)
		u.running.Go(func() { u.nodes.run(u.life, job.Client, &corev1.Node{}, &corev1.NodeList{}, client.ListOptions{}) })
	}
	nodes, err := u.nodes.read(ctx)
	if err != nil {
		return s, fmt.Errorf("watching nodes: %w", err)
	}
	s.nodes = slices.SortedFunc(maps.Values(nodes), byName)
	if slices.ContainsFunc(s.nodes, func(n Node) bool { return n.Hold != nil && n.Hold.Job != "" }) {
		s.jobs, err = u.readJobs(ctx, job)
	}
	s.now = time.Now()
	return s, err
}

// readJobs starts its watch at the first need, so that an external updater takes no right to Jobs.
func (u *Updater) readJobs(ctx context.Context, job *act.Job) (map[string]updaterJob, error) {
	if u.jobs == nil {
		selector, err := labels.Parse(updaterLabel)
		if err != nil {
			return nil, err
		}
		scope := client.ListOptions{Namespace: job.Plan.Namespace, LabelSelector: selector}
		u.jobs = &mirror[*batchv1.Job, updaterJob]{plain: jobOf}
		u.running.Go(func() { u.jobs.run(u.life, job.Client, &batchv1.Job{}, &batchv1.JobList{}, scope) })
	}
	jobs, err := u.jobs.read(ctx)
	if err != nil {
		return nil, fmt.Errorf("watching Jobs: %w", err)
	}
	return jobs, nil
}

// adopt takes the groups as they are now.
func (s *situation) adopt(objects []v1alpha1.NodeGroup, kept []v1alpha1.UpdateNodes) (err error) {
	if s.groups, err = groupsOf(objects, kept...); err == nil {
		s.group = s.groups[s.groups.place(s.group.name)]
	}
	return err
}

func (u *Updater) whyClosed(ctx context.Context, job *act.Job, s situation) (string, error) {
	if job.Plan.Spec.Abort {
		return "the plan is being aborted", nil
	}
	if _, fault := s.group.template(); fault != nil {
		return fault.Error(), nil //nolint:nilerr // the nodes that are under way are still seen to
	}
	if s.group.Updater.Job != nil {
		if _, err := u.readJobs(ctx, job); err != nil { // better found out before a node is drained
			return "", err
		}
	}
	if u.serverReady || s.group.controlPlane() {
		return "", nil
	}
	server, err := u.serverVersion(ctx)
	if err != nil {
		return "", fmt.Errorf("reading the API server's version: %w", err)
	}
	if u.serverReady = server.Minor() >= s.target.Minor(); !u.serverReady {
		return fmt.Sprintf("the API server is at %s, and must be at 1.%d before any kubelet is",
			server, s.target.Minor()), nil
	}
	return "", nil
}

func (u *Updater) serverVersion(ctx context.Context) (*version.Version, error) {
	answer, err := u.clientset.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(ctx)
	var info serverversion.Info
	if err == nil {
		err = json.Unmarshal(answer, &info)
	}
	if err != nil {
		return nil, err
	}
	return version.ParseGeneric(info.GitVersion)
}

func (u *Updater) callRoster(ctx context.Context, job *act.Job, s situation) ([]departure, error) {
	gone := u.roster.call(s)
	checkpoint := u.roster.checkpoint()
	if equality.Semantic.DeepEqual(checkpoint, job.Checkpoint.Nodes) {
		return gone, nil
	}
	return gone, job.Save(ctx, func(c *v1alpha1.Checkpoint) { c.Nodes = checkpoint })
}
