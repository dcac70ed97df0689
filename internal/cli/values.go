package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/strvals"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/yamlfile"
)

// valueFlags are Helm's flags for values.
type valueFlags struct {
	files, toFiles                   []string
	set, setString, setJSON, setFile []string
}

func (v *valueFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVarP(&v.files, "values", "f", nil, "a values `file` for both sides")
	flags.StringSliceVar(&v.toFiles, "to-values", nil, "a values `file` for the new side, in place of -f")
	flags.StringArrayVar(&v.set, "set", nil, "set values, as `key=value`")
	flags.StringArrayVar(&v.setString, "set-string", nil, "set values as text, as `key=value`")
	flags.StringArrayVar(&v.setJSON, "set-json", nil, "set values as JSON, as `key=json`")
	flags.StringArrayVar(&v.setFile, "set-file", nil, "set values from files, as `key=path`")
}

func (v *valueFlags) given() bool {
	return len(v.files)+len(v.toFiles)+len(v.set)+len(v.setString)+len(v.setJSON)+len(v.setFile) > 0
}

// sides returns the values of the old and the new side, each laid over what the source already has.
func (v *valueFlags) sides(base component.Values, stdin io.Reader) (old, next component.Values, err error) {
	if old, err = v.merge(base, v.files, stdin); err != nil || len(v.toFiles) == 0 {
		return old, old, err
	}
	next, err = v.merge(nil, v.toFiles, stdin)
	return old, next, err
}

// merge follows Helm's order: files, then --set-json, --set, --set-string and --set-file.
func (v *valueFlags) merge(base component.Values, files []string, stdin io.Reader) (component.Values, error) {
	given := component.Values{}
	for _, file := range files {
		text, err := readValuesFile(file, stdin)
		if err != nil {
			return nil, err
		}
		values, err := yamlfile.Values(file, text)
		if err != nil {
			return nil, err
		}
		given = yamlfile.MergeValues(given, values)
	}
	for _, kind := range []struct {
		flag  string
		items []string
		parse func(string, map[string]any) error
	}{
		{"--set-json", v.setJSON, strvals.ParseJSON}, {"--set", v.set, strvals.ParseInto},
		{"--set-string", v.setString, strvals.ParseIntoString}, {"--set-file", v.setFile, parseSetFile},
	} {
		for _, item := range kind.items {
			if err := kind.parse(item, given); err != nil {
				// The parser's message may quote the value.
				key, _, hasValue := strings.Cut(item, "=")
				if fault, isFile := errors.AsType[*yamlfile.Error](err); isFile {
					return nil, fault
				} else if !hasValue {
					return nil, fmt.Errorf("%s takes key=value, and one has no \"=\"", kind.flag)
				}
				return nil, fmt.Errorf("%s %s=… cannot be read; a comma in a value needs a backslash before it", kind.flag, key)
			}
		}
	}
	return reused(base, given), nil
}

// reused lays values over a release's as helm upgrade --reset-then-reuse-values does: null removes one that it has.
func reused(has, given component.Values) component.Values {
	merged := yamlfile.MergeValues(has, given)
	for key, value := range given {
		inner, isMap := value.(map[string]any)
		if under, wasMap := has[key].(map[string]any); isMap && wasMap {
			merged[key] = reused(under, inner)
		} else if value == nil && has[key] != nil {
			delete(merged, key)
		}
	}
	return merged
}

func readValuesFile(file string, stdin io.Reader) ([]byte, error) {
	if file == "-" {
		return yamlfile.ReadFrom("standard input", stdin)
	}
	return yamlfile.Read(file)
}

func parseSetFile(item string, values map[string]any) error {
	return strvals.ParseIntoFile(item, values, func(path []rune) (any, error) {
		text, err := yamlfile.Read(string(path))
		return string(text), err
	})
}
