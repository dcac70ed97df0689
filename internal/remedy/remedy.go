// Package remedy writes the steps that fix a finding under a component's deployer, in words and as data. It is the one
// place that writes shell commands, so that every name from a chart or a cluster is quoted.
package remedy

import (
	"cmp"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
)

// A Kit writes steps for one change.
type Kit struct {
	component component.Component
	does      component.Behaviour
	context   string
	// target names the new side on a command line. It may be empty.
	target string
}

// For returns the kit for a change.
func For(change *component.Change) Kit {
	kit := Kit{component: change.Component(), context: change.Cluster.Context}
	kit.does = kit.component.Behaviour()
	if change.New != nil && change.New.Reference != "-" {
		kit.target = change.New.Reference
	}
	return kit
}

// Advice is a step that only a person can take.
func Advice(id, description string) component.Step {
	return component.Step{ID: id, Description: description, When: component.Before}
}

// Edit is advice to change the upgrade itself, such as its values or its version.
func Edit(id, description string) component.Step {
	return As(component.Replan, Advice(id, description))
}

// As says what a step means to a plan.
func As(kind component.FixKind, step component.Step) component.Step {
	return with(component.Fix{Kind: kind}, step)
}

func with(fix component.Fix, step component.Step) component.Step {
	step.Fix = fix
	return step
}

func before(id, description, run string) component.Step {
	return component.Step{ID: id, Description: description, Run: run, When: component.Before}
}

func after(id, description, run string) component.Step {
	return component.Step{ID: id, Description: description, Run: run, When: component.After}
}

// kubectl writes a command in a namespace, or in none for "".
func (k Kit) kubectl(namespace, verb string, arguments ...string) string {
	return command("kubectl", k.flags("--context", namespace), []string{verb}, arguments)
}

func (k Kit) flags(contextFlag, namespace string) (flags []string) {
	if k.context != "" {
		flags = append(flags, contextFlag, k.context)
	}
	if namespace != "" {
		flags = append(flags, "-n", namespace)
	}
	return flags
}

// on writes a kubectl command on one object.
func (k Kit) on(object component.Ref, verb string, arguments ...string) string {
	return k.kubectl(object.Namespace, verb, operands([]string{resource(object), object.Name}, arguments...)...)
}

// mark writes a kubectl command that sets labels or annotations on one object.
func (k Kit) mark(object component.Ref, verb string, pairs ...string) string {
	names := append([]string{resource(object), object.Name}, pairs...)
	return k.kubectl(object.Namespace, verb, operands(names, "--overwrite")...)
}

// resource names a kind for kubectl. A custom kind needs its group, since others may have that name.
func resource(object component.Ref) string {
	kind := strings.ToLower(object.Kind)
	if object.IsCRD() {
		return "crd"
	}
	if _, builtIn := kubeapi.LifecycleOf(object.APIVersion, object.Kind); builtIn || object.Group() == "" {
		return kind
	}
	return kind + "." + object.Group()
}

// owner returns the HelmRelease or Application, which is taken to be named after the component where it is not known.
func (k Kit) owner() component.Ref {
	owner := k.component.Owner
	owner.Name = cmp.Or(owner.Name, k.component.Name)
	if k.component.Deployer == component.Flux {
		owner.Namespace = cmp.Or(owner.Namespace, k.component.Namespace)
	}
	return owner
}

func (k Kit) flux(verb string, arguments ...string) string {
	owner := k.owner()
	return command("flux", k.flags("--context", owner.Namespace), []string{verb, "helmrelease"},
		operands([]string{owner.Name}, arguments...))
}

func (k Kit) isArgoCD() bool {
	return k.component.Deployer == component.ArgoCD || k.component.Deployer == component.ArgoCDHelm
}

func (k Kit) isPlainHelm() bool {
	return k.component.Deployer == component.Helm || k.component.Deployer == ""
}
