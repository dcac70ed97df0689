package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/secret"
)

// ValuesSecret names the Secret, beside a plan, that holds its secret values.
func ValuesSecret(plan string) string { return plan + "-values" }

// valueChanges returns how the values that the release has before the hop become the target's.
func (l *leg) valueChanges() (changes v1alpha1.Values) {
	to := l.Change.To
	if to == nil || l.Change.Idle {
		return changes
	}
	var has, declared component.Values
	if from := l.Change.From; from != nil && !l.installs() {
		has, declared = from.Values, from.Values
		if installed := l.journey.Installed; installed != nil && l.place == 0 {
			has = installed.Values
		}
	}
	// A value goes only if the old side declared it, and the new side is read in full.
	if to.Unread == "" {
		changes.Unset = gone(nil, has, declared, to.Values)
	}
	hidden := secret.In(component.ObjectsOf(l.Change.New)...)
	eachChanged(nil, has, to.Values, func(path []string, value any) {
		set := v1alpha1.Value{Path: path}
		switch {
		case value == nil:
		case secret.Looks(path, value) || endsIn(hidden, value) || component.Get(to.SecretValues, path...) != nil:
			key := validName(l.journey.id+"."+strings.Join(path, "."), MaxName) + "." +
				fingerprint(fmt.Sprintf("%d %s %q", l.place, l.journey.id, path))
			l.planner.secrets[key] = asJSON(value)
			set.SecretKeyRef = &v1alpha1.SecretKeyRef{Name: ValuesSecret(l.planner.name), Key: key}
		default:
			set.Value = &apiextensionsv1.JSON{Raw: asJSON(value)}
		}
		changes.Set = append(changes.Set, set)
	})
	return changes
}

func gone(path []string, has, declared, next component.Values) (paths []v1alpha1.ValuePath) {
	for _, key := range slices.Sorted(maps.Keys(has)) {
		at := append(slices.Clip(path), key)
		was, wasDeclared := declared[key]
		_, stays := next[key]
		inner, isMap := has[key].(map[string]any)
		innerNext, staysMap := next[key].(map[string]any)
		switch {
		case !wasDeclared:
		case !stays && (!isMap || sameValue(inner, was)):
			paths = append(paths, at)
		case isMap && (staysMap || !stays):
			paths = append(paths, gone(at, inner, component.At[map[string]any](was), innerNext)...)
		}
	}
	return paths
}

// eachChanged visits the leaves that come or change. A list is a leaf, as it is to Helm.
func eachChanged(path []string, has, next component.Values, visit func([]string, any)) {
	for _, key := range slices.Sorted(maps.Keys(next)) {
		at := append(slices.Clip(path), key)
		old, had := has[key]
		inner, isMap := next[key].(map[string]any)
		if innerOld, wasMap := old.(map[string]any); isMap && (wasMap || len(inner) > 0) {
			eachChanged(at, innerOld, inner, visit)
		} else if !had || !sameValue(old, next[key]) {
			visit(at, next[key])
		}
	}
}

// sameValue goes by JSON, where 1 is one number whichever way it was read.
func sameValue(a, b any) bool { return bytes.Equal(asJSON(a), asJSON(b)) }

func asJSON(value any) []byte {
	encoded, _ := json.Marshal(value) // values hold JSON types only
	return encoded
}

// endsIn reports whether any part of a value is found in some data. A short one has to be all of an item.
func endsIn(data []string, value any) bool {
	const telling = 4
	inside := func(inner any) bool { return endsIn(data, inner) }
	text, isText := value.(string)
	switch value := value.(type) {
	case nil, bool:
		return false
	case []any:
		return slices.ContainsFunc(value, inside)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), inside)
	}
	if !isText {
		text = string(asJSON(value))
	}
	// A template may indent or quote a text of several lines.
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && slices.ContainsFunc(data, func(item string) bool {
			return item == line || len(line) >= telling && strings.Contains(item, line)
		}) {
			return true
		}
	}
	return false
}

func describeValues(values v1alpha1.Values) (lines []string) {
	var set, unset []string
	for _, value := range values.Set {
		set = append(set, strings.Join(value.Path, "."))
	}
	for _, path := range values.Unset {
		unset = append(unset, strings.Join(path, "."))
	}
	if len(set) > 0 {
		lines = append(lines, "Sets "+listed(set)+".")
	}
	if len(unset) > 0 {
		lines = append(lines, "Unsets "+listed(unset)+".")
	}
	return lines
}
