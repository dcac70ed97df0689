package cli

import (
	"bytes"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"stile.dev/stile/internal/recipe"
	"stile.dev/stile/internal/yamlfile"
)

// A formatOrFile is --output as both Helm and AICR mean it. No format has a dot or a slash in it.
type formatOrFile struct {
	pflag.Value
	file string
}

func (o *formatOrFile) Set(word string) error {
	if strings.ContainsAny(word, `./\`) {
		o.file = word
		return nil
	}
	return o.Value.Set(word)
}

// acceptAICR lets check be typed as aicr upgrade-check is. These spellings are in the manual and not in the help.
func (f *checkFlags) acceptAICR(cmd *cobra.Command) {
	flags := cmd.Flags()
	output := &formatOrFile{Value: &f.output}
	flags.Lookup("output").Value = output
	flags.VarP(&f.output, "format", "t", "as -o")
	failOnError := flags.Bool("fail-on-error", true, "false is --fail-on none")
	flags.BoolVar(&f.live, "scan-cluster", false, "as --live")
	for _, name := range []string{"format", "fail-on-error", "scan-cluster"} {
		flags.Lookup(name).Hidden = true
	}
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		if !*failOnError {
			f.failOn = []string{"none"}
		}
		// AICR's -f is --from. No values file is a recipe.
		if files := f.values.files; len(files) == 1 && !flags.Changed("from") && holdsRecipe(files[0]) {
			f.from, f.values.files = files[0], nil
		}
		if output.file == "" {
			return run(cmd, arguments)
		}
		var text bytes.Buffer
		cmd.SetOut(&text)
		err := run(cmd, arguments)
		if _, isVerdict := errors.AsType[exitCode](err); err != nil && !isVerdict {
			return err
		}
		if failed := writeOutput(output.file, text.Bytes(), 0o666); failed != nil {
			return failed
		}
		return err
	}
}

func holdsRecipe(word string) bool {
	file := recipeFileOf(word)
	// A pipe can be read only once.
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := yamlfile.Read(file)
	return err == nil && recipe.Is(text)
}
