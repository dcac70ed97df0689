package cluster

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/secret"
)

// A revision is the metadata of one Secret or ConfigMap of Helm's.
type revision struct{ component.Object }

func (r revision) status() string { return r.Label("status") }

func (r revision) number() int {
	number, _ := strconv.Atoi(r.Label("version")) // Helm wrote it
	return number
}

// A history is the revisions of one release, the newest first.
type history []revision

// current returns the revision that Helm would upgrade from.
func (h history) current() revision {
	return h[max(0, slices.IndexFunc(h, func(r revision) bool { return r.status() == "deployed" }))]
}

// storedReleases reads the releases that Helm keeps in the namespaces, and says where it could not look for them.
func (r *reader) storedReleases(ctx context.Context, scope []string) ([]component.Component, gap) {
	query := kube.Query{Resource: kube.Core("Secret"), Labels: "owner=helm", MetadataOnly: true}
	secrets, unseen := r.list(ctx, query, scope...)
	if unseen.cause != nil {
		r.miss("%s", unseen.of("Helm's release Secrets"))
	}
	query.Resource = kube.Core("ConfigMap")
	configMaps, unseenMaps := r.list(ctx, query, scope...)
	if unseenMaps.cause != nil {
		// Hardly anyone stores releases so, and what is rare must not put every answer in doubt.
		r.note(component.Skip{Cause: unseenMaps.of("Helm releases kept in ConfigMaps")})
	}

	all := histories(slices.Concat(secrets, configMaps))
	components := make([]component.Component, len(all))
	inParallel(len(all), func(i int) {
		var err error
		if components[i], err = r.storedRelease(ctx, all[i]); err != nil {
			newest := all[i][0]
			r.miss("the Helm release %s in %s could not be read: %s", newest.Label("name"), newest.Namespace, kube.Why(err))
		}
	})
	return slices.DeleteFunc(components, func(c component.Component) bool { return c.Name == "" }), unseen
}

// histories groups revisions by release, and leaves out the releases of which only a history is left.
func histories(objects []component.Object) []history {
	var all []history
	index := map[component.Key]int{}
	for _, object := range objects {
		if !strings.HasPrefix(object.Name, "sh.helm.release.v1.") {
			continue
		}
		key := component.Key{Kind: object.Kind, Namespace: object.Namespace, Name: object.Label("name")}
		if _, known := index[key]; !known {
			index[key], all = len(all), append(all, nil)
		}
		all[index[key]] = append(all[index[key]], revision{object})
	}
	for _, h := range all {
		slices.SortFunc(h, func(a, b revision) int { return cmp.Compare(b.number(), a.number()) })
	}
	return slices.DeleteFunc(all, func(h history) bool { return h[0].status() == "uninstalled" })
}

func (r *reader) storedRelease(ctx context.Context, h history) (component.Component, error) {
	current, newest := h.current(), h[0]
	stored, release, err := r.fetch(ctx, current)
	if err != nil {
		return component.Component{}, err
	}
	c := component.Component{
		Name: current.Label("name"), Namespace: cmp.Or(release.Namespace, current.Namespace),
		Deployer: deployerOf(newest, release),
		Chart:    release.Chart.Metadata.Name, Version: release.Chart.Metadata.Version,
		Values: release.Config, Release: &component.Release{InConfigMaps: current.Kind == "ConfigMap"},
		ReadRendered: stored.rendering,
	}
	if current.status() == "deployed" {
		c.Release.Revision = current.number()
	}
	if current.Namespace != c.Namespace {
		c.Options.StorageNamespace = current.Namespace
	}
	// Helm takes the apply method from the last attempt, whatever came of it.
	if newest.number() != current.number() {
		if _, release, err = r.fetch(ctx, newest); err != nil {
			return component.Component{}, err
		}
	}
	c.Options.Apply = release.applyMode()
	if status := newest.status(); status != "deployed" && status != "superseded" {
		c.Release.State, c.Release.StateRevision = component.ReleaseState(status), newest.number()
		c.Release.Message = secret.NewCensor(release.Config).Clean(release.Info.Description)
	}
	return c, nil
}

func (r *reader) fetch(ctx context.Context, of revision) (payload, summary, error) {
	var holder struct {
		Data struct {
			Release string `json:"release"`
		} `json:"data"`
	}
	if err := r.client.Get(ctx, kube.Core(of.Kind), of.Namespace, of.Name, &holder); err != nil {
		return nil, summary{}, err
	}
	stored, err := newPayload(holder.Data.Release, of.Kind == "Secret")
	if err != nil {
		return nil, summary{}, err
	}
	var release summary
	err = stored.decode(&release)
	return stored, release, err
}

// deployerOf tells what drove Helm, by the name under which it last wrote the release.
func deployerOf(newest revision, release summary) component.Deployer {
	if release.Chart.Metadata.Annotations["fleet.cattle.io/bundle-id"] != "" {
		return component.Fleet
	}
	for _, entry := range component.At[[]any](newest.Body, "metadata", "managedFields") {
		for _, deployer := range []component.Deployer{component.Flux, component.Terraform, component.Fleet} {
			manager := component.Component{Deployer: deployer}.Behaviour().FieldManager
			if strings.HasPrefix(component.At[string](entry, "manager"), manager) {
				return deployer
			}
		}
	}
	return component.Helm
}
