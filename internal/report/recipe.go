package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/recipe"
)

// RecipeTable writes a recipe's components in their order, and its constraints.
func RecipeTable(w io.Writer, r *recipe.Recipe, t Terminal) error {
	p := newPage(t)
	p.wrap("Overlays: ", 2, strings.Join(r.Metadata.AppliedOverlays, ", "))
	if mixins := r.Metadata.AppliedMixins; len(mixins) > 0 {
		p.wrap("Mixins: ", 2, strings.Join(mixins, ", "))
	}
	if profile := r.Metadata.SelectedProfile; profile != nil {
		p.wrap("Profile: ", 2, profile.Name+"="+profile.Value)
	}
	rows := [][]string{{"NAME", "NAMESPACE", "VERSION"}}
	for _, name := range r.DeploymentOrder {
		ref := r.Ref(name)
		rows = append(rows, []string{name, ref.Namespace, cmp.Or(ref.Version, ref.Tag)})
	}
	p.grid(rows)
	rows = [][]string{{"CONSTRAINT", "VALUE"}}
	for _, constraint := range r.Constraints {
		rows = append(rows, []string{constraint.Name, constraint.Value})
	}
	for i, result := range r.Metadata.ConstraintResults {
		rows[0] = append(rows[0][:2], "STATUS", "ACTUAL")
		rows[i+1] = append(rows[i+1], string(result.Status), component.Few(result.Actual, shownDetails))
	}
	p.grid(rows)
	_, err := io.WriteString(w, p.String())
	return err
}

// grid writes a header and its rows after an empty line, or nothing where there are no rows.
func (p *page) grid(rows [][]string) {
	if len(rows) < 2 {
		return
	}
	for i, row := range rows {
		for j, cell := range row {
			if row[j] = cmp.Or(Plain(cell), "-"); i == 0 {
				row[j] = p.styled(faint, cell)
			}
		}
	}
	p.line("")
	for _, line := range columns(rows) {
		p.line(line)
	}
}

// SurveyTable writes how each combination of a catalog's criteria resolves, then each distinct fault once.
func SurveyTable(w io.Writer, s catalog.Survey, t Terminal) error {
	p := newPage(t)
	failed, unpinned := s.Count()
	p.line(fmt.Sprintf("Recipes: %d. Failed: %d. Unpinned: %d.", len(s.Recipes), failed, unpinned))
	rows := [][]string{{"RESULT", "COMPONENTS", "CRITERIA"}}
	faults, floating := map[string]bool{}, map[string]bool{}
	for _, outcome := range s.Recipes {
		var words []string
		for _, key := range slices.Sorted(maps.Keys(outcome.Criteria)) {
			words = append(words, key+"="+outcome.Criteria[key])
		}
		if outcome.Profile != "" {
			words = append(words, "(profile "+outcome.Profile+")")
		}
		row := []string{"ok", strconv.Itoa(outcome.Components), cmp.Or(strings.Join(words, " "), "any")}
		for _, skip := range outcome.Unpinned {
			row[0], floating[skipLine(skip)] = "unpinned", true
		}
		if outcome.Error != nil {
			row[0], row[1], faults[skipLine(*outcome.Error)] = "failed", "", true
		}
		rows = append(rows, row)
	}
	p.grid(rows)
	for _, part := range []struct {
		title string
		lines []string
	}{
		{"Failed", slices.Sorted(maps.Keys(faults))}, {"Unpinned", slices.Sorted(maps.Keys(floating))},
		{"Skipped", notChecked(nil, s.Skipped, false)},
	} {
		if len(part.lines) > 0 {
			p.line("")
			p.section(part.title, part.lines)
		}
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// Remarks writes each remark on a line of its own, for standard error.
func Remarks(w io.Writer, remarks []component.Skip) {
	for _, remark := range remarks {
		fmt.Fprintln(w, Plain(skipLine(remark)))
	}
}
