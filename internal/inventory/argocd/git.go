package argocd

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/secret"
)

// git runs a Git generator on this repository.
func (s set) git(fields map[string]any) (made []parameters) {
	prefix := gitops.Text(fields, "pathParamPrefix")
	for _, dir := range s.directories(gitops.List(fields, "directories")) {
		made = append(made, parameters{values: s.pathParameters(prefix, s.inRepository(dir), "")})
	}
	for _, name := range s.files(gitops.List(fields, "files")) {
		where := s.pathParameters(prefix, path.Dir(s.inRepository(name)), path.Base(name))
		file := s.Load(name)
		var contents []any
		if len(file.Roots) > 0 {
			contents = []any{gitops.YAML11.Value(file.Roots[0])}
		} else if file.Fault == nil {
			contents = []any{nil}
		}
		if len(contents) > 0 && gitops.List(contents[0]) != nil {
			contents = gitops.List(contents[0])
		}
		for _, content := range contents {
			made = append(made, parameters{values: gitops.Map(content)}.with(parameters{values: where}))
		}
	}
	if address := gitops.Text(fields, "repoURL"); len(made) == 0 && !s.IsAt(address) {
		s.MissWith(s.object.At, s.object.Body["spec"],
			"the git generator of ApplicationSet %s finds nothing here, and %s is not fetched",
			s.object.Name, secret.WithoutLogin(address))
	}
	return made
}

func (s set) inRepository(name string) string { return strings.TrimPrefix(name, s.Top+"/") }

func (s set) directories(entries []any) (dirs []string) {
	return s.included(entries, func(pattern string) []string {
		return slices.DeleteFunc(s.Glob(s.FromTop(strings.ReplaceAll(pattern, "**", "*"))), func(name string) bool {
			return !s.IsDir(name) || strings.Contains("/"+s.inRepository(name), "/.")
		})
	})
}

// files matches as git ls-files does, where * matches slashes too.
func (s set) files(entries []any) []string {
	return s.included(entries, func(pattern string) (names []string) {
		pattern = s.FromTop(pattern)
		fixed := pattern[:strings.IndexAny(pattern+"*", "*?[{")]
		s.Walk(path.Dir(fixed+"x"), func(name string, kind fs.FileMode) bool {
			if !kind.IsDir() && matches(pattern, name) {
				names = append(names, name)
			}
			return true
		})
		return names
	})
}

// included returns what the entries find, without what those marked exclude find.
func (s set) included(entries []any, find func(pattern string) []string) (names []string) {
	excluded := map[string]bool{}
	for _, entry := range entries {
		for _, name := range find(gitops.Text(entry, "path")) {
			s.Name(name)
			names, excluded[name] = append(names, name), excluded[name] || gitops.True(entry, "exclude")
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return excluded[name] })
}

func (s set) pathParameters(prefix, dir, file string) map[string]any {
	facts := map[string]any{"basename": path.Base(dir), "basenameNormalized": normalize(path.Base(dir))}
	if file != "" {
		facts["filename"], facts["filenameNormalized"] = file, normalize(file)
	}
	segments := strings.Split(dir, "/")
	values := map[string]any{"path": facts}
	if s.goTemplate {
		facts["path"], facts["segments"] = dir, segments
	} else {
		values = map[string]any{"path": dir}
		for name, fact := range facts {
			values["path."+name] = fact
		}
		for i, segment := range segments {
			values["path["+gitops.Index(i)+"]"] = segment
		}
	}
	if prefix != "" {
		return map[string]any{prefix: values}
	}
	return values
}
