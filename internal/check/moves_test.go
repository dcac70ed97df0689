package check

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"stile.dev/stile/internal/component"
	_ "stile.dev/stile/internal/seeded"
)

// parse reads components written as "NAMESPACE/NAME@VERSION KEY=VALUE…", with commas between them.
func parse(text string) (components []component.Component) {
	for one := range strings.SplitSeq(text, ",") {
		words := strings.Fields(one)
		var c component.Component
		c.Namespace, c.Name, _ = strings.Cut(words[0], "/")
		c.Name, c.Version, _ = strings.Cut(c.Name, "@")
		c.Chart = c.Name
		for _, word := range words[1:] {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "chart":
				c.Chart = value
			case "cluster":
				c.Cluster = value
			case "file":
				c.Pin.File = value
			case "part":
				c.Chart, c.Umbrella = value, &component.Umbrella{Key: value}
			case "live":
				c.Release = &component.Release{}
			case "patch":
				c.PostRenderers = []string{value}
			case "repository":
				c.Repository = value
			case "values":
				c.Values = component.Values{"mode": value}
			default:
				c.Deployer, c.Owner = component.Deployer(key), component.Ref{Kind: "Owner", Name: value}
			}
		}
		components = append(components, c)
	}
	return components
}

func ovenReplacesStove(c component.Component) (string, bool) {
	if c.Name == "oven" {
		return "stove", true
	}
	return "", false
}

func TestMoves(t *testing.T) {
	for _, c := range []struct{ name, from, to, want string }{
		{
			"versions", "a/x@1.0.0, a/y@1.1.0, a/z@main", "a/x@1.0.1, a/y@1.0.0, a/z@dev",
			"upgraded x, downgraded y, upgraded z",
		},
		{"nothing but a leading v", "a/x@v1.0.0", "a/x@1.0.0", "idle x"},
		{"the pin moves to another file", "a/x@1.0.0 file=one", "a/x@1.0.0 file=two", "idle x"},
		{"values", "a/x@1.0.0 values=slow", "a/x@1.0.0 values=fast", "reconfigured x"},
		{"a cluster as written", "a/x@1.0.0 flux=x patch=p live", "a/x@1.0.0 flux=x patch=p repository=r", "idle x"},
		{"a patch that the cluster lacks", "a/x@1.0.0 flux=x live", "a/x@1.0.0 flux=x patch=p", "reconfigured x"},
		{"another source", "a/x@1.0.0 flux=x repository=q live", "a/x@1.0.0 flux=x repository=r", "reconfigured x"},
		{"another chart is no downgrade", "a/x@2.0.0", "a/x@1.0.0 chart=y", "upgraded y"},
		{"another namespace", "a/x@1.0.0", "b/x@1.0.0", "moved x"},
		{"no namespace on one side", "/x@1.0.0", "a/x@1.0.0", "idle x"},
		{"a rename in one HelmRelease", "a/x@1.0.0 flux=hr", "a/y@1.0.0 flux=hr", "moved y"},
		{"a rename in one file", "a/x@1.0.0 file=f", "a/y@1.0.0 chart=x file=f", "moved x"},
		{"only the HelmRelease is renamed", "a/x@1.0.0 flux=one", "a/x@1.0.0 flux=two", "reconfigured x"},
		{
			"one generic chart in two files", "a/x@1.0.0 chart=app file=f", "a/y@1.0.0 chart=app file=g",
			"added app, removed app",
		},
		{"two bundles of one GitRepo", "a/x@1.0.0 fleet=git", "a/y@1.0.0 fleet=git", "added y, removed x"},
		{"one of two namesakes goes", "a/x@1.0.0, b/x@2.0.0", "b/x@2.0.0", "idle x, removed x"},
		{"a record's replacement", "a/stove@1.0.0", "b/oven@1.0.0", "moved oven"},
		{
			"dependencies", "a/u@1.0.0 part=x, a/u@1.0.0 part=y, a/u@1.0.0 part=z",
			"a/u@1.0.0 part=w, a/u@1.1.0 part=y, a/u@1.0.0 part=x",
			"upgraded y, idle x, added w in part, removed z in part",
		},
		{"a whole umbrella goes", "a/u@1.0.0 part=x, a/y@1.0.0", "a/y@1.0.0", "idle y, removed x"},
		{
			"a source leaves its Application", "a/x@1.0.0 argocd=app, a/y@1.0.0 argocd=app", "a/x@1.0.0 argocd=app",
			"idle x, removed y in part",
		},
		{"clusters stay apart", "a/x@1.0.0 cluster=p file=f", "a/x@1.0.0 cluster=q file=f", "added x on q, removed x on p"},
		{
			"a second cluster shares the base", "a/x@1.0.0 file=base values=big",
			"a/x@1.0.0 file=base values=small cluster=dev, a/x@1.0.0 file=base values=big cluster=prod",
			"idle x on prod, added x on dev",
		},
		{
			"a second cluster is a copy, and the first moves on", "a/x@1.0.0 file=prod, a/y@1.0.0 file=prod",
			"a/x@1.0.0 file=dev cluster=dev, a/x@1.1.0 file=prod cluster=prod",
			"upgraded x on prod, added x on dev, removed y on prod",
		},
		{
			"the last cluster but one goes",
			"a/x@1.0.0 file=base values=small cluster=dev, a/x@1.0.0 file=base values=big cluster=prod",
			"a/x@1.0.0 file=base values=big", "idle x, removed x on dev",
		},
	} {
		var got []string
		for _, move := range Moves(parse(c.from), parse(c.to), ovenReplacesStove) {
			line := string(move.Kind)
			if move.Idle {
				line = "idle"
			}
			if line += " " + move.Component().Chart; move.Component().Cluster != "" {
				line += " on " + move.Component().Cluster
			}
			if move.Partial {
				line += " in part"
			}
			got = append(got, line)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %s", c.name, got, c.want)
		}
	}
}

