package releasenotes

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"stile.dev/stile/internal/component"
)

// A part is a heading that names a version, with all that stands under it.
type part struct {
	title      string
	paragraphs []string
	// onUpgrading tells a guide to upgrading from a list of changes.
	onUpgrading bool
}

type heading struct {
	level int
	title string
}

var (
	headingLine = regexp.MustCompile(`^(#{1,6})\s+(.*?)[\s#]*$`)
	listItem    = regexp.MustCompile(`^\s*([-*+]|\d+\.)\s+`)
	version     = regexp.MustCompile(`(?i)\b(?:v?(\d+)\.(\d+|x|\*)(?:\.(\d+|x|\*))?|v(\d+)\b)`)
	onlyOrigin  = regexp.MustCompile(`(?i)\bfrom\b`)
	belowIt     = regexp.MustCompile(`(?i)<[^=]|before|prior|pre-|older than|below`)
	linkTarget  = regexp.MustCompile(`\]\([^)]*\)|\]\[[^\]]*\]|<[a-z/][^>]*>|[\[\]*` + "`]")
	// These have versions of their own.
	otherSubject = regexp.MustCompile(`(?i)\b(helm|kubernetes|k8s|openshift) v?\d`)
)

func plainTitle(title string) string {
	return strings.TrimSpace(linkTarget.ReplaceAllString(title, ""))
}

func split(document component.Document) (parts []part) {
	var above []heading
	open, openLevel := false, 0 // whether the last part goes on
	inCode, joins := false, false
	for line := range strings.Lines(document.Text) {
		line = strings.TrimRight(line, " \r\n")
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			inCode, joins = !inCode, false
			continue
		}
		if match := headingLine.FindStringSubmatch(line); match != nil && !inCode {
			h := heading{len(match[1]), plainTitle(match[2])}
			above = append(slices.DeleteFunc(above, func(o heading) bool { return o.level >= h.level }), h)
			open = open && h.level > openLevel
			upgrading, changes := topic(document.Name, above)
			if version.MatchString(h.title) && !otherSubject.MatchString(h.title) && (upgrading || changes) {
				parts = append(parts, part{title: h.title, onUpgrading: upgrading})
				open, openLevel, joins = true, h.level, false
				continue
			}
			line, joins = h.title+":", false
		}
		text := strings.TrimLeft(listItem.ReplaceAllString(line, ""), "> ")
		switch last := len(parts) - 1; {
		case !open || text == "":
		case joins && !listItem.MatchString(line):
			parts[last].paragraphs[len(parts[last].paragraphs)-1] += " " + text
		default:
			parts[last].paragraphs = append(parts[last].paragraphs, text)
		}
		joins = open && text != ""
	}
	return parts
}

// topic tells what a heading is about, by its file's name and the headings above it.
func topic(file string, headings []heading) (upgrading, changes bool) {
	upgrading, changes = aboutUpgrades.MatchString(file), aboutChanges.MatchString(file)
	inChangelog := changes
	for _, h := range headings {
		upgrading = upgrading || aboutUpgrades.MatchString(h.title) && !inChangelog
		changes = changes || aboutChanges.MatchString(h.title)
	}
	// A README has no room for every release, so its changelog holds those that matter.
	return upgrading || changes && !inChangelog, changes
}

// boundaryOf returns the version that a heading such as "To 7.0.0", "From 61.x to 62.x" or "From 2.x" is about.
func boundaryOf(title string) *semver.Version {
	matches := version.FindAllStringSubmatch(title, -1)
	last := matches[len(matches)-1]
	if !onlyOrigin.MatchString(title) && !strings.Contains(title, " to ") && !strings.Contains(title, ">") {
		last = matches[0] // what follows is the application's version, or a date
	}
	number := func(text string) uint64 {
		n, _ := strconv.ParseUint(text, 10, 64)
		return n
	}
	boundary := *semver.New(number(last[1]+last[4]), number(last[2]), number(last[3]), "", "")
	if len(matches) == 1 && onlyOrigin.MatchString(title) && !strings.Contains(title, " to ") && !belowIt.MatchString(title) {
		// The boundary is whatever comes after the versions that are named.
		switch isNumber := func(text string) bool { return strings.Trim(text, "xX*") != "" }; {
		case isNumber(last[3]):
			boundary = boundary.IncPatch()
		case isNumber(last[2]):
			boundary = boundary.IncMinor()
		default:
			boundary = boundary.IncMajor()
		}
	}
	return &boundary
}
