package helmfile

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/secret"
	"stile.dev/stile/internal/yamlfile"
)

// A state is one helmfile with its bases, in one environment.
type state struct {
	renderer
	*run
	// defaults, environment and overrides are the layers of .Values, the weakest first.
	defaults, environment, overrides component.Values
	defined                          bool
	// kubeContext is the environment's, and ciphertext its secrets.
	kubeContext, ciphertext string
	// lacking is what the helmfile itself is read without.
	lacking []string
	// fields are the top-level fields of all parts, and releases and helmfiles their entries.
	fields              map[string]any
	releases, helmfiles []gitops.Object
	repositories        map[string]string
}

func (s *state) values() component.Values {
	return gitops.Clone(yamlfile.MergeValues(yamlfile.MergeValues(s.defaults, s.environment), s.overrides))
}

func (s *state) data() map[string]any {
	values := s.values()
	return map[string]any{
		"Values": values, "StateValues": values, "Namespace": gitops.Text(s.fields, "namespace"),
		"Environment": map[string]any{"Name": s.name, "Values": values, "KubeContext": ""},
	}
}

// headers are the fields that the rest of a part may already use.
var headers = regexp.MustCompile(`(?m)^(bases|environments|values):.*\n(?:(?:[ #-].*)?\n)*`)

// load adds a file's parts. Each is rendered with the values that those before it have brought.
func (s *state) load(name string) {
	if !s.enter(name) {
		return
	}
	defer s.leave()
	text, err := s.Read(name)
	if err != nil {
		s.Fail(gitops.Place{File: name}, err)
		return
	}
	name = s.open[len(s.open)-1]
	for _, part := range yamlfile.Split(name, text) {
		at := gitops.Place{File: name, Line: part.Line}
		// A header that does not stand by itself is read with the whole part.
		header, err := s.parse(at, strings.Join(headers.FindAllString(string(part.Text)+"\n", -1), ""))
		headed := err == nil && header.Body != nil
		if headed {
			s.addHeader(name, header.Body)
		}
		whole, err := s.parse(at, string(part.Text))
		if err != nil {
			s.Fail(at, err)
			continue
		}
		if !headed {
			s.addHeader(name, whole.Body)
		}
		s.addBody(whole)
	}
}

// parse renders and reads a part. Its Node tells how values are written, and their lines only if nothing was rendered.
func (s *state) parse(at gitops.Place, text string) (gitops.Object, error) {
	rendered, err := s.strictly(at, text, s.data())
	// Since helmfile 1, only .gotmpl files are templates. Before, all were.
	if err != nil && path.Ext(at.File) != ".gotmpl" && isYAML(text) {
		rendered, err = text, nil
	} else if err != nil {
		rendered, err = s.render(at, text, s.data())
	}
	if err != nil {
		return gitops.Object{}, err
	}
	roots, err := gitops.Roots(at.File, []byte(strings.Repeat("\n", at.Line-1)+rendered))
	if err != nil || len(roots) == 0 {
		return gitops.Object{}, err
	}
	part := gitops.NewObject(gitops.Map(gitops.YAML11.Value(roots[0])), at)
	part.Node, part.Patched = roots[0], func(string) bool { return rendered != text }
	return part, nil
}

func (s *state) addHeader(name string, fields map[string]any) {
	for _, base := range gitops.Texts(fields, "bases") {
		if isRemote(base) {
			s.Miss(gitops.Place{File: name}, "the base %s is not fetched", secret.WithoutLogin(base))
		} else {
			s.load(s.path(base))
		}
	}
	environments := gitops.Map(fields, "environments")
	for _, other := range slices.Sorted(maps.Keys(environments)) {
		s.declare(other)
	}
	own, defined := environments[s.name]
	s.defined = s.defined || defined
	s.defaults = s.addStateValues(s.defaults, gitops.List(fields, "values"), fields)
	s.environment = s.addStateValues(s.environment, gitops.List(own, "values"), own)
	s.kubeContext = cmp.Or(gitops.Text(own, "kubeContext"), s.kubeContext)
	for _, secret := range gitops.Texts(own, "secrets") {
		text, _ := s.Text(s.path(secret)) // one that is missing reads as empty, which is a change too
		s.ciphertext += string(text)
		s.Skip(gitops.Place{File: s.path(secret)}, "these secrets of a helmfile environment are not decrypted")
	}
}

func (s *state) addBody(part gitops.Object) {
	s.fields = yamlfile.MergeValues(s.fields, part.Body)
	for _, repository := range gitops.List(part.Body, "repositories") {
		address := gitops.Text(repository, "url")
		if gitops.True(repository, "oci") && !strings.HasPrefix(address, "oci://") {
			address = "oci://" + address
		}
		s.repositories[gitops.Text(repository, "name")] = address
	}
	entries := func(list string) (entries []gitops.Object) {
		for _, node := range gitops.Items(part.Node, list) {
			entry := part
			entry.Node, entry.At.Line, entry.Body = node, node.Line, gitops.Map(gitops.YAML11.Value(node))
			entries = append(entries, entry)
		}
		return entries
	}
	s.releases, s.helmfiles = append(s.releases, entries("releases")...), append(s.helmfiles, entries("helmfiles")...)
}

// addStateValues lays a list of files and inline values over some. The holder may allow files to be missing.
func (s *state) addStateValues(values component.Values, entries []any, holder any) component.Values {
	for _, entry := range entries {
		values = yamlfile.MergeValues(values, gitops.Map(entry))
		for _, name := range s.valuesFiles(gitops.Text(entry), holder) {
			text, err := s.valuesText(name, s.data())
			var parsed any
			if err == nil {
				parsed, err = mergedDocuments(name, text)
			}
			if err != nil {
				s.Fail(gitops.Place{File: name}, err)
			}
			values = yamlfile.MergeValues(values, gitops.Map(parsed))
		}
	}
	return values
}

// mergedDocuments keeps whole numbers whole, which Helm's own reading of values does not.
func mergedDocuments(name, text string) (values map[string]any, err error) {
	roots, err := gitops.Roots(name, []byte(text))
	for _, root := range roots {
		values = yamlfile.MergeValues(values, gitops.Map(gitops.YAML11.Value(root)))
	}
	return values, err
}

// valuesFiles returns the files that an entry of values names. One that must exist is returned even if it does not.
func (s *state) valuesFiles(entry string, holder any) []string {
	handler := gitops.Text(holder, "missingFileHandler")
	if handler == "" {
		handler = gitops.Text(s.fields, "missingFileHandler")
	}
	switch names := s.Glob(s.path(entry)); {
	case entry == "":
	case isRemote(entry) || path.Ext(entry) == ".hcl":
		s.miss(fmt.Sprintf("the values in %s, which are not read", secret.WithoutLogin(entry)))
	case len(names) > 0 || handler != "" && handler != "Error":
		return names
	case strings.Contains(entry, gitops.StandIn):
		s.miss("the values in " + entry)
	default:
		return []string{s.path(entry)}
	}
	return nil
}

func (s *state) valuesText(name string, data any) (string, error) {
	text, err := s.Read(name)
	if err != nil || path.Ext(name) != ".gotmpl" {
		return string(text), err
	}
	// A values file names other files from its own folder.
	defer func(dir string) { s.dir = dir }(s.dir)
	s.dir = path.Dir(name)
	return s.render(gitops.Place{File: name, Line: 1}, string(text), data)
}

func isRemote(name string) bool { return strings.Contains(name, "://") || strings.Contains(name, "::") }

func isYAML(text string) bool {
	_, err := yamlfile.Document{Text: []byte(text)}.Parse()
	return err == nil
}
