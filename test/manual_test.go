package test

import (
	"bytes"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// A page is a Markdown file of the project.
type page struct {
	path    string
	source  []byte
	blocks  []block
	spans   []excerpt
	links   []excerpt
	anchors map[string]bool
}

// An excerpt is text of a page, and the offset where it begins.
type excerpt struct {
	text  string
	start int
}

// A block is fenced code. Its marks are the words that follow its language, which no reader sees.
type block struct {
	excerpt
	language string
	marks    []string
}

var (
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	namedAnchor = regexp.MustCompile(`<a (?:id|name)="([^"]+)"`)
)

func readPage(t *testing.T, path string) *page {
	t.Helper()
	p := &page{path: path, source: []byte(readFile(t, path)), anchors: map[string]bool{}}
	for _, match := range namedAnchor.FindAllSubmatch(p.source, -1) {
		p.anchors[string(match[1])] = true
	}
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(p.source))
	walk(tree, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Heading:
			p.addAnchor(p.inside(node).text)
		case *ast.CodeSpan:
			p.spans = append(p.spans, p.inside(node))
		case *ast.Link:
			p.links = append(p.links, excerpt{string(node.Destination), p.inside(node).start})
		case *ast.Image:
			p.links = append(p.links, excerpt{string(node.Destination), p.inside(node).start})
		case *ast.FencedCodeBlock:
			p.addBlock(node)
		}
	})
	return p
}

func walk(tree ast.Node, visit func(ast.Node)) {
	visit(tree)
	for child := tree.FirstChild(); child != nil; child = child.NextSibling() {
		walk(child, visit)
	}
}

func (p *page) inside(node ast.Node) (e excerpt) {
	walk(node, func(node ast.Node) {
		if part, isText := node.(*ast.Text); isText {
			if e.text == "" {
				e.start = part.Segment.Start
			}
			e.text += string(part.Value(p.source))
		}
	})
	return e
}

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) {
	plain := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := plain
	for n := 1; p.anchors[anchor]; n++ {
		anchor = plain + "-" + strconv.Itoa(n)
	}
	p.anchors[anchor] = true
}

func (p *page) addBlock(node *ast.FencedCodeBlock) {
	b := block{excerpt: excerpt{text: string(node.Lines().Value(p.source))}}
	if node.Info != nil {
		words := strings.Fields(string(node.Info.Value(p.source)))
		b.language, b.marks, b.start = words[0], words[1:], node.Info.Segment.Stop+1
	} else if node.Lines().Len() > 0 {
		b.start = node.Lines().At(0).Start
	}
	p.blocks = append(p.blocks, b)
}

func (p *page) place(e excerpt) string {
	return p.path + ":" + strconv.Itoa(1+bytes.Count(p.source[:e.start], []byte("\n")))
}

// manual returns every page of the project, by its path.
func manual(t *testing.T) map[string]*page {
	t.Helper()
	pages := map[string]*page{}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != ".." && (entry.Name() == "testdata" || entry.Name() == "dist" || entry.Name()[0] == '.'):
			return filepath.SkipDir
		case filepath.Ext(path) == ".md":
			pages[path] = readPage(t, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

func TestTheManualsLinksLeadToEveryPageAndNowhereElse(t *testing.T) {
	pages := manual(t)
	leadsTo := map[string][]string{}
	for path, p := range pages {
		for _, link := range p.links {
			address, err := url.Parse(link.text)
			if err != nil {
				t.Errorf("%s: %v", p.place(link), err)
				continue
			} else if address.IsAbs() {
				continue
			}
			target := path
			if address.Path != "" {
				target = filepath.Join(filepath.Dir(path), address.Path)
			}
			leadsTo[path] = append(leadsTo[path], target)
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", p.place(link), err)
			} else if to := pages[target]; to != nil && address.Fragment != "" && !to.anchors[address.Fragment] {
				t.Errorf("%s: %s has no heading #%s", p.place(link), target, address.Fragment)
			}
		}
	}
	for queue := []string{filepath.Join("..", "README.md")}; len(queue) > 0; queue = queue[1:] {
		if pages[queue[0]] != nil {
			delete(pages, queue[0])
			queue = append(queue, leadsTo[queue[0]]...)
		}
	}
	for path := range pages {
		if strings.HasPrefix(path, filepath.Join("..", "docs")) {
			t.Errorf("no links lead from the README to %s", path)
		}
	}
}
