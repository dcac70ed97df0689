package gitops

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/yamlfile"
)

// A Reading is the way from one entry point through a repository. It is safe for concurrent use.
type Reading struct {
	Repository
	*Trail
}

// A Trail is what a Reading has met.
type Trail struct {
	mu sync.Mutex
	// Reached has the resolved name of each file that the deployer would use.
	Reached map[string]bool
	// Consulted has those that an object was looked up in, without being applied from there.
	Consulted map[string]bool
	// Named are the folders and files that were named as the whole of something to deploy.
	Named   map[string]bool
	Skipped []component.Skip
	// Failed is set by Break. Lost says more: objects are lost that may have led to other files.
	Failed, Lost bool
}

// NewReading starts a reading.
func NewReading(repository Repository) Reading {
	trail := &Trail{Reached: map[string]bool{}, Consulted: map[string]bool{}, Named: map[string]bool{}}
	return Reading{repository, trail}
}

func (r Reading) note(set map[string]bool, name string) {
	if resolved, _, err := r.Resolve(name); err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		set[resolved] = true
	}
}

// Reach notes that the deployer uses a file.
func (r Reading) Reach(name string) { r.note(r.Reached, name) }

// Consult notes a file that an object was looked up in.
func (r Reading) Consult(name string) { r.note(r.Consulted, name) }

// Name notes a path whose files count only if they are reached.
func (r Reading) Name(name string) { r.note(r.Named, name) }

// Read returns the text of a file that the deployer uses.
func (r Reading) Read(name string) ([]byte, error) {
	r.Reach(name)
	return r.Text(name)
}

// Load returns a YAML or JSON file that the deployer uses, and notes its fault.
func (r Reading) Load(name string) *File {
	r.Reach(name)
	file := r.Parse(name)
	if file.Fault != nil {
		r.Lose()
		r.Fail(Place{File: name}, file.Fault)
	}
	return file
}

// Lose sets Lost.
func (t *Trail) Lose() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Lost = true
}

func (t *Trail) add(at Place, cause string, used, failed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Skipped = append(t.Skipped, component.Skip{File: at.File, Line: at.Line, Cause: cause, Broken: used})
	t.Failed = t.Failed || failed
}

// Skip notes something that is not listed, and that no component is missed for.
func (t *Trail) Skip(at Place, format string, args ...any) {
	t.add(at, fmt.Sprintf(format, args...), false, false)
}

// Stray notes a pin that something outside the repository may install. The cause should hold its version.
func (t *Trail) Stray(at Place, format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	skip := component.Skip{File: at.File, Line: at.Line, Cause: fmt.Sprintf(format, args...), Stray: true}
	t.Skipped = append(t.Skipped, skip)
}

// Miss notes something that the deployer would install and that is out of reach. The cause should hold its
// version, so that a check sees it change.
func (t *Trail) Miss(at Place, format string, args ...any) {
	t.add(at, fmt.Sprintf(format, args...), true, false)
}

// MissWith is Miss for something that is given settings here, so that a check sees those change too.
func (t *Trail) MissWith(at Place, settings any, format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Skipped = append(t.Skipped, component.Skip{
		File: at.File, Line: at.Line, Cause: fmt.Sprintf(format, args...), Broken: true,
		Input: fmt.Sprintf("%x", sha256.Sum256([]byte(JSON(settings)))),
	})
}

// Break notes something that the deployer would use and that cannot be read.
func (t *Trail) Break(at Place, format string, args ...any) {
	t.add(at, fmt.Sprintf(format, args...), true, true)
}

// Fail is Break for an error, which may know its place better.
func (t *Trail) Fail(at Place, err error) {
	if fault, ok := errors.AsType[*yamlfile.Error](err); ok {
		at = Place{fault.File, fault.Line}
	}
	t.Break(at, "%s", Cause(err))
}

// AddValuesFile lays a values file over a release's values. One that cannot be read is noted.
func (r Reading) AddValuesFile(release *Release, name string) {
	text, err := r.Read(name)
	if err == nil {
		err = AddValuesText(&release.Component, name, text)
	}
	if err != nil {
		r.LoseValues(release, name, err)
	}
}

// LoseValues notes that a release's values file is broken.
func (r Reading) LoseValues(release *Release, name string, err error) {
	SkipValues(&release.Component, name, Cause(err))
	r.Fail(Place{File: name}, err)
}

// A Finder looks up the objects that one object refers to.
type Finder struct {
	// Applied finds among those that the entry point brings to the same cluster.
	Applied func(component.Key) (Object, bool)
	// Nearest also finds one that is only written in the repository, as what a bootstrap script applies is.
	Nearest func(component.Key) (Object, bool)
}
