package fix

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/util/retry"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/reach"
)

const (
	writesAtOnce = 16
	// defaultPageSize is also the most objects that a resumed migration writes a second time.
	defaultPageSize = 500
	// passLength is how long pages are written before the run gets to look at the step again.
	passLength = 20 * time.Second
)

var pageSize int64 = defaultPageSize

// rewrite writes a CRD's objects again, a page at a time, from where the checkpoint says. The checkpoint moves past a
// page only when all of it is written. Objects that are made meanwhile are in the new version anyway.
func (p *pass) rewrite(ctx context.Context, definition crd.CRD) (written int64, _ act.Outcome, _ error) {
	if !reach.Established(definition) {
		return 0, act.Outcome{Done: true}, nil
	}
	resource, err := reach.Instances(definition)
	if err != nil {
		return 0, act.Outcome{}, err
	}
	client := p.cluster.Heads(resource)
	for start := time.Now(); ; {
		page, err := p.nextPage(ctx, client)
		if err == nil {
			err = writePage(ctx, client, page.Items)
		}
		if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
			// Every object is readable in either version, so the plan can be aborted here.
			return 0, act.Waiting("migrating %s: %s", definition.Name, p.censor.Clean(err.Error())), nil
		} else if err != nil {
			return 0, act.Outcome{}, err
		}
		if written = p.saved.Objects + int64(len(page.Items)); page.Continue == "" {
			return written, act.Outcome{Done: true}, nil
		}
		if err := p.save(ctx, func(c *v1alpha1.FixCheckpoint) { c.Objects, c.Continue = written, page.Continue }); err != nil {
			return 0, act.Outcome{}, err
		}
		progress := fmt.Sprintf("migrating %s: %s done", definition.Name, objects(written))
		if page.RemainingItemCount != nil {
			progress += fmt.Sprintf(", about %d to go", *page.RemainingItemCount)
		}
		if time.Since(start) > passLength {
			return 0, act.Outcome{Message: progress, Again: time.Millisecond}, nil
		}
		p.Journal.Say(progress)
	}
}

func (p *pass) nextPage(ctx context.Context, client metadata.Getter) (*metav1.PartialObjectMetadataList, error) {
	page, err := client.List(ctx, metav1.ListOptions{Limit: pageSize, Continue: p.saved.Continue})
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || p.saved.Continue == "" || !apierrors.IsResourceExpired(err) && !apierrors.IsBadRequest(err) {
		return page, err
	}
	// A token that has expired is mostly answered with one for the same place in today's list.
	if p.saved.Continue = status.ErrStatus.Continue; p.saved.Continue == "" {
		p.saved.Objects = 0
	}
	return client.List(ctx, metav1.ListOptions{Limit: pageSize, Continue: p.saved.Continue})
}

func writePage(ctx context.Context, client metadata.Getter, page []metav1.PartialObjectMetadata) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writesAtOnce)
	for i := range page {
		group.Go(func() error {
			if err := writeAgain(ctx, client.Namespace(page[i].Namespace), page[i].Name); err != nil {
				return fmt.Errorf("%s cannot be written: %w", nameOf(&page[i]), err)
			}
			return nil
		})
	}
	return group.Wait()
}

// writeAgain sends an empty patch. The API server applies it to the object as it is then, so no one's change is lost,
// and stores the result if its encoding differs from what is stored, which it does in another version.
func writeAgain(ctx context.Context, client metadata.ResourceInterface, name string) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		_, err := client.Patch(ctx, name, types.MergePatchType, []byte("{}"),
			metav1.PatchOptions{FieldManager: ownapi.FieldManager})
		return err
	})
	if apierrors.IsNotFound(err) {
		// A webhook, or a namespace that is gone, can give that answer for an object that is still stored.
		if _, again := client.Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(again) {
			return nil
		}
	}
	return err
}
