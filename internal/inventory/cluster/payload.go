package cluster

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/yamlfile"
)

// unpacking bounds how many releases lie unpacked in memory at once.
var unpacking = make(chan struct{}, runtime.GOMAXPROCS(0))

// A payload is a release as Helm stores it: JSON, as a rule gzipped. It is kept so, at a tenth of its size.
// Helm's own decoder is not exported, and would hold every template and file of the chart.
type payload []byte

// A summary is the part of a release that an inventory needs.
type summary struct {
	Namespace string
	Info      struct{ Description string }
	Chart     struct{ Metadata chartMetadata }
	Config    component.Values
	// ApplyMethod is empty in what Helm 3 wrote.
	ApplyMethod string `json:"apply_method"`
}

type chartMetadata struct {
	Name, Version, AppVersion, KubeVersion string
	Annotations                            map[string]string
	Dependencies                           []dependency
}

// contents is the part of a release that holds its objects.
type contents struct {
	Name, Namespace string
	Chart           struct {
		Metadata chartMetadata
		Lock     struct{ Dependencies []dependency }
		Files    []struct {
			Name string
			Data []byte
		}
	}
	Manifest string
	Hooks    []struct{ Path, Manifest string }
}

func (s summary) applyMode() component.ApplyMode {
	if s.ApplyMethod == "ssa" {
		return component.ServerSide
	}
	return component.HelmClientSide
}

// newPayload undoes Helm's base64, and a Secret's own around that.
func newPayload(text string, inSecret bool) (payload, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err == nil && inSecret {
		data, err = base64.StdEncoding.AppendDecode(nil, data)
	}
	if err != nil {
		return nil, manifest.ErrDamaged
	}
	return data, nil
}

func (p payload) decode(into any) error {
	unpacking <- struct{}{}
	defer func() { <-unpacking }()
	text, err := manifest.UnpackRelease(p)
	if err != nil {
		return err
	}
	if json.Unmarshal(text, into) != nil {
		return manifest.ErrDamaged
	}
	return nil
}

// rendering returns the release's manifest, hooks and crds/. Helm stores no subchart, and so none of their crds/.
func (p payload) rendering() (*component.Rendering, error) {
	var release contents
	if err := p.decode(&release); err != nil {
		return nil, fmt.Errorf("cannot read the stored release: %w", err)
	}
	chart := release.Chart.Metadata
	var parts []part
	for _, file := range release.Chart.Files {
		if strings.HasPrefix(file.Name, "crds/") && manifest.IsFile(file.Name) {
			parts = append(parts, part{chart.Name + "/" + file.Name, file.Data})
		}
	}
	parts = append(parts, part{"", []byte(release.Manifest)})
	for _, hook := range release.Hooks {
		parts = append(parts, part{hook.Path, []byte(hook.Manifest)})
	}
	objects, err := parse("the stored release "+release.Name, parts)
	if err != nil {
		return nil, err
	}
	return &component.Rendering{
		Chart: component.ChartInfo{
			Name: chart.Name, Version: chart.Version, AppVersion: chart.AppVersion, KubeVersion: chart.KubeVersion,
			Dependencies: installedVersions(chart.Dependencies, release.Chart.Lock.Dependencies),
		},
		Objects: manifest.Place(objects, release.Namespace),
		Stored:  true,
	}, nil
}

// A part is YAML from one file of a chart, or from several that it names itself.
type part struct {
	source string
	text   []byte
}

func parse(name string, parts []part) ([]component.Object, error) {
	var objects []component.Object
	for _, part := range parts {
		text, err := yamlfile.Text(name, part.text)
		if err != nil {
			return nil, err
		}
		parsed, err := manifest.Parse(name, text)
		if err != nil {
			return nil, err
		}
		for _, object := range parsed {
			if part.source != "" {
				object = manifest.New(object.Body, part.source)
			}
			objects = append(objects, object)
		}
	}
	return objects, nil
}
