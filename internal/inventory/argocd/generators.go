package argocd

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/yamlfile"
)

// maxApplications bounds what one ApplicationSet makes, since matrices multiply.
const maxApplications = 20_000

// parameters are what one Application is made of.
type parameters struct {
	values map[string]any
	// imagined marks those of a cluster that has no Secret here, so that not all of its metadata is known.
	imagined bool
	// final marks those that no other generator adds to.
	final bool
}

func (p parameters) with(over parameters) parameters {
	return parameters{values: yamlfile.MergeValues(p.values, over.values), imagined: p.imagined || over.imagined}
}

// generate runs one entry of a list of generators.
func (s set) generate(generator map[string]any) (made []parameters, err error) {
	for _, kind := range slices.Sorted(maps.Keys(generator)) {
		fields := gitops.Map(generator, kind)
		switch kind {
		case "selector":
		case "list":
			made, err = list(fields)
		case "clusters":
			made, err = s.withValues(s.ofClusters(fields), fields)
		case "git":
			made, err = s.withValues(s.git(fields), fields)
		case "matrix":
			made, err = s.matrix(fields)
		case "merge":
			made, err = s.merge(fields)
		default:
			s.MissWith(s.object.At, s.object.Body["spec"],
				"the %s generator of ApplicationSet %s asks a server, so it is not run", kind, s.object.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(made, func(p parameters) bool {
		return !p.imagined && !gitops.Selects(generator["selector"], flatten(p.values))
	}), nil
}

func list(fields map[string]any) (made []parameters, err error) {
	more, err := yamlfile.Document{Text: []byte(gitops.Text(fields, "elementsYaml"))}.Parse()
	for _, element := range slices.Concat(gitops.List(fields, "elements"), gitops.List(more)) {
		made = append(made, parameters{values: gitops.Map(element)})
	}
	return made, err
}

func (s set) ofClusters(fields map[string]any) (made []parameters) {
	for _, c := range s.clusters.selected(fields["selector"]) {
		if c.file != "" {
			s.Consult(c.file)
		}
		made = append(made, parameters{imagined: c.imagined, values: map[string]any{
			"name": c.name, "nameNormalized": normalize(c.name), "server": c.server, "project": "",
			"metadata": map[string]any{
				"labels":      gitops.Clone(gitops.Map(c.metadata, "labels")),
				"annotations": gitops.Clone(gitops.Map(c.metadata, "annotations")),
			},
		}})
	}
	return made
}

// withValues adds a generator's values, which are templates themselves.
func (s set) withValues(made []parameters, fields map[string]any) ([]parameters, error) {
	if fields["values"] == nil {
		return made, nil
	}
	for i, p := range made {
		values, err := s.render(map[string]any{"values": fields["values"]}, p)
		if err != nil {
			return nil, err
		}
		made[i] = p.with(parameters{values: values})
	}
	return made, nil
}

func (s set) matrix(fields map[string]any) (made []parameters, err error) {
	children := gitops.List(fields, "generators")
	if len(children) != 2 {
		return nil, errors.New("a matrix needs two generators")
	}
	firsts, err := s.generate(gitops.Map(children[0]))
	if err != nil {
		return nil, err
	}
	for _, first := range firsts {
		child, err := s.interpolate(gitops.Map(children[1]), first)
		if err != nil {
			return nil, err
		}
		seconds, err := s.generate(child)
		if err != nil {
			return nil, err
		}
		for _, second := range seconds {
			made = append(made, second.with(first))
		}
		if len(made) > maxApplications {
			return nil, fmt.Errorf("it makes more than the limit of %d Applications", maxApplications)
		}
	}
	return made, nil
}

// interpolate fills the first generator's parameters into the second. Values that need its own are left for later.
func (s set) interpolate(generator map[string]any, p parameters) (map[string]any, error) {
	generator = gitops.Clone(generator)
	later := map[string]any{}
	for kind, fields := range generator {
		if values := gitops.Map(fields, "values"); values != nil {
			strict := s
			strict.template.Strict = true
			if _, err := strict.render(values, parameters{values: p.values}); err != nil {
				later[kind] = values
				delete(gitops.Map(fields), "values")
			}
		}
	}
	rendered, err := s.render(generator, p)
	for kind, values := range later {
		rendered = gitops.WithField(rendered, map[string]any{"values": values}, kind)
	}
	return rendered, err
}

// merge overrides the first generator's parameters by the others'. An imagined cluster stands for many, so an
// override that may hit some of them makes a cluster of its own.
func (s set) merge(fields map[string]any) (made []parameters, err error) {
	keyOf := func(p parameters) (key string) {
		flat := flatten(p.values)
		for _, name := range gitops.Texts(fields, "mergeKeys") {
			key += flat[name] + "\x00"
		}
		return key
	}
	var bases []parameters
	for i, child := range gitops.List(fields, "generators") {
		overrides, err := s.generate(gitops.Map(child))
		if err != nil {
			return nil, err
		}
		if i == 0 {
			made, bases = overrides, slices.Clone(overrides)
			continue
		}
		for _, override := range overrides {
			key := keyOf(override)
			if j := slices.IndexFunc(made, func(p parameters) bool { return keyOf(p) == key }); j >= 0 {
				made[j] = made[j].with(override)
			} else if len(bases) == 1 && bases[0].imagined {
				made = append(made, bases[0].with(override))
			}
		}
	}
	return made, nil
}

// flatten names each scalar by its path, as templates without goTemplate do.
func flatten(values map[string]any) map[string]string {
	flat := map[string]string{}
	var add func(name string, value any)
	add = func(name string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				add(name+"."+key, item)
			}
		case []any:
			for i, item := range value {
				add(name+"."+gitops.Index(i), item)
			}
		default:
			flat[name] = gitops.Text(value)
		}
	}
	for name, value := range values {
		add(name, value)
	}
	return flat
}
