package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	helmkube "helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"stile.dev/stile/charts"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/deploy"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/yamlfile"
)

const releaseName = "stile"

// An agentRelease is stile's chart in a member.
type agentRelease struct {
	helm *action.Configuration
	// installed may be nil.
	installed *release.Release
	chart     *chartv2.Chart
	values    component.Values
	account   string
}

func (j *Joining) planAgent(ctx context.Context, given Agent) (a *agentRelease, err error) {
	if a, err = findAgent(ctx, j.member); err != nil {
		return nil, err
	}
	switch agentOf := component.At[string](a.values, "agent", "cluster"); agentOf {
	case "":
		a.chart, err = ownChart()
	case j.Cluster.Name:
		a.chart = a.installed.Chart // its version is for helm or a release to change
	default:
		err = fmt.Errorf("it runs the agent of %s: remove that first, with helm uninstall stile -n %s", agentOf, ownapi.Namespace)
	}
	if err == nil && given.Values != nil {
		a.values, err = given.Values(a.values)
	}
	if err == nil && given.Image == "" && component.Get(a.values, "image", "repository") == nil {
		given.Image, err = j.hub.image(ctx)
		a.values = yamlfile.MergeValues(imageValues(given.Image), a.values)
	} else if given.Image != "" {
		a.values = yamlfile.MergeValues(a.values, imageValues(given.Image))
	}
	if err != nil {
		return nil, err
	}
	a.setAgent(j.Cluster.Name, given.Trust)
	if len(component.At[[]any](a.values, "agent", "trustedRepositories")) == 0 {
		return nil, errors.New("--mode pull needs --trusted-repository, for each repository that the agent may install from")
	}
	all, err := util.CoalesceValues(a.chart, a.values)
	if err == nil {
		err = util.ValidateAgainstSchema(a.chart, all)
	}
	if err != nil {
		return nil, fmt.Errorf("the agent's values do not fit the chart %w", err)
	}
	return a, nil
}

func findAgent(ctx context.Context, member *Side) (*agentRelease, error) {
	cluster, err := deploy.NewCluster(member.Connection.Config())
	if err != nil {
		return nil, err
	}
	a := &agentRelease{}
	if a.helm, err = cluster.HelmConfiguration(ownapi.Namespace, ownapi.Namespace, "secret"); err != nil {
		return nil, err
	}
	last, err := a.helm.Releases.Last(releaseName)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, fmt.Errorf("reading the Helm release %s: %w", releaseName, err)
	}
	if last, found := last.(*release.Release); found && last.Info.Status != common.StatusUninstalled {
		a.installed, a.values = last, last.Config
		return a, nil
	}
	if other, err := member.find(ctx, "", "stile-controller", &rbacv1.ClusterRoleBinding{}); other || err != nil {
		return nil, cmp.Or(err, fmt.Errorf("it has stile's controller, but not as the Helm release %s in %s: remove that first",
			releaseName, ownapi.Namespace))
	}
	return a, nil
}

func (a *agentRelease) setAgent(cluster string, trust []string) {
	a.account = cmp.Or(component.At[string](a.values, "agent", "account"), planAccount)
	agent := map[string]any{"cluster": cluster, "account": a.account}
	for _, repository := range trust {
		agent["trustedRepositories"] = append(component.At[[]any](agent, "trustedRepositories"), repository)
	}
	accounts := slices.Clone(component.At[[]any](a.values, "accounts"))
	own := map[string]any{"namespace": ownapi.Namespace, "name": a.account}
	if !slices.ContainsFunc(accounts, func(listed any) bool { return reflect.DeepEqual(listed, own) }) {
		accounts = append(accounts, own)
	}
	a.values = yamlfile.MergeValues(a.values, component.Values{"agent": agent, "accounts": accounts})
}

// image returns the one that the hub's controller runs.
func (h *Hub) image(ctx context.Context) (string, error) {
	var controller appsv1.Deployment
	if found, err := h.find(ctx, h.controller.Namespace, releaseName, &controller); !found {
		return "", cmp.Or(err, errors.New("--mode pull needs --image, since the hub has no Deployment of stile's to take it from"))
	}
	return controller.Spec.Template.Spec.Containers[0].Image, nil
}

// imageValues reads REPOSITORY[:TAG][@DIGEST].
func imageValues(image string) component.Values {
	repository, digest, _ := strings.Cut(image, "@")
	tag := ""
	if colon := strings.LastIndexByte(repository, ':'); colon > strings.LastIndexByte(repository, '/') {
		repository, tag = repository[:colon], repository[colon+1:]
	}
	return component.Values{"image": map[string]any{"repository": repository, "tag": tag, "digest": digest}}
}

func ownChart() (*chartv2.Chart, error) {
	var files []chart.File
	err := fs.WalkDir(charts.Files, releaseName, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := charts.Files.ReadFile(name)
		files = append(files, chart.File{Name: strings.TrimPrefix(name, releaseName+"/"), Data: data})
		return err
	})
	if err != nil {
		return nil, err
	}
	return chart.Load(files)
}

// install waits for no pod. It takes over the CRD that stile apply or a hub may have installed.
func (a *agentRelease) install() (err error) {
	defer deploy.AsHelm()()
	switch {
	case a.installed == nil:
		install := action.NewInstall(a.helm)
		install.ReleaseName, install.Namespace, install.WaitStrategy = releaseName, ownapi.Namespace, helmkube.HookOnlyStrategy
		install.Replace, install.TakeOwnership, install.ServerSideApply, install.ForceConflicts = true, true, true, true
		install.DisableOpenAPIValidation = true
		_, err = install.Run(a.chart, a.values)
	case a.installed.Info.Status != common.StatusDeployed || !reflect.DeepEqual(a.installed.Config, a.values):
		upgrade := action.NewUpgrade(a.helm)
		upgrade.Namespace, upgrade.WaitStrategy = ownapi.Namespace, helmkube.HookOnlyStrategy
		upgrade.ResetValues, upgrade.TakeOwnership, upgrade.ServerSideApply, upgrade.ForceConflicts = true, true, "true", true
		upgrade.DisableOpenAPIValidation = true
		_, err = upgrade.Run(releaseName, a.chart, a.values)
	}
	return err
}
