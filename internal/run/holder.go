package run

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
)

// A Holder is this process as a Lease names it. It keeps a file locked for as long as it lives, so that the next run
// on this machine knows at once that it was killed.
type Holder struct {
	Name string
	dir  string
	lock *flock.Flock
}

// NewHolder keeps its file in a folder. Where it cannot, the next run waits for the Lease to run out.
func NewHolder(dir string) *Holder {
	who, token := "someone", strings.ToLower(rand.Text()[:8])
	if current, err := user.Current(); err == nil {
		who = current.Username
	}
	host, _ := os.Hostname() // the token tells holders apart
	h := &Holder{Name: fmt.Sprintf("%s@%s (pid %d, run %s)", who, host, os.Getpid(), token), dir: dir}
	if os.MkdirAll(dir, 0o700) == nil {
		h.lock = flock.New(h.file(h.Name))
		if locked, _ := h.lock.TryLock(); !locked {
			h.Close()
		}
	}
	return h
}

var runToken = regexp.MustCompile(`@(.*) \(pid \d+, run ([a-z2-7]{8})\)$`)

// file returns the lock file of a holder on this machine, or "". A shared home may not share its locks.
func (h *Holder) file(holder string) string {
	host, _ := os.Hostname()
	if match := runToken.FindStringSubmatch(holder); match != nil && match[1] == host {
		return filepath.Join(h.dir, match[2]+".lock")
	}
	return ""
}

// IsDead reports whether another holder has left its file behind, unlocked.
func (h *Holder) IsDead(holder string) bool {
	file := h.file(holder)
	if _, err := os.Stat(file); err != nil {
		return false
	}
	lock := flock.New(file)
	defer lock.Close()
	locked, _ := lock.TryLock()
	return locked
}

// Close removes its file.
func (h *Holder) Close() {
	if h.lock != nil {
		_ = os.Remove(h.lock.Path())
		_ = h.lock.Close()
	}
}
