package component

import "slices"

// A Deployer is what installs a component.
type Deployer string

// The deployers.
const (
	Helm       Deployer = "helm"
	Helmfile   Deployer = "helmfile"
	Flux       Deployer = "flux"
	ArgoCD     Deployer = "argocd"
	ArgoCDHelm Deployer = "argocd-helm"
	Terraform  Deployer = "terraform"
	Fleet      Deployer = "fleet"
	Kustomize  Deployer = "kustomize"
	K3s        Deployer = "k3s"
)

// Deployers lists every deployer.
var Deployers = []Deployer{Helm, Helmfile, Flux, ArgoCD, ArgoCDHelm, Terraform, Fleet, Kustomize, K3s}

// Known reports whether d is one of Deployers.
func (d Deployer) Known() bool { return slices.Contains(Deployers, d) }

// Options are a component's settings that change what its deployer does. The zero value means "not told".
type Options struct {
	// CRDs is Flux's upgrade.crds, or CRDsIgnored for Argo CD's skipCrds.
	CRDs CRDPolicy
	// SkipInstallCRDs leaves crds/ out of an install too.
	SkipInstallCRDs bool
	Apply           ApplyMode
	// Prune is Argo CD's automated pruning.
	Prune *bool
	// TakeOwnership overrides whether objects that already exist are adopted.
	TakeOwnership *bool
	// DeleteCRDs is Fleet's deleteCRDResources.
	DeleteCRDs bool
	// Uninstalls overrides whether removing the component from its source removes its objects: an Application's
	// finalizer, the pruning of the Flux Kustomization that holds a HelmRelease.
	Uninstalls *bool
	// KeepsRelease is Flux's chartNameChangeStrategy InPlaceUpdate.
	KeepsRelease bool
	// NoHooks turns the chart's hooks off.
	NoHooks bool
	// RawHooks keeps hooks from the post-renderers.
	RawHooks bool
	// ReusesValues is Helm's --reuse-values, which keeps the old chart's defaults in place of the new one's.
	ReusesValues bool
	// SkipSchema turns off the validation of values against the chart's schema.
	SkipSchema bool
	// RollsBack is set where a failed upgrade is rolled back without asking.
	RollsBack bool
	// UninstallsFailed is set where it is uninstalled instead, and installed anew.
	UninstallsFailed bool
	// StorageNamespace holds the Helm release, where that is not the component's namespace.
	StorageNamespace string
}

// A CRDPolicy is what an upgrade does with a chart's crds/ folder.
type CRDPolicy string

// The CRD policies.
const (
	CRDsIgnored CRDPolicy = "ignored"
	CRDsCreated CRDPolicy = "created" // new ones only
	CRDsApplied CRDPolicy = "applied"
)

// An ApplyMode is how a deployer sends an object that already exists.
type ApplyMode string

// The apply modes.
const (
	// AsLastRevision is HelmClientSide or ServerSide: only the stored release tells which.
	AsLastRevision    ApplyMode = "as-last-revision"
	HelmClientSide    ApplyMode = "helm-client-side"
	KubectlClientSide ApplyMode = "kubectl-client-side"
	ServerSide        ApplyMode = "server-side"
)

// A Mark is an annotation that changes how a deployer treats an object.
type Mark struct{ Key, Value string }

// The marks that spare an object from pruning.
var (
	HelmKeep = Mark{"helm.sh/resource-policy", "keep"}
	ArgoKeep = Mark{"argocd.argoproj.io/sync-options", "Prune=false"}
)

