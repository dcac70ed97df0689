package v1alpha1

// UpdateNodes cordons, drains and updates the nodes of one group.
type UpdateNodes struct {
	// Group names a NodeGroup.
	Group string `json:"group"`
}

// A NodesCheckpoint is how far an UpdateNodes has got.
type NodesCheckpoint struct {
	Updated int32 `json:"updated,omitempty"`
}
