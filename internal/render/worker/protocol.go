// Package worker runs Helm's template engine in child processes, since only a process can be stopped. Any program
// that links this package can be its own worker: see Start.
package worker

import (
	"crypto/sha256"
	"encoding/gob"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/valuepath"
)

// A Job is all that decides a render.
type Job struct {
	// Chart is the chart's digest.
	Chart           string
	Name, Namespace string
	Values          valuepath.Values
	ValuesFiles     []string
	// Dependency is the one pinned subchart whose objects are wanted beside the chart's own, or "".
	Dependency    string
	PostRenderers []string
	// RawHooks keeps hooks from the post-renderers, and FindsRepeats asks for the Output's RepeatedKeys.
	RawHooks, FindsRepeats bool
	SkipSchema             bool
	KubeVersion            string
	APIVersions            []string
	IsUpgrade              bool
	Revision               int
	// HasCluster says that lookup can be answered, and Cluster tells one cluster from another.
	HasCluster bool
	Cluster    string
	// LooksUp says that the deployer answers lookup, so that an empty answer here is only a guess.
	LooksUp bool
}

// A Key is the same for equal jobs.
type Key [sha256.Size]byte

// Key returns the job's identity. It fails for values that are not JSON.
func (j Job) Key() (Key, error) {
	sum := sha256.New()
	err := gob.NewEncoder(sum).Encode(j)
	return Key(sum.Sum(nil)), err
}

// A Task is what a worker is to do with a job.
type Task int

// The tasks.
const (
	// Render fills a Reply's Output, or its Refusal.
	Render Task = iota
	// Explain finds out whether the values are why a file of the output cannot be parsed. It fills Refusal.
	Explain
	// FindUnread fills Effects with the keys of the Settings that seem to shape nothing.
	FindUnread
	// FindShaping fills Effects with the keys of the Settings that do shape an object.
	FindShaping
	// ProveIgnored fills Effects with those of the question's that no alteration gives any effect here.
	ProveIgnored
	// TrySettings fills Effects with the Settings that would change an object.
	TrySettings
)

// A Question asks for one task.
type Question struct {
	Task     Task
	Job      Job
	Settings []valuepath.Setting
	// Effects and Known are for ProveIgnored: what the keys did in the old chart, and that chart's values.
	Effects []Effect
	Known   valuepath.Values
}

// A Reply is the result of a task.
type Reply struct {
	Output  Output
	Refusal *component.Refusal
	Effects []Effect
	// Untried lists the settings that could not be probed.
	Untried []valuepath.Setting
	// LookedUp says that the cluster was asked, for this reply or an earlier one about the job.
	LookedUp bool
	// Error is set where the task failed.
	Error string
}

// Output is a render, not yet parsed.
type Output struct {
	// Files are the templates' output. CRDFiles name those of crds/ that the render includes.
	Files    []component.Document
	CRDFiles []string
	// Values are the user's, with the defaults of the chart and its enabled subcharts.
	Values       valuepath.Values
	Volatile     []component.VolatileField
	RepeatedKeys []component.Duplicate
	Lookups      []component.Lookup
	StoredSize   int
	Skipped      []string
}

// An Effect is what altering one value does to a render.
type Effect struct {
	Setting valuepath.Setting
	// Alteration is the other value that was tried. It has no path where the effect was not seen in a render.
	Alteration valuepath.Setting
	// Shaped is one of the objects that changed.
	Shaped component.Ref
	// Gained and Lost are the facts that the alteration brings and takes away.
	Gained, Lost []uint64
	// Successor is the key that now has this effect, where one was found.
	Successor string
}

// toWorker is a question, or the answer to what the worker asked.
type toWorker struct {
	Question *Question
	// Names and Sizes announce a chart's files. Their bytes follow the message, which spares copying them into it.
	Names    []string
	Sizes    []int
	files    []chart.File
	Found    valuepath.Values
	NotFound string
}

// toParent is a reply, or something that the worker needs for one.
type toParent struct {
	Reply      *Reply
	NeedsChart bool
	Lookup     *component.Lookup
}
