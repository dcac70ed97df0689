package live

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// awkward writes a recipe with every kind of release, whose names are as hostile as a bundle takes.
func awkward(t *testing.T) *site {
	s := &site{TB: t, name: "site", dir: t.TempDir()}
	s.withManifests("https://charts.example.org/it's \"$(touch pwned)\" ${x} %{y}", "1.0.0", "cone: 6")
	recipe, err := os.ReadFile(filepath.Join(s.dir, "recipe.yaml"))
	s.must(err)
	s.write("recipe.yaml", string(recipe)+`
- {name: 9.lives, source: "oci://registry.example.org/a b", chart: "$(touch pwned)", version: "'\\"}
- {name: overlay, type: Kustomize, source: "https://git.example.org/a.git", path: "$(touch pwned)", tag: v1}
`)
	return s
}

func TestScriptsPassShellcheckAndPassTextOn(t *testing.T) {
	t.Parallel()
	s := awkward(t)
	s.bundle()
	s.write("bin/helm", "#!/bin/sh\nprintf '<%s>' \"$@\"; exit 1\n")
	output, _ := s.try(`chmod +x bin/helm
		for script in 'the bundle'/*-kiln/install.sh 'the bundle'/*-9.lives/install.sh; do
		PATH=$PWD/bin:$PATH "$script" || true; done; find . -name pwned`)
	for _, wanted := range []string{
		`<--repo=https://charts.example.org/it's "$(touch pwned)" ${x} %{y}><--version=1.0.0><--><kiln>`,
		`<--version='\><--><oci://registry.example.org/a b/$(touch pwned)>`,
	} {
		if !strings.Contains(output, wanted) || strings.Contains(output, "/pwned") {
			t.Errorf("helm was not given %s:\n%s", wanted, output)
		}
	}
	s.run("'" + sandboxtest.Judge(t, "shellcheck") + "' 'the bundle'/deploy.sh 'the bundle'/*/*.sh")
}

func TestTerraformBundleIsFormatted(t *testing.T) {
	t.Parallel()
	s := awkward(t)
	s.bundle("--deployer", "terraform", "--set", "overlay:enabled=false")
	s.run("'" + sandboxtest.Judge(t, "tofu") + "' fmt -check -diff -recursive 'the bundle'")
}

func TestArgoCDChartRendersTheSameApplications(t *testing.T) {
	t.Parallel()
	s := awkward(t)
	git := []string{"--git-url", "https://git.example.org/$(a).git", "--git-branch", "1.10", "--git-folder", "a b/'c'"}
	s.bundle(append(git, "--deployer", "argocd", "--set", "kiln:note="+hostile)...)
	wanted := map[string]any{}
	for _, object := range s.parse(s.run("for file in 'the bundle'/applications/*; do echo ---; cat \"$file\"; done")) {
		wanted[object.Name] = object.Body
	}
	s.bundle(append(git, "--deployer", "argocd-helm", "--set", "kiln:note="+hostile)...)
	parent := s.parse(s.run("helm template 'the bundle' --show-only templates/app-of-apps.yaml"))[0]
	values, err := json.Marshal(component.Get(parent.Body, "spec", "source", "helm", "valuesObject"))
	s.must(err)
	s.write("values.json", string(values))
	got := map[string]any{}
	for _, object := range s.parse(s.run("helm template 'the bundle' -f values.json")) {
		got[object.Name] = object.Body
	}
	if len(got) != 6 || fmt.Sprint(got) != fmt.Sprint(wanted) {
		t.Errorf("the parent renders\n%v, not\n%v", got, wanted)
	}
}
