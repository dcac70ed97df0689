package render

import (
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"

	"stile.dev/stile/internal/component"
)

// Flux reads a render into Kustomize's resource map, and writes it out again.
func TestRepeatedKeysAreThoseThatKustomizeRefuses(t *testing.T) {
	const head = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: pot\n"
	for rest, field := range map[string]string{
		"  labels: {a: b, c: b}\n":                            "",
		"  labels:\n    a: b\n    'a': b\n":                   "metadata.labels.a",
		"spec: {}\nspec: {}\n":                                "spec",
		"spec: {containers: [{name: a}, {name: b}]}\n":        "",
		"spec: {containers: [{name: a}, {tty: a, tty: b}]}\n": "spec.containers[1].tty",
		"  labels: &own {a: b}\nspec: {<<: *own, a: c}\n":     "",
		"spec:\n  hostname: |\n    a: b\n    a: b\n":          "",
	} {
		objects, err := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).
			NewResMapFromBytes([]byte(head + rest))
		if err == nil {
			_, err = objects.AsYaml()
		}
		if (err != nil) != (field != "") {
			t.Errorf("Kustomize answers %v to\n%s", err, rest)
		}
		r := request(t, kiln("", "it: raw").With("templates/pod.yaml", head+rest), "")
		r.Component.Deployer, r.Component.PostRenderers = component.Flux, []string{"commonAnnotations: {team: north}"}
		var fields []string
		for _, repeated := range render(t, r).RepeatedKeys {
			want(t, repeated.Object.Key(), component.Key{Kind: "Pod", Namespace: "works", Name: "pot"})
			fields = append(fields, repeated.Field)
		}
		want(t, strings.Join(fields, " "), field)
	}
}

func TestHooksMayBeSparedThePostRenderers(t *testing.T) {
	r := request(t, kiln("", "it: raw").
		With("templates/pod.yaml", object("Pod", "pot", "annotations: {helm.sh/hook: pre-upgrade}")), "")
	r.Component.PostRenderers = []string{"commonAnnotations: {team: north}"}
	want(t, render(t, r).Objects[1].Annotation("team"), "north")
	r.Component.Options.RawHooks = true
	want(t, render(t, r).Objects[0].Annotation("team")+"/"+render(t, r).Objects[1].Annotation("team"), "north/")
}
