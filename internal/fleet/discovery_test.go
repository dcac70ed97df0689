package fleet

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"stile.dev/stile/api/v1alpha1"
)

func TestUnreleased(t *testing.T) {
	var history []string
	for patch := range 22 {
		history = append(history, fmt.Sprint("1.0.", patch))
	}
	for _, c := range []struct{ name, versions, published, released, want string }{
		{"a hotfix is newer", "", "1.0.0-rc.1 1.0.0-hotfix.1 1.0.0 1.1.0", "", "1.1.0 1.0.0-hotfix.1 1.0.0 1.0.0-rc.1"},
		{"a range", ">=1.4.2 <2.0.0", "1.4.1 1.4.1-hotfix.1 1.4.2-hotfix.1 2.0.0 2.0.0-hotfix.1", "", "1.4.2-hotfix.1"},
		{"one version in several spellings", "", "v1.0.0 1.0.0+b 1.0.0 2.0.0-RC.1", "v2.0.0-rc.1", "1.0.0"},
		{"no platform version", "", "1.2 01.2.3 1.0.0-a--b 1.0.0-" + strings.Repeat("a", 60), "", ""},
		{"history is not worked through", "", strings.Join(history, " "), strings.Join(history[3:], " "), "1.0.2"},
	} {
		var releases []v1alpha1.PlatformRelease
		for version := range strings.FieldsSeq(c.released) {
			spec := v1alpha1.PlatformReleaseSpec{Version: v1alpha1.PlatformVersion(version), Withdrawn: true}
			releases = append(releases, v1alpha1.PlatformRelease{Spec: spec})
		}
		got, err := Unreleased(v1alpha1.Discovery{Versions: c.versions}, strings.Fields(c.published), releases)
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v, %v; want %s", c.name, got, err, c.want)
		}
	}
	_, err := Unreleased(v1alpha1.Discovery{Versions: "^1.0.0"}, history, nil)
	if err == nil || !strings.Contains(err.Error(), "discovery.versions: ^ is not allowed") {
		t.Errorf("a range that cannot be read gives %v", err)
	}
}

func TestReleaseOfChart(t *testing.T) {
	for _, c := range []struct {
		version, key, word string
		want               v1alpha1.Channel
	}{
		{"1.0.0", "", "", v1alpha1.Stable},
		{"1.0.0-hotfix.2", "", "", v1alpha1.Stable},
		{"1.0.0-rc.1", "", "", v1alpha1.Edge},
		{"1.0.0-rc.1-hotfix.1", "", "", v1alpha1.Edge},
		{"1.0.0-rc.1", "", "Candidate", v1alpha1.Candidate},
		{"1.0.0", "", "beta", v1alpha1.Edge},
		{"1.0.0", "example.org/channel", "edge", v1alpha1.Stable},
	} {
		notes := map[string]string{"stile.dev/channel": c.word}
		from := v1alpha1.Discovery{Chart: "forge", ChannelAnnotation: c.key}
		if got := ReleaseOfChart(from, c.version, func(key string) string { return notes[key] }); got.Spec.Channel != c.want {
			t.Errorf("%+v: the channel is %s", c, got.Spec.Channel)
		}
	}

	from := v1alpha1.Discovery{Repository: "oci://example.org", Chart: "My_Forge", Name: "forge", Namespace: "forges"}
	got := ReleaseOfChart(from, "1.0.0-RC.1+b5", func(string) string { return "" })
	want := []v1alpha1.ReleasedComponent{
		{Name: "forge", Namespace: "forges", Repository: "oci://example.org", Chart: "My_Forge", Version: "1.0.0-RC.1+b5"},
	}
	if got.Name != "my-forge-1.0.0-rc.1" || got.Spec.Version != "1.0.0-rc.1" || !reflect.DeepEqual(got.Spec.Components, want) {
		t.Errorf("the release is %+v", got)
	}
}
