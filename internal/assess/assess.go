// Package assess joins what a record says, what the hazards find and what a cluster must offer into a verdict.
package assess

import (
	"cmp"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/hazard"
	"stile.dev/stile/internal/record"
)

// An Assessment is the answer about one move.
type Assessment struct {
	Name      string             `json:"name"`
	Namespace string             `json:"namespace"`
	Cluster   string             `json:"cluster"`
	Deployer  component.Deployer `json:"deployer"`
	Chart     string             `json:"chart"`
	Pin       component.Pin      `json:"pin,omitzero"`
	Move      component.MoveKind `json:"move"`
	From      string             `json:"from"`
	To        string             `json:"to"`
	Span      string             `json:"span"`
	Verdict   component.Verdict  `json:"verdict"`
	Reason    string             `json:"reason"`
	// Accepted says that all which keeps the verdict from clear or safe has been accepted.
	Accepted bool                `json:"accepted"`
	Record   Record              `json:"record"`
	Findings []component.Finding `json:"findings"`
	Rollback Rollback            `json:"rollback"`
	// Route is the versions to go through, ending with To. It is empty where none is known.
	Route   []string `json:"route"`
	Skipped []string `json:"skipped"`
	// Notes are worth knowing, and belong to no hazard.
	Notes []string `json:"notes,omitempty"`

	// FreshlyAccepted names what is accepted only by an entry that this same change adds.
	FreshlyAccepted []string `json:"acceptedByThisChange,omitempty"`

	// Standing is the verdict without what has been accepted. It decides the exit status.
	Standing component.Verdict `json:"-"`
	Change   *component.Change `json:"-"`
}

// A Record is what the component's record says of the move.
type Record struct {
	record.Result
	Accepted        bool   `json:"accepted"`
	AcceptedBecause string `json:"acceptedBecause,omitempty"`
}

// Input is all that is known about one move.
type Input struct {
	Change *component.Change
	// Record may be nil.
	Record *record.File
	// Replacement says that the record joins a removal and an addition into this move.
	Replacement bool
	// Dependencies are set where the move is that of an umbrella chart as a whole.
	Dependencies []Dependency
	Environment  record.Environment
	// FailedChecks are the record's checks that the cluster's objects do not meet.
	FailedChecks []component.Finding
}

// Query returns a change as a record is asked about it.
func Query(c *component.Change) (q record.Query) {
	q.Deployer = c.Component().Deployer
	if c.From != nil {
		q.From = c.From.Version
	}
	if c.To != nil {
		q.To = c.To.Version
	}
	if c.Old != nil {
		q.FromApp = c.Old.Chart.AppVersion
	}
	if c.New != nil {
		q.ToApp = c.New.Chart.AppVersion
	}
	return q
}

// Assess judges a move. The Route of one that is blocked is left to whoever can list published versions.
func Assess(in Input) Assessment {
	c, q := in.Change, Query(in.Change)
	own := c.Component()
	a := Assessment{
		Name: own.Name, Namespace: own.Namespace, Cluster: own.Cluster, Deployer: own.Deployer, Chart: own.Chart,
		Pin: own.Pin, Move: c.Kind, From: q.From, To: q.To, Change: c, Route: []string{},
		Span:     component.Span(component.ParseVersion(q.From), component.ParseVersion(q.To)),
		Record:   Record{Result: withDependencies(match(in, q), in.Dependencies)},
		Findings: hazard.Find(c),
	}
	if c.Analysed() {
		a.Deployer = cmp.Or(a.Deployer, component.Helm)
	}
	if a.Record.Verdict == component.Safe || a.Record.Verdict == component.Manual || a.Record.Verdict == component.Blocked {
		a.Findings = slices.DeleteFunc(a.Findings, func(f component.Finding) bool { return f.Hazard == hazard.MajorVersion })
	}
	required, unchecked := requirements(in, q)
	a.Findings = slices.Insert(a.Findings, 0, slices.Concat(required, in.FailedChecks)...)
	a.Skipped = skipped(c, unchecked)
	a.Notes = slices.Clone(a.Record.Notes)
	a.Verdict, a.Reason = a.decide(false)
	a.Standing = a.Verdict
	a.Rollback = OutlookOf(a)
	if a.Verdict != component.Blocked && q.To != "" {
		a.Route = []string{q.To}
	}
	return a
}

func match(in Input, q record.Query) record.Result {
	switch {
	case in.Replacement:
		return record.MatchReplacement(in.Record, q.Deployer)
	case strings.TrimPrefix(q.From, "v") != strings.TrimPrefix(q.To, "v") && in.Change.From != nil && in.Change.To != nil:
		return record.Match(in.Record, q)
	}
	result := record.Result{
		Verdict: component.Unknown, Reason: "no-boundary-crossed", Steps: []component.Step{},
		Explanation: "No version is crossed, so the findings alone decide.",
	}
	if in.Record == nil {
		result.Reason = "no-record"
	}
	return result
}

// requirements holds the record's requires against the cluster, where the move makes a difference to them.
func requirements(in Input, q record.Query) (findings []component.Finding, unchecked []string) {
	c := in.Change
	require := func(of *record.File, q record.Query) {
		unmet, open := record.Requires(of, q, in.Environment)
		for _, need := range unmet {
			findings = append(findings, hazard.Unmet(need.Field, need.Message))
		}
		unchecked = append(unchecked, open...)
	}
	if c.To != nil && (q.From != q.To || c.Cluster.KubeVersion != c.Cluster.ToKubeVersion) {
		require(in.Record, q)
	}
	for _, d := range in.Dependencies {
		require(d.Record, d.Query)
	}
	return findings, unchecked
}

func skipped(c *component.Change, more []string) []string {
	lists := [][]string{c.Skipped}
	for _, side := range []*component.Component{c.From, c.To} {
		if side != nil {
			lists = append(lists, side.Unchecked())
		}
	}
	for _, rendering := range []*component.Rendering{c.Old, c.New} {
		if rendering != nil {
			lists = append(lists, rendering.Skipped)
		}
	}
	if c.Live != nil {
		lists = append(lists, c.Live.Skipped)
	}
	all := []string{}
	for _, line := range slices.Concat(append(lists, c.Probes.Skipped, more)...) {
		if !slices.Contains(all, line) {
			all = append(all, line)
		}
	}
	return all
}
