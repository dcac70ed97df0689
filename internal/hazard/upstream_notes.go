package hazard

import (
	"fmt"
	"regexp"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/releasenotes"
	"stile.dev/stile/internal/remedy"
)

var upstreamNotes = Hazard{
	ID: "upstream-notes",
	Doc: `The chart's own README, UPGRADE or CHANGELOG file, or its artifacthub.io/changes annotation, has a section on
upgrading to a version that this move crosses. stile shows how it begins. It is a warning where it speaks of breakage
or of something to do first, and a note otherwise. Read it: it may tell of what no manifest shows.`,
	blind: true,
	find: func(c *change) (found []component.Finding) {
		from, to := c.versions()
		if c.New == nil || from == nil || to == nil || !from.LessThan(to) {
			return nil
		}
		for _, section := range releasenotes.Crossed(c.New.Chart, from, to) {
			finding := note(component.Ref{}, section.File, "%s, under %q: %s", section.File, section.Title, excerpt(section.Gist))
			if finding.Version = section.Version; section.Urgent {
				finding.Severity, finding.Headline = component.Warning, "read the chart's upgrade notes"
				finding.Steps = steps(remedy.Advice("read-notes", fmt.Sprintf("Read %s in the new chart.", section.File)))
			}
			found = append(found, finding)
		}
		return found
	},
}

var (
	link     = regexp.MustCompile(`!?\[([^\]]*)\]\([^)]*\)`)
	emphasis = strings.NewReplacer("**", "", "__", "", "`", "")
)

func excerpt(markdown string) string {
	return component.Clip(strings.Join(strings.Fields(emphasis.Replace(link.ReplaceAllString(markdown, "$1"))), " "), 220)
}
