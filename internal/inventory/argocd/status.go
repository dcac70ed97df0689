package argocd

import (
	"cmp"
	"path"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// Sources returns the entries of an object's sources, or else its one source. They are the object's own maps.
func Sources(holder any) []any { return oneOrMany(holder, "source") }

// Revisions is like Sources, for the revisions that go with them.
func Revisions(holder any) []any { return oneOrMany(holder, "revision") }

func oneOrMany(holder any, field string) []any {
	if many := gitops.List(holder, field+"s"); len(many) > 0 {
		return many
	}
	if one := component.Get(holder, field); one != nil {
		return []any{one}
	}
	return nil
}

// SourcePlaces returns the place among an Application's sources of each of its Components.
func SourcePlaces(application component.Object) (places []int) {
	sources, _ := sourcesOf(application) // Components reports the fault
	for i, s := range sources {
		if !s.onlyLendsFiles() {
			places = append(places, i)
		}
	}
	return places
}

// SyncedVersion returns the version of a chart that the cluster has. The pin may be a range, or not be synced yet.
// A version that changes no object is in sync without a sync, and so is not in the history.
func SyncedVersion(application component.Object, chart string) string {
	var version string
	if history := gitops.List(application.Body, "status", "history"); len(history) > 0 {
		last := history[len(history)-1]
		version = versionAmong(Sources(last), Revisions(last), chart)
	}
	if sync := gitops.Map(application.Body, "status", "sync"); sync["status"] == "Synced" {
		return cmp.Or(versionAmong(Sources(sync["comparedTo"]), Revisions(sync), chart), version)
	}
	return version
}

// SyncedAt returns when a version of a chart was last synced, as the API writes a time, or "".
func SyncedAt(application component.Object, chart, version string) (at string) {
	for _, entry := range gitops.List(application.Body, "status", "history") {
		if versionAmong(Sources(entry), Revisions(entry), chart) == version {
			at = gitops.Text(entry, "deployedAt")
		}
	}
	return at
}

func versionAmong(sources, revisions []any, chart string) string {
	for i, source := range sources {
		if path.Base(cmp.Or(gitops.Text(source, "chart"), gitops.Text(source, "repoURL"))) != chart {
			continue
		}
		// The revision of an OCI source is a digest.
		if i < len(revisions) && component.ParseVersion(gitops.Text(revisions[i])) != nil {
			return gitops.Text(revisions[i])
		}
		if pin := gitops.Text(source, "targetRevision"); component.ParseVersion(pin) != nil {
			return pin
		}
	}
	return ""
}
