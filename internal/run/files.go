package run

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"stile.dev/stile/api/v1alpha1"
)

// A Log is a file that each write is appended to, by itself, so that several processes can share it.
type Log string

func (l Log) Write(line []byte) (int, error) {
	file, err := create(string(l), os.O_APPEND)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(line)
	return n, errors.Join(err, file.Close())
}

// RecordingIn names a new recording of a plan's conduct in a folder.
func RecordingIn(dir string, plan *v1alpha1.UpdatePlan, now time.Time) string {
	return filepath.Join(dir, fmt.Sprintf("%s-%s.jsonl", plan.Name, now.UTC().Format("20060102T150405.000Z")))
}

// CreateRecording makes a recording's file, and its folder.
func CreateRecording(name string) (io.WriteCloser, error) { return create(name, os.O_TRUNC) }

func create(name string, how int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|how, 0o600)
}
