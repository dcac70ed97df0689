package member

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

var noon = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

func TestFit(t *testing.T) {
	kiln := func(chart, version string, values component.Values) []component.Component {
		return []component.Component{{Name: "kiln", Namespace: "works", Chart: chart, Version: version, Values: values}}
	}
	pins := kiln("kiln", "1.2.0", component.Values{"size": int64(2)})
	for name, c := range map[string]struct {
		installed []component.Component
		want      fit
	}{
		"with more values, read as JSON": {kiln("kiln", "v1.2.0", component.Values{"size": 2.0, "own": true}), exact},
		"another value":                  {kiln("kiln", "1.2.0", component.Values{"size": 3.0}), drifted},
		"a later version":                {kiln("kiln", "1.3.0", component.Values{"size": 2.0}), drifted},
		"an earlier version":             {kiln("kiln", "1.1.0", component.Values{"size": 2.0}), behind},
		"another chart":                  {kiln("oven", "1.2.0", component.Values{"size": 2.0}), behind},
		"not installed":                  {nil, behind},
	} {
		if got := fitOf(pins, c.installed); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
		carried := pins[0]
		carried.Local = &component.LocalChart{}
		if got := fitOf([]component.Component{carried}, c.installed); got != c.want {
			t.Errorf("%s, of a chart that the recipe carries: got %d, want %d", name, got, c.want)
		}
	}
}

func TestRecognise(t *testing.T) {
	is := func(version string, f fit) candidate { return candidate{version: version, fit: f} }
	edge, mistyped := candidate{"3.0.0", v1alpha1.Edge, false, exact}, candidate{"20.0.0", v1alpha1.Stable, true, exact}
	for name, c := range map[string]struct {
		running               string
		attempt               v1alpha1.Attempt
		candidates            []candidate
		incomplete, unhealthy bool
		want                  string
	}{
		"just joined":              {candidates: []candidate{is("1.0.0", exact), is("1.1.0", exact), is("2.0.0", behind)}, want: "1.1.0"},
		"like no release":          {candidates: []candidate{is("1.0.0", drifted)}},
		"the same pins on edge":    {candidates: []candidate{is("1.0.0", exact), edge}, want: "1.0.0"},
		"only on edge":             {candidates: []candidate{edge}, want: "3.0.0"},
		"its own still fits":       {running: "1.0.0", candidates: []candidate{is("1.0.0", exact), is("2.0.0", exact)}, want: "1.0.0"},
		"moved by hand":            {running: "1.0.0", candidates: []candidate{is("1.0.0", drifted), is("2.0.0", exact)}, want: "2.0.0"},
		"one component ahead":      {running: "1.0.0", candidates: []candidate{is("1.0.0", drifted)}, want: "1.0.0"},
		"rolled back":              {running: "2.0.0", candidates: []candidate{is("1.0.0", exact), is("2.0.0", behind)}, want: "1.0.0"},
		"rolled back past all":     {running: "2.0.0", candidates: []candidate{is("2.0.0", behind)}},
		"not all could be read":    {running: "2.0.0", candidates: []candidate{is("2.0.0", behind)}, incomplete: true, want: "2.0.0"},
		"mistyped, and withdrawn":  {running: "20.0.0", candidates: []candidate{mistyped, is("2.0.0", exact)}, want: "2.0.0"},
		"found to fit, and pruned": {running: "1.0.0"},
		"taken, and pruned":        {running: "1.0.0", attempt: v1alpha1.Attempt{Version: "1.0.0", Status: v1alpha1.Completed}, want: "1.0.0"},
		"taken, and withdrawn": {
			running: "20.0.0", attempt: v1alpha1.Attempt{Version: "20.0.0", Status: v1alpha1.Completed},
			candidates: []candidate{mistyped, is("2.0.0", exact)}, want: "20.0.0",
		},
		"failed, and left so": {
			running: "1.0.0", attempt: v1alpha1.Attempt{Version: "2.0.0", Status: v1alpha1.Failed}, unhealthy: true,
			candidates: []candidate{is("1.0.0", drifted), is("2.0.0", exact)}, want: "1.0.0",
		},
		"failed, and mended": {
			running: "1.0.0", attempt: v1alpha1.Attempt{Version: "2.0.0", Status: v1alpha1.Failed},
			candidates: []candidate{is("1.0.0", drifted), is("2.0.0", exact)}, want: "2.0.0",
		},
	} {
		cluster := &v1alpha1.FleetCluster{Status: v1alpha1.FleetClusterStatus{Version: c.running, Attempt: &c.attempt}}
		if c.unhealthy {
			cluster.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ControllersHealthy, Status: metav1.ConditionFalse}}
		}
		if got := recognise(cluster, c.candidates, c.incomplete); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func well() finding {
	return finding{serial: 3, facts: &v1alpha1.ClusterFacts{ID: "one"}, candidates: []candidate{{version: "1.0.0", fit: exact}}}
}

