package recipe

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"stile.dev/stile/internal/document"
)

// The types of component. One with manifests only is of type Helm and has no Source.
const (
	Helm      = "Helm"
	Kustomize = "Kustomize"
)

// A Ref is one component of a recipe, or what an overlay or a mixin says of one. Its name is its release's.
// Paths of files are relative to the catalog.
type Ref struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	Chart     string `json:"chart,omitempty"`
	Type      string `json:"type,omitempty"`
	// Source is a chart repository, an OCI folder, a Kustomize source, or file://FOLDER for charts in the catalog.
	Source  string `json:"source,omitempty"`
	Version string `json:"version,omitempty"`
	// Tag, Path and Patches are Kustomize's.
	Tag              string         `json:"tag,omitempty"`
	Path             string         `json:"path,omitempty"`
	Patches          []string       `json:"patches,omitempty"`
	Install          *bool          `json:"install,omitempty"`
	ValuesFile       string         `json:"valuesFile,omitempty"`
	Overrides        map[string]any `json:"overrides,omitempty"`
	DependencyRefs   []string       `json:"dependencyRefs,omitempty"`
	PreManifestFiles []string       `json:"preManifestFiles,omitempty"`
	ManifestFiles    []string       `json:"manifestFiles,omitempty"`
	// Cleanup is for AICR's validator.
	Cleanup           bool               `json:"cleanup,omitempty"`
	ExpectedResources []ExpectedResource `json:"expectedResources,omitempty"`
	// HealthCheckAsserts is a check's text, in place of the registry's file, which HealthCheckSkip turns off.
	HealthCheckAsserts string `json:"healthCheckAsserts,omitempty"`
	HealthCheckSkip    bool   `json:"healthCheckSkip,omitempty"`

	// Place is where the reference is written last, and Earlier holds the places of all that was merged under it.
	Place   document.Place   `json:"-"`
	Earlier []document.Place `json:"-"`
}

// An ExpectedResource is an object that exists once its component is installed.
type ExpectedResource struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

// Where returns the place that decided a field, such as Where("version") or Where("manifestFiles", file).
func (r Ref) Where(steps ...string) document.Place {
	for _, place := range slices.Backward(append(slices.Clip(r.Earlier), r.Place)) {
		if at, found := place.Find(steps...); found {
			return at
		}
	}
	return r.Place
}

// Installed is false for a component with install: false, or with enabled or install false in its overrides.
func (r Ref) Installed() bool {
	return (r.Install == nil || *r.Install) && r.Overrides["enabled"] != false && r.Overrides["install"] != false
}

// IsKustomize reports whether the component is built from a kustomization.
func (r Ref) IsKustomize() bool { return strings.EqualFold(r.Type, Kustomize) }

// HasChart is false for a Kustomize component, and for one that is made of its manifests alone.
func (r Ref) HasChart() bool { return !r.IsKustomize() && r.Source != "" }

// ChartName returns the chart's bare name.
func (r Ref) ChartName() string { return path.Base(cmp.Or(r.Chart, r.Name)) }

// ChartFolder returns the folder of the catalog that holds the chart, where it is in no repository.
func (r Ref) ChartFolder() (folder string, local bool) {
	folder, local = strings.CutPrefix(r.Source, "file://")
	return folder, local && r.HasChart()
}

// CheckRefs refuses what no list of references may hold.
func CheckRefs(refs []Ref) error {
	first := map[string]document.Place{}
	for _, ref := range refs {
		at, twice := first[ref.Name]
		switch {
		case ref.Name == "":
			return ref.Place.Errorf("a component needs a name")
		case strings.ContainsAny(ref.Name, `/\`) || strings.Trim(ref.Name, ".") == "":
			return ref.Where("name").Errorf("the name %q is a path; a component's name is that of a release", ref.Name)
		case twice:
			return ref.Place.Errorf("%q is listed twice; join it with the one on line %d", ref.Name, at.Line)
		case ref.Type != "" && !strings.EqualFold(ref.Type, Helm) && !ref.IsKustomize():
			return ref.Where("type").Errorf("the type cannot be %q; write Helm or Kustomize", ref.Type)
		}
		first[ref.Name] = ref.Place
	}
	return nil
}
