// Package observe tells how the components of a cluster stand, and follows them. Each has a version and the conditions
// Available, Progressing and Degraded: its own, or derived from its workloads. docs/conditions.md has the rules.
package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/manifest"
)

// Options say what to observe. The zero value is every component of the cluster.
type Options struct {
	// Namespace leaves out the components of all others, and ClusterOperators.
	Namespace string
	Mapping   Mapping
	// Ready is called by Follow once the first state is complete, after its observations and before any other. It is
	// given their time, and what cannot be seen. It must not block.
	Ready func(at time.Time, skipped []string)
}

// A View is how a cluster stands at one moment.
type View struct {
	// Observations has a Present for each node, and then each component's state, by name.
	Observations []conduct.Observation
	// Skipped says what could not be seen, and what follows from that.
	Skipped []string
}

// Snapshot reads how a cluster stands now.
func Snapshot(ctx context.Context, config *rest.Config, options Options) (View, error) {
	r, m, err := survey(ctx, config, options)
	if err != nil {
		return View{}, err
	}
	return View{Observations: m.begin(time.Now(), r.facts), Skipped: r.skipped}, nil
}

// Follow passes sink the first state of a cluster, all of one time, and then every change, in order and some two
// seconds after it happened. When the context ends, it passes on all that happened until then, and returns nil.
// It gives neither Started nor Finished.
func Follow(ctx context.Context, config *rest.Config, options Options, sink func(conduct.Observation)) error {
	r, m, err := survey(ctx, config, options)
	if err != nil {
		return err
	}
	begun := time.Now()
	for _, o := range m.begin(begun, r.facts) {
		sink(o)
	}
	for _, s := range r.refused {
		if !s.explains {
			// Whatever components it holds are not seen, which must not pass for good conduct.
			cause := conduct.Cause{Reason: "Forbidden", Message: "They cannot be listed."}
			sink(conduct.Observation{Time: begun, Component: s.String(), Event: conduct.Gap, Cause: cause})
		}
	}
	if options.Ready != nil {
		options.Ready(begun, r.skipped)
	}
	f := follow(ctx, r, m, begun, sink)
	defer f.stop()
	<-ctx.Done()
	f.flush(context.WithoutCancel(ctx))
	return nil
}

// survey lists all that the options ask for.
func survey(ctx context.Context, config *rest.Config, options Options) (*reading, *model, error) {
	cluster, err := kube.ForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	apis, err := cluster.APIs()
	if err != nil {
		return nil, nil, err
	}
	c, err := newClients(cluster.Config())
	if err != nil {
		return nil, nil, err
	}
	var namespaces []string
	if options.Namespace != "" {
		namespaces = []string{options.Namespace}
	}
	r := &reading{}
	sources := append(c.workloads(namespaces, nil), c.nodes(), c.pods(namespaces))
	_, openShift := apis.Nearest(clusterOperators.apiVersion, clusterOperators.kind)
	openShift = openShift && options.Namespace == ""
	for _, rule := range options.Mapping.with(openShift) {
		resource, served := apis.Nearest(rule.apiVersion, rule.kind)
		if s, wanted := rule.source(c, resource, options.Namespace); served && wanted {
			sources = append(sources, s)
		}
	}
	if err := r.read(ctx, sources...); err != nil {
		return nil, nil, err
	}
	if !slices.ContainsFunc(r.streams, func(s *stream) bool { return !s.explains }) {
		return nil, nil, fmt.Errorf("no component can be seen: %s", strings.Join(r.skipped, "; "))
	}
	r.skipped = append(r.skipped, options.Mapping.unmatched(r.facts)...)
	known := applications{}
	if resource, served := apis.Nearest(argocd.Group+"/v1alpha1", "Application"); served {
		// They are read once, for their names alone.
		names := &stream{source: c.custom(resource, "", func(object *unstructured.Unstructured) fact {
			known.add(manifest.New(object.Object, ""))
			return nil
		})}
		if err := names.load(ctx, nil); err != nil {
			r.skipped = append(r.skipped, fmt.Sprintf(
				"%s cannot be listed (%s), so their releases take their names", names, kube.Why(err)))
		}
	}
	return r, r.model(byMarks(known, openShift)), nil
}
