package gate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/gittree"
	"stile.dev/stile/internal/inventory/gitops"
)

// A Past is a catalog as it was at a Git ref. It is empty where the ref has no catalog.
type Past struct {
	*catalog.Catalog
	commits []*gittree.Tree
}

// Since reads the folders of a catalog at a ref, each from the checkout that it lies in.
func Since(ctx context.Context, ref string, dirs []string) (_ *Past, err error) {
	past := &Past{}
	defer func() {
		if err != nil {
			past.Close()
		}
	}()
	var layers []catalog.Layer
	hasRegistry := false
	for _, dir := range dirs {
		root, folder, inCheckout, err := gittree.Locate(dir)
		if err != nil {
			return nil, err
		}
		if !inCheckout {
			return nil, fmt.Errorf("--since needs a Git checkout, and %s is not in one", dir)
		}
		commit, err := gittree.Open(ctx, root, ref)
		if err != nil {
			return nil, fmt.Errorf("--since: %w", err)
		}
		past.commits = append(past.commits, commit)
		files := folderAtRef{commit, gitops.NewFiles(commit), folder}
		_, err = fs.Stat(files, "registry.yaml")
		hasRegistry = hasRegistry || !errors.Is(err, fs.ErrNotExist)
		layers = append(layers, catalog.Layer{Prefix: ref + ":" + folder + "/", FS: files})
	}
	if !hasRegistry {
		layers = nil
	}
	past.Catalog, err = catalog.LoadLayers(layers...)
	return past, err
}

// Close ends the reading of the ref.
func (p *Past) Close() {
	for _, commit := range p.commits {
		_ = commit.Close() // it was only read
	}
}

// A folderAtRef follows symbolic links, as the folder on disk does.
type folderAtRef struct {
	commit *gittree.Tree
	links  *gitops.Files
	folder string
}

func (f folderAtRef) Open(name string) (fs.File, error) {
	target, _, err := f.links.Resolve(path.Join(f.folder, name))
	if errors.Is(err, gitops.ErrMissing) {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, err
	}
	return f.commit.Open(target)
}
