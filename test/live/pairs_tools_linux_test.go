package live

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
)

// An adviser is one way to ask about an upgrade beforehand.
type adviser struct {
	name string
	// needs is the program that must be on the PATH. That of helm-diff is the plugin's bin/diff.
	needs string
	ask   func(chartPair) opinion
}

var advisers = []adviser{
	{"stile check, two charts", "", func(p chartPair) opinion {
		return p.askStile("--from from.tgz --to to.tgz -f values.yaml --release-name app --kube-version " + p.box.Version())
	}},
	{"stile check, cluster", "", func(p chartPair) opinion { return p.askStile("--to app=./to.tgz") }},
	{"helm upgrade --dry-run=server", "", func(p chartPair) opinion {
		return p.refusals("helm upgrade app to.tgz --dry-run=server" + pairFlags)
	}},
	{"pluto detect", "pluto", chartPair.askPluto},
	{"crdify", "crdify", chartPair.askCRDify},
	{"helm diff upgrade", "helm-diff", func(p chartPair) opinion { return p.askHelmDiff("") }},
	{"helm diff upgrade --include-crds", "helm-diff", func(p chartPair) opinion { return p.askHelmDiff("--include-crds") }},
}

// askStile counts errors and warnings. The verdict does not count, since a built-in record may have decided it.
func (p chartPair) askStile(arguments string) opinion {
	said, r := opinion{}, p.check(arguments)
	for _, finding := range slices.Concat(r.findings(component.Error), r.findings(component.Warning)) {
		said.add(strings.TrimPrefix(finding.Object.String(), "/"), fmt.Sprint(finding.Severity, " ", finding.Hazard))
	}
	return said
}

func (p chartPair) askPluto() opinion {
	p.run("pluto detect to.yaml -o json --ignore-deprecations --ignore-removals --ignore-unavailable-replacements " +
		"--target-versions k8s=" + p.box.Version() + " >pluto.json")
	var found struct {
		Items []struct {
			Name                string
			API                 struct{ Kind, Version string }
			Deprecated, Removed bool
		}
	}
	text, err := os.ReadFile(filepath.Join(p.dir, "pluto.json"))
	p.must(err)
	p.must(json.Unmarshal(text, &found))
	said := opinion{}
	for _, item := range found.Items {
		if item.Deprecated || item.Removed {
			said.add(item.API.Kind+"/"+item.Name, "uses "+item.API.Version)
		}
	}
	return said
}

var crdifyError = regexp.MustCompile(`(\w+) - ERROR - `)

// askCRDify has it compare each new CRD with the live one, which alone tells the stored versions.
func (p chartPair) askCRDify() opinion {
	said := opinion{}
	for _, next := range p.next {
		if !next.IsCRD() || p.current(next) == nil {
			continue
		}
		text, err := json.Marshal(next.Body)
		p.must(err)
		p.must(os.WriteFile(filepath.Join(p.dir, "new.json"), text, 0o644))
		output, err := p.try(`crdify kube://` + next.Name + ` "file://$PWD/new.json"`)
		checks := crdifyError.FindAllStringSubmatch(output, -1)
		if (err != nil) != (len(checks) > 0) {
			p.Fatalf("crdify on %s: %v\n%.2000s", next.Name, err, output)
		}
		for _, check := range checks {
			said.add(next.String(), check[1])
		}
	}
	return said
}

var diffHeading = regexp.MustCompile(`^\S*, (\S+), (\w+) \(\S*\) has (?:been )?(changed|added|removed):`)

// askHelmDiff counts each object that it shows. It passes no judgement on any.
func (p chartPair) askHelmDiff(flags string) opinion {
	output := p.run("HELM_BIN=helm HELM_NAMESPACE=SITE helm-diff upgrade app to.tgz -f values.yaml --no-hooks --no-color " + flags)
	said := opinion{}
	for line := range strings.Lines(output) {
		if heading := diffHeading.FindStringSubmatch(line); heading != nil {
			said.add(heading[2]+"/"+heading[1], heading[3])
		}
	}
	return said
}
