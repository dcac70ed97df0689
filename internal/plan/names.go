package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// MaxName is the length of a plan's longest name, which leaves room for the endings of its Secrets' names.
const MaxName = 200

const (
	maxLabel       = 253
	maxComponentID = 60
	maxStepID      = 95
)

var (
	notInAName = regexp.MustCompile(`[^a-z0-9.]+`)
	strayDots  = regexp.MustCompile(`[.-]{2,}`)
)

// validName makes text a name that Kubernetes takes.
func validName(text string, most int) string {
	name := strayDots.ReplaceAllString(notInAName.ReplaceAllString(strings.ToLower(text), "-"), "-")
	if name = cmp.Or(strings.Trim(name, ".-"), fingerprint(text)); len(name) > most {
		ending := "-" + fingerprint(text)
		return strings.TrimRight(name[:most-len(ending)], ".-") + ending
	}
	return name
}

func fingerprint(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }

func clip(text string) string {
	if len(text) > maxLabel {
		return strings.ToValidUTF8(text[:maxLabel], "")
	}
	return text
}

// keyOf tells a component from the others of its cluster. Those of one umbrella chart differ in their Kind.
func keyOf(c component.Component) component.Key {
	key := component.Key{Namespace: c.Namespace, Name: c.Name}
	if c.Umbrella != nil {
		key.Kind = c.Umbrella.Key
	}
	return key
}

func componentIDs(in Input) map[component.Key]string {
	var keys []component.Key
	for _, c := range in.Target {
		keys = add(keys, keyOf(c))
	}
	for _, move := range in.Moves {
		keys = add(keys, keyOf(move.Change.Component()))
	}
	ids, taken := map[component.Key]string{}, map[string]bool{}
	for _, key := range keys {
		id := key.Name + "-" + key.Kind
		if slices.ContainsFunc(keys, func(k component.Key) bool { return k.Name == key.Name && k.Namespace != key.Namespace }) {
			id += "-" + key.Namespace
		}
		ids[key] = unique(validName(id, maxComponentID), taken)
	}
	return ids
}

func unique(id string, taken map[string]bool) string {
	free := id
	for n := 2; taken[free]; n++ {
		free = fmt.Sprint(id, "-", n)
	}
	taken[free] = true
	return free
}

func withUniqueIDs(steps []v1alpha1.Step) []v1alpha1.Step {
	taken := map[string]bool{}
	for i := range steps {
		steps[i].ID = unique(validName(steps[i].ID, maxStepID), taken)
	}
	return steps
}

// sideNames names the two sides after what differs between them.
func (p *planner) sideNames() (source, target string) {
	var before, after []string
	for _, move := range p.Moves {
		switch name := move.Name; {
		case move.Change.Idle:
		case move.Change.From == nil:
			before, after = append(before, "without-"+name), append(after, name+"-"+move.To)
		case move.Change.To == nil:
			before, after = append(before, name+"-"+move.From), append(after, "without-"+name)
		case move.From == move.To:
			before, after = append(before, name+"-"+move.From), append(after, name+"-"+move.To+"-reconfigured")
		default:
			before, after = append(before, name+"-"+move.From), append(after, name+"-"+move.To)
		}
	}
	source, target = nameOfAll(before), nameOfAll(after)
	if facts := p.Input.Cluster; facts.KubeVersion != facts.ToKubeVersion || len(p.Nodes) > 0 {
		old := "kubernetes-" + minorOf(facts.KubeVersion)
		if minorOf(facts.KubeVersion) == minorOf(facts.ToKubeVersion) {
			old = "older-nodes"
		}
		source = strings.TrimSuffix(old+","+source, ",")
		target = strings.TrimSuffix("kubernetes-"+minorOf(facts.ToKubeVersion)+","+target, ",")
	}
	return source, target
}

func nameOfAll(names []string) string {
	const most = 2
	slices.Sort(names)
	all := strings.Join(names, ",")
	if len(names) > most {
		return fmt.Sprintf("%d-components-%s", len(names), fingerprint(all))
	}
	return all
}

// minorOf returns a Kubernetes version as 1.34, or "".
func minorOf(version string) string {
	if parsed := component.ParseVersion(version); parsed != nil {
		return fmt.Sprintf("%d.%d", parsed.Major(), parsed.Minor())
	}
	return ""
}

// listed joins the first few of some names.
func listed(names []string) string { return component.Few(names, 3) }

// firstLines keeps a list short enough to be read.
func firstLines(lines []string) []string {
	const shown = 8
	if len(lines) > shown+1 {
		return append(lines[:shown:shown], fmt.Sprintf("And %d more, which stile check lists.", len(lines)-shown))
	}
	return lines
}
