package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/inventory"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/yamlfile"
)

func newCRDs() *cobra.Command {
	var access accessFlags
	var values valueFlags
	var own bool
	cmd := &cobra.Command{
		Use:   "crds SOURCE [NAME|GROUP]...",
		Short: "Print CRDs of a chart, for kubectl apply",
		Long: `Print the CRDs of a chart or of rendered objects, so that they can be applied
ahead of an upgrade. With no names, it prints those that the chart installs with
your values. A name is a CRD's or an API group's, and is looked for in the crds/
of every subchart, then among the templates.

With --own it takes no source, and prints stile's own CRDs by their plurals.`,
		Example: `  stile crds oci://registry.example.com/charts/kiln@1.2.0 firings.example.org |
    kubectl apply --server-side --force-conflicts -f -

  stile crds --own nodegroups | kubectl apply --server-side -f -`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, arguments []string) error {
			if own {
				return printOwnCRDs(cmd, arguments)
			}
			s, err := access.open(cmd)
			if err != nil {
				return err
			}
			defer s.close()
			source, err := s.read(cmd.Context(), arguments[0])
			if err != nil {
				return err
			}
			if !source.IsSingle() {
				return fmt.Errorf("%s is not a chart or a file of rendered objects", arguments[0])
			}
			inventory.Name("", "", source)
			c := source.Components[0]
			if _, c.Values, err = values.sides(nil, cmd.InOrStdin()); err != nil {
				return err
			}
			found, err := s.findCRDs(cmd.Context(), c, arguments[1:])
			if err != nil {
				return fmt.Errorf("%s: %w", arguments[0], err)
			}
			s.status.show("")
			for _, object := range found {
				fmt.Fprintln(cmd.OutOrStdout(), "---")
				if err := report.YAML(cmd.OutOrStdout(), object.Body); err != nil {
					return err
				}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&own, "own", false, "print stile's own CRDs, such as nodegroups and updateplans")
	values.add(cmd)
	_ = cmd.Flags().MarkHidden("to-values") // it exists
	access.addForCharts(cmd)
	return cmd
}

func printOwnCRDs(cmd *cobra.Command, plurals []string) error {
	for _, plural := range plurals {
		definition, err := ownapi.CRD(plural)
		if err != nil {
			return fmt.Errorf("stile has no CRD whose plural is %q", plural)
		}
		fmt.Fprintln(cmd.OutOrStdout(), "---")
		if err := report.YAML(cmd.OutOrStdout(), definition.Object); err != nil {
			return err
		}
	}
	return nil
}

// findCRDs renders the chart only where crds/ does not answer, since a chart may not render without values.
func (s *session) findCRDs(ctx context.Context, c component.Component, selectors []string) ([]component.Object, error) {
	if c.Rendered != nil {
		return selectCRDs(c.Rendered.Objects, selectors)
	}
	fetched, err := s.checker.Charts.Fetch(ctx, c)
	if err != nil {
		return nil, err
	}
	var objects []component.Object
	for _, file := range fetched.CRDFiles() {
		text, err := yamlfile.Text(file.Name, file.Data)
		if err == nil {
			var parsed []component.Object
			parsed, err = manifest.Parse(file.Name, text)
			objects = append(objects, parsed...)
		}
		if err != nil {
			return nil, err
		}
	}
	if found, err := selectCRDs(objects, selectors); err == nil && len(selectors) > 0 {
		return found, nil
	}
	rendering, err := s.render(ctx, c)
	if err != nil {
		return nil, err
	}
	if rendering.Refusal != nil {
		return nil, errors.New("the chart does not render with these values; pass yours with -f")
	}
	if len(selectors) == 0 {
		objects = nil
	}
	return selectCRDs(append(objects, rendering.Objects...), selectors)
}

func selectCRDs(objects []component.Object, selectors []string) (found []component.Object, err error) {
	unmatched := slices.Clone(selectors)
	for _, object := range objects {
		matches := func(selector string) bool {
			return selector == object.Name || selector == crd.Parse(object).Names.Group
		}
		seen := slices.ContainsFunc(found, func(o component.Object) bool { return o.Name == object.Name })
		if object.IsCRD() && !seen && (len(selectors) == 0 || slices.ContainsFunc(selectors, matches)) {
			found, unmatched = append(found, object), slices.DeleteFunc(unmatched, matches)
		}
	}
	switch {
	case len(unmatched) > 0:
		return nil, fmt.Errorf("it has no CRD or API group %s", unmatched[0])
	case len(found) == 0:
		return nil, errors.New("it has no CRDs")
	}
	return found, nil
}
