package run

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
)

// An AuditEntry is one line of the audit log.
type AuditEntry struct {
	Time      time.Time `json:"time"`
	Cluster   string    `json:"cluster"`
	Namespace string    `json:"namespace"`
	Plan      string    `json:"plan"`
	Step      string    `json:"step,omitempty"`
	Event     string    `json:"event"`
	Message   string    `json:"message"`
	// User is who commenced the step or made the edit, and Runner the process that wrote the line.
	User   string `json:"user,omitempty"`
	Runner string `json:"runner"`
}

// publish goes on after a failure: the status has what happened, and a full disk must not stop an upgrade half way.
func (r *Runner) publish(ctx context.Context, plan *v1alpha1.UpdatePlan, events ...machine.Event) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	for _, event := range events {
		if r.Tell != nil {
			r.Tell(event)
		}
		r.audit(plan, event)
		if err := r.Own.Create(ctx, clusterEvent(plan, event, time.Now())); err != nil {
			r.say(fmt.Sprintf("The cluster lacks the event %s: %v", event.Reason, err))
		}
	}
}

func (r *Runner) audit(plan *v1alpha1.UpdatePlan, events ...machine.Event) {
	if r.Audit == nil {
		return
	}
	for _, event := range events {
		err := json.NewEncoder(r.Audit).Encode(AuditEntry{
			Time: time.Now().UTC(), Cluster: plan.Spec.Cluster, Namespace: plan.Namespace, Plan: plan.Name,
			Step: event.Step, Event: event.Reason, Message: event.Message, User: event.User, Runner: r.Holder,
		})
		if err != nil {
			r.say(fmt.Sprintf("The audit log lacks the event %s: %v", event.Reason, err))
		}
	}
}

// clusterEvent is written at once: client-go's recorder drops what is queued when a command ends.
func clusterEvent(plan *v1alpha1.UpdatePlan, event machine.Event, now time.Time) *corev1.Event {
	written := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: plan.Namespace, GenerateName: plan.Name + "."},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: "UpdatePlan", Namespace: plan.Namespace, Name: plan.Name,
			UID: plan.UID,
		},
		Type: corev1.EventTypeNormal, Reason: event.Reason, Message: event.Message, Count: 1,
		Source: corev1.EventSource{Component: "stile"}, FirstTimestamp: metav1.NewTime(now), LastTimestamp: metav1.NewTime(now),
	}
	if event.Warning {
		written.Type = corev1.EventTypeWarning
	}
	if event.Step != "" {
		written.Message = event.Step + ": " + written.Message
	}
	if event.User != "" {
		written.Message += " (" + event.User + ")"
	}
	return written
}
