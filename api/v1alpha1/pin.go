package v1alpha1

// EditPin changes a component's version where a repository holds it, and waits until the change has reached whatever
// reads it.
type EditPin struct {
	// Folder is the part of the repository that is read, from its top.
	Folder string `json:"folder,omitempty"`
	// File holds the pin, named from the repository's top.
	File string `json:"file,omitempty"`
	// Cluster is the repository's name for the cluster, where it has several.
	Cluster string `json:"cluster,omitempty"`
	// From is the pin as it stands.
	From string `json:"from"`
	To   string `json:"to"`
	// Via is commit, to push to the checkout's branch; pull-request, to push a branch of its own; or edit, to change
	// the file and no more.
	// +kubebuilder:validation:Enum=commit;pull-request;edit
	Via string `json:"via"`
}

// The ways of an EditPin.
const (
	ViaCommit      = "commit"
	ViaPullRequest = "pull-request"
	ViaEdit        = "edit"
)

// A PinCheckpoint is what a step has done about a pin.
type PinCheckpoint struct {
	// Commit and Branch are saved before they are pushed.
	Commit string `json:"commit,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Edited says that the edit is pushed, or written.
	Edited bool `json:"edited,omitempty"`
	// Asked is the last thing that the step has asked of the component's owner: upgrade or rollback.
	Asked string `json:"asked,omitempty"`
}
