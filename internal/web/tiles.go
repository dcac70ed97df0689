package web

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
)

const (
	// pageOfCards is the most clusters that are shown with their versions. More are a mosaic, or are paged if filtered.
	pageOfCards = 120
	// In a mosaic a group of namedMarks or fewer shows its names, and all groups together have about mostMarks.
	namedMarks, mostMarks = 6, 1200
)

// tiles are the clusters that pass a filter, by wave, and within that by why they stand as they do.
type tiles struct {
	Filter           filter
	Choices          []choice
	Filtered, Mosaic bool
	Matched          int
	Rows             []tileRow
	Page, Pages      int
	Previous, Next   string
}

type tileRow struct {
	Wave   string
	Groups []*tileGroup
}

type tileGroup struct {
	look
	ID    string
	Count int
	// Message is empty unless all have the same, and wait until the same time.
	Message string
	Until   time.Time
	Tiles   []tile
	// Plain says that the message tells nothing new: the state is enough, or it is among those that need a person.
	Named, Plain bool
	// Unshown counts those that All leads to.
	Unshown int
	All     string
}

type tile struct {
	*status.Member
	Link string
	Bar  []span
}

func tilesOf(f *status.Fleet, scope string, query url.Values) tiles {
	t := tiles{Filter: filter{
		scope, strings.TrimSpace(query.Get("search")), query.Get("wave"), query.Get("state"), query.Get("version"), query.Get("verdict"),
	}}
	t.Filtered, t.Choices = t.Filter != filter{Fleet: scope}, choicesOf(f, t.Filter)
	var matched []*status.Member
	for _, members := range [][]status.Member{f.Clusters, f.Outside} {
		for i := range members {
			if t.Filter.admits(&members[i]) {
				matched = append(matched, &members[i])
			}
		}
	}
	t.Matched = len(matched)
	if t.Mosaic = t.Matched > pageOfCards && !t.Filtered; !t.Mosaic {
		matched = t.turnTo(query.Get("page"), matched)
	}
	waves := map[string][]*status.Member{}
	for _, m := range matched {
		wave := m.Wave
		if !slices.ContainsFunc(f.Waves, func(w status.Wave) bool { return w.Name == wave }) {
			wave = ""
		}
		waves[wave] = append(waves[wave], m)
	}
	for _, wave := range append(slices.Clip(f.Waves), status.Wave{}) {
		if members := waves[wave.Name]; len(members) > 0 {
			t.Rows = append(t.Rows, tileRow{wave.Name, t.groupsOf(wave.Name, members)})
		}
	}
	return t
}

func (t *tiles) turnTo(page string, matched []*status.Member) []*status.Member {
	number, _ := strconv.Atoi(page) // anything else is the first
	t.Pages = max((len(matched)+pageOfCards-1)/pageOfCards, 1)
	if t.Page = min(max(number, 1), t.Pages); t.Page > 1 {
		t.Previous = t.Filter.address(t.Page - 1)
	}
	if t.Page < t.Pages {
		t.Next = t.Filter.address(t.Page + 1)
	}
	return matched[(t.Page-1)*pageOfCards : min(t.Page*pageOfCards, len(matched))]
}

var selfEvident = []v1alpha1.ClusterState{
	v1alpha1.ClusterUpToDate, v1alpha1.ClusterBurningIn, v1alpha1.ClusterUpdating, v1alpha1.ClusterPinned,
}

func (t *tiles) groupsOf(wave string, members []*status.Member) (groups []*tileGroup) {
	for _, m := range members {
		l := clusterLook(m.State, m.Reason)
		at := slices.IndexFunc(groups, func(g *tileGroup) bool { return g.look == l })
		if at < 0 {
			all := filter{Fleet: t.Filter.Fleet, Wave: wave, State: string(m.State)}.address(1)
			at, groups = len(groups), append(groups, &tileGroup{
				look: l, ID: wave + "/" + string(m.State) + string(m.Reason), Message: m.Message, Until: m.Until, All: all,
				Plain: slices.Contains(selfEvident, m.State) || m.NeedsPerson && !t.Filtered,
			})
		}
		g := groups[at]
		if g.Count++; g.Message != m.Message || !g.Until.Equal(m.Until) {
			g.Message = ""
		}
		g.Tiles = append(g.Tiles, tile{m, clusterAddress(m), bar(m.Steps, share{running.Class, m.StepsDone})})
	}
	for _, g := range groups {
		if g.Named = g.Count <= namedMarks; t.Mosaic {
			g.Tiles = g.Tiles[:min(g.Count, max(namedMarks, g.Count*mostMarks/t.Matched))]
			g.Unshown = g.Count - len(g.Tiles)
		}
	}
	// Trouble and what is passed over come first. The rest fills up from the left, as a bar does.
	place := func(g *tileGroup) int {
		return slices.Index(progress[:slices.Index(progress, v1alpha1.ClusterWaiting)+1], g.Tiles[0].State)
	}
	slices.SortStableFunc(groups, func(a, b *tileGroup) int { return place(a) - place(b) })
	return groups
}
