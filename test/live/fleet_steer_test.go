package live

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/sandbox/sandboxtest"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/status/gather"
	"stile.dev/stile/internal/steer"
)

// shop stores the hub that the scripts show, with its statuses. No controller runs on it.
func (s *site) shop() {
	s.Helper()
	own, err := ownapi.NewClient(s.box.Config())
	s.must(err)
	s.must(ownapi.Install(s.Context(), own, "fleets", "platformreleases", "fleetclusters"))
	text, err := os.ReadFile("../testdata/fleet/hub.yaml")
	s.must(err)
	for _, object := range s.parse(string(text)) {
		body := &unstructured.Unstructured{Object: object.Body}
		if object.Namespace = ""; object.Kind == "FleetCluster" {
			object.Namespace = s.name
		}
		body.SetNamespace(object.Namespace)
		s.must(s.applyAs("someone", object))
		if reported, found := object.Body["status"].(map[string]any); found {
			reported["observedGeneration"] = int64(1)
			_, err := s.resource(object.Ref).ApplyStatus(s.Context(), object.Name, body, metav1.ApplyOptions{FieldManager: "someone"})
			s.must(err)
		}
		s.Cleanup(func() { s.must(client.IgnoreNotFound(own.Delete(context.Background(), body))) })
	}
}

func TestSteeringAFleet(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandboxtest.Shared(t))
	s.shop()
	reader := s.as("reader", `[{apiGroups: [stile.dev, ""], resources: [fleets, platformreleases, fleetclusters, services], verbs: [get, list]}]`)
	viewer := s.withRoles("viewer", "stile-fleet-viewer")
	editor := s.withRoles("editor", "stile-fleet-viewer", "stile-fleet-operator")
	spec := func(path string) string {
		return s.run("kubectl get fleet shop -o jsonpath='{.spec." + path + "}'")
	}
	refused := func(as *site, command string, parts ...string) {
		t.Helper()
		output, err := as.try(command)
		if s.expectIn(output, parts...); err == nil {
			t.Errorf("%s has succeeded", command)
		}
	}

	s.expectIn(viewer.run("stile fleet status"), "unattended: fleet shop", "controller is not running", "* As last seen")
	s.expectIn(reader.run("stile fleet status"), "its Lease cannot be read")
	s.expectIn(viewer.run("stile fleet simulate"), "release 1.5.0 in the fleet shop", "is not running, is started now")
	s.run("kubectl get fleets,platformreleases,fleetclusters -A -o yaml > saved.yaml; stile fleet why prod-2 -f saved.yaml")

	watch := viewer.shell("exec stile fleet status --watch > watch.log")
	s.must(watch.Start())
	awaitLine := func(line string) {
		s.await(line, func() bool {
			logged, _ := os.ReadFile(filepath.Join(s.dir, "watch.log"))
			return strings.Contains(string(logged), line)
		})
	}
	awaitLine("fleet shop")
	page := viewer.dashboard("stile dashboard --listen 127.0.0.1:0")
	s.await("the dashboard", func() bool { return strings.Contains(page.get("/"), "prod-2") })

	s.expectIn(s.run("stile fleet pause --dry-run"), "Pause the fleet shop.", "dry run")
	if got := spec("paused"); got != "" {
		t.Errorf("after a dry run, paused is %q", got)
	}
	s.expectIn(editor.run("stile fleet pause; stile fleet pause"), "Done.", "paused already")
	awaitLine("To go on: stile fleet resume")
	s.must(errors.Join(watch.Process.Signal(os.Interrupt), watch.Wait()))

	editor.run(`stile fleet resume; stile fleet pin --wave canary v1.5.0; stile fleet pin prod-3 1.4.0; stile fleet unpin prod-2
stile fleet channel prod-3 candidate; stile fleet promote 1.6.0; stile fleet withdraw 1.4.0`)
	s.expectIn(spec("waves[0]")+spec("paused")+".", `{"burnIn":"24h","name":"canary","pinnedVersion":"1.5.0"}.`)
	s.expectIn(s.run(`kubectl -n SITE get fleetclusters prod-2 prod-3 -o jsonpath='{.items[*].spec.pinnedVersion} {.items[*].spec.channel};'
kubectl get platformreleases -o jsonpath='{.items[*].spec.channel} {.items[0].spec.withdrawn}'`),
		"1.4.0 stable candidate;stable stable candidate true")

	// An approval of a release that is gone makes way, and those that are given at once are all kept.
	s.run(`stile fleet approve 1.6.0 --wave prod; kubectl delete platformrelease platform-1.6.0`)
	refused(editor, "stile fleet approve 1.5.0 --cluster staging-2", "immutable-field", "point of no return", "pass --yes")
	var together errgroup.Group
	for _, arguments := range []string{
		"approve 1.5.0 --wave prod", "approve 1.5.0 --wave prod", "expedite 1.5.0 --wave staging --reason 'a hole'",
	} {
		together.Go(func() error { return editor.shell("stile fleet " + arguments).Run() })
	}
	s.must(together.Wait())
	s.expectIn(spec("approvals[*].version")+"; "+spec("approvals[*].by")+"; "+spec("approvals[*].reason")+".",
		"1.5.0 1.5.0; SITE-editor SITE-editor; a hole.")

	// A plan that has changed since it was shown is not approved.
	own, err := ownapi.NewClient(s.box.Config())
	s.must(err)
	facts, err := gather.Hub(t.Context(), own)
	s.must(err)
	shown, err := steer.ApproveCluster(status.NewHub(facts, time.Now()), steer.Consent{Cluster: "staging-2", Version: "1.5.0"})
	s.must(err)
	report := func(cluster, status string) {
		s.run("kubectl -n SITE patch fleetcluster " + cluster + ` --subresource status --type merge -p '{"status": ` + status + "}'")
	}
	report("staging-2", `{"assessment": {"digest": "77aa"}}`)
	if err := shown.Store(t.Context(), own, time.Now()); !errors.Is(err, steer.ErrOutdated) {
		t.Errorf("storing the approval of an old plan: %v", err)
	}
	s.expectIn(editor.run("stile fleet approve 1.5.0 --cluster staging-2 --yes; stile fleet approve 1.5.0 --cluster staging-2"),
		"Done.", "SITE-editor has approved the plan")
	s.expectIn(spec("approvals[*].digest")+".", "77aa.")

	report("canary-1", `{"version": "1.4.0", "attempt": {"status": "Failed", "rolledBack": true}}`)
	refused(editor, "stile fleet approve 1.5.0 --cluster canary-1 --yes", "stile fleet resume 1.5.0")
	s.expectIn(editor.run("stile fleet resume 1.5.0; stile fleet resume 1.5.0"), "in spite of 1 failure", "1.5.0 is not halted.")

	refused(reader, "stile fleet pause", "changing the Fleet shop", "forbidden")
}
