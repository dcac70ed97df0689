package simulated

import (
	"time"

	"stile.dev/stile/api/v1alpha1"
)

// A Calendar is how a release will go through one fleet, if nothing fails and all clusters stay as they are.
type Calendar struct {
	Fleet   string    `json:"fleet"`
	Version string    `json:"version"`
	Starts  time.Time `json:"starts"`
	// Ends is when the last wave has burnt in. It is zero where the rollout never ends, and Stops then says why.
	Ends  time.Time `json:"ends,omitzero"`
	Stops string    `json:"stops,omitempty"`
	Waves []Wave    `json:"waves"`
	// Assumptions are sentences.
	Assumptions []string `json:"assumptions"`
}

// A Wave is one's part of a calendar. A time is zero for what does not happen, and may lie before the calendar's From.
type Wave struct {
	Name string `json:"name"`
	// Phase is the one that it is left in.
	Phase      v1alpha1.WavePhase `json:"phase"`
	Starts     time.Time          `json:"starts,omitzero"`
	Finishes   time.Time          `json:"finishes,omitzero"`
	BurnInEnds time.Time          `json:"burnInEnds,omitzero"`
	// Approval is when a person must approve it, which is taken to be done at once.
	Approval time.Time `json:"approval,omitzero"`
	// Taken are the clusters that run the release in the end, the earliest first, and PassedOver are the rest.
	Taken      []Taken      `json:"taken,omitempty"`
	PassedOver []PassedOver `json:"passedOver,omitempty"`
}

// Taken is a cluster's turn.
type Taken struct {
	// Cluster is NAMESPACE/NAME.
	Cluster  string    `json:"cluster"`
	Starts   time.Time `json:"starts,omitzero"`
	Finishes time.Time `json:"finishes,omitzero"`
	// Already says that it ran the release before the calendar began.
	Already bool `json:"already,omitempty"`
}

// PassedOver is a cluster that does not take the release, and how it is left.
type PassedOver struct {
	// Cluster is NAMESPACE/NAME.
	Cluster string                `json:"cluster"`
	State   v1alpha1.ClusterState `json:"state"`
	Message string                `json:"message"`
}
