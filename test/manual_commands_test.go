package test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"stile.dev/stile/internal/cli"
)

const shellWord = `(?:"[^"\n]*"|'[^'\n]*'|\$\([^)\n]*\)|[^\s"'|;&<>()#\\])+`

var (
	shellWords = regexp.MustCompile(shellWord)
	// call is stile where a shell, or a CI job's YAML, would take it for a command.
	call = regexp.MustCompile(`(?m)(?:^|[|;&(]|\$ |- |run: )[ \t]*(?:[A-Z_]+=\S* +)*(?:helm |kubectl |go run \./cmd/)?` +
		`stile((?:(?:[ \t]|\\\n)+` + shellWord + `)+)`)
	redirection = regexp.MustCompile(` \d([<>])`)
	placeholder = regexp.MustCompile(`^[\[A-Z…]`)
)

// calls returns the arguments of each call of stile in a text.
func calls(text string) (all [][]string) {
	for _, match := range call.FindAllStringSubmatch(redirection.ReplaceAllString(text, " $1"), -1) {
		words := shellWords.FindAllString(match[1], -1)
		for i, word := range words {
			words[i] = strings.NewReplacer(`"`, "", `'`, "").Replace(word)
		}
		all = append(all, words)
	}
	return all
}

// parse holds arguments against stile's commands. A whole line must be fit to run. A mention may leave out arguments
// and a flag's value, and have placeholders for them.
func parse(arguments []string, whole bool) error {
	root := cli.NewRoot()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	if !whole && placeholder.MatchString(arguments[0]) {
		return nil
	}
	cmd, rest, err := root.Find(arguments)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.Flags().AddFlagSet(cmd.InheritedFlags())
	if whole {
		err = cmd.ParseFlags(rest)
	} else {
		for i, word := range rest {
			rest[i] = strings.TrimRight(word, "]…")
			if strings.HasPrefix(word, "[-") {
				rest[i] = rest[i][1:]
			}
		}
		err = cmd.Flags().ParseAll(append(rest, "VALUE"), func(*pflag.Flag, string) error { return nil })
	}
	switch left := cmd.Flags().Args(); {
	case err != nil:
		return err
	case cmd.HasSubCommands() && len(left) > 0 && !placeholder.MatchString(left[0]):
		return fmt.Errorf("%s has no command %s", cmd.CommandPath(), left[0])
	case whole && !cmd.Flags().Changed("help"):
		return errors.Join(cmd.ValidateArgs(left), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
	}
	return nil
}

func TestTheManualsCommandsParse(t *testing.T) {
	commands := cli.NewRoot()
	for _, p := range manual(t) {
		hold := func(e excerpt, arguments []string, whole bool) {
			if err := parse(slices.Clone(arguments), whole); err != nil {
				t.Errorf("%s: stile %s: %v", p.place(e), strings.Join(arguments, " "), err)
			}
		}
		for _, span := range p.spans {
			for _, arguments := range calls(strings.ReplaceAll(span.text, "\n", " ")) {
				hold(span, arguments, false)
			}
		}
		for _, b := range p.blocks {
			for _, arguments := range calls(b.text) {
				// In printed text, a sentence may begin with stile's name.
				if _, _, err := commands.Find(arguments[:1]); err == nil || b.language == "sh" || b.language == "yaml" {
					hold(b.excerpt, arguments, b.language == "sh")
				}
			}
		}
	}
}

func TestAWrongCommandInTheManualIsNoticed(t *testing.T) {
	for line, isWrongAsAMention := range map[string]bool{
		"stile chekc":        true,
		"stile fleet statsu": true,
		"stile records lnit": true,
		`x=$(stile check --from "git:$(git merge-base main HEAD)" --too .)`: true,
		"cat login | helm stile fleet join prod \\\n  --wvae last":          true,
		"go run ./cmd/stile demo --flete # a comment":                       true,
		"stile plan --settle soon":                                          false,
		"stile rollback 2>log":                                              false,
		"stile check --to":                                                  false,
	} {
		found := calls(line)
		if len(found) != 1 {
			t.Errorf("%q has the calls %q", line, found)
		} else if parse(found[0], true) == nil || (parse(found[0], false) != nil) != isWrongAsAMention {
			t.Errorf("%q: as a line %v, as a mention %v", line, parse(found[0], true), parse(found[0], false))
		}
	}
}
