package hazard

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/remedy"
)

var secretRegenerated = Hazard{
	ID: "secret-regenerated",
	Doc: `The chart makes up a new password or key at every render, while a database or an encrypted store keeps the
old one. After the upgrade nothing can log in, or decrypt. Many charts guard against this by looking the Secret up,
which does not work under Argo CD or Kustomize. Pin the value, or point the chart at a Secret of your own. It is a note
where the release stores nothing. Certificates that a chart renews together with their CA are left out.`,
	find: func(c *change) (found []component.Finding) {
		if c.New == nil {
			return nil
		}
		for _, field := range c.New.Volatile {
			object, key := c.new.byKey[field.Object], field.Path[len(field.Path)-1]
			if !object.Is("", "Secret") || len(field.Path) != 2 || field.Path[0] == "metadata" || !c.old.has(field.Object) ||
				field.Guarded && c.does.Lookup || object.Origin == component.FromHook && !c.runs(object) ||
				isCertificate(object, field.Path) || isDerived(object, field.Path) {
				continue
			}
			finding := note(object.Ref, strings.Join(field.Path, "."), "Its %s is made up anew at every upgrade.", key)
			if field.Guarded {
				finding.Message = "Its " + key + " is kept only by a lookup, which " + c.does.Title + " does not do."
			}
			if field.Guarded || c.storesData() || encrypts.MatchString(key) {
				finding.Severity, finding.Headline = component.Warning, "pin credentials that would change"
				finding.Steps = steps(remedy.Edit("pin-secret",
					"Point the chart at a Secret of your own that holds the present value, or set that in your values."))
			}
			found = append(found, finding)
		}
		return found
	},
}

var (
	encrypts       = regexp.MustCompile(`(?i)encrypt|fernet|master.?key|secret.?key|salt`)
	certificateKey = regexp.MustCompile(`(?i)\.(crt|pem)$|^(tls|ca)[.-]|cert`)
)

func isCertificate(secret component.Object, path []string) bool {
	text := component.At[string](secret.Body, path...)
	decoded, _ := base64.StdEncoding.DecodeString(text)
	hasCertificate := false
	for key := range component.At[map[string]any](secret.Body, path[0]) {
		hasCertificate = hasCertificate || certificateKey.MatchString(key)
	}
	return certificateKey.MatchString(path[1]) || hasCertificate && strings.Contains(text+string(decoded), "-----BEGIN")
}

// derived matches what changes at every render and means the same: a salted hash, or the time.
var derived = regexp.MustCompile(`\$2[aby]\$\d\d\$|^\d{4}-\d\d-\d\d[T ]`)

func isDerived(secret component.Object, path []string) bool {
	text := component.At[string](secret.Body, path...)
	decoded, _ := base64.StdEncoding.DecodeString(text)
	return derived.MatchString(text) || derived.Match(decoded)
}

func (c *change) storesData() bool {
	return slices.ContainsFunc(c.new.objects, func(object component.Object) bool {
		return object.Is("", "PersistentVolumeClaim") || len(claimNames(object)) > 0 ||
			isCustom(object.Ref) && hasStorage(object.Body["spec"])
	})
}
