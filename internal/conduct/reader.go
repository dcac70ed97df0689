package conduct

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"stile.dev/stile/internal/yamlfile"
)

// The limits of a recording. Its length has none.
const (
	MaxLine       = 1 << 20
	MaxComponents = 10_000
	MaxNodes      = 100_000
)

// Replay has a new Judge judge a recording.
func Replay(ctx context.Context, name string, r io.Reader, judge *Judge) (Upgrade, error) {
	err := Read(name, r, func(o Observation) error {
		switch judge.Add(o); {
		case len(judge.tracks) > MaxComponents:
			return fmt.Errorf("more than the limit of %d components", MaxComponents)
		case len(judge.nodes.last) > MaxNodes:
			return fmt.Errorf("more than the limit of %d nodes", MaxNodes)
		}
		return ctx.Err()
	})
	return judge.Upgrade(name), err
}

// Read passes on each observation of a recording. One that is cut off within a line ends in a gap.
func Read(name string, r io.Reader, take func(Observation) error) error {
	lines, err := yamlfile.Lines(name, r, MaxLine)
	if err != nil {
		return err
	}
	var seen order
	// broken is the fault of a line that would be forgiven as the last.
	var broken error
	number := 0
	fault := func(cause any) error { return &yamlfile.Error{File: name, Line: number, Cause: fmt.Sprint(cause)} }
	for lines.Scan() {
		number++
		// A crash can leave zeros where the last writes were to be.
		text := bytes.TrimSpace(bytes.TrimRight(lines.Bytes(), "\x00"))
		if len(text) == 0 {
			continue
		}
		if broken != nil {
			return broken
		}
		o, err := parse(text)
		if err != nil && text[0] == '{' && isCutShort(text) {
			broken = fault("this line is cut short; a recording has one whole JSON object on each line")
			continue
		}
		if err == nil {
			err = seen.admit(o, number)
		}
		if err == nil {
			err = take(o)
		}
		if err != nil {
			return fault(err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		number++
		return fault(fmt.Sprintf("longer than the limit of %d MiB for a line", MaxLine>>20))
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return fault(err)
	case seen.line == 0:
		return cmp.Or(broken, error(&yamlfile.Error{File: name, Cause: "it holds no observation"}))
	case err != nil, broken != nil:
		return take(Observation{Time: seen.time, Event: Gap, Cause: Cause{
			"CutOff", fmt.Sprintf("The recording is cut off after line %d.", seen.line),
		}})
	}
	return nil
}

func isCutShort(text []byte) bool {
	return errors.Is(json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}

// order holds a recording to one upgrade, forwards in time.
type order struct {
	time                    time.Time
	line, started, finished int
}

func (r *order) admit(o Observation, line int) error {
	switch {
	case o.Time.Before(r.time):
		return fmt.Errorf("out of order: %s is before line %d's %s; sort the lines by time",
			stampOf(o.Time), r.line, stampOf(r.time))
	case o.Event == Started && r.started+r.finished > 0, o.Event == Finished && r.finished > 0:
		return fmt.Errorf("%q comes after the upgrade's bound on line %d; a recording holds one upgrade, so give each a file",
			o.Event, max(r.started, r.finished))
	case o.Event == Started:
		r.started = line
	case o.Event == Finished:
		r.finished = line
	}
	r.time, r.line = o.Time, line
	return nil
}
