package fuzz

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io/fs"
	"testing"

	"stile.dev/stile/internal/bundle"
	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/chart"
)

func FuzzCatalog(f *testing.F) {
	seedFolder(f, compat+"recipes/catalog")
	f.Fuzz(func(t *testing.T, archive []byte) {
		var surveys [2][]byte
		for i := range surveys {
			loaded, err := catalog.LoadLayers(catalog.Layer{FS: treeOf(archive)})
			if err != nil {
				return
			}
			survey, _ := loaded.Survey(t.Context(), nil)
			surveys[i], _ = json.Marshal(survey)
		}
		if !bytes.Equal(surveys[0], surveys[1]) {
			t.Errorf("it resolves in two ways:\n%s\n%s", surveys[0], surveys[1])
		}
	})
}

func FuzzBundle(f *testing.F) {
	seedFolder(f, compat+"bundles/flux-v1alpha1")
	same := func(name string) string { return name }
	f.Fuzz(func(t *testing.T, archive []byte) {
		folder := bundle.Folder{FS: treeOf(archive), Shown: same, Typed: same}
		_, _ = bundle.Verify(folder) // it may refuse, and must not crash
		index, err := bundle.ReadIndex(folder)
		if err != nil {
			return
		}
		components, _ := index.Components(folder)
		for _, c := range components {
			if c.Local != nil && !fs.ValidPath(c.Local.Path) {
				t.Errorf("the chart %s lies outside the bundle", c.Local.Path)
			}
		}
	})
}

// FuzzChart packs its input itself, since few changes to a compressed file would get past the checksum.
func FuzzChart(f *testing.F) {
	f.Add([]byte(`-- kiln/Chart.yaml --
{apiVersion: v2, name: kiln, version: 1.0.0, dependencies: [{name: oven, alias: hot, version: 1.x, condition: hot.on}]}
-- kiln/values.yaml --
hot: {on: true}
-- kiln/crds/a.yaml --
-- kiln/charts/oven/Chart.yaml --
{apiVersion: v1, name: oven, version: 1.0.0}
-- kiln/charts/oven/requirements.yaml --
dependencies: []
`))
	f.Fuzz(func(t *testing.T, archive []byte) {
		var packed bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
		writer := tar.NewWriter(zipped)
		for _, file := range filesIn(archive) {
			if writer.WriteHeader(&tar.Header{Name: file.Name, Size: int64(len(file.Data))}) != nil {
				return
			}
			_, _ = writer.Write(file.Data)
		}
		if writer.Close() != nil || zipped.Close() != nil {
			return
		}
		unpacked, err := chart.Unpack(input, packed.Bytes())
		if refused(t, err) {
			return
		}
		for _, file := range unpacked.Files() {
			if !fs.ValidPath(file.Name) {
				t.Errorf("%q lies outside the chart", file.Name)
			}
		}
		unpacked.Info()
		unpacked.Defaults()
		_, _ = chart.Load(unpacked.Files()) // it may refuse, and must not crash
	})
}
