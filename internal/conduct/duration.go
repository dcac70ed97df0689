package conduct

import (
	"strings"
	"time"
)

// A Duration is written as Kubernetes writes one, without the zeros at its end.
type Duration time.Duration

func (d Duration) String() string {
	unit := time.Second
	if time.Duration(d).Abs() < 10*time.Second {
		unit = time.Millisecond
	}
	text := time.Duration(d).Round(unit).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}
