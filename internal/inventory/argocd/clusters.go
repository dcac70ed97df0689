package argocd

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/secret"
)

// The names of the cluster that Argo CD runs in.
const (
	ownName   = "in-cluster"
	ownServer = "https://kubernetes.default.svc"
)

// SecretType is the label that marks a cluster's Secret.
const SecretType = "argocd.argoproj.io/secret-type"

// Clusters are those that a repository has Secrets for.
type Clusters []cluster

type cluster struct {
	name, server string
	metadata     map[string]any
	file         string
	// imagined marks one that stands for all that a selector may match.
	imagined bool
}

// ClustersOf returns the clusters among some Secrets.
func ClustersOf(secrets []gitops.Object) (clusters Clusters) {
	for _, secret := range secrets {
		if secret.Label(SecretType) != "cluster" {
			continue
		}
		data := gitops.Data(secret.Object)
		maps.DeleteFunc(data, func(_, value string) bool { return gitops.IsCiphertext(value) })
		name := cmp.Or(data["name"], secret.Name)
		if !slices.ContainsFunc(clusters, func(c cluster) bool { return c.name == name }) {
			clusters = append(clusters, cluster{
				name: name, server: cmp.Or(data["server"], name), metadata: gitops.Map(secret.Body, "metadata"),
				file: secret.At.File,
			})
		}
	}
	return clusters
}

// destination names the cluster that an Application deploys to, and gives "" for the one that it is in.
func (clusters Clusters) destination(application gitops.Object) string {
	destination := gitops.Map(application.Body, "spec", "destination")
	name, server := gitops.Text(destination, "name"), strings.TrimSuffix(gitops.Text(destination, "server"), "/")
	for _, c := range clusters {
		if c.name == name || c.server == server {
			name, server = c.name, c.server
		}
	}
	if name == ownName || strings.HasPrefix(server, ownServer) {
		return ""
	}
	return cmp.Or(name, secret.WithoutLogin(server))
}

// selected returns the clusters that a selector matches. Where no Secret does, one stands for them all, and is
// named after the values that the selector asks for.
func (clusters Clusters) selected(selector any) (selected Clusters) {
	for _, c := range clusters {
		if gitops.Selects(selector, flatten(gitops.Map(c.metadata, "labels"))) {
			selected = append(selected, c)
		}
	}
	wanted := gitops.LabelsFor(selector)
	isEmpty := len(gitops.Map(selector, "matchLabels"))+len(gitops.List(selector, "matchExpressions")) == 0
	if isEmpty && !slices.ContainsFunc(selected, func(c cluster) bool { return c.server == ownServer }) {
		return append(selected, cluster{name: ownName, server: ownServer, imagined: len(selected) == 0})
	}
	if len(selected) > 0 {
		return selected
	}
	labels := map[string]any{}
	var words []string
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		labels[key] = wanted[key]
		if word := wanted[key]; word == "true" {
			words = append(words, key[strings.LastIndexByte(key, '/')+1:])
		} else if key != SecretType {
			words = append(words, word)
		}
	}
	name := cmp.Or(normalize(strings.Join(words, "-")), "any")
	return Clusters{{name: name, server: name, metadata: map[string]any{"labels": labels}, imagined: true}}
}

var notInNames = regexp.MustCompile(`[^-a-z0-9.]`)

func normalize(name string) string {
	name = notInNames.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), 253)], "-.")
}
