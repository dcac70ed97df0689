package gitops

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"stile.dev/stile/internal/once"
	"stile.dev/stile/internal/yamlfile"
)

// The ways in which a name can fail to be a file of the repository.
var (
	ErrMissing  = errors.New("there is no such file or folder")
	ErrOutside  = errors.New("it leads out of the repository, so it is not read")
	ErrNoFolder = errors.New("it is not a folder")
	errLink     = errors.New("it is a symbolic link that leads out of the repository, so it is not read")
	errLoop     = errors.New("it is a loop of symbolic links")
)

const maxLinks = 40

// Files are the files of a repository, named from its top with slashes. Each is read once, and no name or symbolic
// link leads out of them. Their methods are safe for concurrent use.
type Files struct {
	fsys     fs.FS
	listings *once.Map[string, []fs.DirEntry]
	contents *once.Map[string, []byte]
	edits    map[string][]byte
	artifact artifact
}

// NewFiles returns the files of a file system, which must implement fs.ReadLinkFS if it has symbolic links.
func NewFiles(fsys fs.FS) *Files {
	return &Files{fsys: fsys, listings: &once.Map[string, []fs.DirEntry]{}, contents: &once.Map[string, []byte]{}}
}

func (f *Files) listing(dir string) ([]fs.DirEntry, error) {
	return f.listings.Do(context.Background(), dir, func() ([]fs.DirEntry, error) {
		entries, err := fs.ReadDir(f.fsys, dir)
		// Git's own folder can hold a token.
		return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), ".git") }), err
	})
}

// Resolve returns a name without symbolic links, and the type of what it names.
func (f *Files) Resolve(name string) (resolved string, kind fs.FileMode, err error) {
	if _, isFolder := f.artifact.folders[name]; isFolder {
		return name, fs.ModeDir, nil
	}
	name = cmp.Or(f.artifact.copies[name], name)
	resolved, kind = ".", fs.ModeDir
	rest, links := strings.Split(name, "/"), 0
	for len(rest) > 0 {
		segment := rest[0]
		rest = rest[1:]
		switch {
		case !kind.IsDir():
			return "", 0, ErrMissing
		case segment == ".." && resolved == "." && links > 0:
			return "", 0, errLink
		case segment == ".." && resolved == ".":
			return "", 0, ErrOutside
		case segment == "" || segment == "." || segment == "..":
			resolved = path.Join(resolved, segment)
			continue
		}
		entries, err := f.listing(resolved)
		i, found := slices.BinarySearchFunc(entries, segment, func(e fs.DirEntry, name string) int {
			return strings.Compare(e.Name(), name)
		})
		switch {
		case err != nil:
			return "", 0, yamlfile.WithoutPath(err)
		case !found:
			return "", 0, ErrMissing
		case entries[i].Type()&fs.ModeSymlink == 0:
			resolved, kind = path.Join(resolved, segment), entries[i].Type()
			continue
		}
		target, err := fs.ReadLink(f.fsys, path.Join(resolved, segment))
		target = strings.ReplaceAll(target, `\`, "/")
		switch links++; {
		case err != nil:
			return "", 0, yamlfile.WithoutPath(err)
		case links > maxLinks:
			return "", 0, errLoop
		case path.IsAbs(target) || strings.Contains(target, ":/"):
			return "", 0, errLink
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, kind, nil
}

// IsDir reports whether a name leads to a folder.
func (f *Files) IsDir(name string) bool {
	_, kind, err := f.Resolve(name)
	return err == nil && kind.IsDir()
}

// Has reports whether a name is taken, be it by a link that cannot be followed.
func (f *Files) Has(name string) bool {
	_, _, err := f.Resolve(name)
	return !errors.Is(err, ErrMissing)
}

// Bytes returns a file's content as it is stored, which must not be changed. An error is a *yamlfile.Error.
func (f *Files) Bytes(name string) ([]byte, error) {
	resolved, kind, err := f.Resolve(name)
	switch {
	case err != nil:
		return nil, &yamlfile.Error{File: name, Cause: err.Error()}
	case kind.IsDir():
		return nil, &yamlfile.Error{File: name, Cause: "it is a folder, not a file"}
	case !kind.IsRegular():
		return nil, &yamlfile.Error{File: name, Cause: "it is not a regular file"}
	}
	if data, edited := f.edits[resolved]; edited {
		return data, nil
	}
	return f.contents.Do(context.Background(), resolved, func() ([]byte, error) {
		file, err := f.fsys.Open(resolved)
		if err != nil {
			return nil, &yamlfile.Error{File: resolved, Cause: yamlfile.WithoutPath(err).Error()}
		}
		defer file.Close()
		return yamlfile.ReadRaw(resolved, file)
	})
}

// Text returns a file's content as yamlfile.Text does.
func (f *Files) Text(name string) ([]byte, error) {
	data, err := f.Bytes(name)
	if err != nil {
		return nil, err
	}
	return yamlfile.Text(name, data)
}

// List returns the paths of what a folder holds, in order. One that cannot be listed holds nothing.
func (f *Files) List(dir string) []string {
	if names, isFolder := f.artifact.folders[dir]; isFolder {
		return names
	}
	resolved, kind, err := f.Resolve(dir)
	if err != nil || !kind.IsDir() {
		return nil
	}
	entries, _ := f.listing(resolved)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = path.Join(dir, entry.Name())
	}
	return names
}

// Walk calls visit for all that lies under a folder, and enters a folder if visit returns true. A link to a folder
// is not entered, so that nothing is visited twice.
func (f *Files) Walk(dir string, visit func(name string, kind fs.FileMode) bool) {
	resolved, _, err := f.Resolve(dir)
	if err != nil {
		return
	}
	entries, _ := f.listing(resolved)
	for _, entry := range entries {
		if name := path.Join(dir, entry.Name()); visit(name, entry.Type()) && entry.IsDir() {
			f.Walk(name, visit)
		}
	}
}

// From names a file that is written relative to a folder. An absolute path gets a name that leads out of the
// repository, as it does.
func From(dir, written string) string {
	if path.IsAbs(written) {
		return ".." + path.Clean(written)
	}
	return path.Join(dir, written)
}

// Under reports whether a name is a folder or lies in it.
func Under(name, dir string) bool {
	return dir == "." || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// Glob returns the files and folders that match a pattern, in which ** stands for any folders.
func (f *Files) Glob(pattern string) (names []string) {
	if !strings.ContainsAny(pattern, "*?[{") {
		if f.Has(pattern) {
			return []string{pattern}
		}
		return nil
	}
	base, rest := doublestar.SplitPattern(pattern)
	f.Walk(base, func(name string, _ fs.FileMode) bool {
		inside := strings.TrimPrefix(name, base+"/")
		if doublestar.MatchUnvalidated(rest, inside) {
			names = append(names, name)
		}
		return strings.Contains(rest, "**") || strings.Count(inside, "/") < strings.Count(rest, "/")
	})
	return names
}
