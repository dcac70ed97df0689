// Package argocd reads Argo CD's objects as its controllers do: what an Application installs, and which
// Applications an ApplicationSet makes.
package argocd

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/secret"
)

// Group is Argo CD's API group.
const Group = "argoproj.io"

const resourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

// Components returns one component for each source of an Application that brings objects. It reads no file: a
// source in Git sets NoChart, and values files in Git are noted in Skipped.
func Components(application component.Object) ([]component.Component, error) {
	sources, err := sourcesOf(application)
	if err != nil {
		return nil, err
	}
	var components []component.Component
	for _, s := range sources {
		if s.onlyLendsFiles() {
			continue
		}
		c := s.component(application)
		for _, file := range gitops.Texts(s.helm, "valueFiles") {
			s.addUnreadFile(&c, file)
		}
		if err := s.addInlineValues(&c); err != nil {
			return nil, err
		}
		for _, parameter := range gitops.List(s.helm, "fileParameters") {
			skipFileParameter(&c, parameter)
		}
		components = append(components, c)
	}
	return components, nil
}

// A source is one entry of an Application's source or sources.
type source struct {
	fields                          map[string]any
	helm                            map[string]any
	repository, chart, dir, version string
	// at is the source's path in the Application.
	at []string
}

func sourcesOf(application component.Object) ([]source, error) {
	spec := gitops.Map(application.Body, "spec")
	var sources []source
	for _, fields := range gitops.List(spec, "sources") {
		sources = append(sources, newSource(gitops.Map(fields), "sources", gitops.Index(len(sources))))
	}
	if len(sources) > 0 {
		return sources, nil
	}
	if fields := gitops.Map(spec, "source"); fields != nil {
		return []source{newSource(fields, "source")}, nil
	}
	if fields := gitops.Map(spec, "sourceHydrator", "drySource"); fields != nil {
		return []source{newSource(fields, "sourceHydrator", "drySource")}, nil
	}
	return nil, errors.New("Application " + application.Name + " has neither spec.source nor spec.sources")
}

func newSource(fields map[string]any, at ...string) source {
	return source{
		fields:     fields,
		helm:       gitops.Map(fields, "helm"),
		repository: gitops.Text(fields, "repoURL"),
		chart:      gitops.Text(fields, "chart"),
		dir:        gitops.Text(fields, "path"),
		version:    gitops.Text(fields, "targetRevision"),
		at:         append([]string{"spec"}, at...),
	}
}

func (s source) isOCI() bool { return strings.HasPrefix(s.repository, "oci://") }

func (s source) isChart() bool { return s.chart != "" || s.isOCI() && path.Clean(s.dir) == "." }

func (s source) onlyLendsFiles() bool {
	return s.chart == "" && s.dir == "" && gitops.Text(s.fields, "ref") != ""
}

// component returns what the source installs, without values.
func (s source) component(application component.Object) component.Component {
	c := component.Component{
		Name:      cmp.Or(gitops.Text(s.helm, "releaseName"), application.Name),
		Namespace: gitops.Text(application.Body, "spec", "destination", "namespace"),
		Deployer:  component.ArgoCD,
		Owner:     application.Ref,
		Options:   syncOptions(application),
	}
	if gitops.True(s.helm, "skipCrds") {
		c.Options.CRDs, c.Options.SkipInstallCRDs = component.CRDsIgnored, true
	}
	c.Options.SkipSchema = gitops.True(s.helm, "skipSchemaValidation")
	for _, name := range []string{"namespace", "kubeVersion", "apiVersions"} {
		value := s.helm[name]
		if text := gitops.Text(value); text != "" && text != c.Namespace || len(gitops.List(value)) > 0 {
			gitops.SkipInput(&c, "its helm."+name+": the chart is rendered without it", value)
		}
	}
	if plugin := s.fields["plugin"]; plugin != nil {
		gitops.SkipInput(&c, "its plugin: the chart is rendered without it", plugin)
	}
	switch {
	case !s.isChart():
		gitops.SetGitChart(&c, s.repository, s.dir, s.version)
	case s.isOCI() && (s.chart == "" || path.Base(s.repository) == s.chart):
		gitops.SetChart(&c, "", s.repository, s.version)
	case strings.Contains(s.repository, "://"):
		gitops.SetChart(&c, s.repository, s.chart, s.version)
	default: // Argo CD writes a registry without its scheme
		gitops.SetChart(&c, "oci://"+s.repository, s.chart, s.version)
	}
	return c
}

