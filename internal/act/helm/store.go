package helm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
)

// historyLimit is the helm program's.
const historyLimit = 10

const holderPrefix = "sh.helm.release.v1."

// A store holds one release's revisions. Helm's own drivers take no context, unpack every revision to find the newest,
// and overwrite what another has written meanwhile.
type store struct {
	client                client.Client
	kind, namespace, name string
}

func storeOf(job *act.Job) store {
	s := store{client.WithFieldOwner(job.Client, "helm"), "Secret", storageNamespace(job), job.Component.Name}
	if job.Component.StorageDriver == "configmap" {
		s.kind = "ConfigMap"
	}
	return s
}

// An entry is what the labels of a revision's holder say of it.
type entry struct {
	metav1.ObjectMeta
	number int
	status common.Status
}

func (e entry) busy() bool { return e.status.IsPending() || e.status == common.StatusUninstalling }

// A history has the newest revision first.
type history []entry

func (h history) exists() bool { return len(h) > 0 && h[0].status != common.StatusUninstalled }

// current returns the revision that Helm would upgrade from: the newest that is deployed, or else the newest.
func (h history) current() entry {
	return h[max(0, slices.IndexFunc(h, func(e entry) bool { return e.status == common.StatusDeployed }))]
}

// upTo returns the revisions with a number no higher than the given one.
func (h history) upTo(number int) history {
	return slices.DeleteFunc(slices.Clone(h), func(e entry) bool { return e.number > number })
}

func (s store) history(ctx context.Context) (h history, err error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(s.kind + "List"))
	if err := s.client.List(ctx, &list,
		client.InNamespace(s.namespace), client.MatchingLabels{"owner": "helm", "name": s.name}); err != nil {
		return nil, fmt.Errorf("reading the release %s: %w", s.name, err)
	}
	for _, item := range list.Items {
		if number, err := strconv.Atoi(item.Labels["version"]); err == nil && strings.HasPrefix(item.Name, holderPrefix) {
			h = append(h, entry{item.ObjectMeta, number, common.Status(item.Labels["status"])})
		}
	}
	slices.SortFunc(h, func(a, b entry) int { return cmp.Compare(b.number, a.number) })
	return h, nil
}

func (s store) holder(meta metav1.ObjectMeta, data []byte) client.Object {
	if s.kind == "ConfigMap" {
		return &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"release": string(data)}}
	}
	return &corev1.Secret{ObjectMeta: meta, Type: "helm.sh/release.v1", Data: map[string][]byte{"release": data}}
}

func contents(holder client.Object) (metav1.ObjectMeta, []byte) {
	if secret, is := holder.(*corev1.Secret); is {
		return secret.ObjectMeta, secret.Data["release"]
	}
	return holder.(*corev1.ConfigMap).ObjectMeta, []byte(holder.(*corev1.ConfigMap).Data["release"])
}

func (s store) refs(h history) (refs []component.Ref) {
	for _, e := range h {
		refs = append(refs, component.Ref{APIVersion: "v1", Kind: s.kind, Namespace: s.namespace, Name: e.Name})
	}
	return refs
}

// read returns a revision that the caller may edit.
func (s store) read(ctx context.Context, e entry) (*revision, error) {
	holder := s.holder(metav1.ObjectMeta{}, nil)
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: e.Name}, holder); err != nil {
		return nil, fmt.Errorf("reading revision %d of the release %s: %w", e.number, s.name, err)
	}
	meta, data := contents(holder)
	r, err := decode(data)
	if err != nil {
		return nil, act.Fail("revision %d of the release %s cannot be read: %w", e.number, s.name, err)
	}
	r.holder, r.Labels = meta, maps.Clone(meta.Labels)
	for _, label := range driver.GetSystemLabels() {
		delete(r.Labels, label)
	}
	return r, nil
}

// summaries holds the revisions that were last summed up, by their holder's UID and resource version.
var summaries = lru.New(64)

// summary returns a revision without its chart and hooks, which others share.
func (s store) summary(ctx context.Context, e entry) (*revision, error) {
	if known, found := summaries.Get(string(e.UID) + e.ResourceVersion); found {
		return known.(*revision), nil
	}
	r, err := s.read(ctx, e)
	if err == nil {
		r.Chart, r.Hooks = nil, nil
		summaries.Add(string(r.holder.UID)+r.holder.ResourceVersion, r)
	}
	return r, err
}

// write stores a revision, unless another has written it since it was read.
func (s store) write(ctx context.Context, r *revision) error {
	data, err := r.encode()
	if err != nil {
		return err
	}
	meta, isNew := *r.holder.DeepCopy(), r.holder.UID == ""
	meta.Namespace, meta.Name = s.namespace, fmt.Sprintf("%s%s.v%d", holderPrefix, s.name, r.Version)
	meta.Labels = map[string]string{
		"owner": "helm", "name": s.name, "status": r.Info.Status.String(), "version": strconv.Itoa(r.Version),
		"modifiedAt": strconv.FormatInt(time.Now().Unix(), 10),
	}
	maps.Copy(meta.Labels, r.Labels)
	holder := s.holder(meta, data)
	if isNew {
		err = s.client.Create(ctx, holder)
	} else {
		err = s.client.Update(ctx, holder)
	}
	if err != nil {
		return fmt.Errorf("storing revision %d of the release %s: %w", r.Version, s.name, err)
	}
	r.holder, _ = contents(holder)
	return nil
}

// add stores the revision that follows a history. A history that is longer than Helm's limit was meant to be, so only
// one that is at the limit loses its oldest revision, and never the one that is gone back to.
func (s store) add(ctx context.Context, h history, r *revision) error {
	if len(h) == historyLimit {
		for _, e := range slices.Backward(h) {
			if e.number != h.current().number && e.number != r.Info.RollbackRevision {
				if err := s.remove(ctx, history{e}); err != nil {
					return err
				}
				break
			}
		}
	}
	return s.write(ctx, r)
}

// remove deletes revisions, the newest last.
func (s store) remove(ctx context.Context, h history) error {
	for _, e := range slices.Backward(h) {
		if err := s.client.Delete(ctx, s.holder(e.ObjectMeta, nil)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting revision %d of the release %s: %w", e.number, s.name, err)
		}
	}
	return nil
}

// supersede marks the deployed revisions of a history as followed by another.
func (s store) supersede(ctx context.Context, h history) error {
	for _, e := range h {
		if e.status != common.StatusDeployed {
			continue
		}
		r, err := s.read(ctx, e)
		if err != nil {
			return err
		}
		r.Info.Status = common.StatusSuperseded
		if err := s.write(ctx, r); err != nil {
			return err
		}
	}
	return nil
}
