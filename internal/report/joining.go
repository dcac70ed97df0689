package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// Joined writes where a cluster now stands in its fleet, and what the user should know.
func Joined(w io.Writer, cluster *v1alpha1.FleetCluster, again bool, notes []string, t Terminal) error {
	p, spec, did := newPage(t), cluster.Spec, "has joined"
	if again {
		did = "has joined again"
	}
	p.wrap("", 0, fmt.Sprintf("%s %s: fleet %s, wave %s, channel %s, mode %s.",
		cluster.Name, did, spec.Fleet, spec.Wave, spec.Channel, spec.Mode))
	for _, note := range append([]string{"Its namespace on the hub is " + cluster.Namespace + "."}, notes...) {
		p.wrap("- ", 2, note)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// JoinPreview writes the objects of a dry run as one YAML stream, with all else in comments.
func JoinPreview(w io.Writer, onHub, inMember []map[string]any, agentValues map[string]any, notes []string) error {
	var out strings.Builder
	comment := func(lines ...string) {
		for _, line := range lines {
			out.WriteString("# " + Plain(line) + "\n")
		}
	}
	comment(notes...)
	for i, object := range slices.Concat(onHub, inMember) {
		text, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		if out.WriteString("---\n"); i < len(onHub) {
			comment("On the hub")
		} else {
			comment("In the cluster")
		}
		out.Write(text)
	}
	if agentValues != nil {
		text, err := yaml.Marshal(agentValues)
		if err != nil {
			return err
		}
		comment("", "And in the cluster, stile's chart as the Helm release stile, with these values beside your own:")
		comment(strings.Split(strings.TrimSpace(string(text)), "\n")...)
	}
	_, err := io.WriteString(w, strings.ReplaceAll(out.String(), "# \n", "#\n"))
	return err
}

// An Import is what has become of one cluster that stile fleet import found, or what would.
type Import struct {
	Name, Source string
	// Outcome is one word. Cluster is nil for one that was skipped.
	Outcome string
	Cluster *v1alpha1.FleetCluster
	Notes   []string
}

// Imports writes a row for each cluster, then each note once with the clusters that it is true of.
func Imports(w io.Writer, imports []Import, done bool, t Terminal) error {
	p, cells := newPage(t), [][]string{{"CLUSTER", "FROM", "OUTCOME", "WAVE", "NAMESPACE"}}
	var notes []string
	of, joining := map[string][]string{}, 0
	for _, i := range imports {
		wave, namespace := "-", "-"
		if i.Cluster != nil {
			wave, namespace = i.Cluster.Spec.Wave, i.Cluster.Namespace
			joining++
		}
		cells = append(cells, []string{Plain(i.Name), Plain(i.Source), i.Outcome, Plain(wave), Plain(namespace)})
		for _, note := range i.Notes {
			if of[note] == nil {
				notes = append(notes, note)
			}
			of[note] = append(of[note], i.Name)
		}
	}
	for _, line := range columns(cells) {
		p.line(line)
	}
	if len(notes) > 0 {
		p.line("")
	}
	for _, note := range notes {
		p.wrap("- ", 2, component.Few(of[note], shownDetails)+": "+fullStop(note))
	}
	if !done && joining > 0 {
		p.line("")
		p.wrap("", 0, "Nothing has changed. Add --yes to import "+component.Count(joining, "cluster", "clusters")+".")
	}
	_, err := io.WriteString(w, p.String())
	return err
}
