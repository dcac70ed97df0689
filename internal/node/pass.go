package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
)

// soon is the time to the next pass, after one that has moved a node on.
const soon = 20 * time.Millisecond

// A pass carries out one decision.
type pass struct {
	*Updater
	situation situation
	alone     bool
	job       *act.Job
	// blocks say what holds a drain up, and works what is being done.
	blocks, works []string
	// moved says that a node was written to, or was found to have changed.
	moved  bool
	errors []error
}

func (u *Updater) carryOut(ctx context.Context, job *act.Job, s situation, d decision, heading string) (
	act.Outcome, error,
) {
	p := &pass{Updater: u, situation: s, alone: d.alone, job: job}
	p.each(ctx, d.release, "releasing", p.release)
	p.each(ctx, d.dismiss, "deleting the Job of", p.dismiss)
	p.each(ctx, d.launch, "starting the updater of", p.launch)
	p.each(ctx, d.drain, "draining", p.drain)
	p.each(ctx, d.begin, "cordoning", p.begin)

	if len(d.stops) > 0 {
		heading += ", and no more are begun"
	}
	var setbacks []string
	for _, err := range p.errors {
		setbacks = append(setbacks, err.Error())
	}
	outcome := act.Outcome{
		Message: heading + ": " + component.AtMost(slices.Concat(d.stops, setbacks, p.blocks, d.waits, p.works), 4, "; "),
		Waiting: !d.underWay && !p.moved && len(p.works) == 0,
	}
	if len(p.errors) > 0 {
		return outcome, errors.New(outcome.Message)
	}
	if p.moved {
		outcome.Again = soon
	}
	return outcome, nil
}

// each lets no node's trouble keep the others waiting.
func (p *pass) each(ctx context.Context, nodes []Node, doing string, do func(context.Context, Node) error) {
	for _, n := range nodes {
		if err := do(ctx, n); err != nil {
			p.errors = append(p.errors, fmt.Errorf("%s %s: %w", doing, n.Name, err))
		}
	}
}

func (p *pass) begin(ctx context.Context, n Node) error {
	s := p.situation
	p.works = append(p.works, "cordoning "+n.Name)
	return p.write(ctx, n, &Hold{
		Plan: s.plan, Step: s.step, Version: s.target.String(),
		Phase: Draining, Since: metav1.NewTime(s.now), WasCordoned: n.Cordoned,
	})
}

// handOver gives a drained node to its updater.
func (p *pass) handOver(ctx context.Context, n Node) error {
	hold := *n.Hold
	hold.Phase, hold.Since, hold.Job = Updating, metav1.Now(), ""
	if p.situation.group.Updater.Job != nil {
		hold.Job = jobName(n)
	}
	p.works = append(p.works, n.Name+" is drained")
	p.roster.note(n, &hold) // even a write that fails may have been made
	return p.write(ctx, n, &hold)
}

func (p *pass) release(ctx context.Context, n Node) error {
	p.works = append(p.works, "releasing "+n.Name)
	p.roster.note(n, nil)
	return p.write(ctx, n, nil)
}

// write sets or removes a node's hold together with its cordon, provided that the node is as it was decided on.
func (p *pass) write(ctx context.Context, n Node, hold *Hold) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Labels          map[string]*Phase  `json:"labels"`
			Annotations     map[string]*string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Unschedulable bool `json:"unschedulable"`
		} `json:"spec"`
	}
	var phase *Phase
	var state *string
	if hold != nil {
		text, err := json.Marshal(hold)
		if err != nil {
			return err
		}
		phase, state = &hold.Phase, new(string(text))
	}
	patch.Metadata.ResourceVersion = n.ResourceVersion
	patch.Metadata.Labels = map[string]*Phase{v1alpha1.NodePhaseLabel: phase}
	patch.Metadata.Annotations = map[string]*string{v1alpha1.NodeUpdateAnnotation: state}
	patch.Spec.Unschedulable = hold != nil || n.Cordoned && n.Hold.WasCordoned
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	object := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name}}
	err = p.job.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, body))
	if apierrors.IsConflict(err) { // the next pass decides on the node as it is
		err = p.job.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
	}
	if err == nil {
		p.nodes.wrote(object)
		p.moved = true
	}
	return client.IgnoreNotFound(err)
}

// launch drains a node again, since it may have been uncordoned after it was handed over. It stays in its phase
// meanwhile: a draining node can be given back, and this one may be half updated.
func (p *pass) launch(ctx context.Context, n Node) error {
	if empty, err := p.empty(ctx, n); !empty {
		return err
	}
	if n.Hold.Job == "" || p.situation.group.Updater.Job == nil {
		return p.handOver(ctx, n)
	}
	job, err := p.situation.group.jobFor(n, p.job.Plan)
	if err != nil {
		return err
	}
	if err := p.job.Client.Create(ctx, job); err != nil {
		return client.IgnoreAlreadyExists(err)
	}
	p.moved = true
	return p.jobs.Add(job)
}

// dismiss deletes a Job that has no pod. If it never had one, its node is as it was, and is given back.
func (p *pass) dismiss(ctx context.Context, n Node) error {
	p.works = append(p.works, "deleting Job "+n.Hold.Job+", which has no pod")
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: p.job.Plan.Namespace, Name: n.Hold.Job}}
	err := p.job.Client.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if err != nil || !n.Ready || p.situation.jobs[n.Hold.Job].tried {
		return client.IgnoreNotFound(err)
	}
	return p.release(ctx, n)
}

// farewell is the message of a step that is done. That of a plan's last node step names every node that is behind.
func farewell(job *act.Job, s situation, d decision) string {
	members := s.groups.members(s.group.name, s.nodes)
	at := those(members, func(n Node) bool { return n.at(s.target) })
	parts := []string{fmt.Sprintf("%d of %s at %s.", len(at), component.Count(len(members), "node", "nodes"), s.target)}
	last := !slices.ContainsFunc(job.Plan.Spec.Steps[job.Plan.Spec.StepIndex(s.step)+1:], isNodeStep)
	if last {
		members = s.nodes
	}
	if late := those(members, func(n Node) bool { return n.due(s.target) }); len(late) > 0 {
		parts = append(parts, "Not updated, in groups whose step has finished or that have none: "+names(late)+".")
		job.Journal.Event("NodesLeftOut", parts[1])
	}
	if disabled := those(members, func(n Node) bool { return n.disabled() && !n.at(s.target) }); len(disabled) > 0 {
		parts = append(parts, "Disabled: "+names(disabled)+".")
	}
	return strings.TrimSpace(strings.Join(parts, " ") + " " + tellLeft(job, d.left))
}

func tellLeft(job *act.Job, left []Node) string {
	if len(left) == 0 {
		return ""
	}
	message := "Left cordoned, as not Ready, still under a Job or perhaps half updated: " + names(left) + "."
	job.Journal.Event("NodesLeftCordoned", message)
	return message
}
