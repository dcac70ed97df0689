package draft

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/client-go/rest"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/deploy"
	"stile.dev/stile/internal/render/worker"
)

func carryOut(order Order, connection *rest.Config) (draft Draft, err error) {
	loaded, err := chart.Load(order.Chart)
	if err != nil {
		return draft, err
	}
	if loaded.Metadata.Type == "library" {
		return draft, fmt.Errorf("%s is a library chart, which cannot be installed", loaded.Name())
	}
	var values map[string]any
	if err := json.Unmarshal(order.Values, &values); err != nil {
		return draft, err
	}
	if order.CRDsOnly {
		err := chartutil.ProcessDependencies(loaded, values)
		for _, crd := range loaded.CRDObjects() {
			draft.CRDs = append(draft.CRDs, chart.File{Name: crd.Filename, Data: crd.File.Data})
		}
		return draft, cmp.Or(err, validate(loaded, values))
	}
	next, err := dryRun(order, connection, loaded, values)
	// Helm has settled the subcharts by now. What the schema says explains more than a template's failure does.
	if err := cmp.Or(validate(loaded, values), err); err != nil {
		return draft, err
	}
	draft.Release, err = json.Marshal(next)
	return draft, err
}

func dryRun(order Order, connection *rest.Config, c *chartv2.Chart, values map[string]any) (release.Releaser, error) {
	cluster, err := deploy.NewCluster(connection)
	if err != nil {
		return nil, err
	}
	config, err := cluster.HelmConfiguration(order.Namespace, order.Namespace, "memory")
	if err != nil {
		return nil, err
	}
	config.KubeClient = &builder{Interface: config.KubeClient, built: map[string]kube.ResourceList{}}
	if order.After == 0 {
		install := action.NewInstall(config)
		install.ReleaseName, install.Namespace = order.Name, order.Namespace
		install.DryRunStrategy, install.SkipSchemaValidation = action.DryRunServer, true
		return install.Run(c, values)
	}
	if err := config.Releases.Create(&releasev1.Release{
		Name: order.Name, Namespace: order.Namespace, Version: order.After, Manifest: order.Manifest,
		Info: &releasev1.Info{Status: common.StatusDeployed},
	}); err != nil {
		return nil, err
	}
	upgrade := action.NewUpgrade(config)
	upgrade.Namespace, upgrade.ResetValues = order.Namespace, true
	upgrade.DryRunStrategy, upgrade.SkipSchemaValidation = action.DryRunServer, true
	return upgrade.Run(order.Name, c, values)
}

func validate(c *chartv2.Chart, values map[string]any) error {
	merged, err := util.CoalesceValues(c, values)
	if err != nil {
		return err
	}
	refused, err := worker.Validate(c, merged)
	if err != nil || len(refused) == 0 {
		return err
	}
	lines := make([]string, len(refused))
	for i, value := range refused {
		lines[i] = value.Key + ": " + value.Message
	}
	return errors.New("the chart refuses its values: " + strings.Join(lines, "; "))
}

// A builder is Helm's client, but parses a manifest once, and leaves its validation to the API server.
type builder struct {
	kube.Interface
	built map[string]kube.ResourceList
}

func (b *builder) Build(manifest io.Reader, _ bool) (kube.ResourceList, error) {
	var text strings.Builder
	if _, err := io.Copy(&text, manifest); err != nil {
		return nil, err
	}
	if text.Len() > limits.Output<<20 {
		return nil, fmt.Errorf("the templates print more than the limit of %d MiB", limits.Output)
	}
	if resources, known := b.built[text.String()]; known {
		return resources, nil
	}
	resources, err := b.Interface.Build(strings.NewReader(text.String()), false)
	if err == nil {
		b.built[text.String()] = resources
	}
	return resources, err
}
