package argocd

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/yamlfile"
)

func withSource(app component.Object, place int, edit func(source map[string]any)) component.Object {
	draft := owner.Draft(app)
	if sources := argocd.Sources(draft.Body["spec"]); place < len(sources) {
		edit(gitops.Map(sources[place]))
	}
	return draft
}

func helmOf(app component.Object, place int) map[string]any {
	if sources := argocd.Sources(app.Body["spec"]); place < len(sources) {
		return gitops.Map(sources[place], "helm")
	}
	return nil
}

// changeable returns the fields that an upgrade may change besides the pin.
func changeable(o *owner.Owner) map[string]any {
	return map[string]any{
		"helm": helmOf(o.Object, o.Source), "syncOptions": component.Get(o.Body, "spec", "syncPolicy", "syncOptions"),
	}
}

func withFields(o *owner.Owner, fields map[string]any) component.Object {
	if fields == nil {
		return o.Object
	}
	return withSource(o.Object, o.Source, func(source map[string]any) {
		if source["helm"] = fields["helm"]; fields["helm"] == nil {
			delete(source, "helm")
		}
	}).With(fields["syncOptions"], "spec", "syncPolicy", "syncOptions")
}

// withChanges returns an Application with an upgrade's changes other than its pin.
func withChanges(
	ctx context.Context, job *act.Job, o *owner.Owner, upgrade v1alpha1.Upgrade,
) (component.Object, error) {
	app := o.Object
	if upgrade.ServerSide && o.Declared.Options.Apply != component.ServerSide {
		options := slices.DeleteFunc(slices.Clone(gitops.List(app.Body, "spec", "syncPolicy", "syncOptions")),
			func(option any) bool { return option == "ServerSideApply=false" })
		app = app.With(append(options, "ServerSideApply=true"), "spec", "syncPolicy", "syncOptions")
	}
	if unmet, err := owner.Unmet(ctx, job, o.Declared.Values, upgrade.Values); err != nil || len(unmet) == 0 {
		return app, err
	}
	plain := upgrade.Values
	plain.Set = slices.DeleteFunc(slices.Clone(plain.Set), func(v v1alpha1.Value) bool { return v.SecretKeyRef != nil })
	helm, err := withValues(ctx, job, helmOf(app, o.Source), plain)
	if err != nil {
		return app, err
	}
	app = withSource(app, o.Source, func(source map[string]any) { source["helm"] = helm })
	edited, err := owner.Of(ctx, job, app)
	if err != nil {
		return app, err
	}
	unmet, err := owner.Unmet(ctx, job, edited.Declared.Values, upgrade.Values)
	if len(unmet) > 0 {
		err = act.Fail("stile does not set %s of %s: it is secret and Argo CD reads no values from a Secret, "+
			"or a parameter overrides it", strings.Join(unmet, ", "), o)
	}
	return app, err
}

// withValues edits a source's values in the form that it has them in, and drops the parameters that would win.
func withValues(
	ctx context.Context, job *act.Job, helm map[string]any, changes v1alpha1.Values,
) (map[string]any, error) {
	values, text := gitops.Map(helm, "valuesObject"), gitops.Text(helm, "values")
	isText := values == nil && text != ""
	var err error
	if isText {
		if values, err = yamlfile.Values("helm.values", []byte(text)); err != nil {
			return nil, err
		}
	}
	if values, err = job.Values(ctx, values, changes); err != nil {
		return nil, err
	}
	edited := component.Object{Body: helm}
	if isText {
		written, err := yaml.Marshal(values)
		if err != nil {
			return nil, err
		}
		edited = edited.With(string(written), "values")
	} else if values != nil {
		edited = edited.With(values, "valuesObject")
	}
	parameters := gitops.List(helm, "parameters")
	kept := slices.DeleteFunc(slices.Clone(parameters), func(parameter any) bool {
		return slices.ContainsFunc(owner.Paths(changes), func(path v1alpha1.ValuePath) bool {
			return component.AddressUnder(strings.ReplaceAll(gitops.Text(parameter, "name"), `\.`, "."), strings.Join(path, "."))
		})
	})
	if len(kept) < len(parameters) {
		edited = edited.With(kept, "parameters")
	}
	return edited.Body, nil
}
