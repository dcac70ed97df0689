package record

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/internal/yamlfile"
)

var yamlName = regexp.MustCompile(`(?i)\.(ya?ml|json)(\.gz)?$`)

// readPath returns the records in a file, or under a folder, of this machine.
func (l *linter) readPath(name string) []*File {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return l.readTree(os.DirFS(name), name)
	}
	text, err := yamlfile.Read(name)
	if err != nil {
		l.unreadable(err)
		return nil
	}
	return l.distinct(l.parse(name, text, true))
}

// readTree returns the records of a tree. Their paths are shown under root.
func (l *linter) readTree(fsys fs.FS, root string) []*File {
	w := walk{linter: l, fsys: fsys, root: root}
	w.visit(".")
	return l.distinct(w.files)
}

// distinct reports every component that has two records, since only one could speak.
func (l *linter) distinct(files []*File) []*File {
	first := map[string]*File{}
	for _, f := range files {
		if other, twice := first[f.Component]; twice && f.Component != "" {
			l.file = f.Path
			l.fault(f.lineOf("component"), ruleDuplicate, "%q already has a record, at %s:%d",
				f.Component, other.Path, other.lineOf("component"))
		} else {
			first[f.Component] = f
		}
	}
	return files
}

// A walk follows symbolic links, which fs.WalkDir does not: a mounted ConfigMap is made of them.
type walk struct {
	*linter
	fsys  fs.FS
	root  string
	files []*File
	seen  []fs.FileInfo
}

func (w *walk) visit(name string) {
	info, err := fs.Stat(w.fsys, name)
	switch {
	case err != nil:
		if name == "." || yamlName.MatchString(name) {
			w.cannotOpen(name, err)
		}
	case !info.IsDir() && (!info.Mode().IsRegular() || !yamlName.MatchString(name)):
	case slices.ContainsFunc(w.seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
	case info.IsDir():
		w.seen = append(w.seen, info)
		w.visitDir(name)
	default:
		if found := w.readFile(name); len(found) > 0 {
			w.seen, w.files = append(w.seen, info), append(w.files, found...)
		}
	}
}

func (w *walk) visitDir(name string) {
	entries, err := fs.ReadDir(w.fsys, name)
	if err != nil {
		w.cannotOpen(name, err)
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			w.visit(path.Join(name, entry.Name()))
		}
	}
}

func (w *walk) readFile(name string) []*File {
	file, err := w.fsys.Open(name)
	if err != nil {
		w.cannotOpen(name, err)
		return nil
	}
	defer file.Close()
	text, err := yamlfile.ReadFrom(w.shown(name), file)
	if err != nil {
		w.unreadable(err)
		return nil
	}
	return w.parse(w.shown(name), text, false)
}

func (w *walk) cannotOpen(name string, err error) {
	w.unreadable(&yamlfile.Error{File: w.shown(name), Cause: yamlfile.WithoutPath(err).Error()})
}

func (w *walk) shown(name string) string { return filepath.Join(w.root, filepath.FromSlash(name)) }
