package conduct

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func sample(t *testing.T) []byte {
	text, err := os.ReadFile("../../testdata/compat/recordings/v1alpha1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestTheFirstFormatIsStillReadAndWritten(t *testing.T) {
	all, err := readAll(sample(t))
	if err != nil {
		t.Fatal(err)
	}
	if again := recorded(t, all); !bytes.Equal(again, sample(t)) {
		t.Errorf("written again:\n%s", again)
	}
	r := reportOf(judged(all, Limits{}))
	got := fmt.Sprint(r.Verdict, " ", inShort(r.Violations), " ", r.Violations[0].Reason, " ",
		r.Gaps[0].To.Sub(r.Gaps[0].From), r.Recordings[0].Skipped, r.Components[2].Times)
	if want := "failed degraded 2m-3m CrashLoopBackOff 1m0s [pods cannot be listed] [40m]"; got != want {
		t.Errorf("%s\nwant %s", got, want)
	}
}

func zipped(text []byte) []byte {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = writer.Write(text)
	_ = writer.Close()
	return buffer.Bytes()
}

func TestARecordingReadsTheSameHoweverItIsSaved(t *testing.T) {
	text := sample(t)
	want, _ := readAll(text)
	with := func(old, replacement string) []byte { return bytes.ReplaceAll(text, []byte(old), []byte(replacement)) }
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(with("\n", "\r\n"))
	for name, saved := range map[string][]byte{
		"CRLF": with("\n", "\r\n"), "CR": with("\n", "\r"), "BOMs": with(`{"time"`, "\ufeff{\"time\""), "UTF-16": wide,
		"gzip": zipped(text), "blank lines": with("\n", " \n\n\t"), "no last newline": bytes.TrimSpace(text),
		"offsets":          with(`Z"`, `+0000"`),
		"a space in times": with("01T10", "01 10"), "zeros after a crash": append(bytes.Clone(text), 0, 0),
	} {
		if got, err := readAll(saved); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %d observations", name, err, len(got))
		}
	}
	whole := zipped(text)
	if got, err := readAll(whole[:len(whole)-60]); err != nil || got[len(got)-1].Cause.Reason != "CutOff" {
		t.Errorf("a compressed file cut short: %v, %d observations", err, len(got))
	}
}

func TestAFaultNamesItsLineAndCause(t *testing.T) {
	const at = `{"time":"2026-03-01T10:00:00Z",`
	for line, want := range map[string]string{
		at + `"component":"a","degradd":true}`:                  `unknown key "degradd"; is it "degraded"?`,
		at + `"component":"a","colour":1}`:                      `unknown key "colour"; the keys are time,`,
		at + `"component":"a","degraded":true,"degraded":null}`: `the key "degraded" is given twice`,
		at + `"component":"a","available":"True"}`:              "available must be true or false",
		at + `"component":"a","version":1.10}`:                  "version must be text",
		at + `"component":"a","causes":[]}`:                     "causes must be an object",
		at + `"component":"a","node":"b"}`:                      "a line is about a component or a node",
		at + `"component":"a","event":"gone","degraded":true}`:  "a line has conditions or an event",
		at + `"node":"a","event":"drained"}`:                    "the event of a node is one of present,",
		at + `"version":"1"}`:                                   "the line names no component",
		at + `"event":"started"}`:                               `"started" comes after`,
		at + `"event":"gap"} x`:                                 "this is not JSON",
		at + `"event":"ga`:                                      "this line is cut short",
		at + "\"component\":\"\xe9\"}":                          "this is not UTF-8",
		`{"time":"2026-03-01T09:59:59Z","event":"gap"}`:         "out of order: 2026-03-01T09:59:59Z is before line 1's",
		`{"time":"2026-03-01T10:00:00","event":"gap"}`:          `time "2026-03-01T10:00:00" is not a time such as`,
		`{"event":"gap"}`:                                       `the key "time" is missing`,
		"time: now":                                             "this is no JSON object",
		strings.Repeat(" ", MaxLine):                            "longer than the limit",
	} {
		_, err := readAll([]byte(at + `"event":"started"}` + "\n" + line + "\n" + at + `"event":"finished"}`))
		if err == nil || !strings.HasPrefix(err.Error(), "r.jsonl:2: "+want) {
			t.Errorf("%.80s: %v", line, err)
		}
	}
	if _, err := readAll([]byte("\n")); err == nil || !strings.Contains(err.Error(), "no observation") {
		t.Errorf("an empty file: %v", err)
	}
}

