package repository

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/fleet"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/inventory/helmfile"
	"stile.dev/stile/internal/inventory/kustomize"
	"stile.dev/stile/internal/inventory/terraform"
	"stile.dev/stile/internal/manifest"
)

// A form is what a file is to a deployer.
type form int

const (
	otherFile form = iota
	manifestFile
	kustomizationFile
	chartFile
	fleetFile
	helmfileFile
	terraformFile
	catalogFile
)

// A survey is the files under a folder that may install something, in order.
type survey struct {
	files map[form][]string
	// unreadable are those that may, and whose content cannot be had.
	unreadable []component.Skip
}

// marks are texts of which a manifest has one if it speaks to a deployer.
var marks = []string{".fluxcd.io/", "fluxcd.controlplane.io/", "argoproj.io/v1alpha1", ".cattle.io/v1", "  sync:"}

func surveyFolder(r gitops.Repository, folder string) survey {
	names := filesUnder(r.Files, folder)
	forms, faults := make([]form, len(names)), make([]error, len(names))
	inParallel(len(names), func(i int) { forms[i], faults[i] = formOf(r, names[i]) })
	s := survey{files: map[form][]string{}}
	for i, name := range names {
		s.files[forms[i]] = append(s.files[forms[i]], name)
		if faults[i] != nil && !isShelved(name, folder) {
			s.unreadable = append(s.unreadable, component.Skip{File: name, Cause: gitops.Cause(faults[i])})
		}
	}
	return s
}

// filesUnder leaves out what is never a repository's own manifest: downloads, and the templates of charts.
func filesUnder(files *gitops.Files, folder string) (names []string) {
	files.Walk(folder, func(name string, kind fs.FileMode) bool {
		if !kind.IsDir() {
			names = append(names, name)
		}
		switch path.Base(name) {
		case "node_modules", ".terraform", ".terragrunt-cache", ".venv":
			return false
		case "templates", "crds":
			return !files.IsChart(path.Dir(name))
		}
		return true
	})
	return names
}

func formOf(r gitops.Repository, name string) (form, error) {
	isText := manifest.IsFile(name) || path.Ext(name) == ".gotmpl" || terraform.IsFile(name) || kustomize.IsFile(name)
	resolved, kind, err := r.Resolve(name)
	switch {
	case errors.Is(err, gitops.ErrMissing), !isText && path.Ext(name) != "":
		return otherFile, nil
	case err != nil:
		return otherFile, err
	case !isText || kind.IsDir():
		return otherFile, nil
	case terraform.IsFile(name):
		return terraformFile, nil
	case kustomize.IsFile(name) && len(deployerObjects(r.Parse(name))) == 0:
		return kustomizationFile, nil
	case path.Base(name) == "Chart.yaml":
		return chartFile, nil
	case fleet.IsFile(name) && len(r.Parse(name).Objects) == 0:
		return fleetFile, nil
	}
	text, err := r.Text(resolved)
	if err != nil {
		if text, err = r.Bytes(resolved); err != nil {
			return otherFile, err
		}
	}
	switch {
	case helmfile.Is(name, text):
		return helmfileFile, nil
	case manifest.IsFile(name) && slices.ContainsFunc(marks, func(mark string) bool { return holds(text, mark) }):
		r.Parse(name)
		return manifestFile, nil
	case manifest.IsFile(name) && mayBeOfCatalog(text):
		return catalogFile, nil
	}
	return otherFile, nil
}

func holds(text []byte, part string) bool { return bytes.Contains(text, []byte(part)) }

// isShelved reports whether a file lies in a hidden or archive folder below the one that was asked for.
func isShelved(name, folder string) bool {
	for dir := path.Dir(name); dir != "." && !gitops.Under(folder, dir); dir = path.Dir(dir) {
		if base := strings.ToLower(path.Base(dir)); strings.HasPrefix(base, ".") || strings.HasPrefix(base, "archive") {
			return true
		}
	}
	return false
}

func inParallel(count int, work func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range count {
		group.Go(func() error { work(i); return nil })
	}
	_ = group.Wait() // no work fails
}
