package terraform

import (
	"maps"
	"path"
	"reflect"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"stile.dev/stile/internal/inventory/gitops"
)

// automaticFiles returns the files of variables that Terraform loads without being told to.
func automaticFiles(r gitops.Reading, dir string) []string {
	return slices.Concat(r.Glob(path.Join(dir, "terraform.tfvars{,.json}")),
		r.Glob(path.Join(dir, "*.auto.tfvars{,.json}")))
}

func readVariables(r gitops.Reading, names []string) map[string]cty.Value {
	variables := map[string]cty.Value{}
	for _, name := range names {
		if path.Ext(name) == ".json" {
			for key, value := range r.Load(name).Root().Body {
				variables[key] = fromPlain(value)
			}
			continue
		}
		for key, attribute := range parse(r, name).Attributes {
			variables[key], _ = attribute.Expr.Value(nil) // one that is no literal is unknown
		}
	}
	return variables
}

// tryVarFiles notes what each file that needs -var-file would change in the releases, so that an edit to it shows.
func tryVarFiles(r gitops.Reading, dir string, releases []gitops.Release) {
	automatic := automaticFiles(r, dir)
	names := slices.Concat(r.Glob(path.Join(dir, "*.tfvars{,.json}")), r.Glob(path.Join(dir, "*/*.tfvars{,.json}")))
	for _, name := range names {
		if slices.Contains(automatic, name) || path.Dir(name) != dir && slices.ContainsFunc(r.List(path.Dir(name)), IsFile) {
			continue
		}
		r.Skip(gitops.Place{File: name}, "Terraform reads this file only with -var-file, so it is not used")
		tried, _ := evaluateRoot(gitops.NewReading(r.Repository), dir, append(slices.Clip(automatic), name))
		byPlace := map[string]gitops.Release{}
		for _, release := range tried.Releases {
			byPlace[identity(release)] = release
		}
		for i := range releases {
			other := byPlace[identity(releases[i])]
			delete(byPlace, identity(releases[i]))
			if changed := difference(inputOf(releases[i]), inputOf(other)); changed != nil {
				gitops.SkipValues(&releases[i].Component, name, "Terraform reads them only with -var-file")
				gitops.Fingerprint(&releases[i].Component, gitops.JSON(changed))
			}
		}
		for _, key := range slices.Sorted(maps.Keys(byPlace)) {
			r.Stray(gitops.Place{File: name}, "%s is not listed: it is installed only with this file",
				gitops.AtVersion(byPlace[key].Name, byPlace[key].Version))
		}
	}
}

func identity(release gitops.Release) string {
	if holders := release.Held.Holders; len(holders) > 0 {
		return holders[0].Name
	}
	return release.Namespace + "/" + release.Name
}

func inputOf(r gitops.Release) map[string]any {
	return map[string]any{
		"name": r.Name, "namespace": r.Namespace, "chart": r.Repository + "/" + r.Chart, "version": r.Version,
		"values": gitops.Clone(r.Values),
	}
}

// difference returns the parts of other that are not as in base, or nil.
func difference(base, other any) any {
	baseFields, otherFields := gitops.Map(base), gitops.Map(other)
	switch {
	case reflect.DeepEqual(base, other):
		return nil
	case baseFields == nil || otherFields == nil:
		return []any{other}
	}
	changed := map[string]any{}
	for _, key := range slices.Concat(slices.Collect(maps.Keys(baseFields)), slices.Collect(maps.Keys(otherFields))) {
		if _, done := changed[key]; done {
			continue
		}
		if inner := difference(baseFields[key], otherFields[key]); inner != nil {
			changed[key] = inner
		}
	}
	return changed
}
