package member

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/argocd"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/ready"
)

// componentsAtOnce bounds the requests of a look.
const componentsAtOnce = 4

// A health is how the components that releases name are.
type health struct {
	// unwell and unregistered name what is at fault. Its counts and its pods would differ from look to look.
	unwell, unregistered []string
	// unread says why that is not known.
	unread string
	// troubled is the last time that a workload shows to have had trouble.
	troubled time.Time
}

// members holds the names of the objects that are judged, by edition of a stored release. It spares each look the
// parsing of every manifest.
type members map[string][]component.Object

func editionOf(c component.Component) string {
	var release component.Release
	if c.Release != nil {
		release = *c.Release
	}
	return fmt.Sprint(c.Namespace, "/", c.Name, " ", c.Chart, " ", c.Version, " ", release.Revision, release.State)
}

// examine also finds the last trouble where it is asked to, which takes a list of each workload's pods.
func examine(
	ctx context.Context, site *act.Site, components []component.Component, known members, history bool,
) (health, members) {
	each, objects := make([]health, len(components)), make([][]component.Object, len(components))
	var group errgroup.Group
	group.SetLimit(componentsAtOnce)
	for i, c := range components {
		group.Go(func() (err error) {
			if objects[i] = known[editionOf(c)]; objects[i] == nil {
				objects[i], err = membersOf(ctx, site, c)
			}
			if err == nil {
				each[i], err = examineOne(ctx, site, c.Name, objects[i], history)
			}
			if err != nil {
				each[i].unread = fmt.Sprintf("%s: %v", c.Name, err)
			}
			return nil
		})
	}
	_ = group.Wait() // each has noted its own error
	var all health
	known = members{}
	for i, one := range each {
		all.unwell, all.unregistered = append(all.unwell, one.unwell...), append(all.unregistered, one.unregistered...)
		if all.unread = cmp.Or(all.unread, one.unread); one.troubled.After(all.troubled) {
			all.troubled = one.troubled
		}
		if components[i].ReadRendered != nil {
			known[editionOf(components[i])] = objects[i]
		}
	}
	return all, known
}

// membersOf returns nil for a component that is declared and not installed.
func membersOf(ctx context.Context, site *act.Site, c component.Component) ([]component.Object, error) {
	var all []component.Object
	switch {
	case c.ReadRendered != nil:
		stored, err := c.ReadRendered()
		if err != nil {
			return nil, err
		}
		all = stored.Objects
	case c.Deployer == component.ArgoCD, c.Deployer == component.ArgoCDHelm:
		installed, err := argocd.Deployer{}.Installed(ctx, &act.Job{Site: site, Plan: &v1alpha1.UpdatePlan{}, Component: v1alpha1.Component{
			ID: c.Name, Name: c.Name, Namespace: c.Namespace, Deployer: string(c.Deployer), Owner: new(v1alpha1.ObjectRef(c.Owner)),
		}})
		if err != nil || installed == nil {
			return nil, err
		}
		all = installed.Objects
	default:
		return nil, nil
	}
	judged := []component.Object{}
	for _, object := range all {
		if object.Origin != component.FromHook && ready.Judged(object.Ref) {
			// A name may share its memory with the whole manifest.
			judged = append(judged, component.Object{Origin: object.Origin, Ref: component.Ref{
				APIVersion: strings.Clone(object.APIVersion), Kind: strings.Clone(object.Kind),
				Namespace: strings.Clone(object.Namespace), Name: strings.Clone(object.Name),
			}})
		}
	}
	return judged, nil
}

func examineOne(
	ctx context.Context, site *act.Site, name string, objects []component.Object, history bool,
) (h health, err error) {
	if objects == nil {
		return health{unwell: []string{name + ", which is declared and not installed"}}, nil
	}
	problems, err := ready.Check(ctx, site, objects, ready.Options{})
	for _, problem := range problems {
		kind, rest, _ := strings.Cut(problem, " ")
		object, cause, _ := strings.Cut(rest, " ")
		// Helm installs crds/ once or never. What is missing there is for a plan to bring, so it must not bar one.
		optional := cause == "does not exist" && slices.ContainsFunc(objects, func(o component.Object) bool {
			return o.Name == object && o.Origin == component.FromCRDsFolder
		})
		switch {
		case kind != "CustomResourceDefinition":
			h.unwell = append(h.unwell, fmt.Sprintf("%s %s, of %s", kind, object, name))
		case !optional:
			h.unregistered = append(h.unregistered, fmt.Sprintf("%s, of %s, %s", object, name, cause))
		}
	}
	for _, object := range objects {
		if !history || err != nil {
			break
		}
		var last time.Time
		if last, err = ready.LastTrouble(ctx, site, object.Ref); last.After(h.troubled) {
			h.troubled = last
		}
	}
	return h, err
}
