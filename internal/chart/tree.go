package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/ignore"

	"stile.dev/stile/internal/yamlfile"
)

// A tree is the files that a local chart may read.
type tree struct {
	fs fs.FS
	// root is the folder on this machine that fs shows, or "" for a tree that is not one.
	root string
	// loose marks a folder outside any repository. There a chart's links must stay inside the chart.
	loose bool
}

// treeAround returns the tree of a path that the user typed, and the path within it: the Git work tree that it
// lies in or else the folder that holds it, where a chart's file:// siblings are.
func treeAround(typed string) (tree, string, error) {
	absolute, err := filepath.Abs(typed)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return tree{}, "", err
	}
	t := tree{root: filepath.Dir(absolute), loose: true}
	for dir := absolute; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			t = tree{root: dir}
			break
		}
	}
	t.fs = os.DirFS(t.root)
	relative, err := filepath.Rel(t.root, absolute)
	return t, filepath.ToSlash(relative), err
}

var errOutside = errors.New("leads out of the tree that the chart may read")

const maxLinks = 40

// resolve follows the symbolic links in a path, none of which may leave the tree.
func (t tree) resolve(name string) (string, error) {
	resolved, rest := ".", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		// Git's own folder can hold a token.
		if !fs.ValidPath(next) || strings.EqualFold(path.Base(next), ".git") {
			return "", errOutside
		}
		info, err := fs.Lstat(t.fs, next)
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return "", errors.New("is a loop of symbolic links")
		}
		target, err := fs.ReadLink(t.fs, next)
		if err != nil {
			return "", err
		}
		if filepath.IsAbs(target) || path.IsAbs(target) {
			if target, err = filepath.Rel(t.root, target); err != nil || t.root == "" {
				return "", errOutside
			}
			resolved = "."
		}
		rest = append(strings.Split(filepath.ToSlash(target), "/"), rest...)
	}
	return resolved, nil
}

// A folderReader reads one chart's folder as Helm does.
type folderReader struct {
	tree
	*collector
	top   string
	rules *ignore.Rules
}

// readFolder returns the files of the chart in a folder, whose path has been resolved.
func (t tree) readFolder(top string) (*collector, error) {
	r := folderReader{tree: t, collector: &collector{}, top: top, rules: ignore.Empty()}
	if name, err := r.follow(path.Join(top, ignore.HelmIgnore)); err == nil {
		text, err := r.readFile(name)
		if err == nil {
			r.rules, err = ignore.Parse(bytes.NewReader(text))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, yamlfile.WithoutPath(err))
		}
	}
	r.rules.AddDefaults()
	return r.collector, r.walk("", []string{top})
}

func (r folderReader) follow(name string) (string, error) {
	resolved, err := r.resolve(name)
	if err == nil && r.loose && !strings.HasPrefix(resolved+"/", r.top+"/") {
		return "", errOutside
	}
	return resolved, err
}

// walk reads the last of the open folders, whose name in the chart is prefix.
func (r folderReader) walk(prefix string, open []string) error {
	folder := open[len(open)-1]
	entries, err := fs.ReadDir(r.fs, folder)
	if err != nil {
		return fmt.Errorf("%s: %w", path.Clean(prefix), yamlfile.WithoutPath(err))
	}
	for _, entry := range entries {
		name, place := path.Join(prefix, entry.Name()), path.Join(folder, entry.Name())
		info, err := entry.Info()
		if entry.Name() == ".git" || err == nil && r.rules.Ignore(name, info) {
			continue
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			if place, err = r.follow(place); errors.Is(err, fs.ErrNotExist) {
				err = errors.New("leads nowhere")
			}
			if err != nil {
				return fmt.Errorf("the link %s %w", name, err)
			}
			info, err = fs.Stat(r.fs, place)
		}
		switch {
		case err != nil:
			err = fmt.Errorf("%s: %w", name, yamlfile.WithoutPath(err))
		case r.rules.Ignore(name, info):
		case slices.Contains(open, place):
			err = fmt.Errorf("the link %s leads to a folder that holds it", name)
		case info.IsDir():
			if err = r.admit(0); err == nil {
				err = r.walk(name, append(open, place))
			}
		default:
			err = r.addFile(name, place)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r folderReader) addFile(name, place string) error {
	data, err := r.readFile(place)
	if err != nil {
		return fmt.Errorf("%s: %w", name, yamlfile.WithoutPath(err))
	}
	if err := r.admit(int64(len(data))); err != nil {
		return err
	}
	return r.add(name, data)
}

// readFile reads a file whose path has been resolved.
func (t tree) readFile(name string) ([]byte, error) {
	info, err := fs.Stat(t.fs, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxChartSize:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxChartSize>>20)
	}
	return fs.ReadFile(t.fs, name)
}
