package fix

import (
	"context"
	"fmt"
	"path"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/cluster"
	"stile.dev/stile/internal/live"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/render"
	"stile.dev/stile/internal/yamlfile"
)

// chartCRDs returns a rendering that has only the CRDs to apply. It renders even for those in crds/, since the values
// choose among the subcharts, but it can do without.
func (p *pass) chartCRDs(ctx context.Context, what v1alpha1.ApplyCRDs) (*component.Rendering, error) {
	if p.Rehearsed != nil {
		return &component.Rendering{Objects: slices.DeleteFunc(slices.Clone(p.Rehearsed(p.Component)),
			func(object component.Object) bool { return !object.IsCRD() || !slices.Contains(what.CRDs, object.Name) })}, nil
	}
	pinned, err := p.Chart(ctx, what.Chart)
	if err != nil {
		return nil, err
	}
	rendering, unrendered := p.render(ctx, pinned, what.Values)
	if unrendered != nil {
		rendering = &component.Rendering{}
	}
	candidates := slices.Clone(rendering.Objects)
	rendering.Objects = nil
	for _, name := range what.CRDs {
		named := func(object component.Object) bool { return object.IsCRD() && object.Name == name }
		if !slices.ContainsFunc(candidates, named) {
			folder, err := crdsFolder(pinned)
			if err != nil {
				return nil, act.Fail("%w", err)
			}
			candidates = append(candidates, folder...)
		}
		switch i := slices.IndexFunc(candidates, named); {
		case i < 0 && unrendered != nil:
			return nil, unrendered
		case i < 0:
			return nil, act.Fail("%s has no CRD %s, with these values", pinned, name)
		case candidates[i].APIVersion != component.CRDRef(name).APIVersion:
			return nil, act.Fail("the CRD %s is written in %s, which Kubernetes no longer serves", name, candidates[i].APIVersion)
		default:
			rendering.Objects = append(rendering.Objects, candidates[i])
		}
	}
	return rendering, nil
}

func crdsFolder(pinned *chart.Chart) (objects []component.Object, _ error) {
	for _, file := range pinned.CRDFiles() {
		text, err := yamlfile.Text(file.Name, file.Data)
		if err != nil {
			return nil, err
		}
		parsed, err := manifest.Parse(file.Name, text)
		if err != nil {
			return nil, err
		}
		for _, object := range parsed {
			object.Origin = component.FromCRDsFolder
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// render renders a chart as the component's upgrade will.
func (p *pass) render(ctx context.Context, pinned *chart.Chart, changes v1alpha1.Values) (*component.Rendering, error) {
	c, installed, err := p.declared(ctx)
	if err != nil {
		return nil, err
	}
	if c.Values, err = p.Values(ctx, c.Values, changes); err != nil {
		return nil, err
	}
	reader, err := live.Open(ctx, p.cluster.Client)
	if err != nil {
		return nil, err
	}
	// The renderer remembers what lookups gave in a cluster of that name, and earlier steps have changed this one.
	c.Cluster = path.Join(p.cluster.Server, string(p.Plan.UID), p.Step.ID, p.Part)
	request := render.Request{
		Chart: pinned, Component: c, KubeVersion: reader.Facts().KubeVersion, ExactAPIs: true,
		IsUpgrade: installed && p.does.Stores, Lookup: reader.Lookup,
	}
	for api := range reader.Facts().APIs {
		request.APIVersions = append(request.APIVersions, api, path.Dir(api))
	}
	request.APIVersions = slices.Compact(slices.Sorted(slices.Values(request.APIVersions)))
	rendering, err := p.Renderer.Render(ctx, request)
	if err == nil && rendering.Refusal != nil {
		return nil, act.Fail("%s refuses the values of %s: %s", pinned, c.Name, firstReason(rendering.Refusal))
	}
	return rendering, err
}

func firstReason(refusal *component.Refusal) string {
	if len(refusal.Reasons) == 0 {
		return "it gives no reason"
	}
	return refusal.Reasons[0].WithKey()
}

// declared returns the component with the values and post-renderers that the cluster holds for it.
func (p *pass) declared(ctx context.Context) (c component.Component, installed bool, err error) {
	c = act.Plain(p.Component)
	inventory, err := cluster.Read(ctx, p.cluster.Client, c.Namespace)
	if err != nil {
		return c, false, err
	}
	for _, found := range inventory.Components {
		if found.Name != c.Name || found.Namespace != c.Namespace || found.Cluster != "" {
			continue
		}
		if found.Values == nil && len(found.Skipped) > 0 {
			return c, false, fmt.Errorf("%s cannot be rendered without %s", c.Name, found.Skipped[0])
		}
		return found, true, nil
	}
	for _, skip := range inventory.Skipped {
		if skip.Broken {
			return c, false, fmt.Errorf("the values of %s cannot be read: %s", c.Name, skip.Cause)
		}
	}
	return c, false, nil
}
