package gitops

import (
	"fmt"
	"reflect"

	"stile.dev/stile/internal/yamlfile"
)

// maxMade bounds the text that one template's functions make in all. A template can keep text without printing it.
const maxMade = 512 << 20

var errMuchMade = fmt.Errorf("it makes more text than the limit of %d MiB", maxMade>>20)

// A budget is the bytes of text that a template may still make.
type budget int

// charged returns a template's function that fails once its results are too large.
func (b *budget) charged(function any) any {
	original := reflect.ValueOf(function)
	call := original.Call
	if original.Type().IsVariadic() {
		call = original.CallSlice
	}
	return reflect.MakeFunc(original.Type(), func(arguments []reflect.Value) []reflect.Value {
		results := call(arguments)
		if err := b.take(reflect.ValueOf(results[0].Interface())); err != nil {
			panic(err) // text/template makes an error of it, and most functions can return none
		}
		return results
	}).Interface()
}

func (b *budget) take(result reflect.Value) error {
	switch {
	case result.Kind() == reflect.Slice && result.Len() > maxSequence:
		return errLongSequence
	case result.Kind() != reflect.String:
		return nil
	case result.Len() > yamlfile.MaxSize:
		return ErrLongOutput
	}
	if *b -= budget(result.Len()); *b < 0 {
		return errMuchMade
	}
	return nil
}
