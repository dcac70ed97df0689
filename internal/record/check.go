package record

import (
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
)

// maxCost bounds one evaluation. It is the API server's own limit for a validation rule.
const maxCost = 1_000_000

// A Check is a precondition that is evaluated: Expression must hold for every object that is listed.
type Check struct {
	place       `yaml:"-"`
	ID          string `yaml:"id"`
	Description string `yaml:"description"`
	APIVersion  string `yaml:"apiVersion"`
	Kind        string `yaml:"kind"`
	// Namespace is empty for all of them.
	Namespace     string `yaml:"namespace,omitempty"`
	LabelSelector string `yaml:"labelSelector,omitempty"`
	// Expression is CEL over the variable "object".
	Expression string `yaml:"expression"`

	// program compiles Expression once for all the objects of a list.
	program func() (cel.Program, error)
}

// Checks returns the checks of the boundaries that a move crosses, the lowest first.
func Checks(f *File, q Query) (checks []Check) {
	j, ok := f.forward(q)
	if !ok {
		return nil
	}
	for _, t := range f.boundaries(j) {
		for _, check := range t.Checks {
			checks = append(checks, check.Compiled())
		}
	}
	return checks
}

// Compiled returns the check, ready to be evaluated on many objects.
func (c Check) Compiled() Check {
	c.program = sync.OnceValues(c.compile)
	return c
}

// Holds evaluates the check on one object. An error means that it could not tell.
func (c Check) Holds(object map[string]any) (bool, error) {
	if c.program == nil {
		c.program = c.compile
	}
	program, err := c.program()
	if err != nil {
		return false, fmt.Errorf("check %s: %w", c.ID, err)
	}
	value, _, err := program.Eval(map[string]any{"object": object})
	if err != nil {
		return false, fmt.Errorf("check %s: %w", c.ID, err)
	}
	holds, isBool := value.Value().(bool)
	if !isBool {
		return false, fmt.Errorf("check %s: the expression gives %s, not true or false", c.ID, value.Type().TypeName())
	}
	return holds, nil
}

// Compiles returns what is wrong with the expression, if anything.
func (c Check) Compiles() error {
	_, err := c.compile()
	return err
}

var celEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("object", cel.DynType), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(),
	)
})

func (c Check) compile() (cel.Program, error) {
	env, err := celEnvironment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(c.Expression)
	if issues.Err() != nil {
		return nil, fmt.Errorf("the expression is not valid CEL: %s", issues.Errors()[0].Message)
	}
	if gives := ast.OutputType(); !gives.IsAssignableType(cel.BoolType) {
		return nil, fmt.Errorf("the expression gives %s, not true or false", gives)
	}
	return env.Program(ast, cel.CostLimit(maxCost))
}
