package argocd

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/inventory/kustomize"
	"stile.dev/stile/internal/manifest"
)

// locate finds a file that a source names, if it is in this repository.
func (a application) locate(release *gitops.Release, file string) (name string, isHere bool) {
	name, isHere = path.Join(release.ChartPath, file), release.ChartPath != ""
	switch ref, rest, _ := strings.Cut(file, "/"); {
	case strings.Contains(file, "://"):
		isHere = false
	case strings.HasPrefix(ref, "$"):
		name = a.FromTop(rest)
		isHere = slices.ContainsFunc(a.sources, func(lender source) bool {
			// With no address to go by, a folder that is here tells that a file which is not has gone.
			inFolder := len(a.Addresses) == 0 && path.Dir(name) != a.Top && a.IsDir(path.Dir(name))
			return "$"+gitops.Text(lender.fields, "ref") == ref &&
				(len(a.Glob(name)) > 0 || a.IsAt(lender.repository) || inFolder)
		})
	case ref == "":
		name = a.FromTop(rest)
	}
	return name, isHere
}

// addFileParameter sets a value to the text of a file, as Helm's --set-file does.
func (a application) addFileParameter(release *gitops.Release, parameter any) {
	name, isHere := a.locate(release, gitops.Text(parameter, "path"))
	if !isHere {
		skipFileParameter(&release.Component, parameter)
	} else if text, err := a.Read(name); err != nil {
		a.LoseValues(release, name, err)
	} else {
		gitops.SetValue(&release.Component, gitops.SetLiteral, gitops.Text(parameter, "name"), string(text))
	}
}

// addValueFile reads an entry of valueFiles, if it is in this repository.
func (a application) addValueFile(release *gitops.Release, s source, file string) {
	file = strings.NewReplacer("$ARGOCD_APP_NAME", a.object.Name, "${ARGOCD_APP_NAME}", a.object.Name).Replace(file)
	name, isHere := a.locate(release, file)
	switch {
	case !isHere:
		s.addUnreadFile(&release.Component, file)
	case strings.ContainsAny(file, "*?["):
		for _, match := range a.Glob(name) {
			a.AddValuesFile(release, match)
		}
	case a.Has(name) || !gitops.True(s.helm, "ignoreMissingValueFiles"):
		a.AddValuesFile(release, name)
	}
}

// matches reports whether a text fits one of Argo CD's patterns, in which * matches slashes too.
func matches(pattern, text string) bool {
	compiled, err := glob.Compile(pattern)
	return err == nil && compiled.Match(text)
}

// directory returns the objects of a folder of plain manifests.
func (a application) directory(dir string, options map[string]any) (objects []gitops.Object) {
	include, exclude := gitops.Text(options, "include"), gitops.Text(options, "exclude")
	a.Walk(dir, func(name string, kind fs.FileMode) bool {
		inside := strings.TrimPrefix(name, dir+"/")
		switch {
		case kind.IsDir():
			return gitops.True(options, "recurse")
		case exclude != "" && matches(exclude, inside), include != "" && !matches(include, inside):
		case path.Ext(name) == ".jsonnet":
			text, _ := a.Text(name) // one that cannot be read is not evaluated either
			a.MissWith(gitops.Place{File: name}, []any{string(text), options["jsonnet"]}, "Jsonnet is not evaluated")
		case manifest.IsFile(name) && !kustomize.IsFile(name):
			// Argo CD passes over a file that is marked, and over a broken one that does not look like an object.
			text, err := a.Text(name)
			if err != nil || bytes.Contains(text, []byte("apiVersion")) && !bytes.Contains(text, []byte(skipMark)) {
				objects = append(objects, a.Load(name).Applied()...)
			}
		}
		return false
	})
	return objects
}

const skipMark = "+argocd:skip-file-rendering"
