package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/yamlfile"
)

func (s *Store) fetchLocal(ctx context.Context, c component.Component) (*Chart, error) {
	local, pin := c.Local, dependencyPinOf(c)
	if local.Tree != nil {
		return s.readLocal(ctx, tree{fs: local.Tree}, path.Clean(local.Path), local.Path, nil, pin)
	}
	around, name, err := treeAround(local.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", local.Path, yamlfile.WithoutPath(err))
	}
	return s.readLocal(ctx, around, name, local.Path, nil, pin)
}

// readLocal reads a chart's folder or archive. The origin names it in errors, and parents are the folders of the
// charts that depend on it.
func (s *Store) readLocal(
	ctx context.Context, t tree, name, origin string, parents []string, pin dependencyPin,
) (*Chart, error) {
	name, err := t.resolve(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, yamlfile.WithoutPath(err))
	}
	if slices.Contains(parents, name) {
		return nil, fmt.Errorf("the chart %s depends on itself", origin)
	}
	if info, err := fs.Stat(t.fs, name); err != nil || !info.IsDir() {
		packed, err := t.readFile(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin, yamlfile.WithoutPath(err))
		}
		return fromArchive(origin, packed)
	}
	if _, err := fs.Lstat(t.fs, path.Join(name, "Chart.yaml")); err != nil {
		return nil, fmt.Errorf("%s is not a chart: it has no Chart.yaml", origin)
	}
	folder, err := t.readFolder(name)
	if err != nil {
		return nil, fmt.Errorf("the chart %s is refused: %w", origin, err)
	}
	if folder.files, err = pin.apply(origin, folder.files); err != nil {
		return nil, err
	}
	err = addDependencies(origin, folder, func(dependency chartv2.Dependency) (*Chart, error) {
		relative, isLocal := strings.CutPrefix(dependency.Repository, "file://")
		switch {
		case dependency.Repository == "":
			return nil, errors.New("it is not in charts/ and names no repository")
		case isLocal && path.IsAbs(relative):
			return nil, fmt.Errorf("%s %w", dependency.Repository, errOutside)
		case isLocal:
			parents := slices.Concat(parents, []string{name})
			return s.readLocal(ctx, t, name+"/"+relative, path.Join(origin, relative), parents, dependencyPin{})
		}
		return s.Fetch(ctx, component.Component{
			Chart: dependency.Name, Repository: dependency.Repository, Version: dependency.Version,
		})
	})
	if err != nil {
		return nil, err
	}
	return newChart(origin, folder.files)
}

// addDependencies does in memory what helm dependency build does to charts/.
func addDependencies(origin string, folder *collector, fetch func(chartv2.Dependency) (*Chart, error)) error {
	metadata, err := readMetadata(origin, folder.files)
	if err != nil {
		return err
	}
	var lock chartv2.Lock
	for _, name := range []string{"requirements.lock", "Chart.lock"} {
		if err := decodeFile(origin, folder.files, name, &lock); err != nil {
			return err
		}
	}
	missing := missingDependencies(metadata, folder.files)
	fetched, faults := make([]*Chart, len(missing)), make([]error, len(missing))
	var group sync.WaitGroup
	for i, dependency := range missing {
		dependency.Version = cmp.Or(lockedVersion(lock, dependency), dependency.Version)
		group.Go(func() { fetched[i], faults[i] = fetch(dependency) })
	}
	group.Wait()
	added := map[string]bool{}
	for i, sub := range fetched {
		if faults[i] != nil {
			return fmt.Errorf("the dependency %s of %s: %w", missing[i].Name, origin, faults[i])
		}
		if added[sub.digest] {
			continue // one chart under two aliases
		}
		added[sub.digest] = true
		for _, file := range sub.files {
			if err := folder.admit(int64(len(file.Data))); err != nil {
				return fmt.Errorf("the chart %s is refused: %w", origin, err)
			}
			folder.files = append(folder.files, File{fmt.Sprintf("charts/dependency-%d/%s", i, file.Name), file.Data})
		}
	}
	return nil
}

// missingDependencies goes by name, as Helm does.
func missingDependencies(metadata *chartv2.Metadata, files []File) (missing []chartv2.Dependency) {
	present := subcharts(files)
	for _, dependency := range metadata.Dependencies {
		if !slices.ContainsFunc(present, func(sub Chart) bool { return sub.metadata.Name == dependency.Name }) {
			missing = append(missing, *dependency)
		}
	}
	return missing
}

// lockedVersion returns the version that the lock file holds, unless Chart.yaml has since moved away from it.
func lockedVersion(lock chartv2.Lock, dependency chartv2.Dependency) string {
	for _, locked := range lock.Dependencies {
		if locked != nil && locked.Name == dependency.Name &&
			chartutil.IsCompatibleRange(cmp.Or(dependency.Version, "*"), locked.Version) {
			return locked.Version
		}
	}
	return ""
}
