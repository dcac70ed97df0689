package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"stile.dev/stile/internal/cli"
)

func commandsPage() string {
	all := below(cli.NewRoot())
	var index [][]string
	for _, cmd := range all {
		name := cmd.CommandPath()
		index = append(index, []string{"[" + code(name) + "](#" + strings.ReplaceAll(name, " ", "-") + ")", prose(cmd.Short)})
	}
	var p page
	p.add("# Commands", "This is what "+code("--help")+" prints. [Compatibility](compatibility.md) has the exit statuses.",
		table([]string{"Command", "Does"}, index))
	for _, cmd := range all {
		p.add("## "+cmd.CommandPath(), "```\n"+strings.TrimSpace(cmd.UseLine()+"\n\n"+cmd.Long)+"\n```")
		if len(cmd.Aliases) > 0 {
			p.add("Also called " + code(strings.Join(cmd.Aliases, "`, `")) + ".")
		}
		if cmd.Example != "" {
			p.add("```sh" + strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n") + "\n```")
		}
		p.add(table([]string{"Flag", "Means", "Default"}, flagRows(cmd)))
	}
	return p.String()
}

// below returns the commands that do something themselves.
func below(parent *cobra.Command) (all []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.Runnable() && !cmd.Hidden {
			all = append(all, cmd)
		}
		all = append(all, below(cmd)...)
	}
	return all
}

func flagRows(cmd *cobra.Command) (rows [][]string) {
	add := func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name, preset := strings.TrimSpace("--"+flag.Name+" "+strings.ToUpper(value)), ""
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			preset = code(strings.Trim(flag.DefValue, "[]"))
		}
		rows = append(rows, []string{code(name), prose(usage), preset})
	}
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	return rows
}
