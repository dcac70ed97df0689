package member

import (
	"math/rand/v2"
	"time"
)

const firstRetry = 2 * time.Second

// A schedule says when some work is next due: at once for other inputs, and sooner after a failure than otherwise.
type schedule struct {
	inputs   string
	at       time.Time
	failures int
}

func (s *schedule) due(inputs string) bool { return inputs != s.inputs || !time.Now().Before(s.at) }

// done spreads the clusters' next times out, so that they do not all come at once for ever.
func (s *schedule) done(inputs string, rest time.Duration) {
	*s = schedule{inputs: inputs, at: time.Now().Add(rest - rand.N(rest/10+1))}
}

// failed doubles the rest for as long as the same inputs keep failing.
func (s *schedule) failed(inputs string, least, most time.Duration) {
	failures := s.failures
	if inputs != s.inputs {
		failures = 0
	}
	s.done(inputs, min(least<<min(failures, 16), most))
	s.failures = failures + 1
}

func (s *schedule) after(inputs string, rest time.Duration, failed bool) {
	if failed {
		s.failed(inputs, firstRetry, rest)
	} else {
		s.done(inputs, rest)
	}
}
