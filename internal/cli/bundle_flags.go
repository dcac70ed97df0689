package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/bundle"
	"stile.dev/stile/internal/component"
)

type bundleFlags struct {
	recipe, output      string
	data                []string
	target              bundle.Target
	settings            []typedSetting
	system, accelerated placementFlags
	access              accessFlags
}

type placementFlags struct{ selectors, tolerations []string }

// A typedSetting is parsed after the flags are, as their parser would print a bad one with its value.
type typedSetting struct {
	text   string
	isJSON bool
}

var (
	argoDeployers = []component.Deployer{component.ArgoCD, component.ArgoCDHelm}
	gitDeployers  = slices.Concat([]component.Deployer{component.Flux, component.Fleet}, argoDeployers)
	// deployersOfFlag has the flags that only some deployers heed.
	deployersOfFlag = []struct {
		flag      string
		deployers []component.Deployer
	}{
		{"git-secret", []component.Deployer{component.Flux, component.Fleet}},
		{"flux-namespace", []component.Deployer{component.Flux}},
		{"argocd-namespace", argoDeployers},
		{"fleet-mode", []component.Deployer{component.Fleet}},
		{"fleet-namespace", []component.Deployer{component.Fleet}},
		{"git-url", gitDeployers}, {"repo", gitDeployers}, {"git-branch", gitDeployers}, {"git-folder", gitDeployers},
	}
)

func (f *bundleFlags) add(cmd *cobra.Command) {
	flags, t := cmd.Flags(), &f.target
	flags.SortFlags, *t = false, bundle.DefaultTarget
	deployers := []string{"helm", "helmfile", "flux", "argocd", "argocd-helm", "terraform", "fleet"}
	flags.StringVarP(&f.recipe, "recipe", "r", "", "the recipe's `file`, or - for standard input")
	flags.StringVarP(&f.output, "output", "o", "", "the `folder` to write")
	flags.StringVarP((*string)(&t.Deployer), "deployer", "d", string(t.Deployer),
		"the `deployer`: "+strings.Join(deployers, ", "))
	flags.StringArrayVar(&f.data, "data", nil, "a catalog's `folder`, laid over what the recipe carries")
	setting := func(isJSON bool) func(string) error {
		return func(text string) error {
			f.settings = append(f.settings, typedSetting{text, isJSON})
			return nil
		}
	}
	flags.Func("set", "set a value, as `component:path=value`", setting(false))
	flags.Func("set-json", "set a value, as `component:path=json`", setting(true))
	f.system.add(cmd, "system")
	f.accelerated.add(cmd, "accelerated")
	flags.StringVar(&t.AppName, "app-name", t.AppName, "the `name` of the bundle as a whole")
	flags.StringVar(&t.Git.URL, "git-url", "", "the `URL` of the Git repository that is to hold the bundle")
	flags.StringVar(&t.Git.URL, "repo", "", "as --git-url") // AICR's spelling
	flags.Lookup("repo").Hidden = true
	flags.StringVar(&t.Git.Branch, "git-branch", t.Git.Branch, "the `branch` of that repository")
	flags.StringVar(&t.Git.Path, "git-folder", t.Git.Path, "the bundle's `folder` in that repository")
	flags.StringVar(&t.Git.Secret, "git-secret", "", "the `name` of the Secret with its login, for Flux and Fleet")
	flags.StringVar(&t.FluxNamespace, "flux-namespace", t.FluxNamespace, "the `namespace` of Flux's objects")
	flags.StringVar(&t.ArgoCDNamespace, "argocd-namespace", t.ArgoCDNamespace, "the `namespace` of the Applications")
	flags.StringVar(&t.FleetNamespace, "fleet-namespace", t.FleetNamespace, "Fleet's `workspace`")
	flags.StringVar(&t.FleetMode, "fleet-mode", t.FleetMode, "Fleet's `mode`: gitrepo or helmop")
	f.access.addForCharts(cmd)
	complete(cmd, "deployer", deployers...)
	complete(cmd, "fleet-mode", bundle.FleetGitRepo, bundle.FleetHelmOp)
}

func (p *placementFlags) add(cmd *cobra.Command, class string) {
	cmd.Flags().StringSliceVar(&p.selectors, class+"-node-selector", nil,
		"run "+class+" pods on nodes with this `key=value`")
	cmd.Flags().StringSliceVar(&p.tolerations, class+"-node-toleration", nil,
		"let "+class+" pods tolerate `key=value:effect`, or * for all")
}

// choices returns the part of a request that the flags make.
func (f *bundleFlags) choices(cmd *cobra.Command) (request bundle.Request, err error) {
	request.Target = f.target
	if err := request.Validate(); err != nil {
		return request, err
	}
	for _, only := range deployersOfFlag {
		if cmd.Flags().Changed(only.flag) && !slices.Contains(only.deployers, f.target.Deployer) {
			fmt.Fprintf(cmd.ErrOrStderr(), "Note: --%s has no effect on a bundle for %s.\n", only.flag,
				f.target.Deployer)
		}
	}
	for _, typed := range f.settings {
		setting, err := bundle.ParseSetting(typed.text, typed.isJSON)
		if err != nil {
			return request, err
		}
		request.Settings = append(request.Settings, setting)
	}
	if request.System, err = bundle.ParsePlacement("system", f.system.selectors, f.system.tolerations); err != nil {
		return request, err
	}
	request.Accelerated, err = bundle.ParsePlacement("accelerated", f.accelerated.selectors, f.accelerated.tolerations)
	return request, err
}
