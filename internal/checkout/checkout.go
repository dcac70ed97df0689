// Package checkout makes the hub a private, temporary clone of a cluster's Git repository. Someone else has written the
// address, the login and the files, so none of them may run a program or reach anything of the hub's.
package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/gittree"
)

const cloneTimeout = 3 * time.Minute

// ErrLogin says that the server refuses the login, or wants one.
var ErrLogin = errors.New("the server refuses the login, or wants one")

// A Checkout is the newest commit of a branch, on which gittree can commit and push.
type Checkout struct {
	// Dir is the folder that the cluster names, or else the repository's top.
	Dir string

	// home holds the login, beside the clone and so out of its files' reach.
	home string
}

// Check reports what is wrong with a repository's address, branch, folder or login. It makes no request.
func Check(git v1alpha1.GitRepository, secret map[string][]byte) error {
	_, err := settle(git, secret, "")
	return err
}

// Open clones a repository with the login in a Secret's data, which has the keys that Flux reads.
func Open(ctx context.Context, git v1alpha1.GitRepository, secret map[string][]byte) (*Checkout, error) {
	home, err := os.MkdirTemp("", "stile-git-*")
	if err != nil {
		return nil, fmt.Errorf("a clone needs a folder to write in, which TMPDIR names: %w", err)
	}
	c := &Checkout{home: home}
	if err := c.fill(ctx, git, secret); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close deletes the clone and the login.
func (c *Checkout) Close() error { return os.RemoveAll(c.home) }

func (c *Checkout) fill(ctx context.Context, git v1alpha1.GitRepository, secret map[string][]byte) error {
	home, err := filepath.Abs(c.home)
	if err == nil {
		home, err = filepath.EvalSymlinks(home)
	}
	if err != nil {
		return err
	}
	s, err := settle(git, secret, home)
	if err != nil {
		return err
	}
	for _, program := range s.programs {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("the mode GitOps needs the program %s, which is not on PATH; use an image that has it", program)
		}
	}
	if err := s.write(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, cloneTimeout, fmt.Errorf("it took more than %s", cloneTimeout))
	defer cancel()
	root, err := gittree.ClonePrivately(ctx, home, git.URL, git.Branch)
	if err != nil {
		return fmt.Errorf("cannot clone %s: %w", git.URL, cmp.Or(context.Cause(ctx), explain(err, git.Branch, s.secrets)))
	}
	c.Dir, err = folderIn(root, git.Folder)
	return err
}

// explain words git's failure the same each time, and without a secret that the server may have repeated.
func explain(err error, branch string, secrets []string) error {
	said := err.Error()
	for _, secret := range secrets {
		said = strings.ReplaceAll(said, secret, "…")
	}
	has := func(words string) bool { return strings.Contains(said, words) }
	switch {
	case errors.Is(err, gittree.ErrNoBranch), has("not found in upstream"):
		return fmt.Errorf("%w: %s", gittree.ErrNoBranch, cmp.Or(branch, "its default"))
	case has("could not read Username"), has("returned error: 403"), has("Permission denied ("):
		return ErrLogin
	case has("Host key verification failed"):
		return errors.New("the server's key is not in known_hosts")
	case has("returned error: 30"):
		return errors.New("the server redirects, which is not followed; give the final address, which may end in .git")
	}
	return errors.New(elapsed.ReplaceAllString(said, ""))
}

var elapsed = regexp.MustCompile(` after \d+ (ms|milliseconds)`)

func folderIn(root, folder string) (string, error) {
	dir, err := filepath.EvalSymlinks(filepath.Join(root, filepath.FromSlash(folder)))
	if err == nil {
		if inside, err := filepath.Rel(root, dir); err == nil && isOwnFolder(filepath.ToSlash(inside)) {
			if info, err := os.Stat(dir); err == nil && info.IsDir() {
				return dir, nil
			}
		}
	}
	// One answer for all, so that a link cannot ask what the hub's disk has.
	return "", fmt.Errorf("the repository has no folder %q", folder)
}
