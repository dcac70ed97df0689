package helm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/chart/charttest"
)

// A cutter ends a pass at its first write of a kind that it has not cut yet, and loses the server's answer.
type cutter struct {
	next http.RoundTripper
	mu   sync.Mutex
	// cancel is nil where passes are left alone.
	cancel context.CancelFunc
	seen   map[string]bool
	jobs   map[string]int
}

func (c *cutter) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet {
		return c.next.RoundTrip(r)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	answer, err := c.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if answer.StatusCode == http.StatusCreated && strings.Contains(r.URL.Path, "/jobs/") {
		c.jobs[r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:]]++
	}
	write := r.Method + r.URL.Path
	if c.cancel == nil || c.seen[write] && !strings.Contains(write, "/secrets") {
		return answer, nil
	}
	c.seen[write] = true
	c.cancel()
	return nil, errors.Join(errors.New("cut"), answer.Body.Close())
}

func eventful(version string) charttest.Files {
	const always = "pre-install,pre-upgrade,pre-rollback,pre-delete"
	return chartOf(version,
		configMap("settings", `version: "{{ .Chart.Version }}"`), configMap("of-"+version, ""),
		configMap("drawn-{{ randAlpha 8 | lower }}", ""),
		workload("Deployment", "web", "", ""),
		hook(configMap("before-aid", ""), always, "before-hook-creation,hook-succeeded"),
		hook(job("before", "", ""), always, "hook-succeeded"),
		hook(job("both", "", ""), "pre-upgrade,post-upgrade,post-delete", "before-hook-creation"),
	)
}

var drawn = regexp.MustCompile(`drawn-\w+`)

func (w *world) state() string {
	var maps corev1.ConfigMapList
	var jobs batchv1.JobList
	w.must(w.admin.Client.List(w.Context(), &maps, client.InNamespace(w.namespace)))
	w.must(w.admin.Client.List(w.Context(), &jobs, client.InNamespace(w.namespace)))
	lines := []string{w.statuses()}
	for _, m := range maps.Items {
		if m.Name != "kube-root-ca.crt" {
			lines = append(lines, fmt.Sprint(drawn.ReplaceAllString(m.Name, "drawn"), m.Data))
		}
	}
	for _, j := range jobs.Items {
		lines = append(lines, "Job "+j.Name)
	}
	return strings.Join(lines, "; ")
}

func TestAPassCutAtEveryWriteEndsAsAnUnbrokenOne(t *testing.T) {
	t.Parallel()
	life := func(cutting bool) (states []string, passes int) {
		w, c := newWorld(t), &cutter{jobs: map[string]int{}}
		config := w.box.Config()
		var once sync.Once
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			once.Do(func() { c.next = next })
			return c
		})
		w.connect(config)
		finish := func(do action) {
			c.seen = map[string]bool{}
			w.until(func(ctx context.Context) (act.Outcome, error) {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				if passes++; cutting {
					c.cancel = cancel
				}
				return do(ctx)
			}, "done")
			states = append(states, fmt.Sprint(w.state(), "; Jobs made: ", c.jobs))
		}
		w.aim(eventful("1.0.0"))
		finish(w.upgrade)
		w.aim(eventful("2.0.0"))
		finish(w.upgrade)
		finish(w.rollBack)
		finish(w.uninstall)
		return states, passes
	}
	want, _ := life(false)
	got, passes := life(true)
	if !slices.Equal(got, want) || passes < 50 {
		t.Errorf("after %d passes, the states are\n%s\nwant\n%s", passes, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	const upgraded = "1 superseded, 2 deployed; drawnmap[]; of-2.0.0map[]; settingsmap[version:2.0.0]; Job both; " +
		"Jobs made: map[before:2 both:2]"
	if want[1] != upgraded {
		t.Errorf("an unbroken upgrade leaves %q", want[1])
	}
}
