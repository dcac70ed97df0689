// Package live gathers a cluster's evidence about a change. It only reads, and sends dry runs.
package live

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
)

// requestsAtOnce keeps a distant API server's latency out of the total, without crowding other clients.
const requestsAtOnce = 16

// A Reader asks one cluster. It is safe for concurrent use.
type Reader struct {
	client *kube.Client
	apis   *kube.APIs
	facts  component.Cluster
	// requests bounds those of all changes together.
	requests chan struct{}
	// denied holds the writes that the user's role does not allow, so that each is tried once.
	denied sync.Map
}

// Open learns the facts of a cluster.
func Open(ctx context.Context, client *kube.Client) (*Reader, error) {
	apis, err := client.APIs()
	if err != nil {
		return nil, err
	}
	r := &Reader{client: client, apis: apis, requests: make(chan struct{}, requestsAtOnce)}
	r.facts = r.readFacts(ctx)
	return r, ctx.Err()
}

// Facts returns what holds for the whole cluster. Its map and slices are shared, and must not be edited.
func (r *Reader) Facts() component.Cluster { return r.facts }

// Client returns the connection that it reads through.
func (r *Reader) Client() *kube.Client { return r.client }

// Each visits the objects of a kind in a namespace, or in all for "". A kind that is not served has none.
// Secrets come with placeholders for their data.
func (r *Reader) Each(ctx context.Context, apiVersion, kind, namespace string, visit func(map[string]any) error) error {
	resource, served := r.apis.Nearest(apiVersion, kind)
	if !served {
		return r.silence(component.Ref{APIVersion: apiVersion}.Group())
	}
	return r.client.Each(ctx, kube.Query{Resource: resource, Namespace: namespace}, func(body map[string]any) error {
		return visit(masked(body))
	})
}

// silence returns an error if a group's kinds are unknown, rather than absent.
func (r *Reader) silence(group string) error {
	if slices.Contains(r.apis.Silent, group) {
		return fmt.Errorf("the server of %s does not answer", group)
	}
	return nil
}

// A gathering is the work on one change.
type gathering struct {
	*Reader
	change   *component.Change
	old, new map[component.Key]component.Object
	progress func(string)

	mutex sync.Mutex
	// found is like Live.Objects, but Secrets have their data, which a patch is computed from.
	found    map[component.Key]*component.Object
	evidence *component.Live
	// unseen holds the things that were left out, by what was not done with them and why.
	unseen map[omission][]string
}

type omission struct{ what, why string }

// Gather returns the cluster's evidence about a change whose sides have been rendered, and whose Peers are set.
// Progress may be nil, and is called from several goroutines.
func (r *Reader) Gather(ctx context.Context, change *component.Change, progress func(string)) *component.Live {
	g := &gathering{
		Reader: r, change: change, old: byKey(change.Old), new: byKey(change.New), progress: progress,
		found: map[component.Key]*component.Object{}, unseen: map[omission][]string{},
		evidence: &component.Live{
			Objects:   map[component.Key]*component.Object{},
			Instances: map[string]component.Instances{},
			DryRuns:   map[component.Key]component.DryRun{},
		},
	}
	if progress == nil {
		g.progress = func(string) {}
	}
	g.readObjects(ctx)
	g.run(slices.Concat(g.dryRuns(ctx), g.censuses(ctx)))
	for key, object := range g.found {
		g.evidence.Objects[key] = withoutData(object)
	}
	for omitted, things := range g.unseen {
		g.evidence.Skipped = append(g.evidence.Skipped, omitted.what+someOf(things)+": "+omitted.why)
	}
	slices.Sort(g.evidence.Skipped)
	return g.evidence
}

func byKey(rendering *component.Rendering) map[component.Key]component.Object {
	objects := map[component.Key]component.Object{}
	for _, object := range component.ObjectsOf(rendering) {
		// Where a hook or crds/ brings a member too, the member is what an upgrade patches.
		if first, twice := objects[object.Key()]; !twice || first.Origin != component.FromTemplate {
			objects[object.Key()] = object
		}
	}
	return objects
}

// run does the tasks side by side, each of which makes one request at a time.
func (r *Reader) run(tasks []func()) {
	var group sync.WaitGroup
	for _, task := range tasks {
		r.requests <- struct{}{}
		group.Go(func() {
			defer func() { <-r.requests }()
			task()
		})
	}
	group.Wait()
}

func (g *gathering) locked(edit func()) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	edit()
}

func (g *gathering) skip(what, thing, why string) {
	key := omission{what, why}
	g.locked(func() { g.unseen[key] = append(g.unseen[key], thing) })
}

func someOf(things []string) string {
	const shown = 2
	slices.Sort(things)
	if len(things) <= shown+1 {
		return strings.Join(things, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(things[:shown], ", "), len(things)-shown)
}
