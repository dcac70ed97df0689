// Package recipe is the RecipeResult: the pinned, ordered components for one kind of cluster. It reads those that
// stile and AICR write. Package catalog makes them, and gives their components' values and files.
package recipe

import (
	"slices"

	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/valuepath"
)

// Kind is the kind of a recipe.
const Kind = "RecipeResult"

// A Recipe is a RecipeResult.
type Recipe struct {
	APIVersion  string            `json:"apiVersion"`
	Kind        string            `json:"kind"`
	Metadata    Metadata          `json:"metadata"`
	Criteria    map[string]string `json:"criteria"`
	Constraints []Constraint      `json:"constraints,omitempty"`
	// ComponentRefs holds the components that are not installed too.
	ComponentRefs []Ref `json:"componentRefs"`
	// DeploymentOrder names the components that are installed, each after its dependencies.
	DeploymentOrder []string `json:"deploymentOrder"`
	// Validation is for AICR's validator, by phase. It is passed on and not read.
	Validation map[string]any `json:"validation,omitempty"`
	// Catalog is what the components need of their catalog, so that the recipe stands alone. AICR writes none.
	Catalog *Carried       `json:"catalog,omitempty"`
	Place   document.Place `json:"-"`
}

// Metadata says how a recipe came about.
type Metadata struct {
	Name string `json:"name,omitempty"`
	// Version is that of the AICR that wrote the recipe. stile leaves it out, since it is no part of the input.
	Version         string           `json:"version,omitempty"`
	AppliedOverlays []string         `json:"appliedOverlays,omitempty"`
	AppliedMixins   []string         `json:"appliedMixins,omitempty"`
	SelectedProfile *SelectedProfile `json:"selectedProfile,omitempty"`
	// ConstraintResults is set where the constraints were held against a snapshot.
	ConstraintResults []ConstraintResult `json:"constraintResults,omitempty"`
}

// A SelectedProfile is the choice that was made in an overlay's profile.
type SelectedProfile struct {
	Name       string `json:"name"`
	Value      string `json:"value"`
	Advertiser string `json:"advertiser,omitempty"`
	// OwnedPaths holds, by component, the paths that any value of the profile sets, as --set writes them.
	// "enabled" is always among them: the component may not be dropped.
	OwnedPaths map[string][]string `json:"ownedPaths"`
	Place      document.Place      `json:"-"`
}

// Owns returns the owned path that setting a component's path would change: one at, above or below it.
// The profile may be nil. Its place in the file is Place.At("ownedPaths", component, owned).
func (p *SelectedProfile) Owns(component string, path valuepath.Path) (owned string, found bool) {
	if p == nil {
		return "", false
	}
	for _, owned := range p.OwnedPaths[component] {
		if other := ParsePath(owned); path.Under(other) || other.Under(path) {
			return owned, true
		}
	}
	return "", false
}

// ParsePath reads a path of map keys as catalogs write it: with dots between the keys, and \. for a dot in one.
func ParsePath(text string) (path valuepath.Path) {
	var key []byte
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '.':
			path, key = append(path, string(key)), nil
			continue
		case text[i] == '\\' && i+1 < len(text):
			i++
		}
		key = append(key, text[i])
	}
	return append(path, string(key))
}

// A Constraint is something that a cluster must be, such as K8s.server.version ">= 1.32".
type Constraint struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Severity is error, the default, or warning.
	Severity    string         `json:"severity,omitempty"`
	Remediation string         `json:"remediation,omitempty"`
	Unit        string         `json:"unit,omitempty"`
	Place       document.Place `json:"-"`
}

// A Status is how a cluster stands to a constraint.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Unknown Status = "unknown"
)

// A ConstraintResult is a constraint held against a snapshot.
type ConstraintResult struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Actual holds the distinct readings.
	Actual []string `json:"actual,omitempty"`
}

// Ref returns the component of a name, or nil.
func (r *Recipe) Ref(name string) *Ref {
	if i := slices.IndexFunc(r.ComponentRefs, func(ref Ref) bool { return ref.Name == name }); i >= 0 {
		return &r.ComponentRefs[i]
	}
	return nil
}
