package conduct

import (
	"slices"
	"strings"
	"time"

	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/yamlfile"
)

const exceptionsKind = "ConductExceptions"

// An ExceptionsFile excuses violations until some day.
type ExceptionsFile struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Exceptions []struct {
		Component string         `json:"component"`
		Rule      Rule           `json:"rule"`
		Reason    string         `json:"reason"`
		Ticket    string         `json:"ticket"`
		Expiry    string         `json:"expiry"`
		Place     document.Place `json:"-"`
	} `json:"exceptions"`
}

// ReadExceptions reads an exceptions file.
func ReadExceptions(path string) ([]Exception, error) {
	text, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	tops, err := document.Parse(path, text)
	if err != nil {
		return nil, err
	}
	var all []Exception
	for _, top := range tops {
		some, err := exceptionsAt(top)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

func exceptionsAt(top document.Place) (all []Exception, _ error) {
	if len(top.Items()) > 0 {
		top = top.Under("exceptions")
	}
	var file ExceptionsFile
	if kind, version := top.Text("kind"), top.Text("apiVersion"); kind != "" && kind != exceptionsKind ||
		version != "" && version != document.APIVersion {
		return nil, top.Errorf("this is not a %s of %s", exceptionsKind, document.APIVersion)
	}
	if err := top.DecodeStrictly(&file); err != nil {
		return nil, err
	}
	for _, item := range file.Exceptions {
		e := Exception{
			Component: strings.TrimSpace(item.Component), Rule: item.Rule, Reason: strings.TrimSpace(item.Reason),
			Ticket: strings.TrimSpace(item.Ticket), Expiry: strings.TrimSpace(item.Expiry), Line: item.Place.Line,
		}
		if err := e.complete(item.Place); err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// complete checks an exception, and works out when it ends.
func (e *Exception) complete(at document.Place) error {
	if i := slices.Index([]string{e.Component, string(e.Rule), e.Reason, e.Ticket, e.Expiry}, ""); i >= 0 {
		return at.Errorf("the exception has no %s", []string{"component", "rule", "reason", "ticket", "expiry"}[i])
	}
	if !slices.Contains(Rules, e.Rule) {
		return at.At("rule").Errorf("there is no rule %q; the rules are %s", e.Rule, joined(Rules))
	}
	day, err := time.Parse(time.DateOnly, e.Expiry)
	if e.ends = day.AddDate(0, 0, 1); err != nil {
		e.ends, err = stamp(e.Expiry).parse("expiry")
	}
	if err != nil {
		return at.At("expiry").Errorf("expiry %q is not a day such as 2026-03-31", e.Expiry)
	}
	return nil
}
