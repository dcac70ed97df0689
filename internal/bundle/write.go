package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Write makes a folder hold the files, all or none. It replaces only an empty folder or a bundle.
func Write(dir string, files Files) error {
	target, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	old, err := replaceable(dir, target)
	if err != nil {
		return err
	}
	// The working directory cannot be swapped under the user's shell, and a mount point not at all.
	if !isWorkingDirectory(target) {
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		err = install(filepath.Dir(target), files, func(staged, aside string) []move {
			return swap(target, old, staged, aside)
		})
		_, isRename := errors.AsType[*os.LinkError](err)
		if old == nil || !isRename && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return install(target, files, func(staged, aside string) []move {
		return refill(target, old, files, staged, aside)
	})
}

// replaceable returns the names in a folder that may be replaced, and nil where there is no folder.
func replaceable(dir, target string) ([]string, error) {
	entries, err := os.ReadDir(target)
	if _, missing := os.Lstat(target); errors.Is(missing, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s is not a folder that can be read; name a new one with -o", dir)
	}
	names := []string{}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if !slices.ContainsFunc(names, func(name string) bool { return !keptNames.MatchString(name) }) {
		return names, nil
	}
	folder := os.DirFS(target)
	edits, err := Verify(folder)
	if err != nil || !Is(folder) {
		return nil, fmt.Errorf(
			"%s is not a bundle of stile's, and is left as it is; name a new or empty folder with -o", dir)
	}
	for _, edit := range edits {
		if edit.How == added {
			return nil, fmt.Errorf("%s is no part of the bundle there, and would be lost; move it away, or name "+
				"another folder with -o", filepath.Join(dir, edit.File))
		}
	}
	return names, nil
}

func isWorkingDirectory(dir string) bool {
	here, _ := os.Stat(".")
	there, err := os.Stat(dir)
	return err == nil && os.SameFile(here, there)
}

type move struct{ from, to string }

// swap exchanges the folder as a whole.
func swap(target string, old []string, staged, aside string) []move {
	if old == nil {
		return []move{{staged, target}}
	}
	replaced := filepath.Join(aside, "bundle")
	moves := []move{{target, replaced}, {staged, target}}
	for _, name := range old {
		if keptNames.MatchString(name) {
			moves = append(moves, move{filepath.Join(replaced, name), filepath.Join(target, name)})
		}
	}
	return moves
}

// refill exchanges what is in the folder.
func refill(target string, old []string, files Files, staged, aside string) (moves []move) {
	for _, name := range old {
		if !keptNames.MatchString(name) {
			moves = append(moves, move{filepath.Join(target, name), filepath.Join(aside, name)})
		}
	}
	tops := map[string]bool{}
	for name := range files {
		top, _, _ := strings.Cut(name, "/")
		tops[top] = true
	}
	for _, name := range slices.Sorted(maps.Keys(tops)) {
		moves = append(moves, move{filepath.Join(staged, name), filepath.Join(target, name)})
	}
	return moves
}

// install writes the files in a scratch folder under parent, and then makes the moves. If one fails, it undoes them.
func install(parent string, files Files, plan func(staged, aside string) []move) error {
	scratch, err := os.MkdirTemp(parent, ".stile-bundle-")
	if err != nil {
		return err
	}
	staged, aside := filepath.Join(scratch, "new"), filepath.Join(scratch, "old")
	if err := errors.Join(stage(staged, files), os.Mkdir(aside, 0o700)); err != nil {
		return errors.Join(err, os.RemoveAll(scratch))
	}
	moves := plan(staged, aside)
	for i, m := range moves {
		if err = os.Rename(m.from, m.to); err == nil {
			continue
		}
		for _, done := range slices.Backward(moves[:i]) {
			if undo := os.Rename(done.to, done.from); undo != nil {
				return fmt.Errorf("%s; the old bundle is in %s", err.Error(), aside)
			}
		}
		break
	}
	return errors.Join(err, os.RemoveAll(scratch))
}

func stage(dir string, files Files) error {
	for name, data := range files {
		mode := fs.FileMode(0o600) // values are in the clear
		if path.Ext(name) == ".sh" {
			mode = 0o700
		}
		local, err := filepath.Localize(name)
		if err != nil || strings.ContainsAny(name, "\\\n\r") {
			return fmt.Errorf("a bundle cannot hold a file named %q; rename it in the catalog", name)
		}
		file := filepath.Join(dir, local)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, data, mode); err != nil {
			return err
		}
	}
	return nil
}