func syncOptions(application component.Object) component.Options {
	policy := gitops.Map(application.Body, "spec", "syncPolicy")
	flags := gitops.Texts(policy, "syncOptions")
	options := component.Options{Prune: new(prunes(application)), Uninstalls: new(cascades(application))}
	// A replace writes no last-applied annotation either, and overrides every other manager.
	if slices.Contains(flags, "ServerSideApply=true") || slices.Contains(flags, "Replace=true") {
		options.Apply = component.ServerSide
	}
	return options
}

// cascades reports whether deleting an Application deletes its objects.
func cascades(application component.Object) bool {
	flags := gitops.Texts(application.Body, "spec", "syncPolicy", "syncOptions")
	return isFinalized(application) && !slices.Contains(flags, "Delete=false")
}

func isFinalized(object component.Object) bool {
	return slices.ContainsFunc(gitops.Texts(object.Body, "metadata", "finalizers"), func(name string) bool {
		return strings.HasPrefix(name, resourcesFinalizer)
	})
}

// Holder returns what an Application or ApplicationSet is to an object that it brings.
func Holder(parent, object gitops.Object) component.Holder {
	if parent.Kind == "Application" {
		kept := object.Has(component.Mark{Key: component.ArgoKeep.Key, Value: "Delete=false"})
		return component.Holder{
			Ref: parent.Ref, Prunes: prunes(parent.Object) && !object.Has(component.ArgoKeep),
			Cascades: cascades(parent.Object) && !kept,
		}
	}
	// A set is the controller of its Applications, and Kubernetes allows an object only one.
	policy := gitops.Text(parent.Body, "spec", "syncPolicy", "applicationsSync")
	deletes := policy != "create-only" && policy != "create-update"
	lingers := len(parent.Holders) > 0 && !parent.Holders[0].Prunes
	return component.Holder{
		Ref: parent.Ref, Prunes: deletes, Cascades: deletes || !isFinalized(parent.Object), Exclusive: !lingers,
	}
}

func prunes(application component.Object) bool {
	policy := gitops.Map(application.Body, "spec", "syncPolicy")
	return gitops.True(policy, "automated", "prune") && gitops.Text(policy, "automated", "enabled") != "false" &&
		!slices.Contains(gitops.Texts(policy, "syncOptions"), "Prune=false")
}

// addUnreadFile accounts for a values file that is not at hand. One inside a packaged chart is read when rendering.
func (s source) addUnreadFile(c *component.Component, file string) {
	switch {
	case strings.Contains(file, "://"):
		gitops.SkipValues(c, secret.WithoutLogin(file), "they are not fetched")
	case !s.isChart() || strings.HasPrefix(file, "$"):
		gitops.SkipValues(c, file, "the file is in a Git repository that is not at hand")
	case path.Clean(file) == "values.yaml":
	case gitops.True(s.helm, "ignoreMissingValueFiles"):
		gitops.SkipValues(c, file, "the chart may not have this file")
	case len(c.ValuesFiles) == 0:
		c.ValuesFiles = []string{"values.yaml", file}
	default:
		c.ValuesFiles = append(c.ValuesFiles, file)
	}
}

// addInlineValues adds what outranks the values files: valuesObject or else values, and then parameters.
func (s source) addInlineValues(c *component.Component) error {
	if object := gitops.Map(s.helm, "valuesObject"); object != nil {
		gitops.AddValues(c, object)
	} else if err := gitops.AddValuesText(c, "helm.values", []byte(gitops.Text(s.helm, "values"))); err != nil {
		return errors.New("the helm.values of Application " + c.Owner.Name + ": " + gitops.Cause(err))
	}
	for _, parameter := range gitops.List(s.helm, "parameters") {
		mode := gitops.SetTyped
		if gitops.True(parameter, "forceString") {
			mode = gitops.SetString
		}
		value := strings.NewReplacer(
			"$ARGOCD_APP_NAMESPACE", c.Namespace, "${ARGOCD_APP_NAMESPACE}", c.Namespace,
			"$ARGOCD_APP_NAME", c.Owner.Name, "${ARGOCD_APP_NAME}", c.Owner.Name,
		).Replace(gitops.Text(parameter, "value"))
		gitops.SetValue(c, mode, gitops.Text(parameter, "name"), gitops.EscapeCommas(value))
	}
	return nil
}

func skipFileParameter(c *component.Component, parameter any) {
	gitops.SkipInput(c, "the value of "+gitops.Text(parameter, "name")+": it is read from a file", parameter)
}
