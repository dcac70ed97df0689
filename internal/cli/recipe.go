package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/yamlfile"
)

// namedCriteria have flags of their own.
var namedCriteria = []string{"service", "accelerator", "os", "intent", "platform"}

var recipeFormats = []string{"yaml", "json", "table"}

type recipeFlags struct {
	data, criteria       []string
	profile, snapshot    string
	inheritFrom, inherit string
	output, format       string
	all                  bool
}

func newRecipe() *cobra.Command {
	var f recipeFlags
	cmd := &cobra.Command{
		Use:   "recipe --data FOLDER [CRITERIA]",
		Short: "Resolve a catalog to the components of one kind of cluster",
		Long: `Resolve a catalog to a recipe: the pinned, ordered components of one kind of
cluster. The recipe carries the values, manifests and records that it needs, so
list, check and bundle read it without the catalog.

The exit status is 3 where --snapshot fails a constraint, and 4 where it lacks a
reading. With --all, it is 1 where a recipe fails and 4 where one is unpinned.`,
		Example: `  stile recipe --data catalog --service eks --intent training -o recipe.yaml

  # Does this cluster meet the recipe's constraints?
  stile list cluster -o yaml > snapshot.yaml
  stile recipe --data catalog --service eks --snapshot snapshot.yaml -o table

  # In the catalog's own CI
  stile recipe --data catalog --all`,
		Args: noArguments("name the catalog with --data"),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.data, "data", nil, "a catalog's `folder`; a later one lies over an earlier")
	for _, key := range namedCriteria {
		flags.Func(key, "the cluster's `"+key+"`, as the overlays' criteria name it", func(value string) error {
			f.criteria = append(f.criteria, key+"="+value)
			return nil
		})
	}
	flags.Func("criteria", "any other criteria, as `key=value`", func(list string) error {
		f.criteria = append(f.criteria, strings.Split(list, ",")...)
		return nil
	})
	flags.StringVar(&f.profile, "profile", "", "the profile's choice, as `name=value`")
	flags.StringVar(&f.snapshot, "snapshot", "", "evaluate the constraints against this `file` of stile list cluster")
	flags.StringVar(&f.inheritFrom, "inherit-from", "", "keep what identifies the releases of this `recipe` or bundle")
	flags.StringVar(&f.inherit, "inherit", "all", "`what` to keep: all or namespace")
	flags.BoolVar(&f.all, "all", false, "resolve every combination of criteria, and report on them")
	flags.StringVarP(&f.output, "output", "o", "", "a `file` to write, or a format to print")
	flags.StringVar(&f.format, "format", "", "the `format`: "+strings.Join(recipeFormats, ", "))
	complete(cmd, "inherit", "all", "namespace")
	complete(cmd, "format", recipeFormats...)
	return cmd
}

func (f *recipeFlags) run(cmd *cobra.Command) error {
	request, err := f.request(cmd)
	if err != nil {
		return err
	}
	from, err := catalog.Load(f.data...)
	if err != nil {
		return err
	}
	if f.all {
		return f.survey(cmd, from, request.Criteria)
	}
	r, remarks, err := f.resolve(from, request)
	if err != nil {
		return err
	}
	status := recipe.Passed
	if f.snapshot != "" {
		text, err := readValuesFile(f.snapshot, cmd.InOrStdin())
		if err != nil {
			return err
		}
		snapshot, err := recipe.ParseSnapshot(f.snapshot, text)
		if err != nil {
			return err
		}
		status = r.Evaluate(snapshot)
		remarks = append(remarks, r.Unmet()...)
	}
	table := func(w io.Writer, t report.Terminal) error { return report.RecipeTable(w, r, t) }
	if err := f.write(cmd, r, "yaml", table); err != nil {
		return err
	}
	report.Remarks(cmd.ErrOrStderr(), remarks)
	return exitWith(map[recipe.Status]int{recipe.Failed: 3, recipe.Unknown: 4}[status])
}

