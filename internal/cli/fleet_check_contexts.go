package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/check"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/yamlfile"
)

// A contextsCheck puts one question to several contexts.
type contextsCheck struct {
	*fleetCheckFlags
	shared *session
	accept []assess.Acceptance
	stdin  func() ([]byte, error)

	mutex sync.Mutex
	// lacking counts the clusters that have no component of a name.
	lacking map[string]int
}

// An unaskable is a question that cannot be put to a cluster which answers.
type unaskable struct{ error }

func (f *fleetCheckFlags) checkContexts(ctx context.Context, s *session, accept []assess.Acceptance) ([]assess.Part, error) {
	c := &contextsCheck{fleetCheckFlags: f, shared: s, accept: accept, lacking: map[string]int{}}
	c.stdin = sync.OnceValues(func() ([]byte, error) { return yamlfile.ReadRaw("standard input", s.reader.Stdin) })
	var members []check.Member
	for _, name := range slices.Compact(slices.Sorted(slices.Values(f.contexts))) {
		members = append(members, check.Member{Name: name, Check: c.check, Connect: func(context.Context) (*kube.Client, error) {
			return connectByName(f.kube, name)
		}})
	}
	parts := s.checker.Many(ctx, members, f.timeout)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// What is wrong for every cluster is bad input.
	for name, count := range c.lacking {
		if count == len(parts) {
			return nil, fmt.Errorf("none of the clusters has %s; stile list shows what there is", name)
		}
	}
	if !slices.ContainsFunc(parts, func(p assess.Part) bool { return !errors.As(p.Unchecked, &unaskable{}) }) {
		return nil, parts[0].Unchecked
	}
	return parts, nil
}

// connectByName has the commands of findings name the context, even if it is the current one.
func connectByName(options kube.Options, name string) (*kube.Client, error) {
	client, err := kube.Connect(kube.Options{Kubeconfig: options.Kubeconfig, Context: name})
	if err == nil {
		client.Context = name
	}
	return client, err
}

func (c *contextsCheck) check(ctx context.Context, client *kube.Client) (none assess.Report, err error) {
	// The charts and renders are shared. The records are not, since a catalog adds its own.
	checker, reader := check.Checker{Charts: c.shared.checker.Charts, Renderer: c.shared.checker.Renderer}, *c.shared.reader
	if checker.Records, err = record.Load(c.records...); err != nil {
		return none, err
	}
	var absent []string
	reader.Records, reader.Stdin = checker.Records, &replay{all: c.stdin}
	reader.Connect = func() (*kube.Client, error) { return client, nil }
	reader.OnAbsent = func(name string) { absent = append(absent, name) }
	s := &session{reader: &reader, checker: &checker, status: &statusLine{}, kube: c.kube}
	defer s.closeSources()

	asked, err := c.ask(ctx, s)
	if errors.Is(err, inventory.ErrAbsent) {
		absent = []string{c.to}
	}
	switch {
	case err != nil && len(absent) == max(len(inventory.ParsePins(c.to)), 1) && c.toKubeVersion == "":
		asked.Request = check.Request{From: asked.from.Inventory, To: asked.from.Inventory}
	case err != nil:
		return none, unaskable{err}
	}
	asked.Accept = slices.Concat(c.accept, asked.Accept)
	asked.Sweeping = asked.Sweeping || len(absent) > 0 // it may be among what could not be listed
	report, err := checker.Run(ctx, asked.Request)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, name := range absent {
		report.Skipped = append(report.Skipped, component.Skip{Cause: "it has no release for " + name})
		if !report.Incomplete {
			c.lacking[name]++
		}
	}
	return report, err
}

// A replay reads standard input as if no other cluster's check did.
type replay struct {
	all    func() ([]byte, error)
	unread io.Reader
}

func (r *replay) Read(buffer []byte) (int, error) {
	if r.unread == nil {
		all, err := r.all()
		if err != nil {
			return 0, err
		}
		r.unread = bytes.NewReader(all)
	}
	return r.unread.Read(buffer)
}
