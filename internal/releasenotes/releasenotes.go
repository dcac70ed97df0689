// Package releasenotes finds what a chart's own documents say about upgrading across some versions.
package releasenotes

import (
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/component"
)

// A Section is one passage on a version that a move crosses.
type Section struct {
	File, Title string
	// Version is the one that it is about. It is empty for the annotation.
	Version string
	// Gist is the paragraph that makes the section urgent, or else its first. It is Markdown.
	Gist string
	// Urgent says that it speaks of breakage, or of something to do first.
	Urgent bool
}

var (
	aboutUpgrades = regexp.MustCompile(`(?i)upgrad|migrat|breaking|notable changes`)
	aboutChanges  = regexp.MustCompile(`(?i)change.?log|release.?notes|^changes`)
	// A changelog tells of every fix, so only these words count there.
	breakage = regexp.MustCompile(`(?i)\bbreaking\b|action required|backwards?[ -]incompatib|` +
		`(before|prior to) (you )?(upgrad|updat|applying)|^\W*\w+(\([^)]*\))?!:`)
	duty = regexp.MustCompile(`(?i)\b(must|manual(ly)?|needs? to|ha(ve|s) to|required? to|make sure|downtime|data loss|` +
		`will (fail|break|be (lost|deleted))|not (backwards? )?compatible|no longer|removed|renamed)\b|kubectl (delete|patch|label)`)
	denial = regexp.MustCompile(`(?i)\b(no|non|not|without|avoid\w*|prevent\w*|fix\w*|revert\w*)\b[\w -]{0,30}breaking|` +
		`no (manual|action|issues|major issues)[\w ]*|circuit.breaking`)
)

// Crossed returns the sections on the versions above from, up to to.
func Crossed(chart component.ChartInfo, from, to *semver.Version) (sections []Section) {
	for _, document := range chart.Documents {
		for _, part := range split(document) {
			at := boundaryOf(part.title)
			if !from.LessThan(at) || to.LessThan(at) || len(part.paragraphs) == 0 {
				continue
			}
			section := Section{File: document.Name, Title: plainTitle(part.title), Version: at.String(), Gist: part.paragraphs[0]}
			gist := slices.IndexFunc(part.paragraphs, func(text string) bool { return isUrgent(text, part.onUpgrading) })
			if section.Urgent = gist >= 0; section.Urgent {
				section.Gist = strings.Join(part.paragraphs[gist:min(gist+2, len(part.paragraphs))], " ")
			}
			if section.Urgent || part.onUpgrading {
				sections = append(sections, section)
			}
		}
	}
	return append(sections, annotated(chart)...)
}

func isUrgent(text string, onUpgrading bool) bool {
	text = denial.ReplaceAllString(text, "")
	return breakage.MatchString(text) || onUpgrading && duty.MatchString(text)
}

// annotated reads artifacthub.io/changes, a list of texts or of objects with a description.
func annotated(chart component.ChartInfo) []Section {
	var changes []any
	if yaml.Unmarshal([]byte(chart.Changes), &changes) != nil {
		return nil
	}
	for _, change := range changes {
		text := component.At[string](change) + component.At[string](change, "description")
		if urgent := isUrgent(text, false); urgent {
			return []Section{{File: "Chart.yaml", Title: "artifacthub.io/changes", Gist: text, Urgent: true}}
		}
	}
	return nil
}