func TestConditions(t *testing.T) {
	with := func(h health) finding { return finding{facts: well().facts, health: h} }
	for want, found := range map[string]finding{
		"True True True True":            well(),
		"False Unknown Unknown Unknown":  {failure: outage{errors.New("refused")}},
		"False Unknown Unknown Unknown ": {failure: errOtherCluster},
		"True False Unknown Unknown":     {failure: errRefused},
		"Unknown False Unknown Unknown":  {failure: &Denied{"NoSecret", "There is none."}},
		"True True False True":           with(health{unwell: []string{"kiln"}}),
		"True True True False":           with(health{unregistered: []string{"kilns"}}),
		"True True Unknown Unknown":      with(health{unread: "forbidden"}),
		"True True False Unknown":        with(health{unread: "forbidden", unwell: []string{"kiln"}}),
	} {
		cluster := &v1alpha1.FleetCluster{}
		well().record(cluster, noon)
		found.record(cluster, noon.Add(time.Minute))
		var got []string
		for _, c := range cluster.Status.Conditions {
			got = append(got, string(c.Status))
		}
		if !reflect.DeepEqual(got, strings.Fields(want)) || cluster.Status.Facts == nil || cluster.Status.Answered != found.serial {
			t.Errorf("want %s, got %+v", want, cluster.Status)
		}
		before := cluster.DeepCopy()
		if found.record(cluster, noon.Add(time.Hour)); !reflect.DeepEqual(before, cluster) {
			t.Errorf("%s: the same look has changed the status to %+v", want, cluster.Status)
		}
	}
}

func TestTroubleThatHasPassedRestartsTheClock(t *testing.T) {
	for troubled, want := range map[time.Duration]time.Duration{-time.Hour: 0, time.Minute: time.Minute, 9 * time.Hour: time.Hour} {
		cluster, found := &v1alpha1.FleetCluster{}, well()
		found.record(cluster, noon)
		found.health.troubled = noon.Add(troubled)
		found.record(cluster, noon.Add(time.Hour))
		if got := meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ControllersHealthy); got.LastTransitionTime.Sub(noon) != want {
			t.Errorf("trouble at %s gives %+v", troubled, got)
		}
	}
}

func TestAnAttemptKeepsItsClusterAndItsVersion(t *testing.T) {
	cluster, other := &v1alpha1.FleetCluster{}, finding{facts: &v1alpha1.ClusterFacts{ID: "two"}}
	well().record(cluster, noon)
	cluster.Status.Attempt = &v1alpha1.Attempt{Version: "2.0.0"}
	if other.record(cluster, noon); cluster.Status.Facts.ID != "one" || cluster.Status.Version != "1.0.0" {
		t.Errorf("under way, the status is %+v", cluster.Status)
	}
	cluster.Status.Attempt.EndedAt = &metav1.Time{Time: noon}
	if other.record(cluster, noon); cluster.Status.Facts.ID != "two" || cluster.Status.Version != "" {
		t.Errorf("afterwards, the status is %+v", cluster.Status)
	}
}

func TestTheSameTroubleReadsTheSame(t *testing.T) {
	for _, format := range []string{
		"read tcp 127.0.0.1:%d->127.0.0.1:6443: connection reset by peer",
		"x509: certificate has expired: current time 2026-12-01T12:00:%dZ is after 2026-01-01T00:00:00Z",
	} {
		if a, b := sentence("%s", fmt.Sprintf(format, 11)), sentence("%s", fmt.Sprintf(format, 12)); a != b {
			t.Errorf("%q, and then %q", a, b)
		}
	}
}
