package helmfile

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/yamlfile"
)

type release struct {
	gitops.Release
	labels map[string]string
}

// release reads an entry of releases, and reports whether helmfile acts on it.
func (s *state) release(entry gitops.Object) (release, bool) {
	s.unknown = nil
	own := gitops.Clone(entry.Body)
	defaults := append(gitops.Texts(s.fields, "defaultInherit"), gitops.Text(s.fields, "defaultInherit"))
	for _, name := range slices.Backward(defaults) {
		isNamed := func(parent any) bool { return gitops.Text(parent, "template") == name }
		if name != "" && !slices.ContainsFunc(gitops.List(own, "inherit"), isNamed) {
			own["inherit"] = append([]any{map[string]any{"template": name}}, gitops.List(own, "inherit")...)
		}
	}
	fields := s.inherited(own, 0)
	if written := gitops.Written(entry.Node, "version"); written != "" {
		fields["version"] = written
	}
	data, err := s.fillIn(entry.At, fields)
	name, chart := gitops.Text(fields, "name"), gitops.Text(fields, "chart")
	switch {
	case err != nil:
		s.Fail(entry.At, err)
		return release{}, false
	case name == "" || chart == "":
		s.Break(entry.At, "this release needs a name and a chart")
		return release{}, false
	}
	option := func(key string) bool {
		return cmp.Or(gitops.Text(fields, key), gitops.Text(s.fields, "helmDefaults", key)) == "true"
	}
	r := release{labels: map[string]string{}, Release: gitops.NewRelease(component.Component{
		Name: name, Deployer: component.Helmfile,
		Namespace: cmp.Or(gitops.Text(s.fields, "namespace"), gitops.Text(fields, "namespace"), "default"),
		Options: component.Options{
			RollsBack: option("atomic") || option("rollbackOnFailure"), SkipSchema: option("skipSchemaValidation"),
			SkipInstallCRDs: option("skipCRDs"), ReusesValues: option("reuseValues"),
		},
	}, entry)}
	if option("takeOwnership") {
		r.Options.TakeOwnership = new(true)
	}
	s.setChart(&r.Release, chart, gitops.Text(fields, "version"))
	r.PinAt(entry, "version")
	if why := s.whyNotInstalled(fields, r.Release); why != "" {
		s.Skip(entry.At, "the release %s is not listed: %s", name, why)
		r.Uninstalled, r.ChartPath, r.Exact = isUninstalled(fields), "", true
		return r, r.Uninstalled
	}
	for _, need := range gitops.Texts(fields, "needs") {
		r.DependsOn = append(r.DependsOn, path.Base(need))
	}
	for key, value := range yamlfile.MergeValues(gitops.Map(s.fields, "commonLabels"), gitops.Map(fields, "labels")) {
		r.labels[key] = gitops.Text(value)
	}
	maps.Copy(r.labels, map[string]string{"name": name, "namespace": r.Namespace, "chart": r.Chart})
	s.addValues(&r.Release, fields, data)
	s.addPatches(&r.Release, fields, data)
	r.Held.Destination = cmp.Or(gitops.Text(fields, "kubeContext"), s.kubeContext,
		gitops.Text(s.fields, "helmDefaults", "kubeContext"))
	unknown := s.unknown
	// What the helmfile itself goes without reaches a release as a stand-in.
	if strings.Contains(gitops.JSON(r.Values), gitops.StandIn) {
		unknown = slices.Compact(slices.Sorted(slices.Values(slices.Concat(unknown, s.lacking))))
	}
	if r.Skipped = append(r.Skipped, unknown...); len(unknown) > 0 {
		gitops.Fingerprint(&r.Component, gitops.JSON(slices.Sorted(slices.Values(unknown)))+s.ciphertext)
	}
	return r, true
}

// inherited returns a release's fields over those of the templates that it inherits. Lists are joined.
func (s *state) inherited(own map[string]any, depth int) map[string]any {
	fields := map[string]any{}
	add := func(over map[string]any) {
		for key, value := range over {
			if list := gitops.List(value); list != nil {
				value = slices.Concat(gitops.List(fields[key]), list)
			}
			fields = yamlfile.MergeValues(fields, map[string]any{key: value})
		}
	}
	for _, parent := range gitops.List(own, "inherit") {
		if s.files++; depth < maxNesting && s.files < maxFiles*10 {
			template := s.inherited(gitops.Map(s.fields, "templates", gitops.Text(parent, "template")), depth+1)
			for _, key := range append(gitops.Texts(parent, "except"), "inherit") {
				delete(template, key)
			}
			add(template)
		}
	}
	add(own)
	return gitops.Clone(fields)
}