func exceptionsIn(t *testing.T, text string) ([]Exception, error) {
	path := filepath.Join(t.TempDir(), "e.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadExceptions(path)
}

func TestAnExceptionHoldsThroughItsLastDay(t *testing.T) {
	exceptions, err := ReadExceptions("../../testdata/compat/recordings/exceptions-v1alpha1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for day, want := range map[time.Duration]string{0: "good 0 1 0", time.Second: "violated 1 1 0"} {
		now := time.Date(2026, 3, 31, 23, 59, 59, 0, time.UTC).Add(day)
		r := NewReport([]Upgrade{judged(story(t, "0 v1; 1m v1 sick; 2m v1"), Limits{}).Upgrade("")}, exceptions, now)
		got := fmt.Sprintf("%s %d %d %d", r.Verdict, len(r.Expired), len(r.Unused), r.Components[0].Compliant)
		if got != want {
			t.Errorf("%s: %s, want %s", now, got, want)
		}
	}
}

func TestAFaultyExceptionIsRefused(t *testing.T) {
	const whole = "- component: dns\n  rule: degraded\n  reason: r\n  ticket: 12\n  expiry: 2026-03-31\n"
	if got, err := exceptionsIn(t, whole); err != nil || got[0].Ticket != "12" {
		t.Errorf("a bare list: %v, %v", got, err)
	}
	for _, c := range [][3]string{
		{"degraded", "sick", `e.yaml:2: there is no rule "sick"`},
		{"  ticket: 12\n", "", "e.yaml:1: the exception has no ticket"},
		{"2026-03-31", "31/03/2026", "e.yaml:5: expiry"},
		{"expiry", "expires", "e.yaml:5: unknown key"},
	} {
		_, err := exceptionsIn(t, strings.Replace(whole, c[0], c[1], 1))
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: %v", c[1], err)
		}
	}
}

// endless is a recording of 200 components that flap and 1,000 nodes that reboot, made as it is read.
type endless struct {
	bytes.Buffer
	line, lines int
	peak        uint64
}

func (e *endless) Read(p []byte) (int, error) {
	for ; e.Len() < len(p) && e.line < e.lines; e.line++ {
		at, round := stampOf(epoch.Add(time.Duration(e.line)*time.Millisecond)), e.line/1000
		if e.line%5 == 0 {
			fmt.Fprintf(e, `{"time":%q,"node":"n%d","event":%q}`+"\n", at, e.line/5%1000, []Event{Rebooting, Ready}[round/5%2])
		} else {
			fmt.Fprintf(e, `{"time":%q,"component":"c%d","version":"%d","available":true,"progressing":%t,"degraded":%t}`+"\n",
				at, e.line%250, round/4, round%2 == 1, round%3 == 1)
		}
		if e.line%(e.lines/10) == e.lines/10-1 {
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			e.peak = max(e.peak, memory.HeapInuse)
		}
	}
	if e.Len() == 0 {
		return 0, io.EOF
	}
	return e.Buffer.Read(p)
}

func BenchmarkReplay(b *testing.B) {
	for _, lines := range []int{100_000, 1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			var recording *endless
			for b.Loop() {
				recording = &endless{lines: lines}
				if u, err := Replay(b.Context(), "", recording, NewJudge(Limits{})); err != nil || len(u.Components) != 200 {
					b.Fatal(len(u.Components), err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lines), "ns/line")
			b.ReportMetric(float64(recording.peak)/(1<<20), "peak-heap-MiB")
		})
	}
}
