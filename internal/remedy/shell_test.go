package remedy

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	_ "stile.dev/stile/internal/seeded"
)

const seeds = 40

// awkward makes text of what means something to a shell or to a program's flags.
var awkward = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SampledFrom([]string{
		"kiln", "-", "--x=", " ", "\t", "\n", "'", `"`, `\`, "$HOME", "$(echo x)", "`echo x`", ";", "&", "|", ">x", "<",
		"*", "?", "[a]", "{a,b}", "~", "#", "!", "=", "%s", "(", "../", "é", "\u00a0",
	})
	return strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(t, "pieces"), "")
})

// calls runs a line in sh, in an empty folder and with no programs, and returns the words of each call that it makes
// and the files that it leaves.
func calls(t *testing.T, line string) (all [][]string, files []os.DirEntry) {
	t.Helper()
	script := "PATH=; exec 3>&1\n"
	for _, program := range []string{"kubectl", "helm", "flux", "argocd", "stile"} {
		script += program + `() { printf '%s\0' ` + program + ` "$@" '<end>' >&3; }` + "\n"
	}
	shell := exec.Command("sh", "-c", script+line)
	shell.Dir = t.TempDir()
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", line, err, output)
	}
	for call := range strings.SplitSeq(strings.TrimSuffix(string(output), "\x00<end>\x00"), "\x00<end>\x00") {
		all = append(all, strings.Split(call, "\x00"))
	}
	if files, err = os.ReadDir(shell.Dir); err != nil {
		t.Fatal(err)
	}
	return all, files
}

func TestAnyTextStaysOneWord(t *testing.T) {
	anyText := rapid.OneOf(awkward, rapid.String().Filter(func(s string) bool { return !strings.Contains(s, "\x00") }))
	for seed := range seeds {
		words := rapid.SliceOfN(anyText, 20, 20).Example(seed)
		got, files := calls(t, command("kubectl", words))
		if len(got) != 1 || !slices.Equal(got[0][1:], words) || len(files) > 0 {
			t.Errorf("%q became %q, with the files %v", words, got, files)
		}
	}
}

// commandsFor returns every command that the kit writes, with one name in each place where a name goes.
func commandsFor(name string) (lines []string) {
	kit := func(deployer component.Deployer) Kit {
		c := &component.Component{
			Name: name, Namespace: "apps", Deployer: deployer, Chart: name, Version: "1.0.0",
			Repository: "https://charts.example.org", Release: &component.Release{},
			Owner: component.Ref{APIVersion: "helm.toolkit.fluxcd.io/v2", Kind: "HelmRelease", Name: name},
		}
		return For(&component.Change{Move: component.Move{To: c}, New: &component.Rendering{Reference: name}})
	}
	k, flux, argo := kit(component.Helm), kit(component.Flux), kit(component.ArgoCD)
	object := component.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "apps", Name: name}
	definition := crd.CRD{Versions: []crd.Version{{Name: "v1", Storage: true}, {Name: "v2"}}}
	definition.Ref = component.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: name}
	steps := slices.Concat(
		k.Recreate(object, true), flux.Recreate(object, false), argo.Recreate(object, false),
		k.DropRollingUpdate(object, "strategy", "Recreate"), k.ReplaceList(object, "/spec/ports", "[]"),
		k.DeleteCRD(name, ""), k.MigrateStored(definition, "v2"),
		[]component.Step{
			k.Keep(object), argo.KeepThroughUninstall(object, argo.component), k.Adopt(object, k.component),
			k.BackUp(object), k.Show(object, ""), k.ListInstances(name, ""), k.ApplyCRDs([]string{name}),
			flux.ApplyCRDs(nil), k.ApplyTemplatedCRD(name), k.ForceConflicts(), k.ApplyServerSide(),
			k.Uninstall(k.component, component.After, ""), k.RewriteStoredManifest(0, component.Ref{}, "", true),
			k.Unstick(component.Release{Revision: 2}), flux.Unstick(component.Release{State: component.Stalled}),
			argo.Unstick(component.Release{State: component.Syncing}),
		})
	for _, step := range steps {
		lines = append(lines, step.Run)
	}
	return lines
}

func TestANameIsNeverCodeNorAFlag(t *testing.T) {
	plain, plainFiles := calls(t, strings.Join(commandsFor("plain"), "\n"))
	for seed := range seeds {
		name := awkward.Example(seed) + "z"
		if seed%2 == 0 {
			name = "--" + name
		}
		got, files := calls(t, strings.Join(commandsFor(name), "\n"))
		if len(got) != len(plain) || len(files) != len(plainFiles) {
			t.Fatalf("%q makes %d calls and %d files, not %d and %d", name, len(got), len(files), len(plain), len(plainFiles))
		}
		uses := 0
		for _, words := range got {
			for i, word := range words {
				if word != name {
					continue
				}
				if uses++; strings.HasPrefix(name, "-") && !slices.Contains(words[:i], "--") {
					t.Errorf("%q is a flag in %q", name, words)
				}
			}
		}
		want := 0
		for _, word := range slices.Concat(plain...) {
			if word == "plain" {
				want++
			}
		}
		if uses != want {
			t.Errorf("%q is a word %d times, not %d", name, uses, want)
		}
	}
}

func TestANamespaceOrContextStaysTheValueOfItsFlag(t *testing.T) {
	for seed := range seeds {
		name := awkward.Example(seed)
		k := For(&component.Change{
			Move:    component.Move{To: &component.Component{Name: "kiln", Namespace: name}},
			Cluster: component.Cluster{Context: name},
		})
		got, _ := calls(t, k.ListClaims(name, "").Run+"\n"+k.Uninstall(k.component, component.After, "").Run)
		want := [][]string{
			{"kubectl", "--context", name, "-n", name, "get", "pvc"},
			{"helm", "uninstall", "kiln", "--kube-context", name, "-n", name},
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
