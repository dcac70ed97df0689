package component

import "strings"

// A Rendering is what one side of a move would put in a cluster, with what was learnt while rendering it.
type Rendering struct {
	Chart ChartInfo
	// Objects have their namespace filled in, as the deployer would fill it.
	Objects []Object
	// Reference is how a command line names the chart or file again, as --to takes it. It may be empty.
	Reference string
	// Refusal is set, and Objects is empty, where the chart's schema or templates refuse the values.
	Refusal *Refusal
	// Volatile lists the fields that two renders with the same input fill differently.
	Volatile []VolatileField
	// RepeatedKeys lists the keys that come twice in one map. They are looked for only where the deployer PostRenders.
	RepeatedKeys []Duplicate
	// Lookups lists the lookup calls that found no cluster to ask.
	Lookups []Lookup
	// StoredSize is the size in bytes of the Secret that Helm would store the release in. It is 0 where it is
	// not known or is far below a Secret's limit.
	StoredSize int
	// Stored marks the manifest of a stored release, which holds nothing of crds/ unless the chart was stored too.
	Stored bool
	// Skipped lists what the render had to go without.
	Skipped []string
}

// ObjectsOf returns the objects of a side, which has none if it is nil.
func ObjectsOf(side *Rendering) []Object {
	if side == nil {
		return nil
	}
	return side.Objects
}

// ChartInfo is what a chart says of itself.
type ChartInfo struct {
	Name, Version, AppVersion string
	// KubeVersion is the range of Kubernetes versions that the chart accepts.
	KubeVersion string
	// Digest identifies the chart's content.
	Digest string
	// Changes is the artifacthub.io/changes annotation.
	Changes string
	// Documents are the chart's own README, UPGRADE and CHANGELOG files.
	Documents []Document
	// Dependencies has the versions of those that a stored release was installed with, by alias or name.
	Dependencies map[string]string
}

// A Document is a text file of a chart.
type Document struct{ Name, Text string }

// A Refusal is a chart's rejection of values.
type Refusal struct {
	// Reasons hold no value of the user's that might be secret.
	Reasons []RefusedValue
}

// A RefusedValue is one complaint of a chart's schema or templates.
type RefusedValue struct {
	// Key is the path of the value, as --set writes it. It is empty where none could be named.
	Key     string
	Message string
}

// WithKey returns the message, led by the key where there is one.
func (r RefusedValue) WithKey() string { return strings.TrimPrefix(r.Key+": "+r.Message, ": ") }

// A VolatileField is a field whose value is made anew at every render, such as a random password.
type VolatileField struct {
	Object Key
	// Path is the field's path of map keys, such as data and password. It stops at the first list.
	Path []string
	// Guarded says that the template looks the object up first, so that a deployer with lookup keeps the value.
	Guarded bool
}

// A Duplicate is a field that a render has twice or, with no Field, a whole object.
type Duplicate struct {
	Object Ref
	Field  string
	InHook bool
}

// A Lookup is one call of Helm's lookup function. Name is empty for a list.
type Lookup = Ref

// ValueProbes is what rendering both sides with altered values has shown.
type ValueProbes struct {
	Ignored []IgnoredValue
	// Defaults are those that the user never set, that changed, and that shape the new render.
	Defaults []ChangedDefault
	// LostPaths are the catalog's value paths that shaped the old render and do not shape the new one.
	LostPaths []ValuePath
	// Skipped lists the keys that could not be probed.
	Skipped []string
}

// An IgnoredValue is a key of the user's that shaped the old render and does not shape the new one.
type IgnoredValue struct {
	// Key is a path as --set writes it.
	Key string
	// Successor is the key that took over, where one was found.
	Successor string
	// Shaped is one object of the old render that the key shaped.
	Shaped Ref
}

// A ChangedDefault is a default of the chart's that differs between the sides.
type ChangedDefault struct {
	Key string
	// Old and New are JSON. Both are empty where the value looks secret.
	Old, New string
}
