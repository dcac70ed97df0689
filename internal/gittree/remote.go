package gittree

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"strings"

	"stile.dev/stile/internal/secret"
)

// The ways in which a remote says no.
var (
	ErrNoBranch = errors.New("the remote has no such branch")
	ErrRefused  = errors.New("the push was refused")
)

// A Remote is the upstream of a checkout's branch. Using it leaves the checkout's files, index and branches alone.
type Remote struct {
	root checkout
	name string
	// Branch is the remote's name for the branch.
	Branch string
}

// Upstream returns what the checkout at root pulls from.
func Upstream(ctx context.Context, root string) (*Remote, error) {
	c := checkout(root)
	head, err := c.run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if _, silent := errors.AsType[*exec.ExitError](err); silent {
		return nil, fmt.Errorf("%s is on no branch; check out the one that the cluster follows", root)
	} else if err != nil {
		return nil, err
	}
	upstream, err := c.run(ctx, "for-each-ref", "--format=%(upstream:remotename)%00%(upstream:remoteref)", string(head))
	if err != nil {
		return nil, err
	}
	name, ref, _ := strings.Cut(string(upstream), "\x00")
	if name == "" || name == "." {
		return nil, fmt.Errorf("the branch %s of %s has no upstream; set one with git branch --set-upstream-to",
			strings.TrimPrefix(string(head), "refs/heads/"), root)
	}
	return &Remote{root: c, name: name, Branch: strings.TrimPrefix(ref, "refs/heads/")}, nil
}

// Fetch returns the newest commit of one of the remote's branches, and gets its objects.
func (r *Remote) Fetch(ctx context.Context, branch string) (string, error) {
	ref := "refs/heads/" + branch
	listing, err := r.root.run(ctx, "ls-remote", "--", r.name, ref)
	if err != nil {
		return "", r.root.withoutLogin(ctx, err.Error())
	}
	for line := range strings.SplitSeq(string(listing), "\n") {
		commit, found := strings.CutSuffix(line, "\t"+ref)
		if !found {
			continue
		}
		if _, err := r.root.run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc",
			"--no-recurse-submodules", "--refmap=", "--", r.name, ref); err != nil {
			return "", r.root.withoutLogin(ctx, err.Error())
		}
		return commit, nil
	}
	return "", fmt.Errorf("%w: %s", ErrNoBranch, branch)
}

// Push moves a branch of the remote to a commit, and never by force. The user's pre-push hook runs.
func (r *Remote) Push(ctx context.Context, commit, branch string) error {
	output, err := r.root.command(ctx, "push", "--porcelain", "--no-follow-tags", "--no-recurse-submodules",
		"--", r.name, commit+":refs/heads/"+branch).CombinedOutput()
	switch said := strings.Join(strings.Fields(strings.ReplaceAll(string(output), commit+":", "")), " "); {
	case err == nil:
		return nil
	case strings.Contains(said, "rejected]"):
		return fmt.Errorf("%w: %w", ErrRefused, r.root.withoutLogin(ctx, said))
	default:
		return fmt.Errorf("git push: %w: %w", err, r.root.withoutLogin(ctx, said))
	}
}

// withoutLogin takes out of git's words what a server may have repeated: the logins in git's settings and, since one
// from a credential helper is not among those, whatever looks like a token.
func (c checkout) withoutLogin(ctx context.Context, words string) error {
	secrets := secret.Tokens(words)
	settings, _ := c.run(context.WithoutCancel(ctx), "config", "--get-regexp", `^(remote|url|http)\.`) // it fails for none
	for _, match := range loginInSettings.FindAllStringSubmatch(string(settings), -1) {
		login, header := match[1], match[2]
		if plain, err := url.PathUnescape(login); err == nil {
			secrets = append(secrets, passwordOf(login), passwordOf(plain), base64.StdEncoding.EncodeToString([]byte(plain)))
		}
		basic, _ := base64.StdEncoding.DecodeString(header) // a bearer's token is known as written
		secrets = append(secrets, header, passwordOf(string(basic)))
	}
	return errors.New(secret.Of(secrets...).Hide(words))
}

var loginInSettings = regexp.MustCompile(`(?im)https?://([^/\s]*)@|extraheader [^:\n]+: *(?:basic |bearer |token )?(.+)$`)

// passwordOf takes a login with no password for a token.
func passwordOf(login string) string {
	user, password, _ := strings.Cut(login, ":")
	return cmp.Or(password, user)
}

// Follow moves the checkout's branch on to a commit, if that differs in nothing but one file, and nothing of the
// user's is in the way. Otherwise it does nothing.
func (r *Remote) Follow(ctx context.Context, commit, file string) {
	changed, err := r.root.run(ctx, "diff-tree", "-r", "-z", "--name-only", "HEAD", commit)
	if err == nil && string(changed) == file+"\x00" {
		_, _ = r.root.run(ctx, "merge", "--ff-only", "--no-autostash", "--quiet", commit) // it refuses harmlessly
	}
}
