package plan

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

func steady(name string, all ...component.Object) *component.Change {
	return change(name, objects(all...), objects(all...))
}

func TestInferredOrder(t *testing.T) {
	p := made(t, inputOf(steady("a", resource("Pot", "x")), steady("b", pots, web), steady("c", webhook("c", "pods"))), Options{})
	same(t, sketch(p), "c-upgrade b-upgrade a-upgrade")
	user, _ := p.Spec.Component("a")
	same(t, user.DependsOn, `["b"]`)
}

func TestTheOldOwnerGoesFirst(t *testing.T) {
	p := made(t, inputOf(change("z", objects(pots), objects()), change("a", nil, objects(pots))), Options{})
	same(t, sketch(p), "z-back-up z-keep z-adopt z-upgrade a-install")
	adopt := stepOf(t, p, "z-adopt")
	same(t, []any{adopt.Component, adopt.Expect.Release}, `["a",null]`)
}

func TestCyclesAreNamed(t *testing.T) {
	a, b := steady("a", pots, resource("Lid", "x")), steady("b", definition("Lid", "v1"), resource("Pot", "x"))
	p := made(t, inputOf(a, b), Options{})
	same(t, sketch(p), "b-upgrade a-upgrade")
	mentions(t, p.Spec.Steps[0].Constraints, "a would go first", "cycle: a follows b")

	a.To.DependsOn, b.To.DependsOn = []string{"b"}, []string{"a"}
	_, _, err := Make(inputOf(a, b), Options{})
	mentions(t, err, "b needs a, which needs b")
}

func TestUnchangedDependenciesAreListed(t *testing.T) {
	c := steady("kiln")
	c.To.DependsOn = []string{"certs", "absent"}
	in := inputOf(c)
	in.Target = append(in.Target, component.Component{Name: "certs", Namespace: "certs"}, component.Component{Name: "other"})
	same(t, made(t, in, Options{}).Spec.Components, `[{"id":"kiln","name":"kiln","namespace":"apps","deployer":"helm",`+
		`"dependsOn":["certs"]},{"id":"certs","name":"certs","namespace":"certs","deployer":"helm"}]`)
}

// platform draws components that depend only on those before them, under names in any order. Each may have any
// trouble, and a webhook for the others' pods.
func platform(t *rapid.T) (changes []*component.Change) {
	names := rapid.Permutation([]string{"a", "b", "c", "d", "e", "f"}).Draw(t, "names")[:rapid.IntRange(1, 6).Draw(t, "count")]
	for i, name := range names {
		kind := "K" + name
		old, next := objects(workload("Deployment", name, name, "x:1")), objects(workload("Deployment", name, name, "x:2"))
		if rapid.Bool().Draw(t, "selector") {
			next[0] = workload("Deployment", name, "other", "x:2")
		}
		if rapid.Bool().Draw(t, "webhook") {
			old, next = append(old, webhook(name, "pods")), append(next, webhook(name, "pods"))
		}
		switch rapid.IntRange(0, 4).Draw(t, "crd") {
		case 0:
			old = append(old, definition(kind, "v1"))
		case 1:
			old, next = append(old, definition(kind, "v1")), append(next, inFolder(definition(kind, "v1")))
		case 2:
			old, next = append(old, inFolder(definition(kind, "v1"))), append(next, inFolder(definition(kind, "v2")))
		case 3:
			old, next = append(old, definition(kind, "v1", "v2")), append(next, definition(kind, "v2"))
		}
		if rapid.IntRange(0, 4).Draw(t, "removed") == 0 {
			next = nil
		}
		c := seen(change(name, old, next), rapid.IntRange(0, 1).Draw(t, "objects"))
		for _, earlier := range names[:i] {
			if rapid.Bool().Draw(t, "depends") {
				c.From.DependsOn = append(c.From.DependsOn, earlier)
			}
		}
		if c.To != nil {
			c.To.DependsOn = c.From.DependsOn
		}
		changes = append(changes, by(rapid.SampledFrom([]component.Deployer{component.Helm, component.Flux}).Draw(t, "by"), c))
	}
	return changes
}

func TestAnyPlatformIsPlannedInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		changes := platform(t)
		p, _, err := Make(inputOf(changes...), Options{})
		if err != nil {
			t.Fatal(err)
		}
		steps := p.Spec.Steps
		ends := func(c *component.Change) int {
			return slices.IndexFunc(steps, func(s v1alpha1.Step) bool {
				return s.Component == c.Component().Name && (s.Action.Upgrade != nil || s.Action.Uninstall != nil)
			})
		}
		for _, c := range changes {
			for _, other := range changes {
				needs, at, otherAt := slices.Contains(c.From.DependsOn, other.From.Name), ends(c), ends(other)
				switch {
				case at < 0 || otherAt < 0:
				case c.To == nil && other.To != nil && at < otherAt, needs && c.To == nil && other.To == nil && at > otherAt,
					needs && c.To != nil && other.To != nil && at < otherAt:
					t.Fatalf("%s and %s are in the wrong order: %s", c.From.Name, other.From.Name, sketch(p))
				}
			}
		}
		for i := range steps {
			if fault := unsafe(p, i, changes); fault != "" {
				t.Fatalf("%s %s: %s", steps[i].ID, fault, sketch(p))
			}
		}
		shuffled, _, _ := Make(inputOf(rapid.Permutation(changes).Draw(t, "shuffled")...), Options{})
		if !sameValue(p, shuffled) {
			t.Fatalf("the order of the input matters:\n%s\n%s", sketch(p), sketch(shuffled))
		}
	})
}

// unsafe says what is wrong with the step at a place, or returns "".
func unsafe(p *v1alpha1.UpdatePlan, i int, changes []*component.Change) string {
	step := p.Spec.Steps[i]
	_, end := p.Spec.Run(i)
	switch does, last := step.Action, p.Spec.Steps[end-1].Action; {
	case blocking(step) && i > 0 && !blocking(p.Spec.Steps[i-1]):
		return "blocks too late"
	case (does.Recreate != nil || does.Delete != nil) && last.Upgrade == nil:
		return "is not joined to an upgrade"
	case step.Joined && step.Expect.Release != nil:
		return "expects a release half way"
	case does.Delete != nil && !slices.Contains(step.Expect.Unused, does.Delete.Object.Name):
		return "deletes a CRD without looking"
	}
	for _, c := range changes {
		for name, instances := range c.Live.Instances {
			if instances.Count > 0 && slices.Contains(step.Expect.Unused, name) {
				return fmt.Sprint("takes ", name, " for unused")
			}
		}
	}
	return ""
}
