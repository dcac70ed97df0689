package once

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := Map[string, string]{Bounds: &Bounds[string]{
			Budget: 2 * (leastWeight + 1), Weigh: func(v string) int { return len(v) }, Life: time.Hour, FailureLife: time.Second,
		}}
		// ask takes a key for each letter, of which x fails, and returns those that had to be worked out.
		ask := func(keys, want string) {
			t.Helper()
			worked := ""
			for key := range strings.SplitSeq(keys, "") {
				_, _ = m.Do(t.Context(), key, func() (string, error) {
					if worked += key; key == "x" {
						return "", errors.New("no")
					}
					return key, nil
				})
			}
			if worked != want {
				t.Errorf("of %s it has worked out %q, want %q", keys, worked, want)
			}
		}
		ask("abab", "ab")
		ask("acab", "cb")
		ask("xx", "x")
		time.Sleep(2 * time.Second)
		ask("bx", "x")
		time.Sleep(2 * time.Hour)
		ask("b", "b")
		if len(m.results) != 1 {
			t.Errorf("it keeps %d results", len(m.results))
		}
	})
}
