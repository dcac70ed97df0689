package catalog

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"testing/fstest"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/yamlfile"
)

// A File is a text file of a catalog.
type File struct {
	// Path is its path in the catalog, and Name what messages call it.
	Path, Name string
	// Text is UTF-8 with LF line endings, however the file was saved.
	Text []byte
}

// A missingError is a file that is named and is not there.
type missingError struct{ error }

func (missingError) Is(target error) bool { return target == fs.ErrNotExist }
func (m missingError) Unwrap() error      { return m.error }

// Read returns the topmost layer's file of a path. Errors point at the place that names the path. That for a missing
// file Is fs.ErrNotExist.
func (c *Catalog) Read(name string, namedAt document.Place) (File, error) {
	clean := path.Clean(name)
	if file, read := c.files.Load(clean); read {
		return file.(File), nil
	}
	if !isInside(clean) {
		return File{}, namedAt.Errorf("%q %v", name, errOutside)
	}
	i := c.layerOf(clean)
	if i < 0 {
		return File{}, c.missing(name, namedAt)
	}
	raw, err := c.layers[i].read(clean)
	if err != nil {
		return File{}, namedAt.Errorf("%v", err)
	}
	file := File{Path: clean, Name: c.layers[i].Prefix + clean}
	if file.Text, err = yamlfile.Text(file.Name, raw); err == nil {
		c.files.Store(clean, file)
	}
	return file, err
}

func (c *Catalog) missing(name string, namedAt document.Place) error {
	if c.Empty() {
		return missingError{namedAt.Errorf("%q is in the recipe's catalog; name its folder with --data", name)}
	}
	return missingError{namedAt.Errorf("%q is not in the catalog; add it, or name a folder that has it with --data", name)}
}

// layerOf returns the index of the topmost layer that has a path, or -1.
func (c *Catalog) layerOf(name string) int {
	for i, layer := range slices.Backward(c.layers) {
		if _, err := fs.Stat(layer.FS, name); !errors.Is(err, fs.ErrNotExist) {
			return i
		}
	}
	return -1
}

// Files are contents by path.
type Files map[string][]byte

// FS returns the files as a tree.
func (f Files) FS() fs.FS {
	tree := fstest.MapFS{}
	for name, content := range f {
		tree[name] = &fstest.MapFile{Data: content}
	}
	return tree
}

// Sum changes whenever the files do.
func (f Files) Sum() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(hash, "%q %d\n%s", name, len(f[name]), f[name])
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// skipOf turns a fault that has a place into a remark.
func skipOf(err error) component.Skip {
	if fault, ok := errors.AsType[*yamlfile.Error](err); ok {
		return component.Skip{File: fault.File, Line: fault.Line, Cause: fault.Cause}
	}
	return component.Skip{Cause: err.Error()}
}
