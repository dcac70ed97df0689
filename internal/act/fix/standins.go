package fix

import (
	"encoding/base64"
	"encoding/pem"
	"slices"
	"strings"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/live"
)

var caBundle = []string{"spec", "conversion", "webhook", "clientConfig", "caBundle"}

// withoutStandIns takes out of a rendered CRD what is true only of this render: random values, made-up certificates
// and the placeholders that a chart gets for a Secret's data. Current has no Body for a CRD that is new.
func withoutStandIns(object, current component.Object, volatile []component.VolatileField) (component.Object, error) {
	for _, field := range volatile {
		if field.Object != object.Key() {
			continue
		}
		if len(field.Path) < 2 || field.Path[0] != "metadata" && !slices.Equal(field.Path, caBundle) {
			return object, act.Fail("the chart fills %s of the CRD %s anew at every render, so only the upgrade can apply it",
				strings.Join(field.Path, "."), object.Name)
		}
		object = object.With(component.Get(current.Body, field.Path...), field.Path...)
	}
	// The webhook that runs has the certificate of the live bundle, until the upgrade replaces both.
	if component.Get(object.Body, caBundle[:len(caBundle)-1]...) != nil {
		if bundle := component.At[string](current.Body, caBundle...); isPEM(bundle) {
			object = object.With(bundle, caBundle...)
		} else if !isPEM(component.At[string](object.Body, caBundle...)) {
			object = object.With(nil, caBundle...)
		}
	}
	object, clean := live.WithoutPlaceholders(object, current)
	if !clean {
		return object, act.Fail("the chart copies a Secret's data into the CRD %s, so only the upgrade can apply it", object.Name)
	}
	return object, nil
}

func isPEM(encoded string) bool {
	text, err := base64.StdEncoding.DecodeString(encoded)
	block, _ := pem.Decode(text)
	return err == nil && block != nil
}
