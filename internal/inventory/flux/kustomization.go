package flux

import (
	"cmp"
	"context"
	"path"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/inventory/kustomize"
)

// Needs returns the objects that a Kustomization cannot be built without.
func Needs(kustomization gitops.Object) (keys []component.Key) {
	for _, from := range gitops.List(kustomization.Body, "spec", "postBuild", "substituteFrom") {
		keys = append(keys, reference(from, "", "", kustomization.Namespace))
	}
	return append(keys, SourceOf(kustomization))
}

// SourceOf returns the source of a Kustomization.
func SourceOf(kustomization gitops.Object) component.Key {
	return reference(component.Get(kustomization.Body, "spec", "sourceRef"), SourceGroup, "", kustomization.Namespace)
}

// After returns the Kustomizations that one depends on.
func After(kustomization gitops.Object) (keys []component.Key) {
	for _, dependency := range gitops.List(kustomization.Body, "spec", "dependsOn") {
		keys = append(keys, reference(dependency, KustomizeGroup, "Kustomization", kustomization.Namespace))
	}
	return keys
}

// Apply returns what a Kustomization applies.
func Apply(ctx context.Context, r gitops.Reading, kustomization gitops.Object, find gitops.Finder) gitops.Yield {
	spec := gitops.Map(kustomization.Body, "spec")
	folder, found := locate(r, kustomization, find)
	if !found {
		return gitops.Yield{}
	}
	r = folder.Reading
	r.Name(folder.dir)
	fields := patchesAndImages(spec)
	fields["namespace"], fields["namePrefix"], fields["nameSuffix"] =
		gitops.Text(spec, "targetNamespace"), spec["namePrefix"], spec["nameSuffix"]
	fields["components"] = slices.DeleteFunc(gitops.Texts(spec, "components"), func(name string) bool {
		return gitops.True(spec, "ignoreMissingComponents") && !r.Has(path.Join(folder.dir, name))
	})
	if kustomize.FileIn(r.Files, folder.dir) == "" {
		fields["resources"] = folder.resources()
	}
	yield := kustomize.Build(ctx, r, folder.dir, kustomize.Overlay{Fields: fields, At: kustomization.At})
	yield.Revisions = append(yield.Revisions, folder.revisions...)
	variables := readVariables(kustomization, find)
	cluster := cmp.Or(remoteCluster(spec), kustomization.Cluster)
	for i, object := range yield.Objects {
		object.Cluster, object.Halt = cluster, haltOf(kustomization, object)
		object.Uninstalls = new(gitops.True(spec, "prune") && !isSpared(object))
		if spec["postBuild"] != nil && !marked(object.Object, "substitute", "disabled") {
			var err error
			if object, err = variables.substitute(object); err != nil {
				r.Break(object.At, "the variables in %s cannot be substituted: %s", object.Ref, gitops.Cause(err))
			}
		}
		yield.Objects[i] = object
	}
	for i := range yield.Releases {
		yield.Releases[i].Cluster = cluster
		yield.Releases[i].Version = variables.expand(yield.Releases[i].Version)
	}
	return yield
}

// Holder returns what a Kustomization is to an object that it applies. Its garbage collection passes over an object
// that another has labelled as its own, so it is not exclusive.
func Holder(kustomization, object gitops.Object) component.Holder {
	spec, spared := gitops.Map(kustomization.Body, "spec"), isSpared(object)
	cascades := gitops.True(spec, "prune")
	if policy := gitops.Text(spec, "deletionPolicy"); policy != "" && policy != "MirrorPrune" {
		cascades = policy != "Orphan"
	}
	return component.Holder{
		Ref: kustomization.Ref, Prunes: gitops.True(spec, "prune") && !spared,
		Cascades: cascades && !spared && !gitops.True(spec, "suspend"),
	}
}

// remoteCluster names the cluster of an object's kubeConfig.
func remoteCluster(spec map[string]any) string {
	return cmp.Or(gitops.Text(spec, "kubeConfig", "secretRef", "name"),
		gitops.Text(spec, "kubeConfig", "configMapRef", "name"))
}

// locate finds the folder of a Kustomization, or notes why it is not here.
func locate(r gitops.Reading, kustomization gitops.Object, find gitops.Finder) (folder, bool) {
	key, written := SourceOf(kustomization), gitops.Text(kustomization.Body, "spec", "path")
	source, _ := find.Nearest(key)
	address := gitops.Text(source.Body, "spec", "url")
	_, version := revision(source.Object, gitRevisions...)
	f := folder{Reading: r, dir: r.FromTop(written), revisions: []string{contentRevision(source.Object)}}
	switch {
	case key.Kind == "ExternalArtifact" && source.Body != nil:
		f.Files, f.dir = artifactFiles(r, source), path.Join(gitops.Artifact, written)
		f.revisions = artifactRevisions(source, find)
		if !f.IsDir(f.dir) || len(f.List(gitops.Artifact)) == 0 {
			r.Miss(kustomization.At, "the path %s of Kustomization %s is in no artifact made of this repository",
				written, kustomization.Name)
			return f, false
		}
		return f, true
	case r.Holds(address, version, written), r.IsAt(address):
		f.ignored = readIgnored(r, gitops.Text(source.Body, "spec", "ignore"))
	case address == "":
		r.Miss(kustomization.At, "the path %s of Kustomization %s does not exist here, and its %s names no other place",
			cmp.Or(written, "./"), kustomization.Name, describe(key))
		return f, false
	default:
		spec := gitops.Map(kustomization.Body, "spec")
		edits := []any{patchesAndImages(spec), spec["components"], spec["targetNamespace"], spec["postBuild"]}
		r.MissWith(kustomization.At, edits, "Kustomization %s applies %s of %s, which is not fetched", kustomization.Name,
			cmp.Or(written, "./"), gitops.AtVersion(address, f.revisions[0]))
		return f, false
	}
	resolved, kind, err := r.Resolve(f.dir)
	if err != nil || !kind.IsDir() {
		r.Break(kustomization.At, "the path %s of Kustomization %s: %v", written, kustomization.Name,
			cmp.Or(err, gitops.ErrNoFolder))
		return f, false
	}
	f.dir = resolved
	return f, true
}
