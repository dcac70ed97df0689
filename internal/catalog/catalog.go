// Package catalog reads a platform's registry, overlays and mixins, and resolves them to recipes.
//
// A recipe names its components' values, manifests and records by their paths in a catalog. One that stile wrote
// carries those files and its part of the registry, so it needs no folder and does not change when the catalog does.
// Whoever has a recipe calls ForRecipe with the --data folders, if any, and asks the result for Entry, Values,
// ManifestChart and LocalChart.
package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/recipe"
)

// A Catalog is layers of files, later over earlier. It is safe for concurrent use, and is not to be changed.
type Catalog struct {
	// Entries, Overlays and Mixins are by name. A later layer's replaces an earlier one's as a whole.
	Entries  map[string]*Entry
	Overlays map[string]*Overlay
	Mixins   map[string]*Mixin
	// Skipped lists the keys of AICR's that stile does not know.
	Skipped []component.Skip

	layers []Layer
	// files and values hold what has been read and parsed, by path.
	files, values sync.Map
}

// Load reads the folders of --data.
func Load(dirs ...string) (*Catalog, error) {
	layers, err := folders(dirs)
	if err != nil {
		return nil, err
	}
	return LoadLayers(layers...)
}

// ForRecipe returns the catalog of a recipe: what it carries, with the folders of --data laid over that.
// With neither, as for a recipe of AICR's, the catalog is Empty: it has no entries, and asking it for a file that the
// recipe names gives an error that Is fs.ErrNotExist and tells the user to pass --data.
func ForRecipe(r *recipe.Recipe, dirs ...string) (*Catalog, error) {
	layers, err := folders(dirs)
	if err != nil {
		return nil, err
	}
	if r.Catalog != nil {
		files, err := r.Catalog.Unpack()
		if err != nil {
			return nil, err
		}
		layers = slices.Insert(layers, 0, Layer{Prefix: r.Place.File + "#", FS: Files(files).FS()})
	}
	return LoadLayers(layers...)
}

// LoadLayers reads a catalog from any trees, such as that of a Git ref.
func LoadLayers(layers ...Layer) (*Catalog, error) {
	c := &Catalog{layers: layers, Overlays: map[string]*Overlay{}, Mixins: map[string]*Mixin{}}
	for _, layer := range layers {
		if err := c.readRegistry(layer); err != nil {
			return nil, err
		}
	}
	if c.Entries == nil && !c.Empty() {
		return nil, fmt.Errorf("%s: no such file; --data names the folder of a catalog, which holds it",
			layers[0].Prefix+registryFile)
	}
	if err := c.readFolder("overlays", c.readOverlay); err != nil {
		return nil, err
	}
	if err := c.readFolder("mixins", c.readMixin); err != nil {
		return nil, err
	}
	return c, c.checkKeys()
}

// Empty reports whether there is no catalog at all.
func (c *Catalog) Empty() bool { return len(c.layers) == 0 }

// Entry returns a component of the registry by its name or one of its valueOverrideKeys, or nil.
func (c *Catalog) Entry(key string) *Entry {
	if entry := c.Entries[key]; entry != nil {
		return entry
	}
	for _, entry := range c.Entries {
		if slices.Contains(entry.ValueOverrideKeys, key) {
			return entry
		}
	}
	return nil
}

func (c *Catalog) decode(top document.Place, kind string, out any) error {
	if err := top.Expect(kind); err != nil {
		return err
	}
	skipped, err := top.Decode(out)
	c.Skipped = append(c.Skipped, skipped...)
	return err
}

func (c *Catalog) readRegistry(layer Layer) error {
	tops, err := layer.documents(registryFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	entries := map[string]*Entry{}
	for _, top := range tops {
		var file Registry
		if err := c.decode(top, registryKind, &file); err != nil {
			return err
		}
		for _, entry := range file.Components {
			if first := entries[entry.Name]; first != nil {
				return entry.Place.Errorf("%q is in the registry twice; remove this one or that at %s", entry.Name, first.Place)
			}
			if err := entry.check(); err != nil {
				return err
			}
			entries[entry.Name] = entry
		}
	}
	if c.Entries == nil {
		c.Entries = entries
	}
	maps.Copy(c.Entries, entries)
	return nil
}

// checkKeys refuses a word of --set that would stand for two components.
func (c *Catalog) checkKeys() error {
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Entries)) {
		for _, key := range c.Entries[name].ValueOverrideKeys {
			if other, taken := owners[key]; taken && other != name {
				return c.Entries[name].Place.At("valueOverrideKeys", key).Errorf(
					"%q is a key of %q too; remove one of the two", key, other)
			}
			owners[key] = name
		}
	}
	return nil
}

// readFolder reads each YAML file of a folder that no later layer hides, the earlier layers first.
func (c *Catalog) readFolder(folder string, read func(document.Place) (name string, err error)) error {
	for i, layer := range c.layers {
		files, err := layer.list(folder)
		if err != nil {
			return err
		}
		first := map[string]document.Place{}
		for _, file := range files {
			isYAML := slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(file)))
			if !isYAML || strings.Contains(file, "/.") || c.layerOf(file) > i {
				continue
			}
			tops, err := layer.documents(file)
			if err != nil {
				return err
			}
			for _, top := range tops {
				name, err := read(top)
				if err != nil {
					return err
				}
				at := top.At("metadata", "name")
				if other, taken := first[name]; taken {
					return at.Errorf("the name %q is taken, at %s; rename one of the two", name, other)
				}
				first[name] = at
			}
		}
	}
	return nil
}
