package recipe

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"
	"unicode/utf8"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/yamlfile"
)

var kindLine = regexp.MustCompile(`(?mi)(^|[{,]|^\s+")\s*["']?kind["']?\s*:\s*["']?RecipeResult\b`)

// Is tells a recipe, even a broken one, from other YAML, such as a ConfigMap that holds a recipe.
func Is(text []byte) bool {
	if !bytes.Contains(text, []byte("componentRefs")) || !kindLine.Match(text) {
		return false
	}
	tops, err := document.Parse("", text)
	return err != nil || slices.ContainsFunc(tops, func(top document.Place) bool {
		_, found := top.Find("componentRefs")
		return found
	})
}

// Read reads a recipe's file. What stile does not know of AICR's keys is returned as skipped.
func Read(file string) (*Recipe, []component.Skip, error) {
	text, err := yamlfile.Read(file)
	if err != nil {
		return nil, nil, err
	}
	return Parse(file, text)
}

// Parse is Read for a text that yamlfile has read. The name is for errors.
func Parse(name string, text []byte) (*Recipe, []component.Skip, error) {
	tops, err := document.Parse(name, text)
	if err != nil {
		return nil, nil, err
	}
	if len(tops) != 1 {
		return nil, nil, &yamlfile.Error{File: name, Line: 1, Cause: "a recipe is one document, of kind " + Kind}
	}
	if err := tops[0].Expect(Kind); err != nil {
		return nil, nil, err
	}
	r := &Recipe{}
	skipped, err := tops[0].Decode(r)
	if err != nil {
		return nil, nil, err
	}
	if r.ComponentRefs == nil {
		return nil, nil, r.Place.Errorf("the recipe has no componentRefs; write it again with stile recipe")
	}
	return r, skipped, CheckRefs(r.ComponentRefs)
}

// YAML returns the recipe's file. The same recipe gives the same bytes.
func (r *Recipe) YAML() ([]byte, error) { return document.Encode(r) }

// Carried holds files of a catalog by their paths in it.
type Carried struct {
	Files map[string]string `json:"files"`
	// BinaryFiles are in base64.
	BinaryFiles map[string]string `json:"binaryFiles,omitempty"`
	Place       document.Place    `json:"-"`
}

// Carry packs files for a recipe.
func Carry(files map[string][]byte) *Carried {
	c := &Carried{Files: map[string]string{}, BinaryFiles: map[string]string{}}
	for name, content := range files {
		if utf8.Valid(content) {
			c.Files[name] = string(content)
		} else {
			c.BinaryFiles[name] = base64.StdEncoding.EncodeToString(content)
		}
	}
	return c
}

// Unpack undoes Carry.
func (c *Carried) Unpack() (map[string][]byte, error) {
	files := map[string][]byte{}
	for name, text := range c.Files {
		files[name] = []byte(text)
	}
	for name, encoded := range c.BinaryFiles {
		var err error
		if files[name], err = base64.StdEncoding.DecodeString(encoded); err != nil {
			return nil, c.Place.At("binaryFiles", name).Errorf("%q is not base64; write the recipe again", name)
		}
	}
	return files, nil
}
