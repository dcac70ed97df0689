package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"stile.dev/stile/internal/component"
)

// ErrNotOwned is Helm's refusal of an object that exists outside the release.
var ErrNotOwned = errors.New("exists and cannot be imported into the current release")

// helmGlobals guards what Helm takes from package variables: the field manager's name and the default logger.
var helmGlobals sync.RWMutex

func init() { kube.ManagedFieldsManager = string(component.Helm) }

// AsHelm has Helm's client sign its writes as the helm program does, until done is called.
func AsHelm() (done func()) {
	helmGlobals.RLock()
	return helmGlobals.RUnlock
}

// HelmConfiguration returns what Helm's SDK needs to work in a namespace, with releases stored by the named driver.
func (c *Cluster) HelmConfiguration(namespace, storage, driver string) (*action.Configuration, error) {
	config := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	return config, config.Init(getter{c, namespace}, storage, driver)
}

// withHelm runs one of Helm's actions for a release. The action must not be given the context: a cancelled one makes
// Helm return while it goes on applying. The client stops between objects instead.
func (c *Cluster) withHelm(ctx context.Context, r Release, act func(*action.Configuration) error) error {
	helmGlobals.Lock()
	defer helmGlobals.Unlock()
	defer func(usual string) { kube.ManagedFieldsManager = usual }(kube.ManagedFieldsManager)
	kube.ManagedFieldsManager = r.Behaviour().FieldManager
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))

	config, err := c.HelmConfiguration(r.Namespace, cmp.Or(r.Options.StorageNamespace, r.Namespace), "secret")
	if err != nil {
		return err
	}
	client := &helmClient{Interface: config.KubeClient, ctx: ctx, cluster: c}
	config.KubeClient = client
	switch err := act(config); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		return nil
	case len(client.refusals) > 0:
		return r.rename(client.refusals)
	default:
		return cmp.Or(c.culprits(r, err).orNil(), err)
	}
}

// culprits finds the objects behind a failure that came before Helm had sent anything.
func (c *Cluster) culprits(r Release, failure error) (refusals Refusals) {
	words := failure.Error()
	for _, object := range r.Objects {
		if slices.ContainsFunc(refusals, func(known Refusal) bool { return known.Object.Key() == object.Key() }) {
			continue
		}
		if _, err := c.Resource(object.Ref); meta.IsNoMatchError(err) && strings.Contains(words, err.Error()) {
			refusals.note(object.Ref, err)
		}
		for _, namespace := range []string{object.Namespace, ""} {
			notOwned := fmt.Sprintf(" %s %q in namespace %q %s", object.Kind, object.Name, namespace, ErrNotOwned)
			if strings.Contains(words, notOwned) {
				refusals.note(object.Ref, ErrNotOwned)
				break
			}
		}
	}
	return refusals
}

// rename gives refused objects the references that they have in the release. They differ for a cluster-scoped custom
// kind, which a render without its CRD takes to be namespaced.
func (r Release) rename(refusals Refusals) Refusals {
	for i, refusal := range refusals {
		for _, object := range r.Objects {
			if refused := refusal.Object; refused.Namespace == "" && object.Name == refused.Name &&
				object.Is(refused.Group(), refused.Kind) {
				refusals[i].Object = object.Ref
			}
		}
	}
	return refusals
}

// HandOver marks a live object as a member of a component's Helm release.
func (c *Cluster) HandOver(ctx context.Context, ref component.Ref, to component.Component) error {
	resource, err := c.NearestResource(ref)
	if err != nil {
		return err
	}
	patch := fmt.Sprintf(`{"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"},
		"annotations": {"meta.helm.sh/release-name": %q, "meta.helm.sh/release-namespace": %q}}}`, to.Name, to.Namespace)
	_, err = resource.Patch(ctx, ref.Name, types.MergePatchType, []byte(patch),
		metav1.PatchOptions{FieldManager: to.Behaviour().FieldManager})
	return err
}

// serverSide returns Helm's --server-side setting for an upgrade or a rollback.
func serverSide(behaviour component.Behaviour) string {
	switch behaviour.Apply {
	case component.ServerSide:
		return "true"
	case component.AsLastRevision:
		return "auto"
	default:
		return "false"
	}
}

// forces says whether to force conflicts, which Helm refuses to be asked under client-side apply.
func forces(from, to component.Behaviour) bool {
	setting := serverSide(to)
	return to.Forces && (setting == "true" || setting == "auto" && serverSide(from) != "false")
}

// getter gives Helm this cluster, and keeps it from the user's kubeconfig.
type getter struct {
	cluster   *Cluster
	namespace string
}

func (g getter) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(g.cluster.config), nil }

func (g getter) ToRESTMapper() (meta.RESTMapper, error) { return g.cluster.mapper, nil }

func (g getter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return g.cluster.discovery, nil
}

func (g getter) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	overrides := &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: g.namespace}}
	return clientcmd.NewDefaultClientConfig(*clientcmdapi.NewConfig(), overrides)
}
