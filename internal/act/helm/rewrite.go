package helm

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/backup"
	"stile.dev/stile/internal/component"
)

// RewriteManifest renames APIs in the revisions that Helm reads for an upgrade or a rollback: the deployed one, and any
// after it. They keep their numbers.
func RewriteManifest(ctx context.Context, job *act.Job, fix v1alpha1.RewriteManifest) (act.Outcome, error) {
	return run(ctx, job, func(p *pass) (act.Outcome, error) {
		if !p.history.exists() {
			return act.Outcome{}, act.Fail("there is no release %s in %s", p.Component.Name, p.store.namespace)
		}
		if err := p.makeWay(ctx); err != nil {
			return act.Outcome{}, err
		}
		current := p.history.current().number
		read := slices.DeleteFunc(slices.Clone(p.history), func(e entry) bool { return e.number < current })
		if _, err := backup.Take(ctx, job, backup.Selection{Objects: p.store.refs(read)}); err != nil {
			return backup.Waiting(err), nil
		}
		for _, e := range read {
			r, err := p.store.read(ctx, e)
			if err != nil {
				return act.Outcome{}, err
			}
			renamed, err := rename(r.Manifest, fix.APIs)
			if err == nil && renamed != r.Manifest {
				r.Manifest = renamed
				err = p.store.write(ctx, r)
			}
			if err != nil {
				return act.Outcome{}, err
			}
		}
		return act.Done("revision %d names only APIs that are served", current), nil
	})
}

var documentStart = regexp.MustCompile(`(?m)^---([ \t].*)?\r?\n`)

// rename writes anew only the documents that name an old API.
func rename(manifest string, apis []v1alpha1.RenamedAPI) (string, error) {
	var renamed strings.Builder
	start := 0
	for _, next := range append(documentStart.FindAllStringIndex(manifest, -1), []int{len(manifest)}) {
		document, err := renameIn(manifest[start:next[0]], apis)
		if err != nil {
			return "", err
		}
		renamed.WriteString(document)
		start = next[0]
	}
	return renamed.String(), nil
}

func renameIn(document string, apis []v1alpha1.RenamedAPI) (string, error) {
	objects, err := parse("the stored manifest", document)
	if err != nil {
		return "", err
	}
	var written strings.Builder
	changed := false
	for _, object := range objects {
		i := slices.IndexFunc(apis, func(api v1alpha1.RenamedAPI) bool {
			return api.Kind == object.Kind && api.From == object.APIVersion
		})
		if i >= 0 {
			if changed = true; apis[i].To == "" {
				continue
			}
			object = object.With(apis[i].To, "apiVersion")
		}
		if err := writeDocument(&written, object); err != nil {
			return "", err
		}
	}
	if !changed {
		return document, nil
	}
	return written.String(), nil
}

func writeDocument(to *strings.Builder, object component.Object) error {
	text, err := yaml.Marshal(object.Body)
	if to.WriteString("---\n"); object.Source != "" {
		to.WriteString("# Source: " + object.Source + "\n")
	}
	to.Write(text)
	return err
}
