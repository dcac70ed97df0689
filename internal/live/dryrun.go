package live

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/secret"
)

// A trial is the dry run of one object.
type trial struct {
	*gathering
	object component.Object
	// live is nil where the object is created.
	live  *component.Object
	write kube.Write
	// madeUp says that the object holds a placeholder for a Secret's value, which the server may well refuse.
	madeUp bool
}

// dryRuns returns a task for each object that the deployer would send, and that the server could judge today.
func (g *gathering) dryRuns(ctx context.Context) (tasks []func()) {
	if g.change.To == nil {
		return nil
	}
	censor, behaviour := sync.OnceValue(g.censor), g.change.To.Behaviour()
	for key, object := range g.new {
		resource, served := g.apis.Exact(object.APIVersion, object.Kind)
		live, seen := g.found[key]
		if !served || !seen || object.Origin == component.FromHook && g.change.To.Options.NoHooks {
			continue
		}
		body, madeUp := restored(object.Body, withStringData(cmp.Or(live, &component.Object{}).Body))
		if object.Body, object.Origin = body.(map[string]any), behaviour.OriginOf(object); !g.sends(object, live) {
			continue
		}
		if behaviour.DeletesFirst(object) {
			live = nil
		}
		write := kube.Write{Resource: resource, Namespace: object.Namespace, Name: object.Name}
		t := trial{g, object, live, write, madeUp}
		tasks = append(tasks, func() { t.run(ctx, censor) })
	}
	return tasks
}

// sends reports whether the deployer would send the server something new of the object.
func (g *gathering) sends(object component.Object, live *component.Object) bool {
	behaviour := g.change.To.Behaviour()
	installs := g.change.From == nil
	switch object.Origin {
	case component.FromHook:
		return behaviour.Runs(object, installs)
	case component.FromCRDsFolder:
		created := installs && !g.change.To.Options.SkipInstallCRDs || behaviour.CRDs == component.CRDsCreated
		if behaviour.CRDs != component.CRDsApplied && (live != nil || !created) {
			return false
		}
	}
	// An object that the chart does not change is applied too, and undoes what was edited in the cluster.
	return live == nil || !reflect.DeepEqual(g.old[object.Key()].Body, object.Body) ||
		!holds(withStringData(live.Body), object.Body)
}

func (g *gathering) censor() secret.Censor {
	objects := slices.Concat(slices.Collect(maps.Values(g.old)), slices.Collect(maps.Values(g.new)))
	for _, live := range g.found {
		if live != nil {
			objects = append(objects, *live)
		}
	}
	return secret.Of(secret.In(objects...)...).With(g.change.From).With(g.change.To)
}

func (t trial) run(ctx context.Context, censor func() secret.Censor) {
	conflicts, err := t.send(ctx)
	answer := component.DryRun{Conflicts: conflicts}
	if err != nil || t.newSchemaComesFirst() {
		switch why := unjudged(err); {
		case why != "":
			t.skip("the dry run of ", t.object.String(), censor().Clean(why))
			return
		case t.madeUp && err != nil && len(conflicts) == 0:
			t.skip("the dry run of ", t.object.String(), "the chart fills it from a Secret, whose values it is not shown")
			return
		case !t.newSchemaComesFirst() && !t.wantsWhatComes(err):
			answer.Immutable, answer.Rejection = refusal(err, t.object.Ref, censor())
		case len(conflicts) == 0:
			return
		}
	}
	t.locked(func() { t.evidence.DryRuns[t.object.Key()] = answer })
}

// send sends the object as the deployer would. Conflicts do not hide what else is wrong.
func (t trial) send(ctx context.Context) (conflicts []component.FieldConflict, err error) {
	behaviour := t.change.To.Behaviour()
	body := asSent(t.object, *t.change.To)
	t.write.FieldManager = behaviour.FieldManager
	if mode := t.applyMode(); mode != component.ServerSide {
		return nil, t.sendClientSide(ctx, mode, body)
	}
	apply := t.write
	if apply.Body, err = json.Marshal(body); err != nil {
		return nil, err
	}
	apply.Strict = true
	if t.live == nil && (t.object.Origin == component.FromHook || behaviour.DeletesFirst(t.object)) {
		return nil, t.dryRun(ctx, apply)
	}
	apply.Patch = types.ApplyPatchType
	// Flux replaces what is in crds/ by force, whatever it does with the rest.
	apply.Force = behaviour.Forces || t.object.Origin == component.FromCRDsFolder
	err = t.dryRun(ctx, apply)
	conflicts = conflictsIn(err)
	// On leaving client-side apply, Helm first converts its own earlier writes, which a dry run cannot do.
	if t.leavesClientSide() {
		conflicts = slices.DeleteFunc(conflicts, func(c component.FieldConflict) bool {
			return c.Manager == behaviour.FieldManager
		})
		return conflicts, t.sendClientSide(ctx, component.HelmClientSide, body)
	}
	if len(conflicts) > 0 {
		apply.Force = true
		err = t.dryRun(ctx, apply)
	}
	return conflicts, err
}

func (t trial) applyMode() component.ApplyMode {
	behaviour := t.change.To.Behaviour()
	if mode := behaviour.ApplyModeOf(t.object); mode != component.AsLastRevision {
		return mode
	}
	// With no stored release at hand, the way that its objects were written tells.
	for key := range t.old {
		if live := t.found[key]; live != nil && wrote(live, behaviour.FieldManager, "Update") &&
			!wrote(live, behaviour.FieldManager, "Apply") {
			return component.HelmClientSide
		}
	}
	return component.ServerSide
}

func (t trial) leavesClientSide() bool {
	behaviour := t.change.To.Behaviour()
	old, was := t.old[t.object.Key()]
	return behaviour.Stores && was && old.Origin == component.FromTemplate && t.live != nil &&
		wrote(t.live, behaviour.FieldManager, "Update") && !wrote(t.live, behaviour.FieldManager, "Apply")
}

func (t trial) sendClientSide(ctx context.Context, mode component.ApplyMode, body map[string]any) (err error) {
	write := t.write
	write.Strict = t.change.To.Deployer == component.Kustomize // kubectl alone asks for it
	switch {
	case t.live == nil:
		write.Body, err = json.Marshal(body)
	case mode == component.KubectlClientSide:
		write.Patch, write.Body, err = kubectlPatch(t.object.Ref, body, t.live)
	default:
		// Helm compares an object that it adopts with itself.
		old := body
		if member, was := t.old[t.object.Key()]; was && member.Origin == component.FromTemplate {
			old = member.Body
		}
		write.Patch, write.Body, err = helmPatch(t.object.Ref, old, body, t.live.Body)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNoPatch, err)
	}
	if string(write.Body) == "{}" {
		return nil
	}
	return t.dryRun(ctx, write)
}

func (r *Reader) dryRun(ctx context.Context, write kube.Write) error {
	type right struct{ resource, namespace, verb string }
	needed := right{write.Resource.String(), write.Namespace, cmp.Or(string(write.Patch), "create")}
	if err, known := r.denied.Load(needed); known {
		return err.(error)
	}
	err := r.client.DryRun(ctx, write)
	if lacksRight(err) {
		r.denied.Store(needed, err)
	}
	// A hook's last run is still there. The server finds that out only once it has accepted the new one.
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
