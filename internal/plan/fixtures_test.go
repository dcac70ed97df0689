package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	_ "stile.dev/stile/internal/seeded"
)

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(string, ...any)
}

type body = map[string]any

func object(apiVersion, kind, name string, fields body) component.Object {
	all := body{"apiVersion": apiVersion, "kind": kind, "metadata": body{"name": name}}
	for key, value := range fields {
		all[key] = value
	}
	o := manifest.New(all, "")
	if !o.IsCRD() && !strings.HasSuffix(kind, "WebhookConfiguration") {
		o.Namespace = "apps"
	}
	return o
}

// definition returns the CRD of a kind. The last version is the one that is stored.
func definition(kind string, versions ...string) component.Object {
	plural := strings.ToLower(kind) + "s"
	var list []any
	for i, version := range versions {
		list = append(list, body{
			"name": version, "served": true, "storage": i == len(versions)-1,
			"schema": body{"openAPIV3Schema": body{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
		})
	}
	return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural+".example.org", body{"spec": body{
		"group": "example.org", "scope": "Namespaced", "names": body{"kind": kind, "plural": plural}, "versions": list,
	}})
}

func inFolder(o component.Object) component.Object {
	o.Origin = component.FromCRDsFolder
	return o
}

func resource(kind, name string) component.Object { return object("example.org/v1", kind, name, nil) }

func workload(kind, name, selector, image string) component.Object {
	labels := body{"app": selector}
	return object("apps/v1", kind, name, body{"spec": body{
		"selector": body{"matchLabels": labels},
		"template": body{
			"metadata": body{"labels": labels}, "spec": body{"containers": []any{body{"name": "main", "image": image}}},
		},
	}})
}

func webhook(name, plural string) component.Object {
	return object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", name, body{"webhooks": []any{body{
		"name": name + ".example.org", "sideEffects": "None", "admissionReviewVersions": []any{"v1"},
		"clientConfig": body{"url": "https://example.org"},
		"rules":        []any{body{"apiGroups": []any{"*"}, "resources": []any{plural}}},
	}}})
}

func objects(all ...component.Object) []component.Object { return append([]component.Object{}, all...) }

// change goes from 1.0.0 to 1.1.0. A side that is nil does not exist.
func change(name string, old, next []component.Object) *component.Change {
	c := &component.Change{
		Move: component.Move{Kind: component.Upgraded}, Cluster: component.Cluster{KubeVersion: "1.34.2", ToKubeVersion: "1.34.2"},
	}
	side := func(version string, all []component.Object) (*component.Component, *component.Rendering) {
		return &component.Component{Name: name, Namespace: "apps", Chart: name, Version: version, Deployer: component.Helm},
			&component.Rendering{Objects: all, Chart: component.ChartInfo{Name: name, Version: version}}
	}
	c.From, c.Old = side("1.0.0", old)
	c.To, c.New = side("1.1.0", next)
	c.From.Release = &component.Release{Revision: 7}
	if old == nil {
		c.Kind, c.From, c.Old = component.Added, nil, nil
	} else if next == nil {
		c.Kind, c.To, c.New = component.Removed, nil, nil
		c.From.Options.Uninstalls = new(true)
	}
	return c
}

// seen gives a change a cluster that has its old side, with a number of objects of each CRD.
func seen(c *component.Change, count int) *component.Change {
	c.Live = &component.Live{Objects: map[component.Key]*component.Object{}, Instances: map[string]component.Instances{}}
	for _, o := range c.Old.Objects {
		live := o.With("uid-"+o.Name, "metadata", "uid")
		if o.IsCRD() {
			var stored []any
			for _, version := range component.At[[]any](o.Body, "spec", "versions") {
				stored = append(stored, component.Get(version, "name"))
			}
			live = live.With(stored, "status", "storedVersions")
			c.Live.Instances[o.Name] = component.Instances{Count: count}
		}
		c.Live.Objects[o.Key()] = &live
	}
	return c
}

func by(deployer component.Deployer, c *component.Change) *component.Change {
	for _, side := range []*component.Component{c.From, c.To} {
		if side != nil {
			side.Deployer = deployer
		}
	}
	return c
}

func inputOf(changes ...*component.Change) Input {
	in := Input{
		Cluster: changes[0].Cluster,
	}
	for _, c := range changes {
		c.Peers = changes
		if c.To != nil {
			in.Target = append(in.Target, *c.To)
		}
	}
	for _, c := range changes {
		in.Moves = append(in.Moves, moveOf(assess.Assess(assess.Input{Change: c})))
	}
	return in
}

func moveOf(a assess.Assessment) Move {
	chart := v1alpha1.Chart{Repository: "https://charts.example.org", Name: a.Name, Version: a.To, Digest: "sha256:0"}
	return Move{Assessment: a, Hops: []Hop{{a, chart}}}
}

func accepting(t failer, in Input, words ...string) Input {
	t.Helper()
	acceptances, _, err := ParseAcceptances(words)
	if err != nil {
		t.Fatalf("%v", err)
	}
	for i := range in.Moves {
		in.Moves[i].Hops[0].Accept(acceptances)
	}
	return in
}

// made returns a plan that has been through a file, so that every test holds it to the CRD too.
func made(t failer, in Input, options Options) *v1alpha1.UpdatePlan {
	t.Helper()
	p, _, err := Make(in, options)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return valid(t, p)
}

func valid(t failer, p *v1alpha1.UpdatePlan) *v1alpha1.UpdatePlan {
	t.Helper()
	read, err := Read("plan.json", asJSON(p))
	if err != nil {
		t.Fatalf("%v\n%s", err, asJSON(p))
	}
	return read
}

// sketch has each step's id, after + if it is joined, ~ if it suspends, ! if it is irreversible and # if it blocks.
func sketch(p *v1alpha1.UpdatePlan) string {
	var words []string
	for _, step := range p.Spec.Steps {
		word := step.ID
		for i, has := range []bool{blocking(step), !step.Reversible, step.Suspend, step.Joined} {
			if has {
				word = "#!~+"[i:i+1] + word
			}
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func stepOf(t *testing.T, p *v1alpha1.UpdatePlan, id string) v1alpha1.Step {
	t.Helper()
	i := p.Spec.StepIndex(id)
	if i < 0 {
		t.Fatalf("no step %s among %s", id, sketch(p))
	}
	return p.Spec.Steps[i]
}

// same compares by JSON, of which want may be the text.
func same(t *testing.T, got any, want string) {
	t.Helper()
	text, isText := got.(string)
	if !isText {
		text = string(asJSON(got))
	}
	if text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func mentions(t *testing.T, got any, parts ...string) {
	t.Helper()
	if text := fmt.Sprint(got); slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) }) {
		t.Errorf("%s\nlacks one of %q", text, parts)
	}
}
