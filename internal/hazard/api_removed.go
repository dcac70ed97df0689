package hazard

import (
	"fmt"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
	"stile.dev/stile/internal/remedy"
)

var apiRemoved = Hazard{
	ID: "api-removed",
	Doc: `An object uses an API that the target Kubernetes does not serve. If it is in the new version, the upgrade
fails. If it is only in the release's stored manifest, the upgrade fails too, because Helm reads every old object
first: upgrade the chart before Kubernetes, or rewrite the stored manifest. An API that is only deprecated is a note.
Without --kube-version or a cluster, a removed API that is new in this version is a warning.`,
	onRollback:   true,
	ofKubernetes: true,
	find: func(c *change) (found []component.Finding) {
		for _, object := range c.new.objects {
			// What is new in crds/ is sent by the deployer, or else by whoever mends crd-stale.
			old, was := c.old.byKey[object.Key()]
			if !c.writes(object, was) && (object.Origin == component.FromHook || was && sameContent(old, object)) {
				continue
			}
			if finding := c.unservedInNew(object); finding.Message != "" {
				found = append(found, finding)
			}
		}
		if c.To == nil || !c.does.Stores || c.installs() || c.Cluster.ToKubeVersion == "" {
			return found
		}
		for _, old := range c.old.objects {
			next := c.new.byKey[identity(old.Ref)]
			lifecycle, _ := kubeapi.LifecycleOf(old.APIVersion, old.Kind)
			if old.Origin == component.FromTemplate && next.APIVersion != old.APIVersion && c.lacks(old.Ref, lifecycle) {
				found = append(found, c.unservedInStored(old, lifecycle))
			}
		}
		return found
	},
}

// lacks reports whether the target Kubernetes has removed a built-in API. Discovery knows better than the release.
func (c *change) lacks(ref component.Ref, lifecycle kubeapi.Lifecycle) bool {
	stays := kubeapi.ReleaseOf(c.Cluster.KubeVersion) == c.release && c.Cluster.APIs[ref.APIVersion+"/"+ref.Kind]
	return lifecycle.RemovedIn(c.release) && !stays
}

func (c *change) unservedInNew(object component.Object) component.Finding {
	lifecycle, builtIn := kubeapi.LifecycleOf(object.APIVersion, object.Kind)
	finding := component.Finding{Severity: component.Error, Object: object.Ref, Field: "apiVersion"}
	advice := "Turn the object off in your values, or take a version of the chart that does without it."
	if successor := kubeapi.Successor(object.APIVersion, object.Kind, c.release); successor != "" {
		advice = "Take a version of the chart, or set the values, that render it as " + successor + "."
	}
	known := c.Cluster.ToKubeVersion != ""
	switch {
	case !builtIn:
	case c.lacks(object.Ref, lifecycle):
		finding.Message = fmt.Sprintf("It uses %s, which Kubernetes %s removed.", object.APIVersion, lifecycle.Removed)
		if !known && c.old.byKey[object.Key()].APIVersion == object.APIVersion {
			return note(object.Ref, finding.Field, "%s", finding.Message)
		} else if !known {
			finding.Severity = component.Warning
			finding.Message += " Pass --kube-version to settle it."
		}
	case known && lifecycle.Introduced > c.release:
		finding.Message = fmt.Sprintf("It uses %s, which comes only with Kubernetes %s.", object.APIVersion, lifecycle.Introduced)
	case c.Cluster.APIs != nil && c.Cluster.KubeVersion == c.Cluster.ToKubeVersion &&
		!c.Cluster.APIs[object.APIVersion+"/"+object.Kind]:
		finding.Message = "It uses " + object.APIVersion + ", which this cluster has not turned on."
	case lifecycle.DeprecatedIn(c.release) && lifecycle.Removed != 0:
		return note(object.Ref, finding.Field, "It uses %s, which is deprecated and goes in Kubernetes %s.",
			object.APIVersion, lifecycle.Removed)
	}
	finding.Headline, finding.Steps = "move off APIs that Kubernetes does not serve", steps(remedy.Edit("change-api", advice))
	return finding
}

func (c *change) unservedInStored(old component.Object, lifecycle kubeapi.Lifecycle) component.Finding {
	finding := component.Finding{
		Severity: component.Error, Object: old.Ref, Field: "apiVersion",
		Headline: "upgrade it before Kubernetes",
		Message: fmt.Sprintf("The stored manifest has it as %s, which Kubernetes %s removed, and %s cannot upgrade from that.",
			old.APIVersion, lifecycle.Removed, c.does.Title),
		Steps: steps(remedy.As(component.Implied,
			remedy.Advice("upgrade-first", "Upgrade this component while the cluster still serves the old API."))),
	}
	if c.Cluster.KubeVersion != "" && !lifecycle.RemovedIn(kubeapi.ReleaseOf(c.Cluster.KubeVersion)) {
		return finding
	}
	successor, common := kubeapi.Successor(old.APIVersion, old.Kind, c.release), true
	for _, other := range c.old.objects {
		if other.APIVersion == old.APIVersion && kubeapi.Successor(other.APIVersion, other.Kind, c.release) != successor {
			common = false
		}
	}
	revision := 0
	if c.From.Release != nil && !c.From.Release.InConfigMaps {
		revision = c.From.Release.Revision
	}
	finding.Headline = "rewrite the stored manifest first"
	finding.Steps = steps(c.fix.RewriteStoredManifest(revision, old.Ref, successor, common))
	return finding
}
