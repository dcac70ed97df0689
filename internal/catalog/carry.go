package catalog

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/recipe"
)

// HealthCheck returns the text of a component's check: its own, or the registry's file. Text is nil for none.
func (c *Catalog) HealthCheck(ref recipe.Ref) (File, error) {
	entry := c.Entries[ref.Name]
	switch {
	case ref.HealthCheckAsserts != "":
		return File{Name: ref.Where("healthCheckAsserts").String(), Text: []byte(ref.HealthCheckAsserts)}, nil
	case ref.HealthCheckSkip || entry == nil || entry.HealthCheck.AssertFile == "":
		return File{}, nil
	}
	return c.Read(entry.HealthCheck.AssertFile, entry.Place.At("healthCheck", "assertFile"))
}

// Record returns the file of a component's upgrade record. Text is nil where the registry names none.
func (c *Catalog) Record(name string) (File, error) {
	entry := c.Entries[name]
	if entry == nil || entry.Upgrades.File == "" {
		return File{}, nil
	}
	return c.Read(entry.Upgrades.File, entry.Place.At("upgrades", "file"))
}

// Carry puts into a recipe all that its components need of the catalog, so that ForRecipe needs no folder.
// Manifests and health checks that the catalog lacks are returned as skipped: whoever needs them asks for --data.
func (c *Catalog) Carry(r *recipe.Recipe) (skipped []component.Skip, err error) {
	files, skipped, err := c.gather(r)
	if err != nil {
		return nil, err
	}
	part := Registry{Header: Header{APIVersion: document.APIVersion, Kind: registryKind}}
	for _, ref := range r.ComponentRefs {
		if entry := c.Entries[ref.Name]; entry != nil {
			part.Components = append(part.Components, entry)
		}
	}
	files[registryFile], err = document.Encode(part)
	r.Catalog = recipe.Carry(files)
	return skipped, err
}

// A gathering is the files that a recipe names, those of them that it can do without, and the first fault.
type gathering struct {
	files   Files
	missing []component.Skip
	err     error
}

func (g *gathering) need(file File, err error) {
	if g.err = cmp.Or(g.err, err); err == nil && file.Path != "" {
		g.files[file.Path] = file.Text
	}
}

func (g *gathering) want(file File, err error) {
	if errors.Is(err, fs.ErrNotExist) {
		g.missing = append(g.missing, skipOf(err))
	} else {
		g.need(file, err)
	}
}

// gather takes the files of components that are not installed too, since --set may turn them on.
func (c *Catalog) gather(r *recipe.Recipe) (Files, []component.Skip, error) {
	g := &gathering{files: Files{}}
	for _, ref := range r.ComponentRefs {
		need := g.need
		if !ref.Installed() {
			need = g.want
		}
		for _, name := range c.valuesFiles(ref) {
			file, err := c.Read(name, ref.Where("valuesFile"))
			if err == nil {
				_, err = c.readValues(name, ref.Where("valuesFile"))
			}
			need(file, err)
		}
		need(c.Record(ref.Name))
		g.want(c.HealthCheck(ref))
		for _, phase := range []Phase{Pre, Post} {
			key, names := phase.of(ref)
			for _, name := range names {
				g.want(c.Read(name, ref.Where(key, name)))
			}
		}
		for _, name := range ref.Patches {
			g.want(c.Read(name, ref.Where("patches", name)))
		}
		chart, err := c.LocalChart(ref)
		if need(File{}, err); err == nil && chart != nil {
			maps.Copy(g.files, chart.Files)
		}
	}
	return g.files, g.missing, g.err
}
