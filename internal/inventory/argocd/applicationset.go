package argocd

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/yamlfile"
)

// A set is an ApplicationSet that is read from a repository.
type set struct {
	gitops.Reading
	object     gitops.Object
	clusters   Clusters
	goTemplate bool
	template   gitops.Template
}

var templateFunctions = template.FuncMap{
	"normalize": normalize,
	"slugify": func(arguments ...any) string {
		slug := strings.ReplaceAll(normalize(gitops.Text(arguments[len(arguments)-1])), ".", "-")
		length, isGiven := arguments[0].(int)
		if !isGiven {
			length = 50
		}
		return strings.Trim(slug[:min(len(slug), length)], "-")
	},
	"fromYamlArray": func(text string) (any, error) { return yamlfile.Document{Text: []byte(text)}.Parse() },
}

// Generate returns the Applications that an ApplicationSet makes.
func Generate(ctx context.Context, r gitops.Reading, object gitops.Object, clusters Clusters) (yield gitops.Yield) {
	spec := gitops.Map(object.Body, "spec")
	s := set{r, object, clusters, gitops.True(spec, "goTemplate"), gitops.Template{
		Functions: templateFunctions, Strict: slices.Contains(gitops.Texts(spec, "goTemplateOptions"),
			"missingkey=error"),
	}}
	for _, generator := range gitops.List(spec, "generators") {
		applications, err := gitops.Bounded(ctx, func() ([]gitops.Object, error) {
			return s.run(gitops.Map(generator))
		})
		if err != nil {
			r.Break(object.At, "ApplicationSet %s: %s", object.Name, gitops.Cause(err))
		}
		yield.Objects = append(yield.Objects, applications...)
	}
	yield.Revisions = gitRevisions(gitops.List(spec, "generators"))
	return yield
}

// gitRevisions returns the revisions that Git generators name, those inside other generators too.
func gitRevisions(generators []any) (revisions []string) {
	for _, generator := range generators {
		inner := slices.Concat(gitops.List(generator, "matrix", "generators"), gitops.List(generator, "merge", "generators"))
		revisions = append(append(revisions, gitops.Text(generator, "git", "revision")), gitRevisions(inner)...)
	}
	return revisions
}

func (s set) run(generator map[string]any) (applications []gitops.Object, fault error) {
	made, fault := s.generate(generator)
	pattern := gitops.Map(s.object.Body, "spec", "template")
	for _, fields := range generator {
		pattern = yamlfile.MergeValues(pattern, withoutBlanks(gitops.Map(fields, "template")))
	}
	for _, p := range made {
		application, err := s.application(pattern, p)
		if fault = cmp.Or(fault, err); err == nil {
			applications = append(applications, application)
		}
	}
	return applications, fault
}

// withoutBlanks drops the empty fields that a generator's template must have to be valid.
func withoutBlanks(fields map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range fields {
		if inner, isMap := value.(map[string]any); isMap {
			kept[key] = withoutBlanks(inner)
		} else if value != "" && value != nil {
			kept[key] = value
		}
	}
	return kept
}

func (s set) application(pattern map[string]any, p parameters) (gitops.Object, error) {
	spec := gitops.Map(s.object.Body, "spec")
	p.final = true
	body, err := s.render(map[string]any{"template": pattern, "patch": spec["templatePatch"]}, p)
	if err != nil {
		return gitops.Object{}, err
	}
	patch, err := yamlfile.Document{Text: []byte(gitops.Text(body, "patch"))}.Parse()
	if err != nil {
		return gitops.Object{}, err
	}
	body = yamlfile.MergeValues(gitops.Map(body, "template"), gitops.Map(patch))
	body["apiVersion"], body["kind"] = s.object.APIVersion, "Application"
	metadata := map[string]any{"namespace": s.object.Namespace, "name": gitops.Text(body, "metadata", "name")}
	if !gitops.True(spec, "syncPolicy", "preserveResourcesOnDeletion") {
		metadata["finalizers"] = []any{resourcesFinalizer}
	}
	application := gitops.NewObject(gitops.WithField(body, metadata, "metadata"), s.object.At)
	application.Cluster = s.object.Cluster
	return application, nil
}

var plainParameter = regexp.MustCompile(`\{\{[^{}]*\}\}`)

// render fills parameters into every text of a value.
func (s set) render(value map[string]any, p parameters) (rendered map[string]any, fault error) {
	flat, goTemplate := flatten(p.values), s.template
	goTemplate.Strict = goTemplate.Strict && !p.imagined
	fill := func(tag string) string {
		name := strings.TrimSpace(tag[2 : len(tag)-2])
		if text, known := flat[name]; known || p.imagined && strings.HasPrefix(name, "metadata.") {
			return text
		}
		if p.imagined && p.final && strings.HasPrefix(name, "values.") {
			return gitops.StandIn
		}
		return tag
	}
	data := gitops.Clone(p.values) // a template can change what it is given
	return gitops.MapStrings(value, func(text string) string {
		switch {
		case !strings.Contains(text, "{{"):
			return text
		case !s.goTemplate:
			return plainParameter.ReplaceAllStringFunc(text, fill)
		}
		text, err := goTemplate.Render(s.object.At, text, data)
		if fault = cmp.Or(fault, err); p.imagined {
			return strings.ReplaceAll(text, "<no value>", "")
		}
		return text
	}).(map[string]any), fault
}

// AppsChart is the chart of the Argo project that renders nothing but the Applications in its values.
const AppsChart = "argocd-apps"

// OfAppsChart returns what a release of AppsChart declares. Its entries are a map by name, or were a list.
func OfAppsChart(release gitops.Release) (objects []gitops.Object) {
	values := release.Values
	if release.Umbrella != nil {
		values = release.OwnValues
	}
	for _, kind := range []string{"Application", "ApplicationSet"} {
		key := strings.ToLower(kind) + "s"
		entries := gitops.Clone(gitops.Map(values, key))
		for _, entry := range gitops.List(values, key) {
			entries[gitops.Text(entry, "name")] = entry
		}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			spec := gitops.Map(entries[name])
			if spec == nil {
				continue
			}
			object := gitops.NewObject(map[string]any{
				"apiVersion": Group + "/v1alpha1", "kind": kind, "spec": spec,
				"metadata": map[string]any{
					"name": name, "namespace": cmp.Or(gitops.Text(spec, "namespace"), release.Namespace),
					"annotations": spec["additionalAnnotations"], "finalizers": spec["finalizers"],
				},
			}, release.Declared)
			object.Cluster = release.Cluster
			objects = append(objects, object)
		}
	}
	return objects
}
