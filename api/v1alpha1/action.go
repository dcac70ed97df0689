package v1alpha1

// An Action is what a step does. Exactly one field is set.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
type Action struct {
	Fix `json:",inline"`

	EditPin     *EditPin     `json:"editPin,omitempty"`
	Upgrade     *Upgrade     `json:"upgrade,omitempty"`
	RollBack    *RollBack    `json:"rollBack,omitempty"`
	Uninstall   *Uninstall   `json:"uninstall,omitempty"`
	UpdateNodes *UpdateNodes `json:"updateNodes,omitempty"`
	Manual      *Manual      `json:"manual,omitempty"`
}

// An Upgrade brings a component to a chart through its deployer, or installs it, and waits until it is healthy.
// After an EditPin, the deployer has the new pin already.
type Upgrade struct {
	// From is the version before it, and empty for an install.
	From  string `json:"from,omitempty"`
	Chart Chart  `json:"chart"`
	// +optional
	Values Values `json:"values,omitzero"`
	// ServerSide has the deployer apply server-side, whatever it did before.
	ServerSide bool `json:"serverSide,omitempty"`
	// ForceConflicts takes fields from their other managers.
	ForceConflicts bool `json:"forceConflicts,omitempty"`
	// HealthCheck is a catalog's check of the new version: the text of a Chainsaw test.
	HealthCheck string  `json:"healthCheck,omitempty"`
	WayBack     WayBack `json:"wayBack"`
}

// A WayBack is how an upgrade is undone.
type WayBack struct {
	// Outlook is that of stile check. After a one-way upgrade no rollback is tried.
	// +kubebuilder:validation:Enum=clean;manual;one-way;unknown
	Outlook string   `json:"outlook"`
	Reasons []string `json:"reasons,omitempty"`
	// Fixes come before the rollback.
	// +kubebuilder:validation:MaxItems=100
	Fixes []Fix `json:"fixes,omitempty"`
	// ByHand lists what only a person can do before the rollback. With any, a failed upgrade is left as it is.
	ByHand []Manual `json:"byHand,omitempty"`
}

// OneWay is the outlook of an upgrade that cannot be undone.
const OneWay = "one-way"

// A RollBack takes a component back through its deployer, and waits until it is healthy.
type RollBack struct {
	// From is the version that is left.
	From string `json:"from,omitempty"`
	// To is the state to go back to, as the upgrade's checkpoint recorded it.
	To ReleaseCheckpoint `json:"to"`
}

// An Uninstall removes a component through its deployer.
type Uninstall struct {
	// Version is the one that is removed.
	Version string `json:"version,omitempty"`
}

// A Manual step is work for a person. It waits until it is confirmed.
type Manual struct {
	// Cause says why it is needed.
	Cause        string `json:"cause,omitempty"`
	Instructions string `json:"instructions"`
	// Run is a shell command that helps. stile shows it, and never runs it.
	Run string `json:"run,omitempty"`
	// Blocks marks a step that cannot be confirmed: its cause must be mended, and a new plan made.
	Blocks bool `json:"blocks,omitempty"`
}
