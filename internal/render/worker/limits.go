package worker

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"time"
)

// Limits bound each task of a worker.
type Limits struct {
	// Time is processor time, so that a busy machine refuses no chart. Probes stop of their own accord at half of it.
	Time time.Duration
	// Memory and Output are in MiB.
	Memory, Output int
}

// DefaultLimits are many times what the largest public charts need.
var DefaultLimits = Limits{Time: 10 * time.Second, Memory: 1024, Output: 32}

const limitsFormat = "%d,%d,%d"

// The exit codes by which a worker says which limit it met.
const (
	exitTime = 70 + iota
	exitMemory
)

func (l Limits) tune() {
	debug.SetGCPercent(200)
	debug.SetMemoryLimit(int64(l.Memory) << 20 * 3 / 4)
	debug.SetMaxStack(l.Memory << 20 / 4)
}

// Enforce holds this whole process to the limits of time and memory. It is for a child that has one task.
func (l Limits) Enforce() {
	l.tune()
	(&watchdog{Limits: l}).watch()
}

// Passed returns the limit that ended a process, if one did, given what it wrote to stderr.
func (l Limits) Passed(end *os.ProcessState, said string) error {
	switch code := end.ExitCode(); {
	case code == exitTime:
		return l.timeError()
	case code == exitMemory, strings.Contains(said, "out of memory"), strings.Contains(said, "stack overflow"):
		return l.memoryError()
	}
	return nil
}

// A watchdog ends the process when a task passes a limit.
type watchdog struct {
	Limits
	// started is the processor time at which the task began.
	started atomic.Int64
}

// watch guards one task, until the function that it returns is called.
func (w *watchdog) watch() (stop func()) {
	w.started.Store(int64(processorTime()))
	done := make(chan struct{})
	go func() {
		ticker := time.NewTicker(20 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				w.check()
			}
		}
	}()
	return func() { close(done) }
}

func (w *watchdog) check() {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	if samples[0].Value.Uint64()-samples[1].Value.Uint64() > uint64(w.Memory)<<20 {
		os.Exit(exitMemory)
	}
	if w.spent() > w.Time {
		os.Exit(exitTime)
	}
}

func (w *watchdog) spent() time.Duration { return processorTime() - time.Duration(w.started.Load()) }

// late reports whether it is time to stop probing.
func (w *watchdog) late() bool { return w.spent() > w.Time/2 }

func (l Limits) timeError() error {
	return fmt.Errorf("rendering takes longer than the limit of %s; does a template never end?", l.Time)
}

func (l Limits) memoryError() error {
	return fmt.Errorf("rendering takes more memory than the limit of %d MiB", l.Memory)
}

func (l Limits) outputError() error {
	return fmt.Errorf("the templates print more than the limit of %d MiB", l.Output)
}
