package fleet

import (
	"cmp"
	"fmt"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/record"
)

// Facts are what a release's compatibility is held against.
type Facts struct {
	record.Environment
	Served map[v1alpha1.ServedCRD]bool
	// judged holds the answers that other clusters have had. It may be nil.
	judged map[question]string
}

// A question is one line of a release's compatibility, with the facts that bear on it.
type question struct {
	version, field string
	index          int
	have           string
	// known says that a companion is installed, and complete that no other can be.
	known, complete bool
}

// FactsOf returns those that a cluster has reported.
func FactsOf(reported *v1alpha1.ClusterFacts) Facts {
	facts := Facts{Served: map[v1alpha1.ServedCRD]bool{}, Environment: record.Environment{
		KubeVersion: reported.KubeVersion, Distribution: reported.Distribution, Complete: !reported.Incomplete,
		Versions: map[string]string{},
	}}
	for _, c := range reported.Components {
		facts.Versions[cmp.Or(c.Chart, c.Name)], facts.Versions[c.Name] = c.Version, c.Version
	}
	for _, crd := range reported.CRDs {
		facts.Served[crd.ServedCRD] = crd.Served
	}
	return facts
}

// Unmet returns the first line of a release's compatibility that a cluster fails, or nil. A line that cannot be read,
// or that too little is known for, fails.
func Unmet(release v1alpha1.PlatformReleaseSpec, facts Facts) *v1alpha1.PassedOver {
	version, needs := string(release.Version), release.Compatibility
	failed := func(field, message string) *v1alpha1.PassedOver {
		return &v1alpha1.PassedOver{Version: version, Field: "compatibility." + field, Message: message}
	}
	if needs.Kubernetes != "" {
		asked := question{version: version, field: "kubernetes", have: facts.KubeVersion}
		if message := facts.answer(asked, func(line *record.Requirement) error {
			return line.Kubernetes.UnmarshalText([]byte(needs.Kubernetes))
		}); message != "" {
			return failed(asked.field, message)
		}
	}
	if len(needs.Distributions) > 0 {
		asked := question{version: version, field: "distributions", have: facts.Distribution}
		if message := facts.answer(asked, func(line *record.Requirement) error {
			line.Distributions = needs.Distributions
			return nil
		}); message != "" {
			return failed(asked.field, message)
		}
	}
	for i, c := range needs.Companions {
		asked := question{version: version, field: "companions", index: i, complete: facts.Complete}
		asked.have, asked.known = facts.Versions[c.Component]
		if message := facts.answer(asked, func(line *record.Requirement) error {
			line.Companions = []record.Companion{{Component: c.Component, Optional: c.Optional}}
			return line.Companions[0].AtLeast.UnmarshalText([]byte(c.AtLeast))
		}); message != "" {
			return failed(fmt.Sprintf("companions[%d]", i), message)
		}
	}
	for i, crd := range needs.CRDs {
		if !facts.Served[crd] {
			return failed(fmt.Sprintf("crds[%d]", i), fmt.Sprintf(
				"Release %s needs %s of %s, and the cluster does not serve it.", version, crd.Version, crd.Name))
		}
	}
	return nil
}

// answer reads and judges a line only where that has not been done for the same facts.
func (f Facts) answer(asked question, read func(*record.Requirement) error) string {
	message, known := f.judged[asked]
	if !known {
		var line record.Requirement
		err := read(&line)
		if message = f.fail(asked.version, line, err); f.judged != nil {
			f.judged[asked] = message
		}
	}
	return message
}

// fail judges one line as a record's requirement is judged, and returns "" if it holds.
func (f Facts) fail(version string, line record.Requirement, unreadable error) string {
	if unreadable != nil {
		return fmt.Sprintf("The compatibility of release %s cannot be read: %v.", version, unreadable)
	}
	_ = line.Versions.UnmarshalText([]byte(">=0.0.0-0")) // a valid range, of every version
	asRecord := &record.File{Component: "Release", Requires: []record.Requirement{line}}
	switch unmet, unchecked := record.Requires(asRecord, record.Query{To: version}, f.Environment); {
	case len(unmet) > 0:
		return unmet[0].Message
	case len(unchecked) > 0:
		return unchecked[0]
	}
	return ""
}
