package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/bundle"
	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/yamlfile"
)

func newBundle() *cobra.Command {
	var flags bundleFlags
	cmd := &cobra.Command{
		Use:   "bundle -r RECIPE -o FOLDER",
		Short: "Write what a deployer installs, from a recipe",
		Long: `Write the files with which a deployer installs or upgrades a recipe's components,
in order. The folder also gets the recipe, a README and checksums. It is written
whole or not at all, and replaces only an earlier bundle.`,
		Example: `  stile bundle -r recipe.yaml -o bundle
  stile bundle -r recipe.yaml --deployer flux -o clusters/prod/platform \
    --git-url https://git.example.com/fleet.git --git-folder clusters/prod/platform
  stile bundle -r recipe.yaml -o bundle --set kiln:replicas=3 \
    --set log-shipper:enabled=false --system-node-selector pool=system`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			request, err := flags.request(cmd)
			if err != nil {
				return err
			}
			s, err := flags.access.open(cmd)
			if err != nil {
				return err
			}
			defer s.close()
			s.status.show("Making the bundle")
			charts := bundle.Charts{Fetch: s.checker.Charts.Fetch, Render: s.render}
			made, err := bundle.Build(cmd.Context(), request, charts)
			if err == nil {
				err = bundle.Write(flags.output, made.Files())
			}
			if s.status.show(""); err != nil {
				return err
			}
			for _, note := range made.Notes {
				fmt.Fprintln(cmd.ErrOrStderr(), "Note:", report.Plain(note))
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote a bundle for %s to %s. Its README.md says how to install it.\n",
				made.Deployer, report.Plain(flags.output))
			return nil
		},
	}
	flags.add(cmd)
	cmd.AddCommand(newBundleVerify())
	return cmd
}

// request reads the recipe and its catalog, once the flags are known to be good.
func (f *bundleFlags) request(cmd *cobra.Command) (request bundle.Request, err error) {
	if f.recipe == "" || f.output == "" {
		return request, errors.New("name a recipe with -r, as stile recipe writes one, and the bundle's folder with -o")
	}
	if request, err = f.choices(cmd); err != nil {
		return request, err
	}
	name := f.recipe
	if name == "-" {
		name = "standard input"
		request.RecipeText, err = yamlfile.ReadFrom(name, cmd.InOrStdin())
	} else {
		request.RecipeText, err = yamlfile.Read(name)
	}
	if err != nil {
		return request, err
	}
	read, skipped, err := recipe.Parse(name, request.RecipeText)
	if err != nil {
		return request, err
	}
	request.Recipe = read
	if request.Catalog, err = catalog.ForRecipe(read, f.data...); err != nil {
		return request, err
	}
	for _, skip := range append(skipped, request.Catalog.Skipped...) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Skipped: %s:%d: %s\n", report.Plain(skip.File), skip.Line,
			report.Plain(skip.Cause))
	}
	return request, nil
}
