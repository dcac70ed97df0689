package helm

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	release "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/yamlfile"
)

// A revision is one of a release, as Helm stores it.
type revision struct {
	release.Release
	// Chart hides that of the Release: it is large, and only ever handed on.
	Chart json.RawMessage `json:"chart,omitempty"`

	chartVersion string
	// holder is the metadata of its Secret or ConfigMap.
	holder metav1.ObjectMeta
}

func parseRevision(text []byte) (*revision, error) {
	var r revision
	var chart struct{ Metadata struct{ Version string } }
	if json.Unmarshal(text, &r) != nil || r.Info == nil || json.Unmarshal(r.Chart, &chart) != nil ||
		slices.Contains(r.Hooks, nil) {
		return nil, manifest.ErrDamaged
	}
	r.chartVersion = chart.Metadata.Version
	return &r, nil
}

// decode is Helm's own, which is not exported, but with a limit.
func decode(stored []byte) (*revision, error) {
	text, err := base64.StdEncoding.AppendDecode(nil, stored)
	if err != nil {
		return nil, manifest.ErrDamaged
	}
	if text, err = manifest.UnpackRelease(text); err != nil {
		return nil, err
	}
	return parseRevision(text)
}

// encode packs as hard as Helm does only where the release is near the megabyte that a Secret may hold.
func (r *revision) encode() ([]byte, error) {
	text, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	for _, level := range []int{gzip.BestSpeed, gzip.BestCompression} {
		packed.Reset()
		zipped, _ := gzip.NewWriterLevel(&packed, level) // the level is valid, and a buffer takes every write
		_, _ = zipped.Write(text)
		_ = zipped.Close()
		if packed.Len() < 512<<10 {
			break
		}
	}
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), nil
}

// The stages of a revision that is under way. Each follows its title in its description.
const (
	beforeHooks = "running hooks"
	applying    = "applying"
	afterHooks  = "applied"
	failed      = "failed: "
)

const stageSeparator = "): "

func (r *revision) stage() (title, stage string) {
	if title, stage, found := strings.Cut(r.Info.Description, stageSeparator); found {
		return title + ")", stage
	}
	return r.Info.Description, ""
}

func (r *revision) setStage(stage string) {
	if r.Info.Description, _ = r.stage(); stage != "" {
		r.Info.Description += ": " + stage
	}
}

func (r *revision) serverSide() bool {
	return r.ApplyMethod == string(release.ApplyMethodServerSideApply)
}

// parsed holds the objects of the manifests that were last read, by their hash.
var parsed = lru.New(32)

// members returns the objects of the revision's manifest, in the order in which they are applied.
func (r *revision) members() ([]component.Object, error) {
	key := sha256.Sum256([]byte(r.Manifest))
	objects, known := parsed.Get(key)
	if !known {
		var err error
		if objects, err = parse(fmt.Sprintf("revision %d of the release %s", r.Version, r.Name), r.Manifest); err != nil {
			return nil, err
		}
		parsed.Add(key, objects)
	}
	return r.place(objects.([]component.Object)), nil
}

// place gives objects their namespaces, and a name to one that asks for any, so that a later pass finds it.
func (r *revision) place(objects []component.Object) []component.Object {
	objects = manifest.Place(objects, r.Namespace)
	for i, object := range objects {
		if component.At[string](object.Body, "metadata", "name") == "" {
			object.Name = fmt.Sprintf("%.50s%.3x", object.Name, sha256.Sum256(fmt.Append(nil, r.Version, object.Body)))
			objects[i] = object.With(object.Name, "metadata", "name")
		}
	}
	return objects
}

func parse(name, text string) (objects []component.Object, err error) {
	plain, err := yamlfile.Text(name, []byte(text))
	if err == nil {
		objects, err = manifest.Parse(name, plain)
	}
	if err != nil {
		return nil, act.Fail("%w", err)
	}
	return objects, nil
}
