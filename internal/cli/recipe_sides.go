package cli

import (
	"context"
	"errors"
	"fmt"

	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory"
	"stile.dev/stile/internal/kube"
)

// readSide reads --from or --to with that side's catalog. --data speaks of what is to run, so the old side takes it
// only for want of any other.
func (q *questionFlags) readSide(ctx context.Context, s *session, word string, old bool) (*inventory.Source, error) {
	reader := *s.reader
	if reader.Recipe.Deployer = component.Deployer(q.deployer); old {
		reader.Recipe.Data, reader.Recipe.LaterData = q.fromData, q.data
	}
	source, err := s.readWith(ctx, &reader, word)
	if old && errors.Is(err, kube.ErrNoKubeconfig) {
		err = fmt.Errorf("%w\nThe old side is the cluster, unless --from names a chart, a folder or git:REF", err)
	}
	return source, err
}

// catchUp returns what the catalog of --data now gives for the criteria of the old side's recipe.
func (q *questionFlags) catchUp(from *inventory.Source) (*inventory.Source, error) {
	if from.Recipe == nil {
		return nil, errors.New("--to is missing, and only a recipe or a bundle has criteria to resolve --data with")
	}
	now, err := catalog.Load(q.data...)
	if err != nil {
		return nil, err
	}
	request := catalog.Request{Criteria: from.Recipe.Criteria}
	if profile := from.Recipe.Metadata.SelectedProfile; profile != nil {
		request.Profile = profile.Name + "=" + profile.Value
	}
	next, err := now.Resolve(request)
	if err != nil {
		return nil, err
	}
	return inventory.FromRecipe(next, now, component.Deployer(q.deployer))
}

// addCatalogRecords puts the records of the new side's catalog under those of --records, then the old side's.
func (q *questionFlags) addCatalogRecords(s *session, asked question) (err error) {
	next := asked.to.Catalog
	if next == nil {
		if next, err = catalog.Load(q.data...); err != nil {
			return err
		}
	}
	for _, of := range []*catalog.Catalog{next, asked.from.Catalog} {
		for _, c := range asked.to.Components {
			if of == nil || s.checker.Records.HasOwn(c.Name) {
				continue
			}
			file, err := of.Record(c.Name)
			if err == nil && file.Path != "" {
				err = s.checker.Records.AddUnder(c.Name, file.Name, file.Text)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
