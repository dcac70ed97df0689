// Package pin changes a component's version where a repository holds it, and waits until the change has arrived.
package pin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/helm"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/component"
)

// Edit makes one pass of an editPin step.
func Edit(ctx context.Context, job *act.Job, edit v1alpha1.EditPin) (act.Outcome, error) {
	seen, err := look(ctx, job, edit)
	switch {
	case err != nil:
		return act.Outcome{}, err
	case seen.arrived:
		return act.Done("%s asks for %s", seen.reader, edit.To), nil
	case edit.Via == v1alpha1.ViaCommit && checkpoint(job).Edited: // it is on its way, whatever hinders it now
	case seen.hindrance != "":
		return act.Waiting("%s", seen.hindrance), nil
	// The new chart must not meet the old values, so a commit with only the pin is not made.
	case !canEdit(job, edit) || seen.lacking != "" && edit.Via == v1alpha1.ViaCommit:
		return act.Waiting("%s%s", instruction(job, edit), seen.lacking), nil
	}
	if !checkpoint(job).Edited {
		if err := makeEdit(ctx, job, edit); err != nil {
			return act.Outcome{}, err
		}
	}
	if !owner.Declares(job.Component.Deployer) {
		return awaitMerge(ctx, job, edit)
	}
	outcome := act.Working("%s%s; %s does not ask for %s yet", next(job, edit), seen.lacking, seen.reader, edit.To)
	// A commit arrives whether or not the plan is aborted. Only a step that would never end may still be left.
	outcome.Waiting = edit.Via != v1alpha1.ViaCommit || job.Step.Duration.Deadline == nil
	return outcome, nil
}

func canEdit(job *act.Job, edit v1alpha1.EditPin) bool {
	return (job.Local || edit.Via == v1alpha1.ViaCommit) && job.Checkout != "" && edit.File != ""
}

func checkpoint(job *act.Job) v1alpha1.PinCheckpoint {
	return *cmp.Or(job.Checkpoint.Pin, &v1alpha1.PinCheckpoint{})
}

// A sighting is how a pin stands in the cluster.
type sighting struct {
	reader  string
	arrived bool
	// hindrance keeps the pin from being changed, and lacking has to change with it.
	hindrance, lacking string
}

func look(ctx context.Context, job *act.Job, edit v1alpha1.EditPin) (sighting, error) {
	if !owner.Declares(job.Component.Deployer) {
		installed, err := helm.Deployer{}.Installed(ctx, job)
		arrived := installed != nil && owner.IsVersion(installed.Version, edit.To)
		return sighting{reader: "the release " + job.Component.Name, arrived: arrived}, err
	}
	o, err := owner.Read(ctx, job)
	if o == nil || err != nil {
		return sighting{reader: "the cluster"}, err
	}
	seen := sighting{reader: o.String(), arrived: o.Pins(edit.To)}
	if upgrade := owner.Ahead(job); upgrade != nil {
		seen.hindrance = o.Hindrance(*upgrade)
		lacking, err := o.Lacks(ctx, job, *upgrade)
		if len(lacking) > 0 {
			seen.lacking = ", and with it set " + strings.Join(lacking, ", ") + " as the plan says"
		}
		return seen, err
	}
	return seen, nil
}

// instruction says what a person has to change.
func instruction(job *act.Job, edit v1alpha1.EditPin) string {
	return fmt.Sprintf("change the version of %s from %s to %s in %s",
		job.Component.Name, edit.From, edit.To, cmp.Or(edit.File, "its repository"))
}

// next says how an edit that is made goes on.
func next(job *act.Job, edit v1alpha1.EditPin) string {
	switch made := checkpoint(job); {
	case edit.Via == v1alpha1.ViaEdit:
		return "commit and push " + edit.File
	case made.Commit == "" && made.Branch == "":
		return "the repository has the new pin"
	case edit.Via == v1alpha1.ViaPullRequest:
		return "open a pull request from the branch " + made.Branch + " and merge it"
	default:
		return fmt.Sprintf("pushed %.12s to %s", made.Commit, made.Branch)
	}
}

func makeEdit(ctx context.Context, job *act.Job, edit v1alpha1.EditPin) error {
	made := checkpoint(job)
	save := func() error { return job.Save(ctx, func(c *v1alpha1.Checkpoint) { c.Pin = new(made) }) }
	change := change{job: job, edit: edit}
	var err error
	if edit.Via == v1alpha1.ViaEdit {
		err = change.inCheckout(ctx)
	} else {
		err = change.publish(ctx, func(commit, branch string) error {
			made.Commit, made.Branch = commit, branch
			return save()
		})
	}
	if err == nil && edit.Via == v1alpha1.ViaCommit && readsCheckout(job) {
		err = change.catchUp(ctx)
	}
	if err != nil {
		return err
	}
	made.Edited = true
	return save()
}

// awaitMerge ends the step of a deployer that has no object in the cluster to watch.
func awaitMerge(ctx context.Context, job *act.Job, edit v1alpha1.EditPin) (act.Outcome, error) {
	if edit.Via == v1alpha1.ViaPullRequest {
		change := change{job: job, edit: edit}
		merged, err := change.isUpstream(ctx)
		if err == nil && merged && readsCheckout(job) {
			err = change.catchUp(ctx)
		}
		if err != nil || !merged {
			return act.Outcome{Waiting: true, Message: next(job, edit), Again: askRemoteEvery}, err
		}
	}
	return act.Done("%s has %s", edit.File, edit.To), nil
}

// readsCheckout reports whether a job's deployer takes the pin from the user's files, as helmfile and Terraform do.
func readsCheckout(job *act.Job) bool {
	c := act.Plain(job.Component)
	return !c.Behaviour().Reconciles && c.Deployer != component.K3s
}
