package chart_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/component"
)

func at(path string) component.Component {
	return component.Component{Local: &component.LocalChart{Path: path}}
}

func packed(t *testing.T, archive []byte) component.Component {
	return at(write(t, filepath.Join(t.TempDir(), "kiln.tgz"), archive))
}

func names(c *chart.Chart) (all []string) {
	for _, file := range c.Files() {
		all = append(all, file.Name)
	}
	return all
}

var plain = charttest.New("kiln", "1.0.0").With("templates/main.yaml", "# nothing\n")

func TestAFolderAndItsArchiveAreOneChart(t *testing.T) {
	files := plain.With(".helmignore", "*.bak\n").With("UPGRADING.md", "Mind the step.").With("readme.go", "")
	folder := wantChart(t, offline, at(files.With("old.bak", "").Write(t, t.TempDir())), "kiln 1.0.0")
	if archive := wantChart(t, offline, packed(t, files.Archive()), "kiln 1.0.0"); folder.Digest() != archive.Digest() {
		t.Errorf("the folder has %v, the archive %v", names(folder), names(archive))
	}
	want := []component.Document{{Name: "UPGRADING.md", Text: "Mind the step."}}
	if got := folder.Info().Documents; !slices.Equal(got, want) {
		t.Errorf("got the documents %v", got)
	}
}

func TestWhatIsNoChart(t *testing.T) {
	folder := func(files charttest.Files) component.Component { return at(files.Write(t, t.TempDir())) }
	whole := plain.With("noise", strings.Repeat("abcdefg", 9000)).Archive()
	for want, c := range map[string]component.Component{
		"is not a chart: it has no Chart.yaml": at(t.TempDir()),
		"no such file or directory":            at(filepath.Join(t.TempDir(), "gone")),
		"not a gzipped tar archive":            packed(t, []byte("kind: Pod\n")),
		"damaged or cut short":                 packed(t, whole[:len(whole)/2]),
		"Chart.yaml: version is required":      folder(charttest.Files{"Chart.yaml": "name: kiln\n"}),
		"Chart.yaml:4: not valid YAML":         folder(plain.Declaring("\tbroken: [")),
		"lies outside the chart's folder":      packed(t, plain.With("../../escape", "").Archive()),
		"packaged without its dependency clay": packed(t, plain.Declaring("dependencies: [{name: clay}]").Archive()),
	} {
		wantError(t, fetchError(t, offline, c), want)
	}
}

// headersOnly returns an archive of entries that claim a size. Only empty ones are whole.
func headersOnly(count int, size int64) []byte {
	var archive bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	entries := tar.NewWriter(zipped)
	for i := range count {
		_ = entries.WriteHeader(&tar.Header{Name: fmt.Sprint("kiln/file", i), Size: size})
	}
	_ = zipped.Close()
	return archive.Bytes()
}

func TestLimits(t *testing.T) {
	nested := plain
	for range 25 {
		nested = plain.With("charts/kiln.tgz", string(nested.Archive()))
	}
	heavy := string(plain.With("zeros", string(make([]byte, 30<<20))).Archive())
	several := plain
	for _, name := range []string{"a", "b", "c", "d"} {
		several = several.With("charts/"+name+".tgz", heavy)
	}
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for _, c := range []struct {
		archive []byte
		want    string
	}{
		{headersOnly(1, 1<<40), "larger than the limit of 100 MiB once unpacked"},
		{several.Archive(), "larger than the limit of 100 MiB once unpacked"},
		{headersOnly(50_001, 0), "more files than the limit of 50000"},
		{nested.Archive(), "nested deeper than the limit of 20 levels"},
		{plain.Declaring(aliases).Archive(), "aliases expand past the limit"},
	} {
		wantError(t, fetchError(t, offline, packed(t, c.archive)), c.want)
	}
	_, err := chart.Load(plain.With("values.yaml", aliases).Load(t).Files())
	wantError(t, err, "kiln/values.yaml:1: its aliases expand past the limit")
}

func TestLinks(t *testing.T) {
	for _, c := range []struct {
		target       string
		inRepository bool
		want         string
	}{
		{"templates/main.yaml", false, ""},
		{"../shared.yaml", true, ""},
		{"../shared.yaml", false, "the link link leads out of the tree"},
		{"../../private.yaml", true, "the link link leads out of the tree"},
		{"TOP/private.yaml", true, "the link link leads out of the tree"},
		{"../.git/config", true, "the link link leads out of the tree"},
		{"link", true, "is a loop of symbolic links"},
		{".", true, "leads to a folder that holds it"},
		{"gone", true, "leads nowhere"},
	} {
		top := t.TempDir()
		write(t, filepath.Join(top, "private.yaml"), nil)
		write(t, filepath.Join(top, "work", "shared.yaml"), nil)
		if c.inRepository {
			write(t, filepath.Join(top, "work", ".git", "config"), nil)
		}
		dir := plain.Write(t, filepath.Join(top, "work", "kiln"))
		if err := os.Symlink(strings.Replace(c.target, "TOP", top, 1), filepath.Join(dir, "link")); err != nil {
			t.Fatal(err)
		}
		if c.want != "" {
			wantError(t, fetchError(t, offline, at(dir)), c.want)
		} else if got := names(wantChart(t, offline, at(dir), "kiln 1.0.0")); !slices.Contains(got, "link") {
			t.Errorf("the link to %s is not among %v", c.target, got)
		}
	}
}

func TestAFoldersDependenciesAreFetched(t *testing.T) {
	isolate(t)
	s := charttest.NewRepository(charttest.Login{}, kilns...)
	defer s.Close()
	top := t.TempDir()
	charttest.New("clay", "0.1.0").With("crds/clay.yaml", "").Write(t, filepath.Join(top, "clay"))
	works := charttest.New("works", "1.0.0").Declaring(`dependencies:
- {name: kiln, alias: oven, version: 1.x, repository: "` + s.URL + `"}
- {name: clay, version: 0.1.0, repository: "file://../clay"}`)
	locked := works.With("Chart.lock", "dependencies: [{name: kiln, version: 1.2.0}]")
	for want, files := range map[string]charttest.Files{"kiln 1.10.0": works, "kiln 1.2.0": locked} {
		dir := files.Write(t, filepath.Join(top, want))
		umbrella := wantChart(t, online, at(dir), "works 1.0.0")
		if got := umbrella.Dependency("oven"); got == nil || got.String() != want {
			t.Errorf("got the dependency %v, want %s", got, want)
		}
		if got := umbrella.CRDFiles(); len(got) != 1 || got[0].Name != "works/charts/clay/crds/clay.yaml" {
			t.Errorf("got the CRD files %v", got)
		}
		if _, err := os.Stat(filepath.Join(dir, "charts")); err == nil {
			t.Error("the user's folder was written to")
		}
	}
	outside := plain.Declaring(`dependencies: [{name: clay, repository: "file://../../clay"}]`)
	wantError(t, fetchError(t, offline, at(outside.Write(t, filepath.Join(top, "deep", "kiln")))), "leads out of the tree")
}
