package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a window means the same where the system has no zones

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/labels"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/record"
)

var (
	weekdays = []string{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}
	window   = regexp.MustCompile(`^\s*([A-Za-z][A-Za-z,\s–-]*?)?\s*(\d\d?):(\d\d)\s*[-–]\s*(\d\d?):(\d\d)(?:\s+(\S+))?\s*$`)
)

// ParseWindow reads a time of the week, such as "Sat,Sun 02:00-06:00 Europe/Berlin". The days, which may be ranges,
// and the zone can be left out.
func ParseWindow(text string) (w v1alpha1.Window, err error) {
	parts := window.FindStringSubmatch(text)
	if parts == nil {
		return w, fmt.Errorf("%q is not a window, such as \"Sat,Sun 02:00-06:00 Europe/Berlin\"", text)
	}
	w = v1alpha1.Window{
		Start: fmt.Sprintf("%02s:%s", parts[2], parts[3]), End: fmt.Sprintf("%02s:%s", parts[4], parts[5]), TimeZone: parts[6],
	}
	if w.End == "24:00" {
		w.End = "00:00"
	}
	for _, clock := range []string{w.Start, w.End} {
		if _, err := time.Parse("15:04", clock); err != nil {
			return w, fmt.Errorf("%s is not a time of day", clock)
		}
	}
	if _, err := time.LoadLocation(w.TimeZone); err != nil || w.TimeZone == "Local" {
		return w, fmt.Errorf("%q is not a time zone, such as Europe/Berlin", w.TimeZone)
	}
	w.Days, err = parseDays(parts[1])
	return w, err
}

func parseDays(text string) (days []string, err error) {
	for span := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		first, last, isRange := strings.Cut(strings.ReplaceAll(span, "–", "-"), "-")
		if !isRange {
			last = first
		}
		from, to := weekday(first), weekday(last)
		if from < 0 || to < 0 {
			return nil, fmt.Errorf("%q is not a day, such as Sat, or a range, such as Mon-Fri", strings.TrimSpace(span))
		}
		for i := range (to-from+len(weekdays))%len(weekdays) + 1 {
			if day := weekdays[(from+i)%len(weekdays)]; !slices.Contains(days, day) {
				days = append(days, day)
			}
		}
	}
	return days, nil
}

func weekday(name string) int {
	name = strings.TrimSpace(name)
	for i, short := range weekdays {
		if strings.EqualFold(name, short) || strings.EqualFold(name, time.Weekday((i+1)%len(weekdays)).String()) {
			return i
		}
	}
	return -1
}

// windows returns nil only where the key is left out, so that a cluster can have none while the others have some.
func (p *parser) windows(list *yaml.Node) (windows []v1alpha1.Window) {
	if list != nil {
		windows = []v1alpha1.Window{}
	}
	for _, node := range p.items(list) {
		w, err := ParseWindow(p.text(node))
		if err != nil {
			p.fail(node, "%v", err)
		}
		windows = append(windows, w)
	}
	return windows
}

// operations returns nil only where the key is left out.
func (p *parser) operations(list *yaml.Node) (operations []v1alpha1.ObjectCondition) {
	if list != nil {
		operations = []v1alpha1.ObjectCondition{}
	}
	for _, node := range p.items(list) {
		fields := p.fields(node, "description", "apiVersion", "kind", "namespace", "labelSelector", "expression")
		o := v1alpha1.ObjectCondition{
			Description: p.text(fields["description"]), APIVersion: p.text(fields["apiVersion"]), Kind: p.text(fields["kind"]),
			Namespace: p.text(fields["namespace"]), LabelSelector: p.text(fields["labelSelector"]),
			Expression: p.text(fields["expression"]),
		}
		if o.APIVersion == "" || o.Kind == "" || o.Expression == "" {
			p.fail(node, "a blocking operation needs apiVersion, kind and expression")
		} else if err := (record.Check{Expression: o.Expression}).Compiles(); err != nil {
			p.fail(fields["expression"], "%v", err)
		} else if _, err := labels.Parse(o.LabelSelector); err != nil {
			p.fail(fields["labelSelector"], "%q is not a label selector", o.LabelSelector)
		}
		operations = append(operations, o)
	}
	return operations
}
