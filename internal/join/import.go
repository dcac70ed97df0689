package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/kube"
)

// reachedAtOnce is high because each is a different cluster, and a dead one keeps its place until it times out.
const reachedAtOnce = 64

// A Candidate is a cluster that a kubeconfig, Cluster API or Argo CD knows.
type Candidate struct {
	// Name is the one that it would have in the fleet, and Source the one that it is known by.
	Name, Source string
	// Skipped says why it is not imported, and Joining is set otherwise.
	Skipped error
	Joining *Joining

	// context is the user's way to it. Otherwise origin names the object that kubeconfig comes from.
	context    *kube.Options
	origin     string
	kubeconfig []byte
	// namespace and secret are where the hub has that kubeconfig already.
	namespace string
	secret    *v1alpha1.KubeconfigRef
	member    *Side
	unreached error
}

// Contexts returns a candidate for each context of a kubeconfig.
func Contexts(options kube.Options) (candidates []*Candidate, err error) {
	names, err := options.Contexts()
	for _, name := range names {
		candidates = append(candidates, &Candidate{
			Name: NameFor(name), Source: name, context: &kube.Options{Kubeconfig: options.Kubeconfig, Context: name},
		})
	}
	return candidates, err
}

// PrepareImport sets Joining or Skipped of each candidate. It asks each cluster which one it is, and changes nothing.
func (h *Hub) PrepareImport(ctx context.Context, candidates []*Candidate, r Request) error {
	if _, _, err := wave(h.Fleets, r.Fleet, r.Wave); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(reachedAtOnce)
	for _, c := range candidates {
		if c.Skipped == nil {
			group.Go(func() error { c.reach(ctx); return nil })
		}
	}
	_ = group.Wait() // each keeps its own error
	// Later candidates are held against the earlier ones too.
	planned := *h
	planned.Clusters = slices.Clone(h.Clusters)
	for _, c := range candidates {
		if c.Skipped != nil {
			continue
		}
		if r.Name = c.Name; c.context != nil {
			c.Joining, c.Skipped = planned.prepareContext(ctx, c, r)
		} else {
			c.Joining, c.Skipped = planned.prepareStored(ctx, c, r.Place)
		}
		if c.Skipped == nil && !c.Joining.Again() {
			planned.Clusters = append(planned.Clusters, c.Joining.Cluster)
		}
	}
	return ctx.Err()
}

func (c *Candidate) reach(ctx context.Context) {
	if c.context != nil {
		connection, err := kube.Connect(*c.context)
		if c.Skipped = err; err == nil {
			c.member, c.Skipped = Identify(ctx, connection)
		}
		return
	}
	config, err := kube.FromKubeconfig(c.kubeconfig)
	if errors.Is(err, kube.ErrNeedsProgram) {
		err = errNeedsProgram
	}
	if c.Skipped = err; err != nil {
		return
	}
	connection, err := kube.ForConfig(config)
	if c.unreached = err; err == nil {
		c.member, c.unreached = Identify(ctx, connection)
	}
}

var errNeedsProgram = fmt.Errorf("%w, which the hub does not run; get a context for it, and use stile fleet join", kube.ErrNeedsProgram)

func (h *Hub) prepareContext(ctx context.Context, c *Candidate, r Request) (*Joining, error) {
	if before, err := earlier(h.State, h.ID, c.member.ID, r.Place); before != nil || err != nil {
		return nil, cmp.Or(err, taken(before))
	}
	return h.Prepare(ctx, c.member, r)
}

func taken(by *v1alpha1.FleetCluster) error {
	if by == nil {
		return nil
	}
	return fmt.Errorf("the hub has %s already", fleet.Key(by))
}

// prepareStored takes a kubeconfig as it is. Of a cluster that was imported before, it renews only that.
func (h *Hub) prepareStored(ctx context.Context, c *Candidate, p Place) (*Joining, error) {
	id := ""
	if c.member != nil {
		id = c.member.ID
	}
	switch before, err := earlier(h.State, h.ID, id, p); {
	case err != nil:
		return nil, err
	case before == nil:
		p.Namespace = c.namespace
	case before.Annotations[originAnnotation] != c.origin || before.Spec.Mode != v1alpha1.Push:
		return nil, taken(before)
	default:
		p = Place{Name: p.Name}
	}
	j, err := h.begin(ctx, id, p)
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&j.Cluster.ObjectMeta, originAnnotation, c.origin)
	if j.Cluster.Spec.Kubeconfig = c.secret; c.secret == nil {
		j.addKubeconfig(c.kubeconfig)
	}
	j.allowSecrets()
	if c.unreached != nil {
		j.note("Whether it has joined under another name is not known: %v.", c.unreached)
	}
	return j, nil
}
