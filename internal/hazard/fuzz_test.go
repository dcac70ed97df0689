package hazard

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/valuepath"
	"stile.dev/stile/internal/yamlfile"
)

// FuzzObjects puts any value in the place of one field of a case's objects. A chart can render anything.
func FuzzObjects(f *testing.F) {
	for i, value := range []string{"null", "1", "a", "[]", "[null]", "[{}]", "{}", "{a: [b]}"} {
		f.Add(uint8(5*i), uint8(i), uint8(i), uint16(7*i), value)
	}
	names, cases := slices.Sorted(maps.Keys(setups())), map[string][]story{}
	f.Fuzz(func(t *testing.T, hazard, number, setup uint8, field uint16, text string) {
		value, err := yamlfile.Document{Text: []byte(text)}.Parse()
		if err != nil {
			return
		}
		id := All[int(hazard)%len(All)].ID
		if cases[id] == nil {
			cases[id] = readStories(t, filepath.Join("testdata", "cases", id+".txtar"))
		}
		change := cases[id][int(number)%len(cases[id])].change(t, names[int(setup)%len(names)])
		var setters []func(any)
		for _, side := range []*component.Rendering{change.New, change.Old} {
			for i := 0; side != nil && i < len(side.Objects); i++ {
				side.Objects[i].Body = valuepath.Clone(side.Objects[i].Body)
				setters = fieldsIn(setters, side.Objects[i].Body)
			}
		}
		if len(setters) > 0 {
			setters[int(field)%len(setters)](value)
		}
		WayBack(change)
		for _, finding := range Find(change) {
			if finding.Message == "" {
				t.Errorf("%+v says nothing", finding)
			}
		}
	})
}

// fieldsIn appends a function for each field and item below a value, which sets it.
func fieldsIn(setters []func(any), value any) []func(any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			setters = fieldsIn(append(setters, func(to any) { value[key] = to }), value[key])
		}
	case []any:
		for i := range value {
			setters = fieldsIn(append(setters, func(to any) { value[i] = to }), value[i])
		}
	}
	return setters
}
