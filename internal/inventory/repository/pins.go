package repository

import (
	"bytes"
	"path"
	"regexp"
	"strings"

	"stile.dev/stile/internal/inventory/argocd"
	"stile.dev/stile/internal/inventory/flux"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/inventory/kustomize"
)

// A writtenPin is a version, or a release without one, as it stands in a file.
type writtenPin struct {
	what string
	// at is the version's place, and holder that of its object. They are the same where no version is written out.
	at, holder gitops.Place
}

var releaseLines = map[form]*regexp.Regexp{
	helmfileFile:  regexp.MustCompile(`^[\s-]*chart:`),
	terraformFile: regexp.MustCompile(`^\s*resource\s+"?helm_release\b`),
	manifestFile:  regexp.MustCompile(`^\s*kind:\s*(HelmRelease|HelmChart|Application|ApplicationSet)\s*$`),
}

func (r *reader) pinsIn(f form, name string, reached bool) (pins []writtenPin) {
	// These say for themselves what they leave out, once they are read.
	if releaseLines[f] != nil && (f != manifestFile || r.Parse(name).Fault != nil) {
		text, _ := r.Text(name) // one that is no text has no lines
		for i, line := range bytes.Split(text, []byte("\n")) {
			if at := (gitops.Place{File: name, Line: i + 1}); !reached && releaseLines[f].Match(line) {
				pins = append(pins, writtenPin{"this release", at, at})
			}
		}
		return pins
	}
	add := func(holder gitops.Object, what string, field ...string) {
		pin := writtenPin{what, holder.At, holder.At}
		if version := gitops.Written(holder.Node, field...); version != "" && !strings.Contains(version, "{") {
			pin.what, pin.at.Line = what+" "+version, gitops.Lookup(holder.Node, field...).Line
		} else if reached && f != manifestFile {
			return
		}
		pins = append(pins, pin)
	}
	file := r.Parse(name)
	if f == manifestFile {
		for _, object := range file.Objects {
			for _, field := range versionFields(object) {
				add(object, object.Kind+" "+object.Name, field...)
			}
		}
		return pins
	}
	if requirements := path.Join(path.Dir(name), "requirements.yaml"); f == chartFile && r.Has(requirements) {
		file = r.Parse(requirements)
	}
	root := file.Root()
	for _, entry := range chartEntries(f, root, reached) {
		chart := gitops.Written(root.Node, append(entry, "name")...) +
			gitops.Written(root.Node, append(entry, "chart")...)
		add(root, strings.TrimSpace("the chart "+chart[strings.LastIndexByte(chart, '/')+1:]),
			append(entry, "version")...)
	}
	for i, resource := range gitops.Texts(root.Body, "resources") {
		if f == kustomizationFile && !reached && strings.Contains(resource, "ref=") {
			at := gitops.Place{File: name, Line: gitops.Lookup(root.Node, "resources", gitops.Index(i)).Line}
			pins = append(pins, writtenPin{"this remote base", at, at})
		}
	}
	return pins
}

func chartEntries(f form, root gitops.Object, reached bool) (entries [][]string) {
	switch f {
	case kustomizationFile:
		return kustomize.ChartEntries(root)
	case chartFile:
		for i, dependency := range gitops.List(root.Body, "dependencies") {
			// A bundled one is judged with its chart, if anything installs that.
			if !reached || !gitops.IsBundled(dependency) {
				entries = append(entries, []string{"dependencies", gitops.Index(i)})
			}
		}
	default:
		if gitops.Text(root.Body, "helm", "chart")+gitops.Text(root.Body, "helm", "repo") != "" {
			entries = append(entries, []string{"helm"})
		}
		for i, customization := range gitops.List(root.Body, "targetCustomizations") {
			if gitops.Text(customization, "helm", "version") != "" {
				entries = append(entries, []string{"targetCustomizations", gitops.Index(i), "helm"})
			}
		}
	}
	return entries
}

func versionFields(object gitops.Object) [][]string {
	switch role := roleOf(object); {
	case role == helmRelease && (!isFragment(object) ||
		gitops.Text(object.Body, "spec", "chart", "spec", "version") != ""):
		return [][]string{{"spec", "chart", "spec", "version"}}
	case role == application, role == applicationSet:
		return argocd.Pins(object)
	case role == helmOp:
		return [][]string{{"spec", "helm", "version"}}
	case role == helmChart, object.Is(flux.SourceGroup, "HelmChart"):
		return [][]string{{"spec", "version"}}
	case object.Is(flux.SourceGroup, "OCIRepository"):
		for _, field := range []string{"semver", "tag"} {
			if version := gitops.Text(object.Body, "spec", "ref", field); strings.ContainsAny(version, "0123456789") {
				return [][]string{{"spec", "ref", field}}
			}
		}
	}
	return nil
}
