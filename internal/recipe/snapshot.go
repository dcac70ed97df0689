package recipe

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/yamlfile"
)

// A Snapshot is readings of a cluster by the names of constraints, with one reading for each kind of node.
type Snapshot map[string][]string

// ParseSnapshot reads what stile list cluster prints as JSON or YAML, or a Snapshot of AICR's.
func ParseSnapshot(name string, text []byte) (Snapshot, error) {
	const remedy = "write one with stile list cluster -o yaml"
	tops, err := document.Parse(name, text)
	if err != nil {
		return nil, err
	}
	for _, top := range tops {
		if at, found := top.Find("measurements"); found {
			return measured(at)
		}
	}
	if len(tops) != 1 || tops[0].Text("kind") != "Inventory" {
		return nil, &yamlfile.Error{File: name, Line: 1, Cause: "this is not a snapshot; " + remedy}
	}
	var facts component.ClusterFacts
	if at, found := tops[0].Find("cluster"); found {
		_, err = at.Decode(&facts)
	}
	return listed(facts), err
}

func measured(at document.Place) (Snapshot, error) {
	s := Snapshot{}
	for _, measurement := range at.Items() {
		for _, subtype := range measurement.At("subtypes").Items() {
			var data map[string]string
			if at, found := subtype.Find("data"); found {
				if _, err := at.Decode(&data); err != nil {
					return nil, err
				}
			}
			for key, reading := range data {
				name := measurement.Text("type") + "." + subtype.Text("subtype") + "." + key
				s[name] = append(s[name], strings.TrimSpace(reading))
			}
		}
	}
	return s, nil
}

func listed(facts component.ClusterFacts) Snapshot {
	s, count := Snapshot{"K8s.server.version": {facts.KubeVersion}}, 0
	for _, nodes := range facts.Nodes {
		id, version := osRelease(nodes.OSImage)
		runtime, runtimeVersion, _ := strings.Cut(nodes.ContainerRuntimeVersion, "://")
		for name, reading := range map[string]string{
			"OS.release.ID": id, "OS.release.VERSION_ID": version, "OS.release.PRETTY_NAME": nodes.OSImage,
			"OS.sysctl./proc/sys/kernel/osrelease": nodes.KernelVersion,
			"K8s.node.kernel-version":              nodes.KernelVersion,
			"K8s.node.kubelet-version":             nodes.KubeletVersion,
			"K8s.node.os-image":                    nodes.OSImage,
			"K8s.node.operating-system":            nodes.OperatingSystem,
			"K8s.node.architecture":                nodes.Architecture,
			"K8s.node.container-runtime-name":      runtime,
			"K8s.node.container-runtime-version":   runtimeVersion,
		} {
			s[name] = append(s[name], reading)
		}
		count += nodes.Count
		s["NodeTopology.summary.node-count"] = []string{strconv.Itoa(count)}
	}
	return s
}

// systems give ID and VERSION_ID of os-release by its PRETTY_NAME, which is all that a kubelet reports.
var systems = map[string]*regexp.Regexp{
	"ubuntu":       regexp.MustCompile(`^Ubuntu (\d+\.\d+)`),
	"debian":       regexp.MustCompile(`^Debian GNU/Linux (\d*)`),
	"amzn":         regexp.MustCompile(`^Amazon Linux (\d+)`),
	"bottlerocket": regexp.MustCompile(`^Bottlerocket OS ([\d.]+)`),
	"cos":          regexp.MustCompile(`^Container-Optimized OS()`),
	"rhel":         regexp.MustCompile(`^Red Hat Enterprise Linux (\d[\d.]*)`),
	"rocky":        regexp.MustCompile(`^Rocky Linux ([\d.]+)`),
	"azurelinux":   regexp.MustCompile(`^Microsoft Azure Linux ([\d.]+)`),
	"flatcar":      regexp.MustCompile(`^Flatcar Container Linux by Kinvolk ([\d.]+)`),
	"talos":        regexp.MustCompile(`^Talos \((v[^)]+)\)`),
}

func osRelease(image string) (id, version string) {
	for id, pattern := range systems {
		if match := pattern.FindStringSubmatch(image); match != nil {
			return id, match[1]
		}
	}
	return "", ""
}

// Evaluate holds the recipe's constraints against a snapshot, and keeps the results in its metadata. It returns the
// worst status among the constraints that are not mere warnings.
func (r *Recipe) Evaluate(s Snapshot) Status {
	statuses := []Status{Passed}
	r.Metadata.ConstraintResults = nil
	for _, constraint := range r.Constraints {
		result := constraint.Evaluate(s[constraint.Name])
		if r.Metadata.ConstraintResults = append(r.Metadata.ConstraintResults, result); constraint.Severity != "warning" {
			statuses = append(statuses, result.Status)
		}
	}
	return slices.MinFunc(statuses, byMerit)
}

// Unmet says of each constraint that did not pass Evaluate why not, and what its author advises.
func (r *Recipe) Unmet() (unmet []component.Skip) {
	for i, result := range r.Metadata.ConstraintResults {
		if result.Status == Passed {
			continue
		}
		c, found := r.Constraints[i], "the snapshot has no reading"
		if len(result.Actual) > 0 {
			found = "the snapshot has " + strings.Join(result.Actual, ", ")
		}
		cause := fmt.Sprintf("%s: %s must be %s, and %s", result.Status, c.Name, c.Value, found)
		if c.Severity == "warning" {
			cause += " (a warning)"
		}
		unmet = append(unmet, c.Place.Skipf("%s", strings.TrimSuffix(cause+". "+c.Remediation, ". ")))
	}
	return unmet
}
