package v1alpha1

// A Fix is an action on the cluster's objects that clears the way for an upgrade or a rollback. Exactly one field is
// set. Each backs up what it deletes or rewrites.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
type Fix struct {
	BackUp          *BackUp          `json:"backUp,omitempty"`
	Restore         *Restore         `json:"restore,omitempty"`
	ApplyCRDs       *ApplyCRDs       `json:"applyCRDs,omitempty"`
	MigrateObjects  *MigrateObjects  `json:"migrateObjects,omitempty"`
	Adopt           *Adopt           `json:"adopt,omitempty"`
	Keep            *Keep            `json:"keep,omitempty"`
	Recreate        *Recreate        `json:"recreate,omitempty"`
	Delete          *Delete          `json:"delete,omitempty"`
	Patch           *Patch           `json:"patch,omitempty"`
	RewriteManifest *RewriteManifest `json:"rewriteManifest,omitempty"`
}

// Deletes returns the object that the fix deletes, or nil.
func (f Fix) Deletes() *ObjectRef {
	switch {
	case f.Recreate != nil:
		return &f.Recreate.Object
	case f.Delete != nil:
		return &f.Delete.Object
	}
	return nil
}

// BackUp saves objects, and reads them back.
type BackUp struct {
	Objects []ObjectRef `json:"objects,omitempty"`
	// CRDs names those that are saved with all their objects.
	CRDs []string `json:"crds,omitempty"`
}

// Restore makes the objects of a backup again, where they no longer exist.
type Restore struct {
	// Plan made the backup. It is empty for this one.
	Plan string `json:"plan,omitempty"`
	// Step is the id of the step that made it.
	Step string `json:"step"`
}

// ApplyCRDs puts CRDs of a chart in place, server-side, and waits until they are served.
type ApplyCRDs struct {
	Chart Chart `json:"chart"`
	// Values are those of the upgrade, for CRDs that are templates.
	// +optional
	Values Values `json:"values,omitzero"`
	// +kubebuilder:validation:MinItems=1
	CRDs []string `json:"crds"`
}

// MigrateObjects writes every object of a CRD again, and then trims its storedVersions.
type MigrateObjects struct {
	CRD string `json:"crd"`
	// Version becomes the storage version, and the only one stored.
	Version string `json:"version"`
}

// Adopt hands objects to the component's Helm release.
type Adopt struct {
	Objects []ObjectRef `json:"objects"`
}

// Keep marks objects so that the component's deployer spares them.
type Keep struct {
	Objects []ObjectRef `json:"objects"`
}

// Recreate deletes an object, so that the upgrade that is joined to it makes it anew.
type Recreate struct {
	Object ObjectRef `json:"object"`
	// Orphan leaves what the object owns, such as pods and claims.
	Orphan bool `json:"orphan,omitempty"`
	// PodSelector chooses the orphaned pods of a StatefulSet that are deleted after it.
	PodSelector string `json:"podSelector,omitempty"`
}

// Delete removes an object that is in the way. A CRD takes its objects with it.
type Delete struct {
	Object ObjectRef `json:"object"`
}

// Patch changes an object in a way that the deployer's own patch would not.
type Patch struct {
	Object ObjectRef `json:"object"`
	// +kubebuilder:validation:Enum=merge;json
	Type string `json:"type"`
	// Patch is JSON. Applying it twice must do no more than applying it once.
	Patch string `json:"patch"`
}

// RewriteManifest renames APIs that are no longer served in the manifest of the component's stored Helm release.
type RewriteManifest struct {
	APIs []RenamedAPI `json:"apis"`
}

// A RenamedAPI is a kind's old API version and its new one.
type RenamedAPI struct {
	Kind string `json:"kind"`
	From string `json:"from"`
	// To is empty for a kind with no successor, whose objects leave the manifest.
	To string `json:"to,omitempty"`
}

// A FixCheckpoint is how far a fix has got.
type FixCheckpoint struct {
	// Part tells which fix of a step's way back it is for. It is empty for the step's own action.
	Part string `json:"part,omitempty"`
	// Backup is where its first backup is, once that has been read back.
	Backup string `json:"backup,omitempty"`
	// UID is that of the object that it deletes or migrates, so that a successor is never taken for it.
	UID string `json:"uid,omitempty"`
	// Generation is that of the CRD whose objects it writes. Under another one, they are all written again.
	Generation int64 `json:"generation,omitempty"`
	// Objects counts those that are done.
	Objects int64 `json:"objects,omitempty"`
	// Continue is where a list goes on.
	Continue string `json:"continue,omitempty"`
}
