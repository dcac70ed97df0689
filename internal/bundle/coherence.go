package bundle

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"

	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/valuepath"
)

// ruleCost bounds a rule's work, as the API server bounds one of a CRD's.
const ruleCost = 1_000_000

var ruleLanguage = sync.OnceValues(func() (*cel.Env, error) {
	values, texts := cel.MapType(cel.StringType, cel.DynType), cel.MapType(cel.StringType, cel.StringType)
	return cel.NewEnv(
		cel.Variable("self", values), cel.Variable("values", cel.MapType(cel.StringType, values)),
		cel.Variable("versions", texts), cel.Variable("criteria", texts),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(),
	)
})

// checkCoherence holds the final values against the rules of every installed component, and reports all that fail.
func (b *builder) checkCoherence() error {
	values, versions := map[string]any{}, map[string]string{}
	for _, ref := range b.refs {
		values[ref.Name] = valuepath.MapScalars(valuepath.Clone(b.values[ref.Name]), asInteger)
		versions[ref.Name] = cmp.Or(ref.Version, ref.Tag)
	}
	var faults []error
	for _, ref := range b.refs {
		if entry := b.Catalog.Entries[ref.Name]; entry != nil {
			input := map[string]any{
				"self": values[ref.Name], "values": values, "versions": versions, "criteria": b.Recipe.Criteria,
			}
			for _, rule := range entry.Coherence {
				faults = append(faults, checkRule(ref.Name, rule, input))
			}
		}
	}
	return errors.Join(faults...)
}

// asInteger lets a rule do arithmetic on whole numbers, which values hold as floats.
func asInteger(value any) any {
	if number, isFloat := value.(float64); isFloat && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		return int64(number)
	}
	return value
}

func checkRule(owner string, rule catalog.CoherenceRule, input map[string]any) error {
	language, err := ruleLanguage()
	if err != nil {
		return err
	}
	at := rule.Place.At("rule")
	syntax, issues := language.Compile(rule.Rule)
	if issues.Err() != nil {
		return at.Errorf("the rule %q is not CEL: %s; its variables are self, values, versions and criteria",
			rule.Name, issues.Errors()[0].Message)
	}
	program, err := language.Program(syntax, cel.CostLimit(ruleCost))
	if err != nil {
		return at.Errorf("the rule %q cannot be run: %v", rule.Name, err)
	}
	switch result, _, err := program.Eval(input); {
	case err != nil && strings.Contains(err.Error(), "cost limit"):
		return at.Errorf("the rule %q costs more than the limit of %d of CEL's units", rule.Name, ruleCost)
	case err != nil:
		// What follows a colon or a quote may be a value, except in the message for a missing key.
		cause := err.Error()
		if end := strings.IndexAny(cause, `:'"`); end > 0 && !strings.HasPrefix(cause, "no such key") {
			cause = cause[:end]
		}
		return at.Errorf("the rule %q cannot be evaluated: %s; read what may be absent as self.?key.orValue(DEFAULT)",
			rule.Name, cause)
	case result == types.False:
		return at.Errorf("%q breaks the rule %q: %s; %s", owner, rule.Name,
			strings.TrimRight(cmp.Or(rule.Message, rule.Rule), ". \n"),
			strings.TrimSpace(cmp.Or(rule.Remedy, "change the values with --set or in the catalog")))
	case result != types.True:
		return at.Errorf("the rule %q gives a %s; make it true or false", rule.Name, result.Type().TypeName())
	}
	return nil
}
