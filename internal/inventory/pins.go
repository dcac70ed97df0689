package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
)

// A NewPin is one item of --to that edits the other side.
type NewPin struct {
	// Name is a release's or, where none has it, a chart's. It is empty for every component.
	Name string
	// Version may be latest, latest-minor or latest-patch. Source takes its place where it is set.
	Version, Source string
}

var (
	newPin = regexp.MustCompile(`^(\w[\w.-]*)(?:@([^=]+)|=(.+))$`)
	latest = map[string]func(Newer) string{
		"latest":       func(n Newer) string { return n.Latest },
		"latest-minor": func(n Newer) string { return n.Minor },
		"latest-patch": func(n Newer) string { return n.Patch },
	}
)

// ParsePins reads NAME@VERSION, NAME=SOURCE and latest, joined by commas. It returns nil for any other word.
func ParsePins(word string) (pins []NewPin) {
	if _, err := os.Stat(word); err == nil && latest[word] == nil {
		return nil
	}
	for item := range strings.SplitSeq(word, ",") {
		item = strings.TrimSpace(item)
		if match := newPin.FindStringSubmatch(item); match != nil {
			pins = append(pins, NewPin{match[1], match[2], match[3]})
		} else if latest[item] != nil {
			pins = append(pins, NewPin{Version: item})
		} else {
			return nil
		}
	}
	return pins
}

// Repin returns an inventory with new pins, and the places in it of the components that a pin names.
// It fills in the repositories that it finds on the way in from too.
func (r *Reader) Repin(ctx context.Context, from *Source, pins []NewPin) (to *Source, named []int, err error) {
	to = &Source{Kind: from.Kind, Tree: from.Tree, Inventory: from.Inventory}
	to.Components = slices.Clone(from.Components)
	for _, pin := range pins {
		if pin.Name == "" {
			r.repinAll(ctx, from, to, named, latest[pin.Version])
			continue
		}
		places, err := find(from.Components, pin.Name)
		if err != nil && r.OnAbsent != nil {
			r.OnAbsent(pin.Name)
			continue
		}
		for _, i := range places {
			if err == nil {
				to.Components[i], err = r.repin(ctx, &from.Components[i], pin)
			}
		}
		if err != nil {
			return nil, nil, err
		}
		named = append(named, places...)
	}
	return to, named, ctx.Err()
}

func (r *Reader) repinAll(ctx context.Context, from, to *Source, named []int, pick func(Newer) string) {
	newer, errs := r.FindNewer(ctx, from.Components)
	for i, c := range from.Components {
		switch version := pick(newer[i]); {
		case slices.Contains(named, i):
		case errs[i] != nil:
			skip := component.Skip{Cause: fmt.Sprintf("newer versions of %s: %v", c.Name, errs[i]), Broken: true}
			from.Skipped = append(slices.Clip(from.Skipped), skip)
			to.Skipped = from.Skipped
			to.Components[i] = c
		case version != "":
			to.Components[i] = at(c, version)
		default:
			to.Components[i] = c
		}
	}
}

func (r *Reader) repin(ctx context.Context, c *component.Component, pin NewPin) (component.Component, error) {
	if pin.Source != "" {
		source, err := r.Read(ctx, pin.Source)
		if err != nil {
			return *c, err
		}
		if !source.IsSingle() {
			source.Close()
			return *c, fmt.Errorf("%s is not a chart or a file of rendered objects", pin.Source)
		}
		return Replace(*c, source), nil
	}
	if pick := latest[pin.Version]; pick != nil {
		newer, err := r.newer(ctx, c)
		if err != nil || pick(newer) == "" {
			return *c, err
		}
		return at(*c, pick(newer)), nil
	}
	if c.Local != nil && c.Umbrella == nil {
		return *c, fmt.Errorf("%s comes from %s, which has no other versions; write %[1]s=SOURCE", c.Name, c.Local.Path)
	}
	if c.NoChart != "" {
		return at(*c, pin.Version), nil
	}
	if err := r.Locate(ctx, c); err != nil {
		return *c, err
	}
	next := at(*c, pin.Version)
	// A mistyped version is bad input. A repository that is down still leaves the records to judge by.
	if _, err := r.Charts.Fetch(ctx, next); errors.Is(err, chart.ErrNotPublished) {
		return *c, err
	}
	return next, nil
}

// at returns a component at another version of its chart.
func at(c component.Component, version string) component.Component {
	c.Version, c.Digest, c.Rendered, c.ReadRendered = version, "", nil, nil
	return c
}

// Replace returns a component with the chart or the objects of a single source in place of its own.
func Replace(c component.Component, source *Source) component.Component {
	Name(c.Name, c.Namespace, source)
	with := source.Components[0]
	c = at(c, with.Version)
	c.Repository, c.PrivateURL, c.Digest, c.Local = with.Repository, with.PrivateURL, with.Digest, with.Local
	c.Rendered, c.NoChart, c.Umbrella = with.Rendered, "", nil
	if with.Chart != "" {
		c.Chart = with.Chart
	}
	return c
}

// ErrAbsent says that a source lacks the component that a new pin is for.
var ErrAbsent = errors.New("no release or chart is called")

// find returns the places of the components of a name, which is a release's or else a chart's.
func find(components []component.Component, name string) (places []int, err error) {
	var names []string
	for _, of := range []func(component.Component) bool{
		func(c component.Component) bool { return c.Name == name && c.Umbrella == nil },
		func(c component.Component) bool { return c.Chart == name },
	} {
		for i, c := range components {
			if names = append(names, c.Name); of(c) {
				places = append(places, i)
			}
		}
		if len(places) > 0 {
			return places, nil
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) == 0 || len(names) > 12 {
		return nil, fmt.Errorf("%w %s; stile list shows what there is", ErrAbsent, name)
	}
	return nil, fmt.Errorf("%w %s; the releases are: %s", ErrAbsent, name, strings.Join(names, ", "))
}

// ReplaceIn returns an inventory in which a single source stands for the component of a name, or else of its chart.
func ReplaceIn(from *Source, name string, with *Source) (to *Source, named []int, err error) {
	if name == "" {
		name = cmp.Or(with.Components[0].Chart, with.Components[0].Name)
	}
	if name == "" {
		return nil, nil, errors.New("--to is one file, and --from has many components; name one with --release-name")
	}
	if named, err = find(from.Components, name); err != nil {
		return nil, nil, fmt.Errorf("%w; --release-name picks one", err)
	}
	to = &Source{Kind: from.Kind, Tree: from.Tree, Inventory: from.Inventory}
	to.Components = slices.Clone(from.Components)
	for _, i := range named {
		to.Components[i] = Replace(from.Components[i], with)
	}
	return to, named, nil
}
