// Package yamlfile reads the files that people save. It is the one place that knows about gzip, byte order marks,
// UTF-16, line endings and the limits on size, nesting and aliases.
package yamlfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// MaxSize is the most bytes that a file may have, after decompression.
const MaxSize = 64 << 20

// Read returns a file's content as Text does.
func Read(path string) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadFrom(path, file)
}

// ReadFrom returns a reader's content as Text does. The name is for errors.
func ReadFrom(name string, r io.Reader) ([]byte, error) {
	raw, err := ReadRaw(name, r)
	if err != nil {
		return nil, err
	}
	return Text(name, raw)
}

// Text turns a file's bytes into UTF-8 with LF line endings and no byte order mark. Line numbers are kept.
func Text(name string, raw []byte) ([]byte, error) {
	if bytes.HasPrefix(raw, gzipMagic) {
		unzipped, err := gzip.NewReader(bytes.NewReader(raw))
		if err != nil {
			return nil, readError(name, err)
		}
		if raw, err = ReadRaw(name, unzipped); err != nil {
			return nil, err
		}
	}
	if order, ok := UTF16Order(raw); ok {
		decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(raw)
		if err != nil {
			return nil, readError(name, err)
		}
		raw = decoded
	}
	text := bytes.TrimPrefix(raw, bom)
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), newline), []byte("\r"), newline)
	}
	// Files joined with cat keep their marks.
	if inner := []byte("\n\ufeff"); bytes.Contains(text, inner) {
		text = bytes.ReplaceAll(text, inner, newline)
	}
	if !utf8.Valid(text) {
		return nil, &Error{name, firstInvalidLine(text), "this is not UTF-8 or UTF-16 text; save the file as UTF-8"}
	}
	return text, nil
}

var (
	bom     = []byte("\ufeff")
	newline = []byte("\n")
)

// UTF16Order reports whether raw is UTF-16, by its byte order mark or, as YAML does, by the zero beside its
// first character.
func UTF16Order(raw []byte) (unicode.Endianness, bool) {
	switch {
	case len(raw) < 2:
	case raw[0] == 0xff && raw[1] == 0xfe, raw[0] != 0 && raw[1] == 0:
		return unicode.LittleEndian, true
	case raw[0] == 0xfe && raw[1] == 0xff, raw[0] == 0 && raw[1] != 0:
		return unicode.BigEndian, true
	}
	return unicode.BigEndian, false
}

func firstInvalidLine(text []byte) int {
	number := 1
	for line := range bytes.Lines(text) {
		if !utf8.Valid(line) {
			break
		}
		number++
	}
	return number
}

// ReadRaw returns a reader's bytes as they are, up to MaxSize.
func ReadRaw(name string, r io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, readError(name, err)
	}
	if len(raw) > MaxSize {
		return nil, &Error{File: name, Cause: fmt.Sprintf("larger than the limit of %d MiB", MaxSize>>20)}
	}
	return raw, nil
}

func readError(name string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return &Error{File: name, Cause: "the compressed file is cut short"}
	}
	return &Error{File: name, Cause: WithoutPath(err).Error()}
}
