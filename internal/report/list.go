package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory"
)

// A Listing is what stile list prints.
type Listing struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Components []Listed         `json:"components"`
	Skipped    []component.Skip `json:"skipped"`
	// Cluster is set where the source is one.
	Cluster *component.ClusterFacts `json:"cluster,omitempty"`
}

// Listed is a component, with its newer versions where those were asked for.
type Listed struct {
	component.Component
	inventory.Newer
	Skipped []string `json:"skipped,omitempty"`
}

// NewListing lists an inventory. Newer is nil, or has an item for each component.
func NewListing(of component.Inventory, newer []inventory.Newer) Listing {
	l := Listing{
		APIVersion: "stile.dev/v1alpha1", Kind: "Inventory", Components: []Listed{},
		Skipped: append([]component.Skip{}, of.Skipped...),
	}
	for i, c := range of.Components {
		if l.Components = append(l.Components, Listed{Component: c, Skipped: c.Unchecked()}); newer != nil {
			l.Components[i].Newer = newer[i]
		}
	}
	return l
}

// ListTable writes a listing for a person. Columns that are empty throughout are left out.
func ListTable(w io.Writer, l Listing, t Terminal) error {
	p := newPage(t)
	header := []string{"CLUSTER", "NAME", "NAMESPACE", "DEPLOYER", "CHART", "VERSION", "PATCH", "MINOR", "LATEST", "PIN"}
	var rows [][]string
	for _, c := range l.Components {
		pin := ""
		if c.Pin.File != "" {
			pin = fmt.Sprintf("%s:%d", c.Pin.File, c.Pin.Line)
		}
		rows = append(rows, []string{
			c.Cluster, c.Name, c.Namespace, string(c.Deployer), c.Chart, shortPin(c.Version), c.Patch, c.Minor, c.Latest, pin,
		})
	}
	cells := make([][]string, len(rows)+1)
	for i, title := range header {
		if slices.ContainsFunc(rows, func(row []string) bool { return row[i] != "" }) {
			cells[0] = append(cells[0], p.styled(faint, title))
			for j, row := range rows {
				cells[j+1] = append(cells[j+1], cmp.Or(Plain(row[i]), "-"))
			}
		}
	}
	if len(rows) == 0 {
		cells[0] = []string{"No components were found."}
	}
	for _, line := range columns(cells) {
		p.line(line)
	}
	if lines := notChecked(nil, l.Skipped, false); len(lines) > 0 {
		p.line("")
		p.section("Skipped", lines)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// Paragraphs writes a title and wraps what follows it.
func Paragraphs(w io.Writer, t Terminal, title string, paragraphs ...string) error {
	p := newPage(t)
	p.line(p.styled(bold, title))
	for _, paragraph := range paragraphs {
		p.line("")
		p.wrap("", 0, paragraph)
	}
	_, err := io.WriteString(w, p.String())
	return err
}
