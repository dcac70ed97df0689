package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const (
	homePattern = "stile-sandbox-*"
	homeLock    = "in-use"
)

// makeHome makes the private folder of the sandbox's keys, data and logs, and the keeper of its processes.
func (s *Sandbox) makeHome(context.Context) error {
	sweep(os.TempDir())
	dir, err := os.MkdirTemp("", homePattern)
	if err != nil {
		return err
	}
	s.onStop(func() error { return os.RemoveAll(dir) })
	if s.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if s.children, err = newChildren(s.dir); err != nil {
		return err
	}
	s.onStop(s.children.close)

	lock := flock.New(s.path(homeLock))
	s.onStop(lock.Close)
	if err := lock.Lock(); err != nil {
		return err
	}
	// Only a folder with this mark is ever swept, so none is between its making and its locking.
	return os.WriteFile(s.path(homeLock+".mark"), nil, 0o600)
}

// sweep deletes the folders of sandboxes that ended with no chance to clean up, as in a power cut.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if ours, _ := filepath.Match(homePattern, entry.Name()); ours && entry.IsDir() && abandoned(dir) {
			_ = os.RemoveAll(dir) // the next start tries again
		}
	}
}

func abandoned(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, homeLock+".mark")); err != nil {
		return false
	}
	lock := flock.New(filepath.Join(dir, homeLock), flock.SetFlag(os.O_RDWR))
	free, err := lock.TryLock()
	return errors.Join(err, lock.Close()) == nil && free
}
