package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/hazard"
	"stile.dev/stile/internal/report"
)

// explanations holds the paragraphs of each id. A word may be both a hazard and a reason.
func explanations() (docs map[string][]string, index []string) {
	docs = map[string][]string{}
	var reasons []string
	for _, h := range hazard.All {
		docs[h.ID] = append(docs[h.ID], h.Doc)
	}
	for _, reason := range assess.Reasons {
		docs[reason.ID], reasons = append(docs[reason.ID], reason.Doc), append(reasons, reason.ID)
	}
	for verdict, doc := range assess.VerdictDocs {
		docs[string(verdict)] = append(docs[string(verdict)], doc)
	}
	for rule, doc := range conduct.Docs {
		docs[string(rule)] = append(docs[string(rule)], doc)
	}
	slices.Sort(reasons)
	return docs, []string{
		"Verdicts: " + strings.Join(wordsOf(component.Verdicts), ", "),
		"Hazards: " + strings.Join(hazardIDs(), ", "),
		"Reasons: " + strings.Join(reasons, ", "),
		"Rules of conduct: " + strings.Join(wordsOf(conduct.Rules), ", "),
	}
}

func newExplain() *cobra.Command {
	docs, index := explanations()
	ids := slices.Sorted(maps.Keys(docs))
	return &cobra.Command{
		Use:       "explain [ID]",
		Short:     "Say what a hazard, verdict, reason or rule means, and how it is fixed",
		Example:   "  stile explain immutable-field\n  stile explain",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: ids,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			out := cmd.OutOrStdout()
			if len(arguments) == 0 {
				return report.Paragraphs(out, terminalOf(out), "stile explain takes any of these:", index...)
			}
			id := strings.ToLower(arguments[0])
			if docs[id] != nil {
				return report.Paragraphs(out, terminalOf(out), id, docs[id]...)
			}
			word, _, _ := strings.Cut(id, "-")
			near := slices.DeleteFunc(slices.Clone(ids), func(known string) bool { return !strings.Contains(known, word) })
			if len(near) > 0 && word != "" {
				return fmt.Errorf("nothing is called %q; there is %s", id, strings.Join(near, ", "))
			}
			return fmt.Errorf("nothing is called %q; stile explain lists what is", id)
		},
	}
}
