package record

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"stile.dev/stile/internal/component"
)

// A Requirement is what some versions of a component need around them.
type Requirement struct {
	place      `yaml:"-"`
	Versions   Range `yaml:"versions"`
	Kubernetes Range `yaml:"kubernetes,omitempty"`
	// TestedOn is the Kubernetes versions that upstream vouches for. Outside them no one knows, which is no error.
	TestedOn      Range       `yaml:"testedOn,omitempty"`
	Distributions []string    `yaml:"distributions,omitempty"`
	Companions    []Companion `yaml:"companions,omitempty"`
	// TogetherWith names components that, where they are installed, must be on the same minor version.
	TogetherWith []string `yaml:"togetherWith,omitempty"`
	References   []string `yaml:"references,omitempty"`
}

// A Companion is another component, by its name or its chart's, with the least version that will do.
type Companion struct {
	place     `yaml:"-"`
	Component string  `yaml:"component"`
	AtLeast   Version `yaml:"atLeast"`
	// Optional says that the companion need not be installed.
	Optional bool `yaml:"optional,omitempty"`
}

// An Environment is what is known of the cluster as it will be after the change.
type Environment struct {
	KubeVersion, Distribution string
	// Versions holds the pin of every other component, by its name and by its chart's.
	Versions map[string]string
	// Complete says that Versions is a whole cluster, so that what it lacks is not installed.
	Complete bool
}

// An Unmet is one requirement that the environment does not meet. Field is its key in the record.
type Unmet struct{ Field, Message string }

// Requires holds the target version's requirements against the environment. Each of unchecked is a sentence on one
// that the environment does not tell enough for.
func Requires(f *File, q Query, env Environment) (unmet []Unmet, unchecked []string) {
	if !f.isFor(q) || len(f.Requires) == 0 {
		return nil, nil
	}
	from, pin := f.pins(q)
	origin, target := component.ParseVersion(from), component.ParseVersion(pin)
	if target == nil {
		return nil, []string{fmt.Sprintf("What %s requires: its version is not known.", f.Component)}
	}
	a := audit{Environment: env, subject: f.Component + " " + pin}
	for _, r := range f.Requires {
		if !r.Versions.Holds(target) {
			continue
		}
		// A cluster that is too old for what it runs already is no reason for stile's own records to refuse a patch.
		if runs := origin != nil && r.Versions.Holds(origin); !runs || !f.builtIn || r.Kubernetes.ceiling.cut != nil {
			a.kubernetes(r.Kubernetes)
		}
		a.testedOn(r.TestedOn)
		a.distribution(r.Distributions)
		for _, companion := range r.Companions {
			a.companion(companion)
		}
		for _, partner := range r.TogetherWith {
			a.partner(partner, component.ParseVersion(q.To))
		}
	}
	return a.unmet, a.unchecked
}

type audit struct {
	Environment
	subject   string
	unmet     []Unmet
	unchecked []string
}

func (a *audit) fails(field, need, have string) {
	a.unmet = append(a.unmet, Unmet{field, fmt.Sprintf("%s needs %s, and %s.", a.subject, need, have)})
}

func (a *audit) cannotTell(need, lack string) {
	a.unchecked = append(a.unchecked, fmt.Sprintf("%s needs %s, and %s is not known.", a.subject, need, lack))
}

// A vendor's suffix, as in v1.31.4-eks-2d5f260, marks no prerelease.
var kubeNumbers = regexp.MustCompile(`^v?(\d+\.\d+)(\.\d+)?`)

func (a *audit) kubernetes(want Range) {
	if want.IsZero() {
		return
	}
	need := "Kubernetes " + want.String()
	have := kubeRange(a.KubeVersion)
	switch {
	case have.IsZero():
		a.cannotTell(need, "the cluster's version")
	case !want.overlaps(have):
		a.fails("requires.kubernetes", need, "the cluster's is "+a.KubeVersion)
	case !want.Holds(have.floor.version) || !want.Holds(have.ceiling.version):
		a.cannotTell(need, "the cluster's patch version")
	}
}

func (a *audit) testedOn(tested Range) {
	if have := kubeRange(a.KubeVersion); !tested.IsZero() && !have.IsZero() && !tested.overlaps(have) {
		a.unchecked = append(a.unchecked, fmt.Sprintf(
			"%s is tested on Kubernetes %s, and whether it runs on %s is not known.", a.subject, tested, a.KubeVersion))
	}
}

// kubeRange returns the versions that a cluster's may stand for: one, or any patch where it names none.
func kubeRange(version string) (r Range) {
	match := kubeNumbers.FindStringSubmatch(strings.TrimSpace(version))
	switch {
	case match == nil:
	case match[2] == "":
		r, _ = parseRange(fmt.Sprintf(">=%s.0 <=%[1]s.999", match[1]))
	default:
		r, _ = parseRange(match[1] + match[2])
	}
	return r
}

func (a *audit) distribution(want []string) {
	need := "to run on " + component.Join(want, "or")
	switch {
	case len(want) == 0:
	case a.Distribution == "":
		a.cannotTell(need, "the cluster's distribution")
	case !slices.ContainsFunc(want, func(name string) bool { return strings.EqualFold(name, a.Distribution) }):
		a.fails("requires.distributions", need, "the cluster is "+a.Distribution)
	}
}

func (a *audit) companion(c Companion) {
	need := fmt.Sprintf("%s %s or later", c.Component, c.AtLeast)
	pin, installed := a.Versions[c.Component]
	switch have := component.ParseVersion(pin); {
	case !installed && a.Complete:
		if !c.Optional {
			a.fails("requires.companions", need, "it is not installed")
		}
	case have == nil:
		a.cannotTell(need, "its version")
	case have.LessThan(c.AtLeast.Version):
		a.fails("requires.companions", need, "it will be at "+pin)
	}
}

func (a *audit) partner(name string, own *semver.Version) {
	need := name + " on the same minor version"
	pin, installed := a.Versions[name]
	switch have := component.ParseVersion(pin); {
	case !installed && a.Complete:
	case have == nil || own == nil:
		a.cannotTell(need, "its version")
	case !sameMinor(have, own):
		a.fails("requires.togetherWith", need, "it will be at "+pin)
	}
}