// inventories have few names, so that components collide in every way. Pin.Line tells them apart.
var inventories = rapid.Custom(func(t *rapid.T) (components []component.Component) {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }
	clusters := strings.Split(pick("", "", "p,q", ",q"), ",")
	for line := range rapid.IntRange(0, 8).Draw(t, "size") {
		c := parse(fmt.Sprintf("%s/%s@%s cluster=%s file=%s %s %s", pick("a", "b", ""), pick("x", "y", "oven", "stove"),
			pick("1.0.0", "1.1.0", "main"), pick(clusters...), pick("", "f", "g"), pick("", "chart=x", "part=x", "part=y"),
			pick("", "flux=one", "flux=two", "argocd=one")))[0]
		c.Pin.Line = line
		components = append(components, c)
	}
	return components
})

func TestEveryComponentIsInExactlyOneMove(t *testing.T) {
	for seed := range 1000 {
		from, to := inventories.Example(2*seed), inventories.Example(2*seed+1)
		asGiven := slices.Concat(from, to)
		inFrom, inTo := make([]int, len(from)), make([]int, len(to))
		for _, move := range Moves(from, to, ovenReplacesStove) {
			if move.From != nil {
				inFrom[move.From.Pin.Line]++
			}
			if move.To != nil {
				inTo[move.To.Pin.Line]++
			}
			if (move.From == nil) != (move.Kind == component.Added) || (move.To == nil) != (move.Kind == component.Removed) {
				t.Fatalf("seed %d: %+v has the wrong kind", seed, move)
			}
			if move.From != nil && move.To != nil && move.From.Cluster != move.To.Cluster &&
				move.From.Cluster != "" && move.To.Cluster != "" {
				t.Fatalf("seed %d: %+v crosses clusters", seed, move)
			}
			if move.Idle && (move.From.Version != move.To.Version || move.From.Chart != move.To.Chart) {
				t.Fatalf("seed %d: %+v is not idle", seed, move)
			}
		}
		if slices.ContainsFunc(slices.Concat(inFrom, inTo), func(n int) bool { return n != 1 }) {
			t.Fatalf("seed %d: the components are in %v and %v moves", seed, inFrom, inTo)
		}
		if !reflect.DeepEqual(asGiven, slices.Concat(from, to)) {
			t.Fatalf("seed %d: the inventories were edited", seed)
		}
	}
}

func TestNothingMovesBetweenAnInventoryAndItself(t *testing.T) {
	for seed := range 1000 {
		components := inventories.Example(seed)
		for _, move := range Moves(components, components, ovenReplacesStove) {
			if !move.Idle {
				t.Fatalf("seed %d: got %+v", seed, move)
			}
		}
	}
}
