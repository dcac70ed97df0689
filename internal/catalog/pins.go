package catalog

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/recipe"
)

// A Pin is a version that a catalog writes down.
type Pin struct {
	// Holder tells the registry, each overlay and each mixin apart, whatever their files are called.
	Holder string
	// Ref has the registry's defaults filled in.
	Ref recipe.Ref
}

// Pins returns those of the registry, then of the overlays, then of the mixins.
func (c *Catalog) Pins() (pins []Pin) {
	add := func(holder string, refs ...recipe.Ref) {
		for _, ref := range refs {
			if entry := c.Entries[ref.Name]; entry != nil && ref.Version+ref.Tag != "" {
				pins = append(pins, Pin{holder, entry.complete(ref)})
			}
		}
	}
	for _, name := range sortedKeys(c.Entries) {
		add("registry", c.Entries[name].Default())
	}
	for _, name := range sortedKeys(c.Overlays) {
		add("overlay "+name, c.Overlays[name].ComponentRefs...)
	}
	for _, name := range sortedKeys(c.Mixins) {
		add("mixin "+name, c.Mixins[name].ComponentRefs...)
	}
	return pins
}

// StrayRecords returns the files called upgrades.yaml that no entry names, without their text.
func (c *Catalog) StrayRecords() (stray []File) {
	seen := map[string]bool{}
	for _, entry := range c.Entries {
		seen[path.Clean(entry.Upgrades.File)] = true
	}
	for _, layer := range slices.Backward(c.layers) {
		for _, name := range layer.namedLikeRecords() {
			if seen[name] {
				continue
			}
			seen[name] = true
			// Anywhere else, a template or a manifest may have that name.
			atHome := path.Dir(path.Dir(name)) == "components"
			if file, _ := c.Read(name, document.Place{}); atHome || bytes.Contains(file.Text, []byte("ComponentUpgrades")) {
				stray = append(stray, File{Path: name, Name: layer.Prefix + name})
			}
		}
	}
	return stray
}

// namedLikeRecords passes over what cannot be listed: no recipe could read it either.
func (l Layer) namedLikeRecords() []string {
	names, _ := fs.Glob(l.FS, "components/*/upgrades.yaml") // unlike the walk, it follows links
	_ = fs.WalkDir(l.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := strings.ToLower(path.Base(name)); {
		case err != nil || name == ".":
		case entry.IsDir() && strings.HasPrefix(base, "."):
			return fs.SkipDir
		case !entry.IsDir() && (base == "upgrades.yaml" || base == "upgrades.yml"):
			names = append(names, name)
		}
		return nil //nolint:nilerr // what cannot be listed is passed over
	})
	return names
}
