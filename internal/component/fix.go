package component

// A FixKind is what a step means to a plan.
type FixKind int

// The kinds of fix.
const (
	// ByHand is work that only a person can do, and that leaves the change as it is.
	ByHand FixKind = iota
	// Replan is mended in the change itself, such as its values or its version, so confirming it mends nothing.
	Replan
	// Optional loses nothing if it is ignored.
	Optional
	// Implied is what a plan does by its very order, or as a part of another fix.
	Implied

	BackUpObject
	BackUpInstances
	ApplyCRDs
	MigrateObjects
	Adopt
	Keep
	Recreate
	Delete
	Patch
	RewriteManifest
	Uninstall
	ForceConflicts
	ApplyServerSide
	// Follow has another component go first.
	Follow
)

// A Fix is a step as data, for a plan to carry out. The zero value leaves the step to a person.
type Fix struct {
	Kind   FixKind
	Object Ref
	// CRDs are those to apply, each a name or a whole API group.
	CRDs []string
	// Version is the API version to migrate to, or the one that succeeds Object's in a stored manifest.
	Version string
	// Switches says that Version has to become the storage version first.
	Switches bool
	// Orphan leaves what a recreated object owns, but for the pods that PodSelector chooses.
	Orphan      bool
	PodSelector string
	// PatchType is merge or json.
	PatchType, Patch string
	// Release is the component that adopts, or that goes first. Its namespace may be empty.
	Release Key
}
