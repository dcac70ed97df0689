package render

import (
	"context"
	"crypto/sha256"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/once"
	"stile.dev/stile/internal/render/worker"
	"stile.dev/stile/internal/yamlfile"
)

// A parser reads each distinct document once. Most of two versions of a chart is the same, large CRDs above all.
type parser struct {
	documents once.Map[[sha256.Size]byte, parsedDocument]
}

type parsedDocument struct {
	objects []component.Object
	size    int
}

func newParser() *parser {
	p := &parser{}
	p.documents.Bounds = &once.Bounds[parsedDocument]{
		Budget: keptText, Life: keptFor, Weigh: func(d parsedDocument) int { return d.size },
	}
	return p
}

// parse returns the objects of a render: those of crds/, then those of the templates by file.
func (p *parser) parse(ctx context.Context, c *chart.Chart, output worker.Output) ([]component.Object, error) {
	var documents []yamlfile.Document
	if len(output.CRDFiles) > 0 {
		for _, file := range c.CRDFiles() {
			if !slices.Contains(output.CRDFiles, file.Name) {
				continue
			}
			text, err := yamlfile.Text(file.Name, file.Data)
			if err != nil {
				return nil, err
			}
			documents = append(documents, yamlfile.Split(file.Name, text)...)
		}
	}
	for _, file := range output.Files {
		documents = append(documents, worker.Documents(file)...)
	}
	parsed := make([][]component.Object, len(documents))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, document := range documents {
		group.Go(func() (err error) {
			parsed[i], err = p.parseDocument(ctx, document)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(parsed...), err
}

func (p *parser) parseDocument(ctx context.Context, document yamlfile.Document) (objects []component.Object, _ error) {
	parse := func() ([]component.Object, error) { return manifest.ParseDocument(document, "") }
	shared, err := p.documents.Do(ctx, sha256.Sum256(document.Text), func() (parsedDocument, error) {
		found, err := parse()
		return parsedDocument{found, len(document.Text)}, err
	})
	if err != nil {
		return parse() // the error that was kept may name another file
	}
	for _, object := range shared.objects {
		if object = manifest.New(object.Body, document.File); worker.Deployed(object) {
			objects = append(objects, object)
		}
	}
	return objects, nil
}
