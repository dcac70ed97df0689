package kubeapi

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
)

func object(t *testing.T, apiVersion, kind, rest string) component.Object {
	t.Helper()
	text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a}, %s}", apiVersion, kind, rest)
	objects, err := manifest.Parse("the test's object", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

// test/live holds the rules against one real server. These are the answers that such a server cannot give.
func TestImmutable(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind, old, next string
		release                     Release
		want                        string
	}{
		{"apps/v1", "StatefulSet", "", "revisionHistoryLimit: 3", 32, "spec.revisionHistoryLimit"},
		{"apps/v1", "StatefulSet", "", "revisionHistoryLimit: 10", 32, ""},
		{"apps/v1", "StatefulSet", "", "revisionHistoryLimit: 3", 33, ""},
		{"storage.k8s.io/v1", "CSIDriver", "", "podInfoOnMount: true", 28, "spec.podInfoOnMount"},
		{"storage.k8s.io/v1", "CSIDriver", "", "podInfoOnMount: true", 29, ""},
		{"apps/v1", "Deployment", "template: {metadata: {labels: {a: b}}}", "selector: {matchLabels: {a: b}}", 15, ""},
		{"v1", "Service", "clusterIP: None", "", Newest, "spec.clusterIP silently"},
		{"v1", "Service", "", "clusterIP: 10.0.0.10", Newest, "spec.clusterIP perhaps"},
		{"v1", "Service", "", "clusterIP: None", Newest, "spec.clusterIP"},
		{"v1", "Service", "ipFamilies: [IPv4]", "ipFamilies: [IPv6, IPv4]", Newest, "spec.ipFamilies"},
		{"v1", "Service", "ipFamilies: [IPv4]", "ipFamilies: [IPv4, IPv6]", Newest, ""},
		{"v1", "Service", "clusterIP: None, ipFamilies: [IPv4]", "clusterIP: None, ipFamilies: [IPv6]", Newest, ""},
		{"v1", "PersistentVolumeClaim", "resources: {requests: {storage: 1Gi}}", "resources: {requests: {storage: 2Gi}}",
			Newest, "spec.resources.requests.storage perhaps"},
		{"batch/v1", "Job", "ttlSecondsAfterFinished: 60", "completions: 2", Newest, "spec.completions perhaps"},
		{"example.org/v1", "Job", "", "completions: 2", Newest, ""},
	} {
		var got []string
		for _, frozen := range Immutable(object(t, c.apiVersion, c.kind, "spec: {"+c.old+"}"),
			object(t, c.apiVersion, c.kind, "spec: {"+c.next+"}"), c.release) {
			got = append(got, frozen.Field)
			if frozen.Silent {
				got = append(got, "silently")
			}
			if frozen.Unless != "" {
				got = append(got, "perhaps")
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}

func TestFaultsHoldNoValue(t *testing.T) {
	for _, data := range []string{"data: {pin: open sesame}", "stringData: {pin: 4711}"} {
		faults := Invalid(object(t, "v1", "Secret", data))
		words := fmt.Sprint(faults)
		if len(faults) != 1 || strings.Contains(words, "sesame") || strings.Contains(words, "4711") {
			t.Errorf("%s: got %s", data, words)
		}
	}
}

func TestLifecycles(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind string
		removed          Release
		successor        string
	}{
		{"extensions/v1beta1", "Ingress", 22, "networking.k8s.io/v1"},
		{"apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", 22, "apiextensions.k8s.io/v1"},
		{"policy/v1beta1", "PodSecurityPolicy", 25, ""},
		{"policy/v1beta1", "PodDisruptionBudget", 25, "policy/v1"},
		{"autoscaling/v2beta2", "HorizontalPodAutoscaler", 26, "autoscaling/v2"},
		{"flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema", 26, "flowcontrol.apiserver.k8s.io/v1beta3"},
		{"flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema", 32, "flowcontrol.apiserver.k8s.io/v1"},
	} {
		api := c.apiVersion + "/" + c.kind
		if !slices.Contains(Served((c.removed-1).String()), api) || slices.Contains(Served(c.removed.String()), api) {
			t.Errorf("%s does not go in %s", api, c.removed)
		}
		if got := Successor(c.apiVersion, c.kind, c.removed); got != c.successor {
			t.Errorf("%s is followed by %q, not %q", api, got, c.successor)
		}
	}
}

func TestParseRelease(t *testing.T) {
	for version, want := range map[string]Release{
		"1.34": 34, "v1.31.4-eks-2d5f260": 31, "v1.30.1+k3s1": 30, "34": 0, "2.1": 0, "latest": 0, "": 0,
	} {
		if got, err := ParseRelease(version); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v", version, got, err)
		}
	}
}
