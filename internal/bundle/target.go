package bundle

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/secret"
)

// A Target is the deployer that a bundle is for, with its settings.
type Target struct {
	Deployer component.Deployer
	// AppName names the bundle as a whole in the deployer's objects.
	AppName                                        string
	FluxNamespace, ArgoCDNamespace, FleetNamespace string
	FleetMode                                      string
	Git                                            Git
}

// Git is where the bundle will be committed.
type Git struct {
	URL, Branch, Path string
	// Secret holds the login, for Flux and Fleet.
	Secret string
}

// The modes of a bundle for Fleet.
const (
	FleetGitRepo = "gitrepo"
	FleetHelmOp  = "helmop"
)

// DefaultTarget has the default of each setting.
var DefaultTarget = Target{
	Deployer: component.Helm, AppName: "platform", FleetMode: FleetGitRepo, Git: Git{Branch: "main", Path: "."},
	FluxNamespace: "flux-system", ArgoCDNamespace: "argocd", FleetNamespace: "fleet-default",
}

// unknownRepository can never be reached, whoever registers what.
const unknownRepository = "https://git.invalid/set-with-repo.git"

var (
	scpAddress = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?(.+)$`)
	// Fleet and Argo CD take a path as a pattern.
	patternCharacter = regexp.MustCompile(`[*?\[\]{}\\\pC]`)
)

// Validate names the first setting that a deployer would refuse, by its flag.
func (t Target) Validate() error {
	if _, known := layouts[t.Deployer]; !known {
		return fmt.Errorf("--deployer is helm, helmfile, flux, argocd, argocd-helm, terraform or fleet, not %q",
			t.Deployer)
	}
	for _, name := range [][2]string{
		{"--app-name", t.AppName}, {"--flux-namespace", t.FluxNamespace},
		{"--argocd-namespace", t.ArgoCDNamespace}, {"--fleet-namespace", t.FleetNamespace},
	} {
		if len(validation.IsDNS1123Label(name[1])) > 0 {
			return fmt.Errorf("%s %q is no name in Kubernetes; use up to 63 lower-case letters, digits and dashes",
				name[0], name[1])
		}
	}
	if t.FleetMode != FleetGitRepo && t.FleetMode != FleetHelmOp {
		return fmt.Errorf("--fleet-mode is gitrepo or helmop, not %q", t.FleetMode)
	}
	return t.Git.validate()
}

func (g Git) validate() error {
	address, err := url.Parse(g.withScheme())
	switch {
	case hasLogin(g.URL):
		return errors.New("--git-url holds a login, which the bundle would publish; put it in a Secret of the deployer's")
	case err != nil || address.Host == "" || !slices.Contains([]string{"http", "https", "ssh"}, address.Scheme):
		return errors.New("--git-url is the address of a Git repository, as https://HOST/PATH or git@HOST:PATH")
	case g.Branch == "":
		return errors.New("--git-branch needs a branch's name")
	case !fs.ValidPath(path.Clean(g.Path)) || patternCharacter.MatchString(g.Path):
		return fmt.Errorf("--git-folder %q must be a folder named from the repository's top, without wildcards", g.Path)
	case g.Secret != "" && len(validation.IsDNS1123Subdomain(g.Secret)) > 0:
		return errors.New("--git-secret is the name of a Secret, in lower-case letters, digits, dots and dashes")
	}
	return nil
}

func (g Git) url() string { return cmp.Or(g.URL, unknownRepository) }

func (g Git) withScheme() string { return withScheme(g.url()) }

// pathOf names a folder of the bundle from the repository's top.
func (g Git) pathOf(folder string) string { return path.Join(g.Path, folder) }

// withScheme writes git@host:path as a URL, the only form that Flux takes.
func withScheme(address string) string { return scpAddress.ReplaceAllString(address, "ssh://$1/$2") }

// hasLogin reports whether an address holds a password or a token. SSH's user is neither.
func hasLogin(address string) bool { return secret.WithoutLogin(address) != address }

// qualified names an object after the bundle and one of its parts, within the length of a label's value.
func (t Target) qualified(part string) string {
	name := t.AppName + "-" + part
	if len(name) <= validation.LabelValueMaxLength {
		return name
	}
	return fmt.Sprintf("%s-%.4x", strings.TrimRight(name[:54], "-."), sha256.Sum256([]byte(name)))
}

// needsGit reports whether the deployer will fetch a part of the bundle from Git.
func (b *Bundle) needsGit() bool {
	switch b.Deployer {
	case component.Flux:
		return slices.ContainsFunc(b.Releases, Release.isLocal)
	case component.Fleet:
		return b.FleetMode == FleetGitRepo
	}
	return b.isArgoCD()
}

func (t Target) isArgoCD() bool {
	return t.Deployer == component.ArgoCD || t.Deployer == component.ArgoCDHelm
}

func (t Target) behaviour() component.Behaviour {
	return component.Component{Deployer: t.Deployer}.Behaviour()
}

// appliesCRDs reports whether the bundle has the deployer apply a release's CRDs. Flux takes all of them or none.
func (t Target) appliesCRDs(r Release) bool {
	return r.OwnedCRDs != nil && (t.Deployer == component.Helm || t.Deployer == component.Flux && !r.OwnedCRDs.Partial)
}
