package catalog

import (
	"cmp"
	"path"
	"strings"

	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/recipe"
)

const (
	registryFile = "registry.yaml"
	registryKind = "ComponentRegistry"
)

// A Header begins each file of a catalog.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name        string            `json:"name"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata,omitzero"`
}

// A Registry lists every component that a recipe may name.
type Registry struct {
	Header
	Components []*Entry `json:"components"`
}

// An Entry is one component of the registry. Value paths are read with recipe.ParsePath.
type Entry struct {
	Name        string `json:"name"`
	DisplayName string `json:"displayName,omitempty"`
	// ValueOverrideKeys are the component's other names in --set.
	ValueOverrideKeys []string `json:"valueOverrideKeys,omitempty"`
	Helm              struct {
		DefaultRepository string `json:"defaultRepository,omitempty"`
		// DefaultChart may start with a repository's nickname, which means nothing.
		DefaultChart     string `json:"defaultChart,omitempty"`
		DefaultVersion   string `json:"defaultVersion,omitempty"`
		DefaultNamespace string `json:"defaultNamespace,omitempty"`
	} `json:"helm,omitzero"`
	Kustomize struct {
		DefaultSource    string `json:"defaultSource,omitempty"`
		DefaultPath      string `json:"defaultPath,omitempty"`
		DefaultTag       string `json:"defaultTag,omitempty"`
		DefaultNamespace string `json:"defaultNamespace,omitempty"`
	} `json:"kustomize,omitzero"`
	Manifest struct {
		DefaultNamespace string `json:"defaultNamespace,omitempty"`
	} `json:"manifest,omitzero"`
	// ManifestFiles are for a reference that names none.
	ManifestFiles  []string       `json:"manifestFiles,omitempty"`
	NodeScheduling NodeScheduling `json:"nodeScheduling,omitzero"`
	PodScheduling  struct {
		Workload struct {
			WorkloadSelectorPaths []string `json:"workloadSelectorPaths,omitempty"`
		} `json:"workload,omitzero"`
	} `json:"podScheduling,omitzero"`
	StorageClassPaths []string `json:"storageClassPaths,omitempty"`
	HealthCheck       struct {
		AssertFile string `json:"assertFile,omitempty"`
	} `json:"healthCheck,omitzero"`
	Upgrades struct {
		File string `json:"file,omitempty"`
	} `json:"upgrades,omitzero"`
	OwnsCRDs                 bool     `json:"ownsCRDs,omitempty"`
	OwnsCRDsExcludeSubcharts []string `json:"ownsCRDsExcludeSubcharts,omitempty"`
	// HasSelfRefCRDs says that the chart templates objects of its own CRDs, which helm diff cannot validate at first.
	HasSelfRefCRDs bool `json:"hasSelfRefCRDs,omitempty"`
	// MixinSafeOverridePaths are the paths at or below which a mixin may set values.
	MixinSafeOverridePaths []string `json:"mixinSafeOverridePaths,omitempty"`
	// Coherence holds whenever the component is installed.
	Coherence []CoherenceRule `json:"coherence,omitempty"`
	// Validations name functions inside AICR. They are never run.
	Validations []Validation   `json:"validations,omitempty"`
	Place       document.Place `json:"-"`
}

// NodeScheduling says where in a chart's values the flags about nodes go.
type NodeScheduling struct {
	System         SchedulingPaths `json:"system,omitzero"`
	Accelerated    SchedulingPaths `json:"accelerated,omitzero"`
	NodeCountPaths []string        `json:"nodeCountPaths,omitempty"`
}

// SchedulingPaths are the value paths for one class of node.
type SchedulingPaths struct {
	NodeSelectorPaths []string `json:"nodeSelectorPaths,omitempty"`
	TolerationPaths   []string `json:"tolerationPaths,omitempty"`
	TaintPaths        []string `json:"taintPaths,omitempty"`
	TaintStrPaths     []string `json:"taintStrPaths,omitempty"`
}

// A CoherenceRule is a condition on the final values of a bundle's components.
type CoherenceRule struct {
	Name string `json:"name"`
	// Rule is CEL, and true where all is well.
	Rule    string         `json:"rule"`
	Message string         `json:"message,omitempty"`
	Remedy  string         `json:"remedy,omitempty"`
	Place   document.Place `json:"-"`
}

// A Validation is a call of one of AICR's functions.
type Validation struct {
	Function   string              `json:"function"`
	Severity   string              `json:"severity,omitempty"`
	Conditions map[string][]string `json:"conditions,omitempty"`
	Message    string              `json:"message,omitempty"`
	Place      document.Place      `json:"-"`
}

// Default returns the reference that names the entry and says nothing else. Its Where leads into the registry.
func (e *Entry) Default() recipe.Ref {
	ref := recipe.Ref{
		Name: e.Name, Type: recipe.Helm, Source: e.Helm.DefaultRepository, Version: e.Helm.DefaultVersion,
		Namespace:     cmp.Or(e.Helm.DefaultNamespace, e.Kustomize.DefaultNamespace, e.Manifest.DefaultNamespace),
		ManifestFiles: e.ManifestFiles, Place: e.Place,
	}
	if e.Helm.DefaultChart != "" {
		ref.Chart = path.Base(e.Helm.DefaultChart)
	}
	if k := e.Kustomize; k.DefaultSource != "" || k.DefaultPath != "" {
		ref.Type, ref.Source, ref.Path, ref.Tag = recipe.Kustomize, k.DefaultSource, k.DefaultPath, k.DefaultTag
	}
	for _, field := range [][3]string{
		{"source", "helm", "defaultRepository"}, {"chart", "helm", "defaultChart"},
		{"version", "helm", "defaultVersion"}, {"namespace", "helm", "defaultNamespace"},
		{"source", "kustomize", "defaultSource"}, {"tag", "kustomize", "defaultTag"},
		{"path", "kustomize", "defaultPath"},
	} {
		if at, found := e.Place.Find(field[1:]...); found {
			ref.Earlier = append(ref.Earlier, at.Under(field[0]))
		}
	}
	return ref
}

// OwnsCRDsOf reports whether ownsCRDs holds for a reference. It is a claim about the registry's chart and no other.
func (e *Entry) OwnsCRDsOf(ref recipe.Ref) bool {
	own := e.Default()
	return e.OwnsCRDs && ref.HasChart() && own.Version != "" && ref.ChartName() == own.ChartName() &&
		strings.TrimRight(ref.Source, "/") == strings.TrimRight(own.Source, "/") &&
		strings.TrimPrefix(ref.Version, "v") == strings.TrimPrefix(own.Version, "v")
}

func (e *Entry) check() error {
	if e.Name == "" {
		return e.Place.Errorf("a component needs a name")
	}
	if e.Default().IsKustomize() && e.Helm.DefaultRepository+e.Helm.DefaultChart != "" {
		return e.Place.At("kustomize").Errorf("%q has both a Helm chart and a Kustomize source; keep one", e.Name)
	}
	for _, rule := range e.Coherence {
		if rule.Name == "" || rule.Rule == "" {
			return rule.Place.Errorf("a coherence rule needs a name and a rule")
		}
	}
	return nil
}
