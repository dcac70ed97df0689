package backup

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"stile.dev/stile/internal/component"
)

const draftPrefix = ".draft-"

// A writer makes a take in a hidden folder, which gets its name once it is whole and has been read back.
type writer struct {
	folder, draft string
	files         map[string]*lineFile
	objects       int
}

// A lineFile is being written, with one JSON value on each line.
type lineFile struct {
	file   *os.File
	buffer *bufio.Writer
	sum    hash.Hash
	lines  int
}

func newWriter(folder string) (*writer, error) {
	if err := makeFolder(folder); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), draftPrefix) { // a run was killed here
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
		}
	}
	if err != nil {
		return nil, err
	}
	draft, err := os.MkdirTemp(folder, draftPrefix)
	return &writer{folder: folder, draft: draft, files: map[string]*lineFile{}}, err
}

// makeFolder is os.MkdirAll that outlasts a power cut.
func makeFolder(folder string) error {
	parent := filepath.Dir(folder)
	if _, err := os.Stat(folder); !errors.Is(err, os.ErrNotExist) || parent == folder {
		return err
	}
	if err := makeFolder(parent); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return syncFolder(parent)
}

func syncFolder(folder string) error {
	if runtime.GOOS == "windows" { // it cannot, and journals names by itself
		return nil
	}
	file, err := os.Open(folder)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (w *writer) count() int { return w.objects }

func (w *writer) add(object component.Object, from origin) error {
	list := objectList
	if object.IsCRD() {
		list = crdList
	}
	w.objects++
	return errors.Join(w.line(list+bodiesExt, object.Body), w.line(list+originsExt, from))
}

func (w *writer) line(name string, value any) error {
	f := w.files[name]
	if f == nil {
		file, err := os.OpenFile(filepath.Join(w.draft, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		f = &lineFile{file: file, sum: sha256.New()}
		f.buffer = bufio.NewWriterSize(io.MultiWriter(file, f.sum), 64<<10)
		w.files[name] = f
	}
	f.lines++
	encoder := json.NewEncoder(f.buffer)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (f *lineFile) finish() error {
	return errors.Join(f.buffer.Flush(), f.file.Sync(), f.file.Close())
}

func (w *writer) commit(entry index) error {
	for _, list := range lists {
		if bodies, origins := w.files[list+bodiesExt], w.files[list+originsExt]; bodies != nil {
			if err := errors.Join(bodies.finish(), origins.finish()); err != nil {
				return err
			}
			entry.Lists[list] = listSums{
				Count:  bodies.lines,
				Bodies: hex.EncodeToString(bodies.sum.Sum(nil)), Origins: hex.EncodeToString(origins.sum.Sum(nil)),
			}
		}
	}
	if err := w.line(indexFile, entry); err != nil {
		return err
	}
	if err := errors.Join(w.files[indexFile].finish(), syncFolder(w.draft)); err != nil {
		return err
	}
	if _, err := readTake(w.draft); err != nil {
		return fmt.Errorf("the backup does not read back: %w", err)
	}
	numbers, err := takeNumbers(w.folder)
	if err != nil {
		return err
	}
	next := 1
	if len(numbers) > 0 {
		next = numbers[len(numbers)-1] + 1
	}
	if err := os.Rename(w.draft, filepath.Join(w.folder, takePrefix+strconv.Itoa(next))); err != nil {
		return err
	}
	return syncFolder(w.folder)
}

// discard removes a take that was not committed. What it cannot remove, the next writer does.
func (w *writer) discard() {
	for _, f := range w.files {
		_ = f.file.Close()
	}
	_ = os.RemoveAll(w.draft)
}
