package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/kubeapi"
)

// An outline is what of a component's objects bears on the order.
type outline struct {
	// defines and uses hold kinds, as a Key's group and kind.
	defines, uses map[component.Key]bool
	// rules are those of its webhooks that fail closed.
	rules []any
}

// outlineOf speaks of the new side, or of the old where there is no other.
func outlineOf(change *component.Change) outline {
	o := outline{defines: map[component.Key]bool{}, uses: map[component.Key]bool{}}
	for _, object := range component.ObjectsOf(cmp.Or(change.New, change.Old)) {
		o.uses[component.Key{Group: object.Group(), Kind: object.Kind}] = true
		if _, makesPods := kubeapi.PodTemplatePath(object.Ref); makesPods {
			o.uses[component.Key{Kind: "Pod"}] = true
		}
		if object.IsCRD() {
			names := crd.Parse(object).Names
			o.defines[component.Key{Group: names.Group, Kind: names.Kind}] = true
		}
		if object.Group() != "admissionregistration.k8s.io" {
			continue
		}
		for _, webhook := range component.At[[]any](object.Body, "webhooks") {
			if component.Get(webhook, "failurePolicy") != "Ignore" {
				o.rules = append(o.rules, component.At[[]any](webhook, "rules")...)
			}
		}
	}
	return o
}

func (o outline) providesFor(user outline) bool {
	for kind := range o.defines {
		if user.uses[kind] && !user.defines[kind] {
			return true
		}
	}
	return false
}

func providesCRD(first, then *journey) bool { return first.outline.providesFor(then.outline) }

// admits goes by groups and resources alone, so that it may order two components that a selector keeps apart.
func admits(first, then *journey) bool {
	for _, r := range first.outline.rules {
		groups, resources := component.Texts(component.Get(r, "apiGroups")), component.Texts(component.Get(r, "resources"))
		for kind := range then.outline.uses {
			plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind.Kind})
			if hasAny(groups, kind.Group, "*") && hasAny(resources, plural.Resource, "*", "*/*") {
				return true
			}
		}
	}
	return false
}

func hasAny(list []string, items ...string) bool {
	return slices.ContainsFunc(items, func(item string) bool { return slices.Contains(list, item) })
}

// components lists those that the plan changes, and then those that stay as they are and that one of them needs.
func (p *planner) components(journeys []*journey) (components []v1alpha1.Component) {
	moves := map[component.Key]bool{}
	for _, j := range journeys {
		moves[keyOf(j.own)] = !j.Change.Idle
	}
	var needed []component.Component
	for _, j := range journeys {
		if j.Change.Idle && len(j.legs[0].fixes)+len(j.legs[0].chores) == 0 {
			continue
		}
		c := p.component(j.own)
		if j.Change.To != nil {
			c.DependsOn = slices.Clone(j.needs)
			for _, other := range p.Input.Target {
				if !moves[keyOf(other)] && j.needsUnchanged(other) {
					c.DependsOn, needed = add(c.DependsOn, p.ids[keyOf(other)]), append(needed, other)
				}
			}
		}
		components = append(components, c)
	}
	for _, j := range journeys {
		if slices.ContainsFunc(journeys, func(user *journey) bool { return slices.Contains(user.needs, j.id) }) {
			needed = append(needed, j.own)
		}
	}
	for _, other := range needed {
		c := p.component(other)
		if !slices.ContainsFunc(components, func(listed v1alpha1.Component) bool { return listed.ID == c.ID }) {
			components = append(components, c)
		}
	}
	return components
}

func (j *journey) needsUnchanged(other component.Component) bool {
	return dependsOn(j.own, other) || slices.ContainsFunc(j.Change.Peers, func(peer *component.Change) bool {
		return peer.Idle && keyOf(*peer.To) == keyOf(other) && outlineOf(peer).providesFor(j.outline)
	})
}

func (p *planner) component(own component.Component) v1alpha1.Component {
	c := v1alpha1.Component{
		ID: p.ids[keyOf(own)], Name: own.Name, Namespace: own.Namespace,
		Deployer: string(cmp.Or(own.Deployer, component.Helm)), StorageNamespace: own.Options.StorageNamespace,
	}
	if own.Release != nil && own.Release.InConfigMaps {
		c.StorageDriver = "configmap"
	}
	if own.Owner.Kind != "" {
		c.Owner = new(v1alpha1.ObjectRef(own.Owner))
	}
	return c
}
