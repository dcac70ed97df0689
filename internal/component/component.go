// Package component holds the plain values that every stage of stile passes on: components and their objects,
// the moves and changes between two inventories, the findings and verdicts about them, and how their messages word
// a count or a list. It imports no other package of stile and does no I/O.
package component

import (
	"io/fs"
	"slices"
)

// Values are a Helm chart's values.
type Values = map[string]any

// A Component is one installed thing. Name and Namespace are those of its Helm release.
type Component struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Cluster is empty where the source has only one.
	Cluster string `json:"cluster"`
	// Deployer is empty where the source does not tell.
	Deployer Deployer `json:"deployer"`
	// Chart is the chart's bare name, never an alias.
	Chart      string `json:"chart"`
	Repository string `json:"repository"`
	// Version is the pin as written: a version, a range, a branch or nothing.
	Version string `json:"version"`
	Pin     Pin    `json:"pin,omitzero"`

	// Range is the pin as written, once Version has become the published version that a range stands for.
	Range string `json:"-"`
	// Digest pins an OCI chart's content, as "sha256:…".
	Digest string `json:"-"`
	// PrivateURL is Repository as it was typed, where that held a login or a token. It is never printed.
	PrivateURL string `json:"-"`
	// Local is set where the chart is at hand rather than in a chart repository.
	Local *LocalChart `json:"-"`
	// Umbrella is set where the component is one dependency of an umbrella chart.
	Umbrella *Umbrella `json:"-"`
	// PartOf names the component of a recipe whose manifests this release installs. A listing leaves it out.
	PartOf string `json:"-"`
	// Rendered is set where the source holds the objects themselves: a rendered file, a stored release.
	Rendered *Rendering `json:"-"`
	// ReadRendered stands for Rendered where that is costly to read, as a stored release is. Only a move calls it.
	ReadRendered func() (*Rendering, error) `json:"-"`
	// NoChart says why the component's objects cannot be had, such as a Kustomize base in another repository.
	NoChart string `json:"-"`

	// Values are the user's, merged as the deployer merges them, without the chart's defaults.
	Values Values `json:"-"`
	// SecretValues are those of the Values that the deployer reads from Secrets, whatever their keys are called.
	SecretValues Values `json:"-"`
	// ValuesFiles name files inside the chart that replace its values.yaml, merged in order.
	ValuesFiles []string `json:"-"`
	// PostRenderers are kustomizations, as YAML, that the deployer applies to the render in order.
	PostRenderers []string `json:"-"`
	Options       Options  `json:"-"`
	// Owner is the HelmRelease, Application or like object that declares the component.
	Owner Ref `json:"-"`
	// Custody is set where the source is a repository.
	Custody *Custody `json:"-"`
	// DependsOn names the components of the same cluster that the deployer installs first.
	DependsOn []string `json:"-"`
	// Expects is set where the source is a catalog's recipe.
	Expects *Expectations `json:"-"`
	// Release is the state of the release, where the source is a cluster.
	Release *Release `json:"-"`
	// Entry is the entry point and environment of a repository that lead to it, which stay when its cluster is renamed.
	Entry string `json:"-"`
	// Unread changes whenever the values that it goes without do, as far as that shows.
	Unread string `json:"-"`
	// Skipped lists what could not be read for this component, such as encrypted values.
	Skipped []string `json:"-"`
	// SkippedSteps lists what the deployer does around the render and stile does not. The values are whole without it.
	SkippedSteps []string `json:"-"`
}

// Unchecked returns all that the component goes without.
func (c Component) Unchecked() []string { return slices.Concat(c.Skipped, c.SkippedSteps) }

// Unit names what the deployer applies and prunes as one: a Helm release, or else an Application. Several components
// are in one where they are the dependencies of an umbrella chart, or the sources of an Application.
func (c Component) Unit() Key {
	if c.Owner.Kind != "" && !c.Behaviour().Stores {
		return c.Owner.Key()
	}
	return Key{Namespace: c.Namespace, Name: c.Name}
}

// A Pin is where a version is written.
type Pin struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Column counts characters from 1 and is 0 where only the line is known.
	Column int `json:"-"`
}

// A LocalChart is a chart folder or archive in a file tree.
type LocalChart struct {
	// Tree is all that the chart may read. It is nil where Path is a path on this machine that the user typed.
	Tree fs.FS
	Path string
	// Sum changes whenever the chart's files do. It may be empty where Tree is nil.
	Sum string
	// Word names the chart on a command line, where Path does not.
	Word string
}

// Umbrella places a component inside the chart that depends on it. That chart's own objects are no component by
// themselves, so they count among those of each dependency.
type Umbrella struct {
	// Key is the dependency's alias or name: its values lie under this key of the umbrella's.
	Key string
	// Locked is the version in the lock file, where the pin is a range that allows it.
	Locked string
}

// A Release is what a cluster says of an installed component.
type Release struct {
	// Revision is Helm's newest deployed revision, 0 where there is no Helm release.
	Revision int
	// InConfigMaps says that Helm stores the release in ConfigMaps rather than Secrets.
	InConfigMaps bool
	// State is how the newest attempt stands, where it is not simply done.
	State ReleaseState
	// StateRevision is the Helm revision that State speaks of.
	StateRevision int
	// Message is the deployer's own word on State.
	Message string
}

// A ReleaseState is a way in which a release is not at rest.
type ReleaseState string

// The states of a release. The first four are Helm's own words.
const (
	PendingInstall  ReleaseState = "pending-install"
	PendingUpgrade  ReleaseState = "pending-upgrade"
	PendingRollback ReleaseState = "pending-rollback"
	Failed          ReleaseState = "failed"
	Suspended       ReleaseState = "suspended"
	Stalled         ReleaseState = "stalled"
	Syncing         ReleaseState = "syncing"
)

// An Inventory is the components of one source.
type Inventory struct {
	Components []Component
	// Uninstalled are those that the source tells its deployer to uninstall, as helmfile's "installed: false" does.
	Uninstalled []Component
	// Forgotten has, by entry, the Terraform addresses that leave the state without being destroyed.
	Forgotten map[string][]string
	// Objects are the plain objects that the source applies beside its components, by cluster.
	Objects map[string][]Object
	// Skipped lists what could not be resolved, each with its cause.
	Skipped []Skip
}

// A Skip is one part of a source that could not be read.
type Skip struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Cause is one sentence.
	Cause string `json:"cause"`
	// Broken marks input that the deployer would use and that could not be read, so components may be missing.
	// It is false for what the deployer leaves out too, such as an archived folder.
	Broken bool `json:"-"`
	// Stray marks a pin that something outside the source, such as a script, may install. It matters if it changes.
	Stray bool `json:"-"`
	// Input changes with what the source passes to something that is out of reach, such as a remote module.
	Input string `json:"-"`
}
