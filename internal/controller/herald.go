package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

// A herald tells what has happened to fleets, once it is stored: in the audit log at once, and as events when the
// clusters have their orders.
type herald struct {
	*controller
	// seen holds each fleet as it was when its approvals were last audited.
	seen    map[types.UID]v1alpha1.Fleet
	untold  map[types.UID]untold
	pending []announcement
}

// untold are the events of a status whose write was not answered.
type untold struct {
	status v1alpha1.FleetStatus
	events []fleet.Event
}

type announcement struct {
	about *v1alpha1.Fleet
	fleet.Event
}

// A FleetAuditEntry is one line of the audit log.
type FleetAuditEntry struct {
	Time    time.Time `json:"time"`
	Fleet   string    `json:"fleet"`
	Event   string    `json:"event"`
	Message string    `json:"message"`
	User    string    `json:"user,omitempty"`
	// Approval is the one that the event ApprovalGiven is about.
	Approval *v1alpha1.Approval `json:"approval,omitempty"`
}

func newHerald(c *controller) *herald { return &herald{controller: c, untold: map[types.UID]untold{}} }

// tell takes those of the events that are one fleet's.
func (h *herald) tell(about *v1alpha1.Fleet, events []fleet.Event) {
	for _, event := range events {
		if event.Fleet == about.Name {
			h.audit(about, event, nil)
		}
	}
}

func (h *herald) tellIfStored(about *v1alpha1.Fleet, status v1alpha1.FleetStatus, events []fleet.Event) {
	h.untold[about.UID] = untold{status, events}
}

// catchUp tells of new approvals, and of the writes that turn out to have landed.
func (h *herald) catchUp(fleets []v1alpha1.Fleet) {
	seen := map[types.UID]v1alpha1.Fleet{}
	for i := range fleets {
		one := &fleets[i]
		if written, doubted := h.untold[one.UID]; doubted {
			written.status.Conditions = one.Status.Conditions
			if change, err := difference(one.Status, written.status); err == nil && change == nil {
				h.tell(one, written.events)
			}
		}
		// A new leader repeats a fleet's approvals unless the former one has seen them all: none may be missed.
		last, known := h.seen[one.UID]
		if known && last.Generation != one.Generation || !known && one.Status.ObservedGeneration != one.Generation {
			h.tellApprovals(one, last.Spec.Approvals)
		}
		seen[one.UID] = *one
	}
	h.seen = seen
	clear(h.untold)
}

func (h *herald) tellApprovals(about *v1alpha1.Fleet, told []v1alpha1.Approval) {
	for _, approval := range about.Spec.Approvals {
		if slices.ContainsFunc(told, func(other v1alpha1.Approval) bool {
			return other.At.Equal(&approval.At) && equality.Semantic.DeepEqual(other, approval)
		}) {
			continue
		}
		message := fmt.Sprintf("An approval of the type %s is given for %s", approval.Type, approval.Version)
		if where := strings.TrimSpace(approval.Wave + " " + approval.Cluster); where != "" {
			message += " in " + where
		}
		if approval.Reason != "" {
			message += fmt.Sprintf(", with the reason %q", approval.Reason)
		}
		h.audit(about, fleet.Event{Reason: "ApprovalGiven", Message: message + ".", User: approval.By}, &approval)
	}
}

func (h *herald) audit(about *v1alpha1.Fleet, event fleet.Event, approval *v1alpha1.Approval) {
	h.pending = append(h.pending, announcement{about, event})
	err := json.NewEncoder(h.Audit).Encode(FleetAuditEntry{
		Time: time.Now().UTC(), Fleet: about.Name, Event: event.Reason, Message: event.Message, User: event.User,
		Approval: approval,
	})
	if err != nil {
		h.Log.Warn("The audit log lacks an event", "reason", event.Reason, "error", err)
	}
}

func (h *herald) publish(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	for _, a := range h.pending {
		kind := corev1.EventTypeNormal
		if a.Warning {
			kind = corev1.EventTypeWarning
		}
		if a.User != "" {
			a.Message += " (" + a.User + ")"
		}
		h.event(ctx, a.about, kind, a.Reason, a.Message)
	}
	h.pending = nil
}
