package document

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Encode writes a value as YAML, by its json tags and in the order of its fields. YAML 1.1 and 1.2 read it alike.
func Encode(value any) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	tokens := json.NewDecoder(bytes.NewReader(encoded))
	tokens.UseNumber()
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = encoder.Encode(nextNode(tokens))
	return text.Bytes(), err
}

func nextNode(tokens *json.Decoder) *yaml.Node {
	token, _ := tokens.Token() // the JSON is our own
	if text, isText := token.(string); isText {
		return textNode(text)
	}
	opening, nests := token.(json.Delim)
	if !nests {
		literal, _ := json.Marshal(token)
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(literal)}
	}
	node := &yaml.Node{Kind: map[json.Delim]yaml.Kind{'{': yaml.MappingNode, '[': yaml.SequenceNode}[opening]}
	for tokens.More() {
		node.Content = append(node.Content, nextNode(tokens))
	}
	_, _ = tokens.Token()
	return node
}

var (
	// The library quotes what YAML 1.2 would not read as text. These are the further words of YAML 1.1.
	notTextToHelm = regexp.MustCompile(`^((?i)y|n|yes|no|on|off|<<|=|[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?)$`)
	// The library writes a block wrongly where it starts with a space or holds the rarer line breaks.
	unfitForBlock = regexp.MustCompile(`^\s|[\r\x{85}\x{2028}\x{2029}]`)
)

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if unfitForBlock.MatchString(text) || notTextToHelm.MatchString(text) {
		node.Style = yaml.DoubleQuotedStyle
	} else if strings.Contains(text, "\n") {
		node.Style = yaml.LiteralStyle
	}
	return node
}
