// Package settings reads a repository's .stile.yaml: the findings that its owners have accepted, and what they
// know of their clusters.
package settings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/kubeapi"
	"stile.dev/stile/internal/yamlfile"
)

// FileName is the name of the settings file.
const FileName = ".stile.yaml"

// Settings are the content of the file. The zero value stands for none.
type Settings struct {
	// Cluster holds for every cluster that Clusters does not say otherwise of.
	Cluster
	Clusters map[string]Cluster
	Accept   []Accept
	// Unnamed is what the file calls a cluster that has no name because it alone is checked, as clusters/prod is.
	Unnamed string
}

// A Cluster is what a repository does not tell of a cluster.
type Cluster struct {
	KubeVersion string
	// Context is the kubeconfig context that --live uses.
	Context string
	// Windows and BlockingOperations are those of its plans. Each is nil where the file does not have it.
	Windows            []v1alpha1.Window
	BlockingOperations []v1alpha1.ObjectCondition
}

// Parse reads a settings file. The name is for errors.
func Parse(name string, raw []byte) (s Settings, err error) {
	text, err := yamlfile.Text(name, raw)
	if err != nil {
		return s, err
	}
	roots, err := yamlfile.Nodes(name, text)
	if err != nil || len(roots) == 0 {
		return s, err
	}
	p := parser{name: name}
	if len(roots) > 1 {
		p.fail(roots[1], "the settings are one document, and this is a second")
	}
	top := p.fields(roots[0], "apiVersion", "kubeVersion", "context", "clusters", "accept", "windows",
		"blockingOperations")
	if version := p.text(top["apiVersion"]); version != "" && version != "stile.dev/v1alpha1" {
		p.fail(top["apiVersion"], "this stile reads apiVersion stile.dev/v1alpha1")
	}
	s.Cluster, s.Clusters = p.cluster(top), map[string]Cluster{}
	clusters := p.fields(top["clusters"])
	for _, cluster := range slices.Sorted(maps.Keys(clusters)) {
		s.Clusters[cluster] = p.cluster(p.fields(clusters[cluster], "kubeVersion", "context", "windows", "blockingOperations"))
	}
	for _, node := range p.items(top["accept"]) {
		s.Accept = append(s.Accept, p.accept(node))
	}
	return s, p.err
}

func (p *parser) cluster(fields map[string]*yaml.Node) Cluster {
	c := Cluster{KubeVersion: p.text(fields["kubeVersion"]), Context: p.text(fields["context"])}
	c.Windows, c.BlockingOperations = p.windows(fields["windows"]), p.operations(fields["blockingOperations"])
	if _, err := kubeapi.ParseRelease(c.KubeVersion); c.KubeVersion != "" && err != nil {
		p.fail(fields["kubeVersion"], "%v", err)
	}
	return c
}

// For returns what is known of a cluster. Only a repository's one unnamed cluster takes the common context.
func (s Settings) For(cluster string) Cluster {
	own := s.Clusters[cmp.Or(cluster, s.Unnamed)]
	own.KubeVersion = cmp.Or(own.KubeVersion, s.KubeVersion)
	if own.Windows == nil {
		own.Windows = s.Windows
	}
	if own.BlockingOperations == nil {
		own.BlockingOperations = s.BlockingOperations
	}
	if cluster == "" && (s.Unnamed == "" || len(s.Clusters) == 0) {
		own.Context = cmp.Or(own.Context, s.Context)
	}
	return own
}

// Unmatched returns what goes unchecked where the file has other clusters' versions and not this one's, as after a
// slip in a name. Otherwise it returns "".
func (s Settings) Unmatched(cluster string) string {
	versioned := func(c Cluster) bool { return c.KubeVersion != "" }
	if versioned(s.For(cluster)) || !slices.ContainsFunc(slices.Collect(maps.Values(s.Clusters)), versioned) {
		return ""
	}
	if cluster = cmp.Or(cluster, s.Unnamed); cluster == "" {
		return "its Kubernetes version: a lone cluster has no name, so it needs kubeVersion at the top of " + FileName
	}
	return fmt.Sprintf("its Kubernetes version: %s has none for the cluster %q", FileName, cluster)
}
