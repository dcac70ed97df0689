package node

import (
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

func (s *site) submit(text string, options ...client.CreateOption) error {
	object := &unstructured.Unstructured{}
	s.must(yaml.Unmarshal([]byte(text), &object.Object))
	return s.client.Create(s.Context(), object, append(options, client.FieldValidation("Strict"))...)
}

func TestTheStoredSampleAndTheDocumentedGroupsCanBeUsed(t *testing.T) {
	s := newSite(t)
	var texts []string
	for file, separator := range map[string]string{
		"testdata/compat/nodegroups/v1alpha1.yaml": "---\n", "docs/nodes.md": "```",
	} {
		text, err := os.ReadFile("../../" + file)
		s.must(err)
		texts = append(texts, strings.Split(string(text), separator)...)
	}
	for _, text := range texts {
		if strings.Contains(text, "kind: NodeGroup") {
			s.must(s.submit(strings.TrimPrefix(text, "yaml")))
		}
	}
	objects, err := readGroups(t.Context(), s.client)
	s.must(err)
	all, err := groupsOf(objects)
	if s.must(err); len(objects) != 4 {
		t.Errorf("%d groups were found", len(objects))
	}
	for _, g := range all {
		_, err := g.template()
		s.must(err)
	}
}

func TestTheAPIServerRefusesABadGroup(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct{ name, spec, want string }{
		{"a", "", "every other group needs one"},
		{"a.b", "selector: {}", "no dot"},
		{"a", "selector: {matchExpressions: [{key: k, operator: In}]}", "with values"},
		{"a", "selector: {matchExpressions: [{key: k, operator: Is, values: [v]}]}", "with values"},
		{"default", "selector: {}", "take no selector"},
		{"default", "maxUnavailable: 0", "a number from 1"},
		{"default", "maxUnavailable: 101%", "a number from 1"},
		{"default", "maxUnavailable: '2'", "a number from 1"},
		{"default", "timePerNode: 1d", "spec.timePerNode"},
		{"default", "updater: {job: {}, external: {}}", "at most 1"},
		{"control-plane", "maxUnavailable: 2", "one node at a time"},
		{"control-plane", "order: 2", "goes first"},
	} {
		err := s.submit("{apiVersion: stile.dev/v1alpha1, kind: NodeGroup, "+
			"metadata: {name: "+c.name+"}, spec: {"+c.spec+"}}", client.DryRunAll)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q: got %v, want %q", c.name, c.spec, err, c.want)
		}
	}
}
