// Package fuzz holds the fuzz targets of the parsers that can be reached from outside their packages. go test runs
// their seeds, and .ci/fuzz lets each run free.
package fuzz

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"
)

const (
	top    = "../../"
	compat = top + "testdata/compat/"
)

// seed adds each file that some patterns match.
func seed(f *testing.F, patterns ...string) {
	f.Helper()
	for _, pattern := range patterns {
		names, _ := filepath.Glob(pattern)
		if len(names) == 0 {
			f.Fatal("no seed is called ", pattern)
		}
		for _, name := range names {
			text, err := os.ReadFile(name)
			if err != nil {
				f.Fatal(err)
			}
			f.Add(text)
		}
	}
}

// seedFolder adds a folder as one txtar archive, which treeOf reads.
func seedFolder(f *testing.F, folder string) {
	f.Helper()
	var archive txtar.Archive
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(folder, name))
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: data})
		return err
	})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(txtar.Format(&archive))
}

// filesIn returns none for an archive with a nameless marker, on which txtar crashes.
func filesIn(archive []byte) []txtar.File {
	if bytes.Contains(archive, []byte("-- --")) {
		return nil
	}
	return txtar.Parse(archive).Files
}

func treeOf(archive []byte) fstest.MapFS {
	tree := fstest.MapFS{}
	for _, file := range filesIn(archive) {
		if fs.ValidPath(file.Name) && file.Name != "." {
			tree[file.Name] = &fstest.MapFile{Data: file.Data}
		}
	}
	return tree
}

// input is the name that a file is read under.
const input = "given.yaml"

// refused reports whether there is an error, which must name the file.
func refused(t *testing.T, err error) bool {
	t.Helper()
	if err != nil && !strings.Contains(err.Error(), input) {
		t.Errorf("the error names no file: %v", err)
	}
	return err != nil
}
