package gitops

import (
	"crypto/sha256"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/yamlfile"
)

// A Place is a line of a file, named from the top of the repository.
type Place struct {
	File string
	Line int
}

// An Object is a Kubernetes object on its way to a cluster, with where it comes from.
type Object struct {
	component.Object
	At Place
	// Node is the object as it is written. It is nil for one that a template or generator made.
	Node *yaml.Node
	// Patched reports whether something other than Node may have put a text into the object. It may be nil.
	Patched func(text string) bool
	// Cluster is empty for the entry point's own.
	Cluster string
	// Parent is the Kustomization or Application that applies the object, if one does.
	Parent component.Key
	// Uninstalls says whether the object is deleted when it leaves its source, where that is known.
	Uninstalls *bool
	// Unknown lists what the object had to be made without, as Component.Skipped does.
	Unknown []string
	// Unread changes whenever that does, as Component.Unread does.
	Unread string
	// Halt, Holders and Revisions are as in component.Custody.
	Halt      component.Halt
	Holders   []component.Holder
	Revisions []string
}

// NewObject returns an object that is made, not written, at a place.
func NewObject(body map[string]any, at Place) Object {
	return Object{Object: manifest.New(body, at.File), At: at}
}

// WithBody returns the object with another body.
func (o Object) WithBody(body map[string]any) Object {
	o.Object = manifest.New(body, o.At.File)
	return o
}

// A File is a parsed YAML or JSON file. It is shared, so nothing in it may be changed.
type File struct {
	// Name is resolved.
	Name  string
	Sum   [sha256.Size]byte
	Roots []*yaml.Node
	// Objects are those documents and items of lists that are Kubernetes objects, as Kustomize reads them.
	Objects []Object
	// Fault is the first thing wrong with the file. The other documents are there all the same.
	Fault error
}

func parseFile(name string, raw []byte) *File {
	file := &File{Name: name, Sum: sha256.Sum256(raw)}
	text, err := yamlfile.Text(name, raw)
	if err != nil {
		file.Fault = err
		return file
	}
	file.Roots, file.Fault = Roots(name, text)
	for _, root := range file.Roots {
		file.addObjects(root)
	}
	return file
}

func (f *File) addObjects(node *yaml.Node) {
	items := Items(node)
	kind := Written(node, "kind")
	if strings.HasSuffix(kind, "List") && Lookup(node, "items") != nil {
		items, kind = Items(node, "items"), ""
	}
	for _, item := range items {
		f.addObjects(followAlias(item))
	}
	if kind != "" && !strings.HasPrefix(kind, "ENC[") && Written(node, "apiVersion") != "" {
		object := NewObject(Map(YAML12.Value(node)), Place{f.Name, node.Line})
		object.Node = node
		f.Objects = append(f.Objects, object)
	}
}

// Root returns the first document as an Object, whatever its kind. Its body is nil if there is none.
func (f *File) Root() Object {
	if len(f.Roots) == 0 {
		return Object{At: Place{File: f.Name}}
	}
	object := NewObject(Map(YAML11.Value(f.Roots[0])), Place{f.Name, f.Roots[0].Line})
	object.Node = f.Roots[0]
	return object
}

// Applied returns the objects as kubectl reads them.
func (f *File) Applied() []Object {
	objects := make([]Object, len(f.Objects))
	for i, object := range f.Objects {
		objects[i] = object.WithBody(Map(YAML11.Value(object.Node)))
	}
	return objects
}

// JSON writes a value of JSON types.
func JSON(value any) string {
	text, _ := json.Marshal(value) // such a value cannot fail
	return string(text)
}
