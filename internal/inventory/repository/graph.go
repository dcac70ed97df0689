package repository

import (
	"maps"
	"path"
	"regexp"
	"slices"

	"stile.dev/stile/internal/inventory/kustomize"
	"stile.dev/stile/internal/inventory/terraform"
)

// A graph is the kustomizations of a repository and what they are built of.
type graph struct {
	r *reader
	// used has each file and folder that a kustomization builds on, or names in a line that is commented out.
	used     map[string]bool
	parts    map[string][]string
	installs map[string]bool
	known    map[string][]role
}

var commentedOut = regexp.MustCompile(`(?m)^\s*#[#\s]*-\s*["']?([\w./-]+)`)

func (r *reader) kustomizations(names []string) graph {
	g := graph{r, map[string]bool{}, map[string][]string{}, map[string]bool{}, map[string][]role{}}
	for _, name := range names {
		dir := path.Dir(name)
		text, _ := r.Text(name) // its build reports the fault
		for _, match := range commentedOut.FindAllSubmatch(text, -1) {
			if left := path.Join(dir, string(match[1])); left != dir {
				g.used[left] = true
			}
		}
		g.load(dir)
		for _, part := range g.parts[dir] {
			g.used[part] = true
		}
	}
	return g
}

func (g graph) load(dir string) {
	name := kustomize.FileIn(g.r.Files, dir)
	if _, loaded := g.parts[dir]; loaded || name == "" {
		return
	}
	file := g.r.Parse(name)
	parts, installs := kustomize.Parts(file.Root())
	g.parts[dir], g.installs[dir] = []string{}, installs || file.Fault != nil
	for _, part := range parts {
		if resolved, _, err := g.r.Resolve(part); err == nil {
			g.parts[dir] = append(g.parts[dir], resolved)
		}
	}
}

// roles returns what building a kustomization would bring for deployers to do. Its own charts count as plainObject.
func (g graph) roles(dir string) []role {
	if roles, known := g.known[dir]; known {
		return roles
	}
	g.known[dir] = nil // for a cycle
	g.load(dir)
	found := map[role]bool{}
	if g.installs[dir] {
		found[plainObject] = true
	}
	for _, part := range g.parts[dir] {
		var roles []role
		if g.r.IsDir(part) {
			roles = g.roles(part)
		} else if f, _ := formOf(g.r.Repository, part); f == manifestFile {
			if roles = g.r.rolesIn(part); g.r.Parse(part).Fault != nil {
				roles = append(roles, plainObject)
			}
		}
		for _, r := range roles {
			found[r] = true
		}
	}
	g.known[dir] = slices.Collect(maps.Keys(found))
	return g.known[dir]
}

// rootModules returns the Terraform modules that no other calls and that lead to a Helm release.
func (r *reader) rootModules(files []string) (entries []entry) {
	byDir, calls := map[string][]string{}, map[string][]string{}
	installs, called := map[string]bool{}, map[string]bool{}
	for _, name := range files {
		byDir[path.Dir(name)] = append(byDir[path.Dir(name)], name)
	}
	var reaches func(dir string) bool
	reaches = func(dir string) bool {
		if _, visited := calls[dir]; visited {
			return installs[dir]
		}
		calls[dir] = nil
		callsLocal := false
		for _, name := range slices.DeleteFunc(r.List(dir), func(name string) bool { return !terraform.IsFile(name) }) {
			text, _ := r.Text(name) // reading the module reports the fault
			installs[dir] = installs[dir] || terraform.MayInstall(text)
			callsLocal = callsLocal || holds(text, "module") && holds(text, `".`)
		}
		if callsLocal {
			calls[dir] = terraform.Calls(r.Repository, dir)
		}
		for _, other := range calls[dir] {
			called[other] = called[other] || other != dir
			installs[dir] = reaches(other) || installs[dir]
		}
		return installs[dir]
	}
	dirs := slices.DeleteFunc(slices.Sorted(maps.Keys(byDir)), func(dir string) bool { return !reaches(dir) })
	for _, dir := range dirs {
		if !called[dir] {
			entries = append(entries, entry{form: terraformFile, files: byDir[dir][:1], path: dir, always: true})
		}
	}
	return entries
}
