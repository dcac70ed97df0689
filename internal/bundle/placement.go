package bundle

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/valuepath"
)

// A Placement is the nodes that one class of pods runs on.
type Placement struct {
	// class is the first word of its flags.
	class       string
	selector    map[string]any
	tolerations []any
}

// ParsePlacement reads the flags of a class. A selector is KEY=VALUE, and a toleration KEY[=VALUE][:EFFECT] or *.
func ParsePlacement(class string, selectors, tolerations []string) (Placement, error) {
	p := Placement{class: class, selector: map[string]any{}}
	for _, text := range selectors {
		key, value, hasValue := strings.Cut(text, "=")
		if !hasValue || !isLabel(key, value) {
			return p, fmt.Errorf("--%s-node-selector %q is not a node's label; write KEY=VALUE, as in pool=system",
				class, text)
		}
		if other, taken := p.selector[key]; taken && other != value {
			return p, fmt.Errorf("--%s-node-selector gives %s two values, which no node has; keep one", class, key)
		}
		p.selector[key] = value
	}
	for _, text := range tolerations {
		toleration, valid := parseToleration(text)
		if !valid {
			return p, fmt.Errorf("--%s-node-toleration %q is not a taint; write KEY=VALUE:EFFECT or KEY:EFFECT, "+
				"with NoSchedule, PreferNoSchedule or NoExecute", class, text)
		}
		p.tolerations = append(p.tolerations, toleration)
	}
	return p, nil
}

func parseToleration(text string) (_ map[string]any, valid bool) {
	toleration := map[string]any{"operator": "Exists"}
	if text == "*" {
		return toleration, true
	}
	taint, effect, hasEffect := strings.Cut(text, ":")
	key, value, _ := strings.Cut(taint, "=")
	if toleration["key"] = key; value != "" {
		toleration["operator"], toleration["value"] = "Equal", value
	}
	if hasEffect {
		toleration["effect"] = effect
	}
	knownEffect := slices.Contains([]string{"NoSchedule", "PreferNoSchedule", "NoExecute"}, effect)
	return toleration, isLabel(key, value) && (knownEffect || !hasEffect)
}

func isLabel(key, value string) bool {
	return len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) == 0
}

func (p Placement) isZero() bool { return len(p.selector)+len(p.tolerations) == 0 }

// place writes the placements at the registry's paths, in place of what the catalog has there.
func (b *builder) place(ref recipe.Ref, values component.Values) error {
	entry := b.Catalog.Entries[ref.Name]
	if entry == nil {
		return nil
	}
	fill := func(flag string, paths []string, value any) error {
		for _, text := range paths {
			path := recipe.ParsePath(text)
			if err := b.checkProfile(flag, ref.Name, path); err != nil {
				return err
			}
			path.Set(values, valuepath.Clone(value))
		}
		return nil
	}
	for _, class := range []struct {
		Placement
		catalog.SchedulingPaths
	}{{b.System, entry.NodeScheduling.System}, {b.Accelerated, entry.NodeScheduling.Accelerated}} {
		var err error
		if len(class.selector) > 0 {
			err = fill("--"+class.class+"-node-selector", class.NodeSelectorPaths, class.selector)
		}
		if len(class.tolerations) > 0 && err == nil {
			err = fill("--"+class.class+"-node-toleration", class.TolerationPaths, class.tolerations)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
