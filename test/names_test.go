package test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"stile.dev/stile/internal/cli"
)

const namesFile = compat + "names.txt"

// TestNoPublicNameGoes holds commands, flags, ids and keys against the list of those that were released. -update adds
// to that list, and never takes away.
func TestNoPublicNameGoes(t *testing.T) {
	now := map[string][]string{}
	addCommand(now, cli.NewRoot())
	for title, schema := range schemas() {
		addKeys(now, title, schema, nil)
	}
	released := map[string][]string{}
	for line := range strings.Lines(readFile(t, namesFile)) {
		owner, names, _ := strings.Cut(line, ":")
		released[owner] = strings.Fields(names)
		for _, name := range released[owner] {
			if !slices.Contains(now[owner], name) {
				t.Errorf("%s no longer has %s", owner, name)
			}
		}
	}
	var all strings.Builder
	for _, owner := range slices.Sorted(maps.Keys(now)) {
		names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(now[owner], released[owner]))))
		if len(names) > len(released[owner]) && !*update {
			t.Errorf("%s has new names, which are for good: add them with -update", owner)
		}
		all.WriteString(owner + ": " + strings.Join(names, " ") + "\n")
	}
	if *update && !t.Failed() {
		if err := os.WriteFile(namesFile, []byte(all.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// addCommand counts the ids too, as the words that stile explain takes.
func addCommand(names map[string][]string, cmd *cobra.Command) {
	own := slices.Clone(cmd.ValidArgs)
	add := func(flag *pflag.Flag) {
		if own = append(own, "--"+flag.Name); flag.Shorthand != "" {
			own = append(own, "-"+flag.Shorthand)
		}
	}
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	for _, child := range cmd.Commands() {
		own = append(append(own, child.Name()), child.Aliases...)
		addCommand(names, child)
	}
	if len(own) > 0 {
		names[cmd.CommandPath()] = own
	}
}

func addKeys(names map[string][]string, path string, schema *jsonschema.Schema, above []*jsonschema.Schema) {
	if schema == nil || slices.Contains(above, schema) {
		return
	}
	above = append(above, schema)
	addKeys(names, path, schema.Ref, above)
	addKeys(names, path+"[]", schema.Items2020, above)
	if values, isMap := schema.AdditionalProperties.(*jsonschema.Schema); isMap {
		addKeys(names, path+".*", values, above)
	}
	for key, property := range schema.Properties {
		names[path] = append(names[path], key)
		addKeys(names, path+"."+key, property, above)
	}
}
