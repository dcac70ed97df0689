package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/ownapi"
)

const (
	// requestLimit keeps a connection that has silently died from holding a Worker up.
	requestLimit = 30 * time.Second
	// How long a cluster may stay silent. A dry run may wait half a minute for a webhook.
	lookSilence   = 15 * time.Second
	assessSilence = 40 * time.Second
	runSilence    = 2 * time.Minute
)

var (
	errOtherCluster = errors.New("it leads to another cluster than the one that the attempt was begun on")
	errForbidden    = &Denied{"Forbidden", "The credentials may not read the namespace kube-system, which identifies the cluster."}
	// errNoAccess says nothing of the cluster.
	errNoAccess = errors.New("the way to the cluster cannot be read")
)

// A visit is one connection to a cluster, for a look, an assessment or a turn of a plan. Nothing of it is kept.
type visit struct {
	Access
	site       *act.Site
	connection *kube.Client
	// id is the UID of the cluster's kube-system namespace.
	id     string
	hangUp context.CancelCauseFunc
	remove func() error
}

// visitToRead returns a context that ends at the first request which is not answered, with that as its cause. So a hung
// cluster costs one wait, and nothing is concluded from half of its answers.
func (w *Worker) visitToRead(
	ctx context.Context, cluster *v1alpha1.FleetCluster, silence time.Duration,
) (context.Context, *visit, error) {
	ctx, hangUp := context.WithCancelCause(ctx)
	v := &visit{hangUp: hangUp}
	if err := w.connect(ctx, v, cluster, silence, hangUp); err != nil {
		defer v.close()
		return nil, nil, cmp.Or(context.Cause(ctx), err)
	}
	return ctx, v, nil
}

// visitToRun outlasts outages, which a run rides out, and its context, after which a run still gives up the Lease.
func (w *Worker) visitToRun(ctx context.Context, cluster *v1alpha1.FleetCluster) (*visit, error) {
	open, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	v := &visit{hangUp: hangUp}
	defer context.AfterFunc(ctx, func() { hangUp(nil) })()
	if err := w.connect(open, v, cluster, runSilence, func(error) {}); err != nil {
		v.close()
		return nil, err
	}
	return v, nil
}

func (w *Worker) connect(
	open context.Context, v *visit, cluster *v1alpha1.FleetCluster, silence time.Duration, fault func(error),
) (err error) {
	ctx, cancel := context.WithTimeout(open, requestLimit)
	defer cancel()
	if v.Access, err = w.reach(ctx, cluster); err != nil {
		return err
	}
	config, err := overLine(open, v.Config, silence, fault)
	if err == nil {
		v.site, err = act.NewSite(config, act.Means{Renderer: w.Renderer.Visit(), BackupDir: v.BackupDir})
	}
	if err != nil {
		return &Denied{"InvalidKubeconfig", fmt.Sprintf("The credentials cannot be used: %v.", err)}
	}
	if v.Own == nil {
		v.Own = v.site.Client
	}
	var system corev1.Namespace
	if v.connection, err = v.site.Reader(); err == nil {
		err = v.connection.Get(ctx, kube.Core("Namespace"), "", metav1.NamespaceSystem, &system)
	}
	// A finding's commands are read on the hub, and must not run there.
	if err == nil && cluster.Spec.Mode != v1alpha1.Local {
		v.connection.Context = cluster.Name
	}
	switch v.id = string(system.UID); {
	case apierrors.IsForbidden(err):
		return errForbidden
	case err != nil:
		return outage{err}
	case cluster.Status.Attempt.Underway() && cluster.Status.Facts != nil && cluster.Status.Facts.ID != v.id:
		return errOtherCluster
	}
	return nil
}

func (w *Worker) reach(ctx context.Context, cluster *v1alpha1.FleetCluster) (Access, error) {
	access, err := w.Reach(ctx, cluster)
	_, denied := errors.AsType[*Denied](err)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	switch {
	case err == nil:
		w.access, w.accessOf = access, cluster.Generation
		return access, nil
	case denied && !w.leaving:
		w.accessOf = 0
		return access, err
	case w.accessOf == cluster.Generation:
		return w.access, nil
	}
	return access, fmt.Errorf("%w: %w", errNoAccess, err)
}

// equip adds what planning and running take, beyond the cluster.
func (w *Worker) equip(ctx context.Context, v *visit) error {
	logins, err := Logins(ctx, v.site.Client, cmp.Or(v.Account, kube.ClaimsOf(v.Config.BearerToken).Account))
	if err != nil {
		return err
	}
	v.site.Charts = chart.NewStore(chart.StoreOptions{
		Confined: true, CAFile: w.CAFile, Logins: logins, Trust: w.Trust, Shelf: w.crew.shelf,
	})
	if v.Checkout != nil && v.remove == nil {
		v.site.Checkout, v.remove, err = v.Checkout(ctx)
	}
	return err
}

func (v *visit) planKey(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: cmp.Or(v.Account.Namespace, ownapi.Namespace), Name: name}
}

func (v *visit) close() {
	v.hangUp(nil)
	if v.remove != nil {
		_ = v.remove() // it is a temporary folder
	}
}
