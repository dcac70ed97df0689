package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/yamlfile"
)

// maxListed bounds the walk of a folder, in which links may lead round.
const maxListed = 100_000

var errOutside = errors.New("leads out of the catalog; keep the file inside it, and write its path from the top")

// A Layer is one tree of a catalog.
type Layer struct {
	// Prefix stands before a file's path in messages, as "catalog/" does.
	Prefix string
	// FS must keep links from leading out of it.
	FS fs.FS
}

func folders(dirs []string) (layers []Layer, err error) {
	for _, dir := range dirs {
		top, err := filepath.Abs(dir)
		if err == nil {
			top, err = filepath.EvalSymlinks(top)
		}
		if info, statErr := os.Stat(top); err != nil || statErr != nil || !info.IsDir() || dir == "" {
			return nil, fmt.Errorf("%s: no such folder; --data names the folder of a catalog", dir)
		}
		prefix := strings.TrimSuffix(filepath.ToSlash(filepath.Clean(dir)), "/") + "/"
		layers = append(layers, Layer{Prefix: strings.TrimPrefix(prefix, "./"), FS: folder(top)})
	}
	return layers, nil
}

// A folder is a tree on this machine, by its path without links.
type folder string

func (f folder) Open(name string) (fs.File, error) {
	target, err := filepath.EvalSymlinks(filepath.Join(string(f), filepath.FromSlash(name)))
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, err
	}
	inside, err := filepath.Rel(string(f), target)
	if err != nil || !isInside(filepath.ToSlash(inside)) {
		return nil, errOutside
	}
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(target); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, errors.New("is not a regular file")
	}
	return os.OpenInRoot(string(f), inside)
}

// isInside also keeps out of Git's own folder, which can hold a token.
func isInside(name string) bool {
	return fs.ValidPath(name) && !strings.Contains(name, `\`) &&
		!slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

func (l Layer) read(name string) ([]byte, error) {
	file, err := l.FS.Open(name)
	if err != nil {
		return nil, l.fault(name, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, l.fault(name, errors.New("is a folder; name a file"))
	}
	return yamlfile.ReadRaw(l.Prefix+name, file)
}

func (l Layer) fault(name string, err error) error {
	return fmt.Errorf("%s: %w", l.Prefix+name, yamlfile.WithoutPath(err))
}

func (l Layer) documents(name string) ([]document.Place, error) {
	text, err := l.read(name)
	if err == nil {
		text, err = yamlfile.Text(l.Prefix+name, text)
	}
	if err != nil {
		return nil, err
	}
	return document.Parse(l.Prefix+name, text)
}

// list returns the files below a folder, which need not exist. It follows links, as fs.WalkDir does not.
func (l Layer) list(top string) (files []string, err error) {
	for names, seen := []string{top}, 0; len(names) > 0; seen++ {
		name := names[0]
		names = names[1:]
		if seen > maxListed || strings.Count(name, "/") > 40 {
			return nil, fmt.Errorf("%s: it holds more than %d files, or links that lead round", l.Prefix+top, maxListed)
		}
		info, err := fs.Stat(l.FS, name)
		var entries []fs.DirEntry
		switch {
		case errors.Is(err, fs.ErrNotExist) && name == top:
			return nil, nil
		case errors.Is(err, fs.ErrNotExist):
			files, err = append(files, name), nil // a link to nowhere is reported if it is read
		case err == nil && info.IsDir():
			entries, err = fs.ReadDir(l.FS, name)
		case err == nil:
			files = append(files, name)
		}
		if err != nil {
			return nil, l.fault(name, err)
		}
		for _, entry := range entries {
			child := path.Join(name, entry.Name())
			if entry.Type().IsRegular() {
				files, seen = append(files, child), seen+1
			} else if entry.Name() != ".git" {
				names = append(names, child)
			}
		}
	}
	slices.Sort(files)
	return files, nil
}
