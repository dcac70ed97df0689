package bundle

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/valuepath"
)

// A Setting is one --set or --set-json.
type Setting struct {
	// typed is the flag and what follows it, up to the value, which may be secret.
	typed     string
	component string
	path      valuepath.Path
	value     any
}

var (
	settingParts = regexp.MustCompile(`(?s)^([^:=]+):((?:\\.|[^=\\])+)=(.*)$`)
	pathStep     = regexp.MustCompile(`(?s)^\.((?:\\.|[^.\[\]\\])+)|^\[(\d{1,6})\]`)
	escaped      = regexp.MustCompile(`(?s)\\(.)`)
	// Helm reads a values file's numbers as floats, which hold no more digits than these.
	wholeNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,14})$`)
)

// ParseSetting reads COMPONENT:PATH=VALUE. The value is JSON, or else is typed as Helm's --set types it.
func ParseSetting(text string, isJSON bool) (Setting, error) {
	flag := "--set"
	if isJSON {
		flag = "--set-json"
	}
	parts := settingParts.FindStringSubmatch(text)
	if parts == nil {
		return Setting{}, fmt.Errorf("%s takes COMPONENT:PATH=VALUE, as in kiln:replicas=2", flag)
	}
	s := Setting{typed: flag + " " + parts[1] + ":" + parts[2], component: parts[1], value: parts[3]}
	for rest := "." + parts[2]; rest != ""; {
		step := pathStep.FindStringSubmatch(rest)
		if step == nil {
			return s, fmt.Errorf(
				`%s: a path is keys with dots between them, as in a.b[0].c; write \. for a dot in a key`, s.typed)
		}
		if index, err := strconv.Atoi(step[2]); err == nil {
			s.path = append(s.path, index)
		} else {
			s.path = append(s.path, escaped.ReplaceAllString(step[1], "$1"))
		}
		rest = rest[len(step[0]):]
	}
	value := parts[3]
	if lower := strings.ToLower(value); !isJSON && slices.Contains([]string{"true", "false", "null"}, lower) {
		value, isJSON = lower, true
	}
	if (isJSON || wholeNumber.MatchString(value)) && json.Unmarshal([]byte(value), &s.value) != nil {
		return s, fmt.Errorf("%s: the value is not JSON; text needs double quotes around it", s.typed)
	}
	if _, isBool := s.value.(bool); s.isSwitch() && !isBool {
		return s, fmt.Errorf("%s is true or false", s.typed)
	}
	return s, nil
}

// isSwitch reports whether the setting says if the component is installed at all.
func (s Setting) isSwitch() bool { return s.path[0] == "enabled" }

// resolveSettings gives each setting its component's own name, and turns components on and off.
func (b *builder) resolveSettings() (toggled bool, err error) {
	b.Settings = slices.Clone(b.Settings)
	for i, s := range b.Settings {
		ref := b.Recipe.Ref(s.component)
		if entry := b.Catalog.Entry(s.component); ref == nil && entry != nil {
			ref = b.Recipe.Ref(entry.Name)
		}
		if ref == nil {
			var names []string
			for _, ref := range b.Recipe.ComponentRefs {
				names = append(names, ref.Name)
			}
			return false, b.Recipe.Place.At("componentRefs").Errorf(
				"%s: the recipe has no component %q; name one of %s",
				s.typed, s.component, strings.Join(names, ", "))
		}
		b.Settings[i].component = ref.Name
		if s.isSwitch() && s.value == ref.Installed() {
			continue
		}
		for _, path := range s.leaves() {
			if err := b.checkProfile(s.typed, ref.Name, path); err != nil {
				return false, err
			}
		}
		if s.isSwitch() {
			toggled = true
			toggle(ref, s.value == true)
		} else if ref.IsKustomize() && len(ref.ManifestFiles)+len(ref.PreManifestFiles) == 0 {
			return false, ref.Place.Errorf("%s: %q is a kustomization, which takes no values; remove the flag",
				s.typed, ref.Name)
		}
	}
	return toggled, nil
}

func toggle(ref *recipe.Ref, on bool) {
	if ref.Install = new(false); on {
		ref.Install, ref.Overrides = nil, maps.Clone(ref.Overrides)
		maps.DeleteFunc(ref.Overrides, func(key string, value any) bool {
			return (key == "enabled" || key == "install") && value == false
		})
	}
}

// leaves returns the paths that the setting changes: a map is merged, and leaves its neighbours alone.
func (s Setting) leaves() (paths []valuepath.Path) {
	fields, _ := s.value.(map[string]any)
	for _, leaf := range valuepath.Leaves(fields) {
		paths = append(paths, slices.Concat(s.path, leaf.Path))
	}
	if paths == nil {
		return []valuepath.Path{s.path}
	}
	return paths
}

func (b *builder) checkProfile(flag, name string, path valuepath.Path) error {
	profile := b.Recipe.Metadata.SelectedProfile
	owned, isOwned := profile.Owns(name, path)
	if !isOwned {
		return nil
	}
	return profile.Place.At("ownedPaths", name, owned).Errorf(
		"%s is refused: the profile %s=%s owns %s of %q; choose another value with stile recipe --profile %s=VALUE",
		flag, profile.Name, profile.Value, owned, name, profile.Name)
}

// apply returns the values with the setting laid over them. It may change its argument.
func (s Setting) apply(values component.Values) (component.Values, error) {
	// The chart is told only if it has such a value: a strict schema would refuse the key.
	if _, has := values["enabled"]; s.isSwitch() && !has {
		return values, nil
	}
	lastIndex := -1
	for i, step := range s.path {
		if index, isIndex := step.(int); isIndex {
			list, _ := s.path[:i].Get(values)
			if items, _ := list.([]any); index > len(items) {
				return nil, fmt.Errorf("%s: the list has %d items, so the next is [%[2]d]", s.typed, len(items))
			}
			lastIndex = i
		}
	}
	// Below the last index there are only maps, which merge.
	item, keys := s.path[:lastIndex+1], s.path[lastIndex+1:]
	if len(keys) == 0 {
		item.Set(values, valuepath.Clone(s.value))
		return values, nil
	}
	over := component.Values{}
	keys.Set(over, valuepath.Clone(s.value))
	if len(item) == 0 {
		return catalog.MergeValues(values, over), nil
	}
	current, _ := item.Get(values)
	under, _ := current.(map[string]any)
	item.Set(values, catalog.MergeValues(under, over))
	return values, nil
}
