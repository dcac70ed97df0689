package repository

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// FuzzRepository changes one file of a repository at a time, and so reaches the reader of each deployer.
func FuzzRepository(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.txtar")
	var archives []*txtar.Archive
	for i, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			f.Fatal(err)
		}
		archives = append(archives, archive)
		for j, file := range archive.Files {
			if file.Name != "want" && !strings.Contains(file.Name, " -> ") {
				f.Add(uint8(i), uint8(j), file.Data)
			}
		}
	}
	f.Fuzz(func(t *testing.T, repository, file uint8, text []byte) {
		files := slices.Clone(archives[int(repository)%len(archives)].Files)
		files[int(file)%len(files)].Data = text
		for _, c := range read(t, filesOf(&txtar.Archive{Files: files}, func(_ string, data []byte) []byte { return data })).Components {
			if c.Pin.File != "" && !fs.ValidPath(c.Pin.File) || c.Local != nil && !fs.ValidPath(c.Local.Path) {
				t.Errorf("%s has a pin or a chart outside the repository: %+v, %+v", c.Name, c.Pin, c.Local)
			}
		}
	})
}
