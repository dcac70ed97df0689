package worker

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"stile.dev/stile/internal/component"
)

// A session is one job's render, kept for what is asked about it afterwards.
type session struct {
	server       *server
	chart        *loadedChart
	job          Job
	key          Key
	capabilities *common.Capabilities
	defaults     map[string]any

	setup
	// texts is the output of the templates that printed something. It is nil if the render failed.
	texts   map[string]string
	failed  *failure
	tape    tape
	lookups map[component.Lookup]answer
	// unanswered lists the lookups that found no cluster, in order.
	unanswered []component.Lookup
	skipped    []string

	checksums map[draw]string
	// parsed and standsAlone are what probes have learnt of each template.
	parsed      map[string][]component.Object
	standsAlone map[*templateFile]bool
	// facts are those of the whole render, once they are needed.
	facts factSet
	// untried holds the keys that the probe under way could not settle.
	untried map[string]bool
}

type answer struct {
	object map[string]any
	known  bool
}

func newSession(server *server, loaded *loadedChart, job Job, key Key) (*session, error) {
	version, err := common.ParseKubeVersion(job.KubeVersion)
	if err != nil {
		return nil, fmt.Errorf("%q is not a Kubernetes version", job.KubeVersion)
	}
	s := &session{
		server: server, chart: loaded, job: job, key: key, tape: tape{}, lookups: map[component.Lookup]answer{},
		checksums: map[draw]string{}, parsed: map[string][]component.Object{}, standsAlone: map[*templateFile]bool{},
	}
	s.capabilities = common.DefaultCapabilities.Copy()
	s.capabilities.KubeVersion, s.capabilities.APIVersions = *version, job.APIVersions
	if s.defaults, err = loaded.defaults(job.ValuesFiles); err != nil {
		return nil, err
	}
	s.setup, s.texts, s.failed = s.attempt(job.Values)
	if s.failed != nil && s.failed.blind && job.LooksUp && job.IsUpgrade {
		// Charts that keep a password by lookup refuse an upgrade in which they find none.
		s.job.IsUpgrade = false
		s.skipped = append(s.skipped, "An upgrade of the chart needs a cluster to look up, so it was rendered as an install.")
		s.setup, s.texts, s.failed = s.attempt(job.Values)
	}
	return s, nil
}

// attempt renders the whole chart with a user's values.
func (s *session) attempt(values map[string]any) (setup, map[string]string, *failure) {
	prepared, err := s.chart.prepare(s.defaults, values)
	if err != nil {
		return prepared, nil, &failure{err: err}
	}
	if err := prepared.executor.start(); err != nil {
		return prepared, nil, &failure{err: err}
	}
	texts, failed := s.newPass(prepared).runAll(prepared.executor.files)
	return prepared, texts, failed
}

// wants reports whether a file of the chart gives objects of the job's.
func (s *session) wants(name string) bool {
	inSubcharts, isSubcharts := strings.CutPrefix(name, s.chart.pristine.Name()+"/charts/")
	subchart, _, _ := strings.Cut(inSubcharts, "/")
	return !strings.HasSuffix(name, "NOTES.txt") &&
		(s.job.Dependency == "" || !isSubcharts || subchart == s.job.Dependency || !s.isPinned(subchart))
}

// isPinned reports whether a subchart is a component by itself. One that only comes with the chart is a part of that.
func (s *session) isPinned(subchart string) bool {
	return slices.ContainsFunc(s.chart.pristine.Metadata.Dependencies, func(d *chartv2.Dependency) bool {
		return cmp.Or(d.Alias, d.Name) == subchart && d.Repository != "" && !strings.HasPrefix(d.Repository, "file://")
	})
}

func (s *session) crdFiles(from setup) []chartv2.CRD {
	return slices.DeleteFunc(from.chart.CRDObjects(), func(file chartv2.CRD) bool {
		return !s.wants(filepath.ToSlash(file.Filename))
	})
}

func (s *session) lookup(ref component.Lookup) answer {
	if known, asked := s.lookups[ref]; asked {
		return known
	}
	var found answer
	if s.job.HasCluster {
		object, err := s.server.lookup(ref)
		if found = (answer{object, err == nil}); err != nil {
			s.skipped = append(
				s.skipped,
				fmt.Sprintf("The chart's lookup of %s: %v.", strings.TrimSuffix(ref.String(), "/"), err),
			)
		}
	}
	if !found.known {
		s.unanswered = append(s.unanswered, ref)
	}
	s.lookups[ref] = found
	return found
}

func (s *session) render() (Reply, error) {
	output := Output{Lookups: slices.Clone(s.unanswered), Skipped: slices.Clone(s.skipped)}
	if s.setup.chart != nil && !s.job.SkipSchema {
		reasons, skipped, err := s.validate()
		if output.Skipped = append(output.Skipped, skipped...); err != nil || len(reasons) > 0 {
			return Reply{Output: output, Refusal: &component.Refusal{Reasons: reasons}}, err
		}
	}
	if s.failed != nil {
		refusal, err := s.blame(s.failed, func(values map[string]any) *failure {
			_, _, failed := s.attempt(values)
			return failed
		})
		return Reply{Output: output, Refusal: refusal}, err
	}
	for _, name := range slices.Sorted(maps.Keys(s.texts)) {
		output.Files = append(output.Files, component.Document{Name: name, Text: s.texts[name]})
	}
	for _, file := range s.crdFiles(s.setup) {
		output.CRDFiles = append(output.CRDFiles, filepath.ToSlash(file.Filename))
	}
	if s.job.FindsRepeats {
		output.RepeatedKeys = repeatedKeys(output.Files, s.job.Namespace)
	}
	var err error
	if output.Files, err = postRender(output.Files, s.job.PostRenderers, s.job.RawHooks); err != nil {
		return Reply{}, err
	}
	output.Values, output.Volatile, output.StoredSize = s.values, s.volatile(), s.storedSize()
	return Reply{Output: output}, nil
}