// fillIn renders those fields of a release that are templates of their own, and returns the data for its files.
func (s *state) fillIn(at gitops.Place, fields map[string]any) (data map[string]any, fault error) {
	data = s.data()
	fill := func(value any) any {
		data["Release"] = map[string]any{
			"Name": gitops.Text(fields, "name"), "Namespace": gitops.Text(fields, "namespace"),
			"Chart": gitops.Text(fields, "chart"), "Labels": gitops.Map(fields, "labels"), "KubeContext": "",
			"ChartVersion": gitops.Text(fields, "version"),
		}
		return gitops.MapStrings(value, func(text string) string {
			text, err := s.render(at, text, data)
			fault = cmp.Or(fault, err)
			return text
		})
	}
	for _, key := range []string{
		"name", "namespace", "labels", "chart", "version", "installedTemplate", "valuesTemplate", "setTemplate",
		"needs",
	} {
		fields[key] = fill(fields[key])
	}
	for i, entry := range gitops.List(fields, "values") {
		if _, isFile := entry.(string); isFile {
			gitops.List(fields, "values")[i] = fill(entry)
		}
	}
	return data, fault
}

func (s *state) setChart(r *gitops.Release, chart, version string) {
	alias, name, hasAlias := strings.Cut(chart, "/")
	address, isKnown := s.repositories[alias]
	switch remote, ref, _ := strings.Cut(chart, "?ref="); {
	case strings.HasPrefix(chart, "git::"):
		repository, dir, _ := strings.Cut(remote, ".git@")
		gitops.SetGitChart(&r.Component, repository, cmp.Or(dir, remote), ref)
	case strings.Contains(chart, "://"):
		gitops.SetChart(&r.Component, "", chart, version)
	case !isKnown && (!hasAlias || strings.HasPrefix(alias, ".") || alias == "" || s.Has(s.path(chart))):
		r.ChartPath = s.path(chart)
	default:
		// A repository that the helmfile does not declare may be one of the user's own.
		gitops.SetChart(&r.Component, cmp.Or(address, alias), name, version)
	}
}

func isUninstalled(fields map[string]any) bool {
	return strings.TrimSpace(cmp.Or(gitops.Text(fields, "installedTemplate"), gitops.Text(fields, "installed"))) ==
		"false"
}

func (s *state) whyNotInstalled(fields map[string]any, r gitops.Release) string {
	condition := gitops.Text(fields, "condition")
	switch {
	case isUninstalled(fields):
		return "installed is false in the environment " + s.name
	case condition != "" && !gitops.True(s.values(), strings.Split(condition, ".")...):
		return condition + " is not true in the environment " + s.name
	case s.IsDir(r.ChartPath) && r.ChartPath != "" && !s.IsChart(r.ChartPath):
		return "its folder is no chart, and helmfile would have to make one of it"
	}
	return ""
}

func (s *state) addValues(r *gitops.Release, fields, data map[string]any) {
	for _, entry := range slices.Concat(gitops.List(fields, "valuesTemplate"), gitops.List(fields, "values")) {
		gitops.AddValues(&r.Component, gitops.Map(entry))
		for _, name := range s.valuesFiles(gitops.Text(entry), fields) {
			before := len(s.unknown)
			text, err := s.valuesText(name, data)
			if err == nil {
				err = gitops.AddValuesText(&r.Component, name, []byte(text))
			}
			if err != nil && len(s.unknown) > before {
				gitops.SkipValues(&r.Component, name, "they cannot be rendered with stand-ins")
			} else if err != nil {
				s.LoseValues(r, name, err)
			}
		}
	}
	for _, secret := range gitops.List(fields, "secrets") {
		var ciphertext []byte
		for _, name := range s.valuesFiles(gitops.Text(secret), fields) {
			text, _ := s.Text(name) // one that is missing reads as empty, which is a change too
			ciphertext = append(ciphertext, text...)
		}
		gitops.SkipEncrypted(&r.Component, cmp.Or(gitops.Text(secret), "secrets"), string(ciphertext))
	}
	for _, set := range slices.Concat(gitops.List(fields, "setTemplate"), gitops.List(fields, "set")) {
		s.addSet(r, gitops.SetTyped, set)
	}
	for _, set := range gitops.List(fields, "setString") {
		s.addSet(r, gitops.SetString, set)
	}
}

func (s *state) addSet(r *gitops.Release, mode gitops.SetMode, set any) {
	value := gitops.EscapeCommas(gitops.Text(set, "value"))
	if values := gitops.Texts(set, "values"); values != nil {
		value = "{" + strings.Join(values, ",") + "}"
	}
	if file := gitops.Text(set, "file"); file != "" {
		text, err := s.Read(s.path(file))
		if err != nil {
			s.LoseValues(r, s.path(file), err)
			return
		}
		mode, value = gitops.SetLiteral, string(text)
	}
	gitops.SetValue(&r.Component, mode, gitops.Text(set, "name"), value)
}
