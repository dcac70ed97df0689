package render

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/valuepath"
)

// ProbePaths returns a comparison's probes, with the value paths added that only the old chart reads. It fills each
// with a marked value, and looks for the mark in the objects.
func (r *Renderer) ProbePaths(
	ctx context.Context, old, next Request, c Comparison, paths []component.ValuePath,
) component.ValueProbes {
	probes := c.Probes
	if !hasObjects(c.Old) || !hasObjects(c.New) || old.Chart.Digest() == next.Chart.Digest() {
		return probes
	}
	// With the same values on both sides, a part that the user now turns off is not blamed on the chart.
	oldValues := old.Component.Values
	old.Component.Values = next.Component.Values
	// Nearly every path is read, so one render of all of them usually settles it.
	suspects, _, _ := r.unshown(ctx, next, paths)
	if len(suspects) == 0 {
		return probes
	}
	if plain, err := r.Render(ctx, old); err != nil || !hasObjects(plain) {
		old.Component.Values = oldValues
	}
	var untried []valuepath.Setting
	for _, path := range suspects {
		// One path can hide another, as a part's own selector does the global one, so the proof takes each alone.
		alone := []component.ValuePath{path}
		before, refused, err := r.unshown(ctx, old, alone)
		var after []component.ValuePath
		if len(before) == 0 {
			after, _, err = r.unshown(ctx, next, alone)
		}
		if err != nil || refused {
			untried = append(untried, valuepath.Setting{Path: valuepath.Of(path.Keys...)})
		} else {
			probes.LostPaths = append(probes.LostPaths, after...)
		}
	}
	probes.Skipped = slices.Concat(probes.Skipped,
		skippedKeys("Whether the new chart still reads the registry's %s: the probes were refused.", untried))
	return probes
}

// unshown returns the paths whose marks reach no object: all of them, where there is no render.
func (r *Renderer) unshown(
	ctx context.Context, request Request, paths []component.ValuePath,
) (_ []component.ValuePath, refused bool, _ error) {
	request.Component.Values = valuepath.Clone(request.Component.Values)
	for _, path := range paths {
		valuepath.Of(path.Keys...).Set(request.Component.Values, marked(path))
	}
	rendering, err := r.Render(ctx, request)
	if err != nil || rendering.Refusal != nil {
		return paths, err == nil, err
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path component.ValuePath) bool {
		mark := markOf(path)
		return slices.ContainsFunc(rendering.Objects, func(o component.Object) bool { return mentions(o.Body, mark) })
	}), false, nil
}

func markOf(path component.ValuePath) string {
	return fmt.Sprintf("stile%.6x", sha256.Sum256([]byte(valuepath.Of(path.Keys...).String())))
}

func marked(path component.ValuePath) any {
	switch mark := markOf(path); path.Holds {
	case component.LabelMap:
		return map[string]any{mark: mark}
	case component.Tolerations:
		return []any{map[string]any{"key": mark, "operator": "Equal", "value": mark, "effect": "NoSchedule"}}
	case component.Taint:
		return map[string]any{"key": mark, "value": mark, "effect": "NoSchedule"}
	case component.TaintText:
		return mark + "=" + mark + ":NoSchedule"
	default:
		return mark
	}
}

func mentions(value any, mark string) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, mark)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return mentions(item, mark) })
	case map[string]any:
		for key, item := range value {
			if strings.Contains(key, mark) || mentions(item, mark) {
				return true
			}
		}
	}
	return false
}
