package act

import (
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/deploy"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/render"
)

// A Site is one cluster as the steps of a plan reach it, with the rights that the plan runs with.
type Site struct {
	Config *rest.Config
	// Client is for typed objects, and Cluster for those of any kind. Neither has a cache of objects.
	Client  client.WithWatch
	Cluster *deploy.Cluster
	Means
}

// Means are what a run has outside the cluster.
type Means struct {
	Charts   *chart.Store
	Renderer *render.Renderer
	// AtHand holds charts that are read already, by digest.
	AtHand    map[string]*chart.Chart
	BackupDir string
	// Rehearsed, in a rehearsal, returns the objects that stand for the chart of a component's next upgrade.
	Rehearsed func(v1alpha1.Component) []component.Object
	// Local says that the plan runs for the user of this machine. Only then may it read the paths that it names, edit
	// the files of a checkout or run helmfile.
	Local bool
	// Checkout is a folder in the repository that holds the pins. With it, any run may commit a pin.
	Checkout string
}

// NewSite makes no request.
func NewSite(config *rest.Config, means Means) (site *Site, err error) {
	site = &Site{Config: config, Means: means}
	if site.Client, err = ownapi.NewClient(config); err != nil {
		return nil, err
	}
	site.Cluster, err = deploy.NewCluster(config)
	return site, err
}

// Reader returns the cluster as inventories and checks read it, knowing the kinds that it serves from now on.
func (s *Site) Reader() (*kube.Client, error) { return kube.ForConfig(s.Config) }

// Ref returns a plan's reference as the rest of stile takes it.
func Ref(ref v1alpha1.ObjectRef) component.Ref { return component.Ref(ref) }

// Plain returns a plan's component as the rest of stile takes it, with no chart and no values.
func Plain(c v1alpha1.Component) component.Component {
	plain := component.Component{
		Name: c.Name, Namespace: c.Namespace, Deployer: component.Deployer(c.Deployer),
		Options: component.Options{StorageNamespace: c.StorageNamespace},
	}
	if c.Owner != nil {
		plain.Owner = Ref(*c.Owner)
	}
	return plain
}
