package nodetest

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"stile.dev/stile/api/v1alpha1"
)

func (m *Machines) nodeChanged(before, now *corev1.Node) {
	handed := func(node *corev1.Node) bool { return node.Labels[v1alpha1.NodePhaseLabel] == "Updating" }
	if handed(now) && !handed(before) && !strings.Contains(now.Annotations[v1alpha1.NodeUpdateAnnotation], `"job"`) {
		m.begin(now.Name)
	}
	ready := slices.ContainsFunc(now.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if delete(m.out, now.Name); now.Spec.Unschedulable || !ready {
		m.out[now.Name] = &corev1.Node{ObjectMeta: now.ObjectMeta}
		m.moments = append(m.moments, slices.Collect(maps.Values(m.out)))
	}
}

// MostOut returns the most machines of a pool that were cordoned or not Ready at once. One that was deleted in that
// state goes on counting.
func (m *Machines) MostOut(pool string) int { return m.MostDomainsOut(pool, corev1.LabelHostname) }

// MostDomainsOut is like MostOut, but counts the values that those machines had for a label.
func (m *Machines) MostDomainsOut(pool, label string) (most int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, out := range m.moments {
		domains := map[string]bool{}
		for _, node := range out {
			if node.Labels[PoolLabel] == pool {
				domains[node.Labels[label]] = true
			}
		}
		most = max(most, len(domains))
	}
	return most
}

// Requests counts what is sent through a configuration.
type Requests struct {
	All atomic.Int64
	// Sweeps are the lists and watches of all nodes or all pods.
	Sweeps atomic.Int64
}

// Count has the requests of a configuration counted from now on.
func Count(config *rest.Config) *Requests {
	r := &Requests{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return counter{r, next} })
	return r
}

type counter struct {
	*Requests
	next http.RoundTripper
}

func (c counter) RoundTrip(request *http.Request) (*http.Response, error) {
	c.All.Add(1)
	path := request.URL.Path
	if (path == "/api/v1/nodes" || path == "/api/v1/pods") && request.URL.Query().Get("fieldSelector") == "" {
		c.Sweeps.Add(1)
	}
	return c.next.RoundTrip(request)
}
