package render

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/render/worker"
	"stile.dev/stile/internal/secret"
	"stile.dev/stile/internal/valuepath"
)

// findDefaults returns the defaults that changed, and whose old value would give other objects in the new chart.
func (p pair) findDefaults(ctx context.Context, chosen component.Values) (changed []component.ChangedDefault, _ error) {
	f := funnel{keys: formerDefaults(p.oldResult.values, p.nextResult.values, chosen)}
	f.ask(ctx, p.nextSeat, p.next, worker.Question{Task: worker.TrySettings})
	for _, former := range f.keys {
		now, _ := former.Path.Get(p.nextResult.values)
		found := component.ChangedDefault{Key: former.Path.String()}
		// A default is published with its chart, so the keys above it are no reason to keep it from a reviewer.
		if !secret.Looks([]string{former.Path.Name()}, []any{former.Value, now}) {
			found.Old, found.New = asJSON(former.Value), asJSON(now)
		}
		changed = append(changed, found)
	}
	slices.SortFunc(changed, func(a, b component.ChangedDefault) int { return strings.Compare(a.Key, b.Key) })
	return changed, f.err
}

// formerDefaults returns the old value of each default that both charts have, that differs, and that is not chosen.
func formerDefaults(old, next, chosen component.Values) (former []valuepath.Setting) {
	for _, leaf := range valuepath.Leaves(old) {
		now, stays := leaf.Path.Get(next)
		_, isChosen := leaf.Path.Get(chosen)
		if !stays || isChosen || reflect.DeepEqual(leaf.Value, now) || pinsImage(leaf, now) {
			continue
		}
		// Helm copies the global values into every subchart's.
		if i := slices.Index(leaf.Path, any("global")); i > 0 {
			if _, copied := leaf.Path[i:].Get(next); copied {
				continue
			}
		}
		// An old empty map would be merged with the new default, so it is no way back.
		if _, isMap := leaf.Value.(map[string]any); !isMap {
			former = append(former, leaf)
		}
	}
	return former
}

var (
	pinName     = regexp.MustCompile(`^(?i:tag|digest|sha|sha256)$|(Tag|Digest|Sha|SHA)$`)
	imageEnding = regexp.MustCompile(`(:[\w][\w.-]*)?(@sha256:[0-9a-f]+)?$`)
	versionText = regexp.MustCompile(`^v?\d+\.\d+`)
)

// pinsImage reports whether a default only says which build of an image to run.
func pinsImage(former valuepath.Setting, now any) bool {
	name, path := former.Path.Name(), strings.ToLower(former.Path.String())
	was, _ := former.Value.(string)
	is, _ := now.(string)
	switch {
	case pinName.MatchString(name), strings.HasPrefix(was, "sha256:"):
		return true
	case strings.HasSuffix(path, "version") && versionText.MatchString(was) && versionText.MatchString(is):
		return true
	}
	isImage := strings.Contains(path, "image") || strings.Contains(was, "/")
	return isImage && was != "" && imageEnding.ReplaceAllString(was, "") == imageEnding.ReplaceAllString(is, "")
}

func asJSON(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // values hold JSON types only
	return strings.TrimSuffix(text.String(), "\n")
}
