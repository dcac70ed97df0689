package owner

import (
	"context"
	"slices"
	"strings"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
)

// Spare marks a live object so that the deployer of a job's component does not prune it on the way back.
func Spare(ctx context.Context, job *act.Job, live component.Object) error {
	mark := act.Plain(job.Component).Behaviour().Keep
	if live.Has(mark) {
		return nil
	}
	// Argo CD's annotation lists other options too.
	var options []string
	if mark == component.ArgoKeep {
		options = slices.DeleteFunc(live.AnnotationList(mark.Key), func(o string) bool {
			return strings.HasPrefix(o, "Prune=")
		})
	}
	if err := Update(ctx, job, Annotated(live, mark.Key, strings.Join(append(options, mark.Value), ","))); err != nil {
		return err
	}
	job.Journal.Event("ObjectKept", "marked "+live.String()+" as kept, so that the rollback does not delete it")
	return nil
}
