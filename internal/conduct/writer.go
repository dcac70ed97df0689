package conduct

import (
	"encoding/json"
	"io"
	"time"
)

// A Writer writes a recording. Each line is written whole and at once, so that a kill loses none.
type Writer struct {
	encoder *json.Encoder
	last    time.Time
}

// NewWriter returns a Writer to w.
func NewWriter(w io.Writer) *Writer {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return &Writer{encoder: encoder}
}

// Write adds an observation. One that is older than the last takes its time, as it does in a Judge: clocks step back.
func (w *Writer) Write(o Observation) error {
	w.last = later(w.last, o.Time.Round(0))
	o.Time = w.last
	return w.encoder.Encode(lineOf(o))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
