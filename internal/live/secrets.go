package live

import (
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kube"
)

// placeholder is what a chart sees for each value of a Secret.
const placeholder = "stile-placeholder"

var encodedPlaceholder = base64.StdEncoding.EncodeToString([]byte(placeholder))

// Lookup answers Helm's lookup function: an object, a list if name is empty, or an empty map if there is none.
// A Secret's values come back as placeholders.
func (r *Reader) Lookup(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error) {
	resource, served := r.apis.Exact(apiVersion, kind)
	if !served {
		return map[string]any{}, r.silence(component.Ref{APIVersion: apiVersion}.Group())
	}
	if name == "" {
		items := []any{}
		err := r.client.Each(ctx, kube.Query{Resource: resource, Namespace: namespace}, func(body map[string]any) error {
			items = append(items, masked(body))
			return nil
		})
		return map[string]any{"apiVersion": apiVersion, "kind": kind + "List", "items": items}, err
	}
	var body map[string]any
	if err := r.client.Get(ctx, resource, namespace, name, &body); err != nil {
		if apierrors.IsNotFound(err) {
			err = nil
		}
		return map[string]any{}, err
	}
	return masked(body), nil
}

func hasPlaceholder(text string) bool {
	return strings.Contains(text, placeholder) || strings.Contains(text, encodedPlaceholder)
}

// restored returns a rendered value with the live one's text wherever the chart has copied a placeholder: that is
// what its lookup is there to keep. It also reports whether a placeholder is left.
func restored(rendered, live any) (value any, left bool) {
	switch rendered := rendered.(type) {
	case map[string]any:
		fields := make(map[string]any, len(rendered))
		for key, inner := range rendered {
			var innerLeft bool
			fields[key], innerLeft = restored(inner, component.Get(live, key))
			left = left || innerLeft
		}
		return fields, left
	case []any:
		items, liveItems := make([]any, len(rendered)), component.At[[]any](live)
		for i, inner := range rendered {
			var liveItem any
			if len(liveItems) == len(rendered) {
				liveItem = liveItems[i]
			}
			var innerLeft bool
			items[i], innerLeft = restored(inner, liveItem)
			left = left || innerLeft
		}
		return items, left
	case string:
		if text, known := live.(string); known && hasPlaceholder(rendered) {
			return text, false
		}
		return rendered, hasPlaceholder(rendered)
	}
	return rendered, false
}

// Unmasked returns a rendering with the old side's text wherever the chart has copied a placeholder, so that what a
// lookup keeps does not pass for a change.
func Unmasked(old, next *component.Rendering) *component.Rendering {
	if next == nil {
		return nil
	}
	before, unmasked := byKey(old), *next
	unmasked.Objects = slices.Clone(next.Objects)
	for i, object := range next.Objects {
		if !object.IsCRD() {
			body, _ := restored(object.Body, withStringData(before[object.Key()].Body))
			unmasked.Objects[i].Body = body.(map[string]any)
		}
	}
	return &unmasked
}

// withStringData returns a Secret with its data spelt out as a chart may write them too.
func withStringData(body map[string]any) map[string]any {
	if !isSecret(body) {
		return body
	}
	texts := map[string]any{}
	for key, value := range component.At[map[string]any](body, "data") {
		plain, _ := base64.StdEncoding.DecodeString(component.At[string](value)) // the server has accepted it
		texts[key] = string(plain)
	}
	maps.Copy(texts, component.At[map[string]any](body, "stringData"))
	return with(body, texts, "stringData")
}

func isSecret(body map[string]any) bool {
	return body["kind"] == "Secret" && body["apiVersion"] == "v1"
}

// masked returns a live object with a placeholder for each value of a Secret.
func masked(body map[string]any) map[string]any {
	if !isSecret(body) {
		return body
	}
	body = maps.Clone(body)
	if data := maps.Clone(component.At[map[string]any](body, "data")); data != nil {
		for key, value := range data {
			if value != "" {
				data[key] = encodedPlaceholder
			}
		}
		body["data"] = data
	}
	// Client-side appliers copy the whole object into an annotation.
	if annotations := maps.Clone(component.At[map[string]any](body, "metadata", "annotations")); annotations != nil {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		delete(annotations, "kapp.k14s.io/original")
		delete(annotations, "objectset.rio.cattle.io/applied")
		body = with(body, annotations, "metadata", "annotations")
	}
	return body
}

func withoutData(object *component.Object) *component.Object {
	if object == nil || !isSecret(object.Body) {
		return object
	}
	bare := *object
	bare.Body = masked(object.Body)
	delete(bare.Body, "data")
	return &bare
}

// with returns a body with a value set at a path of map keys. The body itself is not changed.
func with(body map[string]any, value any, path ...string) map[string]any {
	return component.Object{Body: body}.With(value, path...).Body
}

// WithoutPlaceholders returns a rendered object with the live one's text wherever the chart has copied a placeholder.
// It reports false if one is left, and the object must then not reach a cluster.
func WithoutPlaceholders(rendered, live component.Object) (component.Object, bool) {
	body, left := restored(rendered.Body, live.Body)
	rendered.Body = body.(map[string]any)
	return rendered, !left
}
