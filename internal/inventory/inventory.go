// Package inventory tells the sources apart by their content, and reads each into an inventory of components.
// The folders below it read a cluster, and each deployer's files.
package inventory

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"stile.dev/stile/internal/bundle"
	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/cluster"
	"stile.dev/stile/internal/inventory/repository"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/yamlfile"
)

// A Kind is a kind of source.
type Kind int

// The kinds of source.
const (
	Cluster Kind = iota
	Repository
	Recipe
	Chart
	Rendered
)

// A Source is an inventory with where it came from.
type Source struct {
	component.Inventory
	Kind Kind
	// Tree is set for a Repository.
	Tree *repository.Tree
	// Recipe and its Catalog are set for a Recipe.
	Recipe  *recipe.Recipe
	Catalog *catalog.Catalog
	closer  io.Closer
}

// IsSingle reports whether the source is one chart or file, which says nothing of its release.
func (s *Source) IsSingle() bool { return s.Kind == Chart || s.Kind == Rendered }

// Close releases what the source's local charts are read from.
func (s *Source) Close() {
	if s != nil && s.closer != nil {
		_ = s.closer.Close() // it was only read
	}
}

// A Reader reads sources. It is safe for concurrent use.
type Reader struct {
	Charts  *chart.Store
	Records *record.Set
	Stdin   io.Reader
	// Connect returns the cluster of the kubeconfig context.
	Connect func() (*kube.Client, error)
	// Namespace narrows a cluster down.
	Namespace  string
	Repository repository.Options
	Recipe     RecipeOptions
	// OnAbsent, if set, is told of a new pin for a component that is not there, which is then no error.
	OnAbsent func(name string)
}

// Read reads what a word of --from, --to or list names.
func (r *Reader) Read(ctx context.Context, word string) (*Source, error) {
	if word == "cluster" {
		return r.readCluster(ctx)
	}
	if word == "-" {
		text, err := yamlfile.ReadFrom("standard input", r.Stdin)
		if err != nil {
			return nil, err
		}
		return r.readText("standard input", "-", text)
	}
	info, err := os.Stat(word)
	if ref, isRef := strings.CutPrefix(word, "git:"); isRef && err != nil {
		return r.readRef(ctx, ref)
	}
	switch hash := strings.LastIndexByte(word, '#'); {
	case err != nil && hash > 0 && isFile(word[:hash]):
		return r.readCarriedChart(word[:hash], word[hash+1:])
	case err != nil:
		return r.readReference(word, err)
	case info.IsDir() && isFile(filepath.Join(word, "Chart.yaml")) && !bundle.Is(os.DirFS(word)),
		info.Mode().IsRegular() && isArchive(word):
		return r.localChart(ctx, &component.LocalChart{Path: word})
	case info.Name() == "Chart.yaml":
		return r.localChart(ctx, &component.LocalChart{Path: filepath.Dir(word)})
	case info.IsDir():
		tree, err := repository.Open(word)
		if err != nil {
			return nil, err
		}
		return r.readTree(ctx, tree, func(folder string) string { return fromHere(tree, folder) })
	}
	text, err := yamlfile.Read(word)
	if err != nil {
		return nil, err
	}
	return r.readText(word, word, text)
}

func (r *Reader) readCluster(ctx context.Context) (*Source, error) {
	client, err := r.Connect()
	if err != nil {
		return nil, err
	}
	inventory, err := cluster.Read(ctx, client, r.Namespace)
	return &Source{Inventory: inventory, Kind: Cluster}, err
}

// readTree reads a repository or a bundle. Word names a folder of the repository on a command line.
func (r *Reader) readTree(ctx context.Context, tree *repository.Tree, word func(string) string) (*Source, error) {
	source := &Source{Kind: Repository, Tree: tree, closer: tree}
	var err error
	if isBundle(tree) {
		err = r.readBundle(ctx, source)
	} else {
		source.Inventory, err = repository.Read(ctx, tree, r.Repository)
		for i, c := range source.Components {
			if c.Local != nil {
				local := *c.Local
				local.Word = word(local.Path)
				source.Components[i].Local = &local
			}
		}
		r.addHelmBundles(ctx, source)
		source.Skipped = repository.WithoutBundledPins(source.Inventory)
	}
	if err != nil {
		source.Close()
		return nil, err
	}
	return source, nil
}

// fromHere returns the path on this machine of a folder that is named from the top of a repository.
func fromHere(tree *repository.Tree, folder string) string {
	inside, _ := filepath.Rel(tree.FromTop("."), folder) // both are relative
	absolute := tree.OnDisk(inside)
	if here, err := os.Getwd(); err == nil && here == tree.OnDisk(".") {
		return inside
	}
	return absolute
}

func (r *Reader) readReference(word string, notAPath error) (*Source, error) {
	c, isReference, err := chart.ParseReference(word)
	switch {
	case err != nil:
		return nil, err
	case isReference:
		return single(Chart, c), nil
	case errors.Is(notAPath, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such file or folder; a published chart is written REPOSITORY/CHART@VERSION", word)
	}
	return nil, notAPath
}

func (r *Reader) localChart(ctx context.Context, local *component.LocalChart) (*Source, error) {
	c := component.Component{Local: local}
	fetched, err := r.Charts.Fetch(ctx, c)
	if err != nil {
		return nil, err
	}
	c.Chart, c.Version = fetched.Info().Name, fetched.Info().Version
	return single(Chart, c), nil
}

func single(kind Kind, c component.Component) *Source {
	return &Source{Kind: kind, Inventory: component.Inventory{Components: []component.Component{c}}}
}

func (r *Reader) readText(name, reference string, text []byte) (*Source, error) {
	if recipe.Is(text) {
		return r.readRecipe(name, text)
	}
	return readRendered(name, reference, text)
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}

// isArchive tells a packed chart from compressed YAML.
func isArchive(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return strings.HasSuffix(name, ".tgz")
	}
	header := make([]byte, 4096)
	n, _ := io.ReadFull(unzipped, header)
	_, err = tar.NewReader(bytes.NewReader(header[:n])).Next()
	return err == nil || strings.HasSuffix(name, ".tgz")
}
