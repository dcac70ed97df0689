// Package gittree reads the files of a Git commit, and pushes an edit of them, without checking it out.
package gittree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Root returns the top folder of the checkout that an absolute path lies in.
func Root(dir string) (root string, found bool) {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// A checkout is a folder to run git in. Reading runs only plumbing, which calls no hook, filter or pager.
type checkout string

var unattended = []string{"GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}

func (c checkout) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	command.Dir = string(c)
	command.Env = append(os.Environ(), unattended...)
	if home, private := c.home(); private {
		confine(command, home)
	}
	return command
}

func (c checkout) run(ctx context.Context, args ...string) ([]byte, error) {
	return output(c.command(ctx, args...))
}

func output(command *exec.Cmd) ([]byte, error) {
	printed, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, fmt.Errorf("git: %s", strings.Join(strings.Fields(strings.TrimPrefix(string(exit.Stderr),
			"fatal: ")), " "))
	}
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("the git program is needed, and is not on PATH")
	}
	return bytes.TrimSuffix(printed, []byte("\n")), err
}

// resolve returns the tree that a ref names, or says how to get the ref.
func (c checkout) resolve(ctx context.Context, ref string) (string, error) {
	if id, err := c.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{tree}"); err == nil {
		return string(id), nil
	}
	shallow, err := c.run(ctx, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return "", err
	}
	if string(shallow) == "true" {
		return "", fmt.Errorf("%q is not in this shallow clone; fetch the history with \"git fetch --unshallow\" "+
			"and the branch, or clone with fetch-depth: 0 (GitHub Actions) or GIT_DEPTH: 0 (GitLab CI)", ref)
	}
	if _, err := c.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", "origin/"+ref); err == nil {
		return "", fmt.Errorf("this repository has no ref %q; did you mean git:origin/%s?", ref, ref)
	}
	return "", fmt.Errorf("this repository has no branch, tag or commit %q; check the name, or run \"git fetch\"", ref)
}

// Locate returns the top of the checkout that a folder lies in, and the folder's name from there, with slashes. A
// folder outside any checkout is its own top.
func Locate(dir string) (root, folder string, inCheckout bool, err error) {
	absolute, err := filepath.Abs(dir)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return "", "", false, err
	}
	if root, inCheckout = Root(absolute); !inCheckout {
		root = absolute
	}
	folder, err = filepath.Rel(root, absolute)
	return root, filepath.ToSlash(folder), inCheckout, err
}
