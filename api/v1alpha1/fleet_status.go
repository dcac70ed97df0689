package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FleetStatus is all that the hub remembers of a fleet, beside each cluster's own status.
type FleetStatus struct {
	ObservedGeneration int64  `json:"observedGeneration,omitempty"`
	Message            string `json:"message,omitempty"`
	// +optional
	Clusters int32 `json:"clusters"`
	// Rollouts are those of the releases that a cluster runs or waits for, and those with failures. The newest is first.
	Rollouts []Rollout `json:"rollouts,omitempty"`
	// Conditions has Discovered, for a fleet that discovers releases.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Discovered is the condition of a Fleet that says whether its chart repository could be read.
const Discovered = "Discovered"

// A Rollout is one release's way through the waves.
type Rollout struct {
	Version string `json:"version"`
	// Channel is the release's. After a promotion, the clusters that see it anew go wave by wave too.
	Channel Channel `json:"channel,omitempty"`
	// Halt is set from the moment that a wave is past its failure budget, until a person resumes the release.
	Halt *Halt `json:"halt,omitempty"`
	// Failures are the attempts that have failed or misbehaved.
	Failures []FailedAttempt `json:"failures,omitempty"`
	Waves    []WaveStatus    `json:"waves,omitempty"`
	// Took is the median time that clusters' plans have taken, and Steps that of each step.
	Took  *metav1.Duration `json:"took,omitempty"`
	Steps []StepTime       `json:"steps,omitempty"`
}

// A Halt is why a release goes no further.
type Halt struct {
	At      metav1.Time `json:"at"`
	Wave    string      `json:"wave"`
	Message string      `json:"message"`
}

// A FailedAttempt is one that counts toward its wave's budget, unless an approval forgives it.
type FailedAttempt struct {
	AttemptRef `json:",inline"`
	Wave       string `json:"wave"`
}

// WaveStatus is how one wave stands with one release.
type WaveStatus struct {
	Name    string    `json:"name"`
	Phase   WavePhase `json:"phase"`
	Message string    `json:"message,omitempty"`
	// Updated counts its clusters that run the release, Pending those that it still waits for, and PassedOver the rest.
	Updated    int32 `json:"updated,omitempty"`
	Pending    int32 `json:"pending,omitempty"`
	PassedOver int32 `json:"passedOver,omitempty"`
	// StartedAt is when the first of its clusters was let go. From then on, the waves before it have had their say.
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// HealthySince is when the burn-in last began, and BurnInEnds when it is over if there is no trouble.
	HealthySince *metav1.Time `json:"healthySince,omitempty"`
	BurnInEnds   *metav1.Time `json:"burnInEnds,omitempty"`
	// BurntInAt is when its clusters were seen to be healthy after that, and BurntIn how many were.
	BurntInAt *metav1.Time `json:"burntInAt,omitempty"`
	BurntIn   int32        `json:"burntIn,omitempty"`
}

// A WavePhase is where a wave is with a release.
//
// +kubebuilder:validation:Enum=Waiting;AwaitingApproval;Updating;Troubled;BurningIn;Unproven;Done
type WavePhase string

// The phases of a wave.
const (
	WaveWaiting          WavePhase = "Waiting"
	WaveAwaitingApproval WavePhase = "AwaitingApproval"
	WaveUpdating         WavePhase = "Updating"
	// WaveTroubled has finished, and its burn-in starts when its clusters are healthy.
	WaveTroubled  WavePhase = "Troubled"
	WaveBurningIn WavePhase = "BurningIn"
	// WaveUnproven has finished with fewer than MinClusters on the release.
	WaveUnproven WavePhase = "Unproven"
	WaveDone     WavePhase = "Done"
)
