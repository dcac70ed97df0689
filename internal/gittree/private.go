package gittree

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// privateMark is a file in the .git folder of a clone that is stile's own, and no user's.
const privateMark = "stile-private"

// ClonePrivately gets the newest commit of a branch, or of the default one, into a folder of home, and returns its top.
// From then on git works there with home's .gitconfig alone, and with no setting or login of this machine's.
func ClonePrivately(ctx context.Context, home, url, branch string) (root string, err error) {
	root = filepath.Join(home, "clone")
	args := []string{"clone", "--quiet", "--depth=1", "--single-branch", "--no-tags", "--no-recurse-submodules", "--template="}
	if branch != "" {
		args = append(args, "--branch="+branch)
	}
	command := checkout(home).command(ctx, append(args, "--", url, root)...)
	confine(command, home)
	if _, err := output(command); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(root, ".git", privateMark), nil, 0o600); err != nil {
		return "", err
	}
	// A tag is cloned as well, and so is nothing at all.
	if head, err := checkout(root).run(ctx, "rev-parse", "--symbolic-full-name", "HEAD"); err != nil || string(head) == "HEAD" {
		return "", errors.Join(ctx.Err(), ErrNoBranch)
	}
	return root, nil
}

// home returns the folder with the settings of a private clone.
func (c checkout) home() (home string, private bool) {
	_, err := os.Lstat(filepath.Join(string(c), ".git", privateMark))
	return filepath.Dir(string(c)), err == nil
}

// confine leaves a command only what it takes to find programs and to reach a server.
func confine(command *exec.Cmd, home string) {
	command.Env = append([]string{"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1"}, unattended...)
	for _, name := range []string{
		"PATH", "GIT_EXEC_PATH", "TMPDIR", "SYSTEMROOT", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"HTTPS_PROXY", "https_proxy", "http_proxy", "NO_PROXY", "no_proxy",
	} {
		if value, found := os.LookupEnv(name); found {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	command.WaitDelay = 5 * time.Second // git's transport outlives it, and holds its output open
}
