package worker

import (
	"reflect"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/valuepath"
)

// proveIgnored keeps the effects, seen in the old chart, of keys that no alteration makes matter in this one.
func (s *session) proveIgnored(q Question) (ignored []Effect) {
	read := s.findRead(q)
	search := s.newSearch(q.Known)
	for _, effect := range q.Effects {
		if read[effect.Setting.Path.String()] {
			continue
		}
		successor := search.successor(effect)
		if _, taken := successor.Get(map[string]any(s.job.Values)); successor != nil && taken {
			continue // the user sets the new key already
		}
		if successor == nil && s.stillAsSwitched(effect) {
			continue
		}
		if successor == nil {
			successor = search.namesake(effect)
		}
		effect.Successor = successor.String()
		ignored = append(ignored, effect)
	}
	return ignored
}

// findRead returns the keys that change something after all, under any of their alterations or the old chart's.
func (s *session) findRead(q Question) map[string]bool {
	read := map[string]bool{}
	note := func(key valuepath.Setting, _ outcome) { read[key.Path.String()] = true }
	var seen settings
	for _, effect := range q.Effects {
		same := func(other any) bool { return reflect.DeepEqual(other, effect.Alteration.Value) }
		if effect.Alteration.Path != nil && !slices.ContainsFunc(s.alterations(effect.Setting.Path), same) {
			seen = append(seen, effect.Alteration)
		}
	}
	s.sift(seen, nil, note)
	// In a group one key can hide another: a switch that goes on, inside a section that goes off.
	var turnedOn settings
	for _, setting := range s.round(q.Settings, 0) {
		if current, _ := setting.Path.Get(s.values); isSwitch(current) && len(q.Settings) > 1 {
			s.sift(settings{setting}, s.inOrder(s.likeliest(settings{setting}, widerFiles)), note)
			if current != true {
				turnedOn = append(turnedOn, setting)
			}
		}
	}
	s.sift(turnedOn, nil, note)
	for nth := 0; ; nth++ {
		tried := s.round(without(q.Settings, read), nth)
		if len(tried) == 0 {
			return read
		}
		s.sift(tried, nil, note)
	}
}

// stillAsSwitched reports whether a key only turned something on or off that this chart has so anyway: a feature
// that is gone, or no longer optional. Some of what it brought may differ, as labels with the version do.
func (s *session) stillAsSwitched(effect Effect) bool {
	if !isSwitch(effect.Setting.Value) {
		return false
	}
	if s.facts == nil {
		var objects []component.Object
		for name := range s.texts {
			objects = append(objects, s.shapes(name)...)
		}
		for _, file := range s.crdFiles(s.setup) {
			crds, _ := objectsOf(file.Name, string(file.File.Data))
			objects = append(objects, crds...)
		}
		s.facts = factsOf(objects)
	}
	return s.facts.count(effect.Gained) == 0 && 3*s.facts.count(effect.Lost) >= 2*len(effect.Lost)
}
