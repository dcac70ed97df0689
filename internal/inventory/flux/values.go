package flux

import (
	"cmp"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// setValues merges valuesFrom in order, then the inline values. An entry with a targetPath wins over both.
func setValues(c *component.Component, release component.Object, find Finder) {
	var targeted []func(*component.Component)
	for _, from := range gitops.List(release.Body, "spec", "valuesFrom") {
		key := reference(from, "", "", release.Namespace)
		entry := cmp.Or(gitops.Text(from, "valuesKey"), "values.yaml")
		holder, found := find(key)
		text, has := gitops.Data(holder)[entry]
		add := func(c *component.Component) {
			if err := gitops.AddValuesText(c, describe(key), []byte(text)); err != nil {
				gitops.SkipValues(c, describe(key), gitops.Cause(err))
			}
		}
		switch target := gitops.Text(from, "targetPath"); {
		case !found && gitops.True(from, "optional") && key.Kind == "ConfigMap":
		case !found:
			gitops.SkipValues(c, describe(key), "it was not found")
		case gitops.IsCiphertext(text) || !has && gitops.Encrypted(holder.Body):
			gitops.SkipEncrypted(c, describe(key), cmp.Or(text, gitops.Text(holder.Body, "sops", "mac")))
		case !has:
			gitops.SkipValues(c, describe(key), "it has no key "+entry)
		case target != "":
			add = func(c *component.Component) { setTarget(c, target, text, gitops.True(from, "literal")) }
			targeted = append(targeted, add)
		default:
			add(c)
		}
		if has && key.Kind == "Secret" {
			gitops.NoteSecretValues(c, add)
		}
	}
	gitops.AddValues(c, gitops.Map(release.Body, "spec", "values"))
	for _, set := range targeted {
		set(c)
	}
}

func setTarget(c *component.Component, target, text string, literal bool) {
	quoted := len(text) > 1 && text[0] == text[len(text)-1] && strings.ContainsAny(text[:1], `'"`)
	switch {
	case literal:
		gitops.SetValue(c, gitops.SetLiteral, target, text)
	case quoted:
		gitops.SetValue(c, gitops.SetString, target, strings.Trim(text, `'"`))
	default:
		gitops.SetValue(c, gitops.SetTyped, target, text)
	}
}
