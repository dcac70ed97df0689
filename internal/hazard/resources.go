package hazard

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
)

// A verdictOnResource is what the CRD in force at the upgrade says of one custom resource of the new side.
type verdictOnResource struct {
	object component.Object
	// stale says that this CRD is the old one, and that the new one would take the object.
	stale      bool
	undeclared []string
	invalid    []crd.Violation
	// immutable are the rules that only an update breaks.
	immutable []crd.Violation
}

func (v verdictOnResource) isClean() bool {
	return len(v.undeclared)+len(v.invalid)+len(v.immutable) == 0
}

// validators builds each schema's validator once, since that is slow.
type validators map[schemaID]*crd.Validator

type schemaID struct {
	crd, version string
	before       bool
}

func (vs validators) of(definition crd.CRD, version string, before bool) *crd.Validator {
	id := schemaID{definition.Name, version, before}
	if _, built := vs[id]; !built {
		vs[id] = nil
		if schema, found := definition.Find(version); found {
			vs[id], _ = crd.NewValidator(schema.Schema) // a schema that is refused is no verdict on its objects
		}
	}
	return vs[id]
}

func (c *change) validateResources() (verdicts []verdictOnResource) {
	built := validators{}
	for _, object := range c.applied() {
		changed, provided := c.provider(object.Ref)
		old, was := c.old.byKey[object.Key()]
		if !provided || was && sameContent(old, object) && (changed.same || c.isLeftBehind(changed)) {
			continue
		}
		if !was || !c.old.lasts(old) || object.Origin == component.FromHook || old.APIVersion != object.APIVersion {
			old.Body = nil
		}
		verdict := judgeResource(built.of(changed.after, object.Version(), changed.same), object, old)
		if changed.before != nil && verdict.isClean() && c.isLeftBehind(changed) {
			verdict = judgeResource(built.of(*changed.before, object.Version(), true), object, old)
			verdict.stale = true
		}
		// What the old side got away with, the new one will too.
		if previous := c.old.byKey[object.Key()]; was && changed.before != nil && !verdict.isClean() {
			known := judgeResource(built.of(*changed.before, previous.Version(), true), previous, component.Object{})
			verdict.undeclared = without(verdict.undeclared, known.undeclared)
			verdict.invalid = without(verdict.invalid, known.invalid)
		}
		if !verdict.isClean() {
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts
}

func judgeResource(validator *crd.Validator, object, old component.Object) verdictOnResource {
	verdict := verdictOnResource{object: object}
	if validator == nil {
		return verdict
	}
	body := runtime.DeepCopyJSON(object.Body)
	delete(body, "status")
	verdict.undeclared = slices.Compact(validator.Prune(body))
	verdict.invalid = validator.Validate(body)
	if old.Body != nil {
		previous := runtime.DeepCopyJSON(old.Body)
		delete(previous, "status")
		validator.Prune(previous)
		onUpdate := validator.ValidateUpdate(body, previous, true)
		verdict.immutable = without(onUpdate, verdict.invalid)
		verdict.invalid = without(onUpdate, verdict.immutable)
	}
	return verdict
}

func without[T comparable](items, unwanted []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return slices.Contains(unwanted, item) })
}
