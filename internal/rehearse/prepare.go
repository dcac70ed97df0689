package rehearse

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"stile.dev/stile/internal/backup"
	"stile.dev/stile/internal/component"
)

// conversionMark holds the conversion webhook that a CRD had, so that a change to it still shows.
const conversionMark = "stile.dev/conversion"

// prepared returns an object as the sandbox gets it: without Secret data, and without what waits for a container.
func prepared(object component.Object) component.Object {
	object = object.With(nil, "metadata", "finalizers")
	switch {
	case object.Is("", "Secret"):
		return disguised(object)
	case object.IsCRD() && component.Get(object.Body, "spec", "conversion", "strategy") == "Webhook":
		object = object.With(nil, "spec", "conversion", "webhook", "clientConfig", "caBundle")
		port := []string{"spec", "conversion", "webhook", "clientConfig", "service", "port"}
		if component.Get(object.Body, port...) == int64(443) { // the default, which a live CRD spells out
			object = object.With(nil, port...)
		}
		webhook, _ := json.Marshal(component.Get(object.Body, "spec", "conversion")) // a body is made of JSON types
		return object.With(nil, "spec", "conversion").With(string(webhook), "metadata", "annotations", conversionMark)
	}
	return object
}

// disguiseKey lasts for one process, so that a stand-in cannot be used to guess a value.
var disguiseKey = rand.Text()

// disguised replaces a Secret's values by stand-ins that are equal where the values are. Each is JSON, as a registry
// login must be.
func disguised(secret component.Object) component.Object {
	standIn := func(value []byte) string {
		hash := hmac.New(sha256.New, []byte(disguiseKey))
		hash.Write(value)
		return fmt.Sprintf(`{"stand-in": "%x"}`, hash.Sum(nil))
	}
	for field, disguise := range map[string]func(string) string{
		"stringData": func(text string) string { return standIn([]byte(text)) },
		"data": func(text string) string {
			plain, err := base64.StdEncoding.DecodeString(text)
			if err != nil {
				return "not base64" // the server refuses it, as it would the value
			}
			return base64.StdEncoding.EncodeToString([]byte(standIn(plain)))
		},
	} {
		values := maps.Clone(component.At[map[string]any](secret.Body, field))
		for key, value := range values {
			if text, _ := value.(string); text != "" {
				values[key] = disguise(text)
			}
		}
		if values != nil {
			secret = secret.With(values, field)
		}
	}
	return secret.With(nil, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
}

// transplanted returns an object of another cluster without what that cluster gave it.
func transplanted(object component.Object) component.Object {
	for _, field := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
		"ownerReferences", "managedFields",
	} {
		object = object.With(nil, "metadata", field)
	}
	if object.Is("", "Service") && component.Get(object.Body, "spec", "clusterIP") != "None" {
		for _, field := range []string{"clusterIP", "clusterIPs", "ipFamilies"} {
			object = object.With(nil, "spec", field)
		}
	}
	return prepared(backup.WithoutJobSelector(object))
}
