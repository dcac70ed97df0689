package v1alpha1

// UpdateNodes cordons, drains and updates the nodes of one group.
type UpdateNodes struct {
	// Group names a NodeGroup. The groups control-plane and default exist without one.
	// +kubebuilder:validation:MaxLength=63
	Group string `json:"group"`
	// Version is the target, as 1.35 or 1.35.2. A kubelet of that version or a later one is at the target.
	// +kubebuilder:validation:Pattern=`^1\.[0-9]+(\.[0-9]+)?$`
	Version string `json:"version"`
	// Planned is the group as it was planned for. The step goes by it only while there is no such NodeGroup.
	// +optional
	Planned NodeGroupSpec `json:"planned,omitzero"`
	// Nodes is how many nodes were planned for.
	Nodes int32 `json:"nodes,omitempty"`
	// Rounds is how many of them come one after another. Later estimates divide the step's duration by it.
	Rounds int32 `json:"rounds,omitempty"`
}

// A NodesCheckpoint is what an UpdateNodes cannot keep on the nodes: that some are gone, and others should come.
type NodesCheckpoint struct {
	// Size is how many nodes the group has once an external updater has replaced those that it removed.
	Size int32 `json:"size,omitempty"`
	// Unreplaced names the removed nodes whose replacements are overdue.
	Unreplaced []string `json:"unreplaced,omitempty"`
}
