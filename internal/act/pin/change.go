package pin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/bump"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/gittree"
	"stile.dev/stile/internal/inventory/repository"
)

const (
	// attempts bounds the pushes of one pass that other pushes may win.
	attempts       = 5
	askRemoteEvery = 5 * time.Second
)

// A change is one edit of a job's pin.
type change struct {
	job  *act.Job
	edit v1alpha1.EditPin
}

// prepare works out the edit of the repository at a root and hands it to use, unless the new pin is there already.
func (c change) prepare(ctx context.Context, root string, use func(*bump.Plan) error) (needed bool, err error) {
	tree, err := open(root, c.edit.Folder)
	if err != nil {
		return false, act.Fail("%w", err)
	}
	defer tree.Close()
	options := Reading(c.job.Means)
	declared, err := find(ctx, tree, c.request(options))
	if err != nil {
		return false, giveUp(ctx, err)
	}
	switch file := tree.FromTop(declared.Pin.File); {
	case file != c.edit.File:
		return false, act.Fail("the pin of %s is in %s, and the plan has it in %s", declared.Name, file, c.edit.File)
	case declared.Version == c.edit.To:
		return false, nil
	case declared.Version != c.edit.From:
		return false, act.Fail("%s has %s at %s, and the plan expects %s", file, declared.Name, declared.Version, c.edit.From)
	}
	plan, err := prepare(ctx, tree, options, declared.Component, c.edit.To)
	if err != nil {
		return false, giveUp(ctx, err)
	}
	return true, use(plan)
}

func giveUp(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return act.Fail("%w", err)
}

func (c change) request(options repository.Options) Request {
	live := component.Component{Name: c.job.Component.Name, Namespace: c.job.Component.Namespace}
	if upgrade := owner.Ahead(c.job); upgrade != nil {
		live.Chart = upgrade.Chart.Name
	}
	return Request{Options: options, Component: live, Cluster: c.edit.Cluster}
}

// inCheckout edits the user's own file.
func (c change) inCheckout(ctx context.Context) error {
	root, _, err := split(c.job.Checkout)
	if err == nil {
		_, err = c.prepare(ctx, root, (*bump.Plan).Write)
	}
	return err
}

// catchUp brings a pin that is upstream to the checkout: by its commit where that is all that the checkout lacks,
// so that nothing is left modified.
func (c change) catchUp(ctx context.Context) error {
	remote, err := c.remote(ctx)
	if err != nil {
		return err
	}
	tip, err := remote.Fetch(ctx, remote.Branch)
	if err != nil {
		return err
	}
	remote.Follow(ctx, tip, c.edit.File)
	return c.inCheckout(ctx)
}

func (c change) remote(ctx context.Context) (*gittree.Remote, error) {
	root, _, err := split(c.job.Checkout)
	if err != nil {
		return nil, err
	}
	remote, err := gittree.Upstream(ctx, root)
	if err != nil {
		return nil, giveUp(ctx, err)
	}
	return remote, nil
}

// at looks at the pin in a commit, in a temporary folder, and makes a commit of the edit if it is asked to.
func (c change) at(
	ctx context.Context, remote *gittree.Remote, base string, commit bool,
) (made string, needed bool, err error) {
	dir, err := os.MkdirTemp("", "stile-pin-*")
	if err != nil {
		return "", false, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", false, err
	}
	draft, err := remote.Draft(ctx, base, dir)
	if err != nil {
		return "", false, err
	}
	needed, err = c.prepare(ctx, draft.Root, func(plan *bump.Plan) (err error) {
		if !commit {
			return nil
		}
		if err = plan.Write(); err == nil {
			made, err = draft.Commit(ctx, c.message(plan), c.edit.File)
		}
		return err
	})
	return made, needed, err
}

func (c change) message(plan *bump.Plan) string {
	lines := []string{
		fmt.Sprintf("Move %s from %s to %s", c.job.Component.Name, c.edit.From, c.edit.To), "",
		fmt.Sprintf("Step %s of the update plan %s.", c.job.Step.ID, c.job.Plan.Name),
	}
	for _, other := range plan.Edits[0].Sharing {
		lines = append(lines, "The pin is shared with "+bump.Label(other)+".")
	}
	return strings.Join(lines, "\n") + "\n"
}

// isUpstream reports whether the checkout's upstream branch has the new pin.
func (c change) isUpstream(ctx context.Context) (bool, error) {
	remote, err := c.remote(ctx)
	if err != nil {
		return false, err
	}
	tip, err := remote.Fetch(ctx, remote.Branch)
	if err != nil {
		return false, err
	}
	_, needed, err := c.at(ctx, remote, tip, false)
	return !needed, err
}

// publish commits the edit on top of what the remote has, and pushes it. It calls note before it does.
func (c change) publish(ctx context.Context, note func(commit, branch string) error) error {
	remote, err := c.remote(ctx)
	if err != nil {
		return err
	}
	branch := remote.Branch
	if c.edit.Via == v1alpha1.ViaPullRequest {
		branch = "stile/" + c.job.Plan.Name + "/" + c.job.Step.ID
	}
	var refusal error
	var refusedAt string
	for range attempts {
		base, err := remote.Fetch(ctx, branch)
		isNew := errors.Is(err, gittree.ErrNoBranch) && branch != remote.Branch
		if isNew {
			base, err = remote.Fetch(ctx, remote.Branch)
		}
		switch {
		case err != nil:
			return err
		case base == refusedAt && errors.Is(refusal, gittree.ErrRefused):
			return act.Fail("%s: %w", branch, refusal) // no other push has won, so it is a rule of the server
		case base == refusedAt:
			return refusal
		}
		commit, needed, err := c.at(ctx, remote, base, true)
		if err != nil {
			return err
		}
		if !needed {
			if branch != remote.Branch && !isNew {
				return note(base, branch)
			}
			return nil
		}
		if err := note(commit, branch); err != nil {
			return err
		}
		if refusal, refusedAt = remote.Push(ctx, commit, branch), base; refusal == nil {
			c.job.Journal.Event("PinPushed", fmt.Sprintf("pushed %.12s to %s: %s at %s",
				commit, branch, c.job.Component.Name, c.edit.To))
			return nil
		}
	}
	return refusal
}
