package bundle

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"stile.dev/stile/internal/component"
)

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&$~#!´]|\\pC")

// prose makes someone else's text show as it is in Markdown.
func prose(text string) string {
	return markup.ReplaceAllStringFunc(text, func(character string) string {
		if r := []rune(character)[0]; r < ' ' || r > '~' {
			return fmt.Sprintf("&#%d;", r)
		}
		return `\` + character
	})
}

func (g Git) commitHere() string {
	place := prose(g.pathOf("."))
	if place == "." {
		place = "the top"
	}
	return fmt.Sprintf("Commit this folder as %s of the branch %s in %s.", place, prose(g.Branch), prose(g.url()))
}

// readme takes ´ for a backquote, which Go's raw strings cannot hold.
func (b *Bundle) readme(usage string) []byte {
	var text strings.Builder
	fmt.Fprintf(&text, `# %s

´stile bundle´ wrote this folder for %s from ´recipe.yaml´. To change it, change the catalog or the flags and bundle
again: ´stile bundle verify´ refuses a folder that was edited.
`, b.AppName, b.behaviour().Title)
	if len(b.Notes) > 0 {
		text.WriteString("\n## Read first\n\n")
	}
	for _, note := range b.Notes {
		text.WriteString("- " + prose(note) + "\n")
	}
	text.WriteString("\n## Releases\n\n| Release | Namespace | Source | Version | After |\n|---|---|---|---|---|\n")
	for i, r := range b.Releases {
		source := r.Repository + "/" + cmp.Or(r.Kustomization, r.Chart)
		if r.isLocal() {
			source = b.chartFolder(i)
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s |\n",
			r.Name, r.Namespace, prose(source), prose(r.Version), strings.Join(r.Needs, ", "))
	}
	text.WriteString(`
## Install or upgrade

Before an upgrade, see whether it is safe:

    stile check --from cluster --to .

` + usage + "\n## CRDs on an upgrade\n\n" + b.crdSection())
	return []byte(strings.ReplaceAll(text.String(), "´", "`"))
}

func (b *Bundle) crdSection() string {
	if b.isArgoCD() {
		return "Argo CD applies every chart's ´crds/´ at every sync.\n"
	}
	var applied []string
	var byHand strings.Builder
	for i, r := range b.Releases {
		if b.appliesCRDs(r) {
			applied = append(applied, r.Name)
		} else if r.OwnedCRDs != nil {
			byHand.WriteString(b.applyByHand(i))
		}
	}
	text := "An upgrade does not update the CRDs in a chart's ´crds/´. ´stile check´ says where that matters.\n"
	if applied != nil {
		how := map[component.Deployer]string{
			component.Helm: "´install.sh´ runs ´apply-crds.sh´ first", component.Flux: "´crds: CreateReplace´ is set",
		}
		text += fmt.Sprintf("\nThe exceptions own their CRDs, so %s: %s.\n", how[b.Deployer], component.Join(applied, "and"))
	}
	if byHand.Len() == 0 {
		return text
	}
	manager := b.behaviour().FieldManager
	text += "\nApply the CRDs of these releases by hand before you upgrade them, and stop at the first failure.\n"
	if b.Deployer == component.Terraform {
		text += "The provider's field manager carries its version, so read it from a CRD that it installed.\n"
		manager = `$(kubectl get crd NAME -o jsonpath='{.metadata.managedFields[*].manager}' |
      tr ' ' '\n' | grep -m 1 terraform-provider-helm)`
	}
	return text + "\n    manager=" + manager + "\n" + byHand.String()
}

func (b *Bundle) applyByHand(index int) string {
	r := b.Releases[index]
	source := r.address() + "@" + r.Version
	if r.isLocal() {
		source = "./" + b.chartFolder(index)
	}
	command := "stile crds " + shellWord(source)
	for _, name := range r.OwnedCRDs.Names {
		command += " \\\n      " + shellWord(name)
	}
	if r.OwnedCRDs.Names == nil {
		command += " CRD..."
	}
	return fmt.Sprintf(`
    # %s
    %s |
      kubectl apply --server-side --force-conflicts --field-manager "$manager" -f -
`, r.Name, command)
}