func (f *recipeFlags) request(cmd *cobra.Command) (request catalog.Request, err error) {
	if slices.Contains(recipeFormats, f.output) {
		f.output, f.format = "", f.output
	}
	switch {
	case len(f.data) == 0:
		return request, errors.New("--data is missing: name the folder of a catalog, which holds registry.yaml")
	case f.format != "" && !slices.Contains(recipeFormats, f.format):
		return request, fmt.Errorf("--format: the formats are %s", strings.Join(recipeFormats, ", "))
	case f.inherit != "all" && f.inherit != "namespace":
		return request, fmt.Errorf("--inherit: %q is neither all nor namespace", f.inherit)
	case cmd.Flags().Changed("inherit") && f.inheritFrom == "":
		return request, errors.New("--inherit needs --inherit-from: the recipe or bundle that the cluster runs")
	case f.all && f.profile+f.snapshot+f.inheritFrom != "":
		return request, errors.New("--all tries every profile and is about no cluster: " +
			"leave out --profile, --snapshot and --inherit-from")
	}
	request = catalog.Request{Criteria: map[string]string{}, Profile: f.profile}
	for _, item := range f.criteria {
		key, value, isPair := strings.Cut(item, "=")
		if key = strings.ToLower(strings.TrimSpace(key)); !isPair || key == "" {
			return request, fmt.Errorf("--criteria takes key=value, and not %q", item)
		}
		if first, twice := request.Criteria[key]; twice && first != value {
			return request, fmt.Errorf("%s is given as both %q and %q", key, first, value)
		}
		request.Criteria[key] = value
	}
	return request, nil
}

func (f *recipeFlags) resolve(
	from *catalog.Catalog, request catalog.Request,
) (*recipe.Recipe, []component.Skip, error) {
	r, err := from.Resolve(request)
	if err != nil {
		return nil, nil, err
	}
	if len(from.Overlays) == 0 {
		return nil, nil, errors.New("the catalog has no overlay, and only overlays choose components: " +
			"write overlays/base.yaml, a RecipeMetadata with spec.componentRefs")
	}
	unheeded := from.Unheeded(r)
	if len(r.ComponentRefs) == 0 {
		causes := []string{"no overlay with components matches these criteria; stile recipe --all lists those that do"}
		for _, remark := range unheeded {
			causes = append(causes, remark.Cause)
		}
		return nil, nil, errors.New(strings.Join(causes, "\n"))
	}
	notKept, err := f.keepIdentity(from, r)
	if err != nil {
		return nil, nil, err
	}
	missing, err := from.Carry(r)
	unpinned := recipe.Unpinned(r.ComponentRefs)
	return r, slices.Concat(from.Skipped, from.Remarks(r), missing, notKept, unpinned, unheeded), err
}

func (f *recipeFlags) keepIdentity(from *catalog.Catalog, r *recipe.Recipe) ([]component.Skip, error) {
	if f.inheritFrom == "" {
		return nil, nil
	}
	running, _, err := recipe.Read(recipeFileOf(f.inheritFrom))
	if err != nil {
		return nil, fmt.Errorf("--inherit-from: %w", err)
	}
	if f.inherit == "namespace" {
		catalog.InheritNamespaces(r, running)
		return nil, nil
	}
	return from.InheritIdentity(r, running)
}

// recipeFileOf returns the recipe at the top of a bundle's folder, or else the word itself.
func recipeFileOf(word string) string {
	if info, err := os.Stat(word); err == nil && info.IsDir() {
		return filepath.Join(word, "recipe.yaml")
	}
	return word
}

func (f *recipeFlags) survey(cmd *cobra.Command, of *catalog.Catalog, fixed map[string]string) error {
	survey, err := of.Survey(cmd.Context(), fixed)
	if err != nil {
		return err
	}
	table := func(w io.Writer, t report.Terminal) error { return report.SurveyTable(w, survey, t) }
	if err := f.write(cmd, survey, "table", table); err != nil {
		return err
	}
	if failed, unpinned := survey.Count(); failed > 0 {
		return exitWith(1)
	} else if unpinned > 0 {
		return exitWith(4)
	}
	return nil
}

// write prints a result, or writes it to the file of --output.
func (f *recipeFlags) write(
	cmd *cobra.Command, result any, usual string, table func(io.Writer, report.Terminal) error,
) (err error) {
	toFile, layout := f.output != "" && f.output != "-", report.Terminal{}
	if !toFile {
		layout = terminalOf(cmd.OutOrStdout())
	}
	layout.Verbose = true
	byName := map[string]string{".json": "json", ".yaml": "yaml", ".yml": "yaml"}[filepath.Ext(f.output)]
	var text bytes.Buffer
	switch cmp.Or(f.format, byName, usual) {
	case "json":
		err = report.JSON(&text, result)
	case "yaml":
		err = report.YAML(&text, result)
	default:
		err = table(&text, layout)
	}
	if err != nil {
		return err
	}
	if text.Len() > yamlfile.MaxSize {
		return fmt.Errorf("the result is larger than the limit of %d MiB", yamlfile.MaxSize>>20)
	}
	if toFile {
		return writeOutput(f.output, text.Bytes(), 0o600) // it carries values
	}
	_, err = text.WriteTo(cmd.OutOrStdout())
	return err
}
