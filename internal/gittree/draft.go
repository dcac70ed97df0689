package gittree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// A Draft is a commit's files in a folder of their own, with an index of their own, to make the next commit from.
type Draft struct {
	// Root is the top of the files.
	Root string

	of          checkout
	base        string
	environment []string
}

// Draft writes a commit's files under an empty folder, as the user's settings and filters would check them out.
func (r *Remote) Draft(ctx context.Context, commit, dir string) (*Draft, error) {
	store, err := r.root.run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	d := &Draft{Root: filepath.Join(dir, "files"), of: r.root, base: commit}
	d.environment = []string{
		"GIT_DIR=" + string(store), "GIT_WORK_TREE=" + d.Root, "GIT_INDEX_FILE=" + filepath.Join(dir, "index"),
		"GIT_LFS_SKIP_SMUDGE=1",
	}
	// The empty .git marks the top for whoever reads the files.
	if err = os.MkdirAll(filepath.Join(d.Root, ".git"), 0o700); err == nil {
		_, err = d.run(ctx, "read-tree", commit)
	}
	if err == nil {
		_, err = d.run(ctx, "checkout-index", "--all")
	}
	return d, err
}

func (d *Draft) run(ctx context.Context, args ...string) (string, error) {
	command := d.of.command(ctx,
		slices.Concat([]string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"}, args)...)
	command.Dir, command.Env = d.Root, append(command.Env, d.environment...)
	said, err := output(command)
	return string(said), err
}

// Commit returns a new commit, on no branch, with the draft's edit of one file. It is the user's, and signed if theirs
// are. Where git knows no user, it is stile's.
func (d *Draft) Commit(ctx context.Context, message, file string) (string, error) {
	if _, err := d.run(ctx, "update-index", "--", file); err != nil {
		return "", err
	}
	tree, err := d.run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "-p", d.base, "-m", message}
	if signs, _ := d.run(ctx, "config", "--type=bool", "commit.gpgSign"); signs == "true" { // unset is an error
		args = append(args, "--gpg-sign")
	}
	if _, err := d.run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		args = append([]string{"-c", "user.name=stile", "-c", "user.email=stile@localhost"}, args...)
	}
	return d.run(ctx, append(args, tree)...)
}