// Behaviour is what a deployer does on an upgrade. Hazards ask it instead of asking which deployer it is.
type Behaviour struct {
	// Title is the deployer's name in a sentence.
	Title string
	CRDs  CRDPolicy
	// Prunes says that objects which leave the render are deleted, and PrunesCRDs that CRDs are too.
	Prunes, PrunesCRDs bool
	Keep               Mark
	Apply              ApplyMode
	// Forces says that server-side conflicts are overridden.
	Forces       bool
	FieldManager string
	// Adopts says that an object which already exists is taken over.
	Adopts bool
	// Stores says that a Helm release is stored, with its manifest and history.
	Stores bool
	// Lookup says that the chart's lookup calls reach the cluster.
	Lookup bool
	Hooks  bool
	// PostRenders says that every render goes through Kustomize, which is stricter than Helm.
	PostRenders bool
	// UninstallsRenamed says that a new release name or namespace uninstalls the old release first, and
	// UninstallsNewChart that a new chart name does.
	UninstallsRenamed, UninstallsNewChart bool
	// UninstallsRemoved says that a component which leaves the source is uninstalled.
	UninstallsRemoved bool
	// Reconciles says that a controller undoes what is done behind its back.
	Reconciles bool
}

func helmEngine(title, fieldManager string, edit func(*Behaviour)) Behaviour {
	b := Behaviour{
		Title: title, CRDs: CRDsIgnored, Prunes: true, PrunesCRDs: true, Keep: HelmKeep, Apply: AsLastRevision,
		FieldManager: fieldManager, Stores: true, Lookup: true, Hooks: true,
	}
	edit(&b)
	return b
}

// Argo CD is taken to prune unless its Application says otherwise: that is the case that loses data.
var argoCD = Behaviour{
	Title: "Argo CD", CRDs: CRDsApplied, Prunes: true, Keep: ArgoKeep, Apply: KubectlClientSide, Forces: true,
	FieldManager: "argocd-controller", Adopts: true, Hooks: true, Reconciles: true,
}

var behaviours = map[Deployer]Behaviour{
	Helm:     helmEngine("Helm", "helm", func(*Behaviour) {}),
	Helmfile: helmEngine("helmfile", "helm", func(*Behaviour) {}),
	Flux: helmEngine("Flux", "helm-controller", func(b *Behaviour) {
		b.CRDs, b.PostRenders = CRDsCreated, true
		b.Forces, b.Adopts, b.Reconciles = true, true, true
		b.UninstallsRenamed, b.UninstallsNewChart, b.UninstallsRemoved = true, true, true
	}),
	// The provider's field manager carries its version, so only a live object tells the whole name.
	Terraform: helmEngine("Terraform", "terraform-provider-helm", func(b *Behaviour) {
		b.Apply = HelmClientSide
		b.UninstallsRenamed, b.UninstallsRemoved = true, true
	}),
	Fleet: helmEngine("Fleet", "fleetagent", func(b *Behaviour) {
		b.PrunesCRDs = false
		b.Adopts, b.Reconciles = true, true
		b.UninstallsRenamed, b.UninstallsRemoved = true, true
	}),
	K3s:        helmEngine("k3s", "helm", func(b *Behaviour) { b.UninstallsRenamed, b.UninstallsRemoved = true, true }),
	ArgoCD:     argoCD,
	ArgoCDHelm: argoCD,
	Kustomize: {
		Title: "kubectl", CRDs: CRDsApplied, Apply: KubectlClientSide, FieldManager: "kubectl-client-side-apply",
		Adopts: true,
	},
}

// Behaviour returns what the component's deployer does, given its options. With no deployer told, it is Helm's.
func (c Component) Behaviour() Behaviour {
	b, known := behaviours[c.Deployer]
	if !known {
		b = behaviours[Helm]
	}
	o := c.Options
	if o.CRDs != "" {
		b.CRDs = o.CRDs
	}
	if o.Apply != "" {
		b.Apply = o.Apply
	}
	if o.Prune != nil {
		b.Prunes = *o.Prune
	}
	if o.TakeOwnership != nil {
		b.Adopts = *o.TakeOwnership
	}
	if o.Uninstalls != nil {
		b.UninstallsRemoved = *o.Uninstalls
	}
	b.PrunesCRDs = b.Prunes && (b.PrunesCRDs || o.DeleteCRDs)
	b.UninstallsNewChart = b.UninstallsNewChart && !o.KeepsRelease
	b.Hooks = b.Hooks && !o.NoHooks
	return b
}
