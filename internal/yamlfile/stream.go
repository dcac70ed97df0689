package yamlfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
)

// Lines scans a file of any size line by line, each of at most so many bytes, and reads it as Text does. The name is
// for errors. A compressed file that is cut short ends in io.ErrUnexpectedEOF, after what could be read.
func Lines(name string, r io.Reader, longest int) (*bufio.Scanner, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(2)
	if err != nil && len(head) == 0 && !errors.Is(err, io.EOF) {
		return nil, readError(name, err)
	}
	if bytes.Equal(head, gzipMagic) {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, readError(name, err)
		}
		buffered = bufio.NewReader(unzipped)
		// A fault comes again with the first line.
		head, _ = buffered.Peek(2)
	}
	r = buffered
	if order, ok := UTF16Order(head); ok {
		r = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(r)
	}
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, min(longest, 64<<10)), longest)
	scanner.Split(scanLine)
	return scanner, nil
}

func scanLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		advance, end = len(data), len(data)
	case end < 0, data[end] == '\r' && end == len(data)-1 && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		advance = end + 2
	default:
		advance = end + 1
	}
	return advance, bytes.TrimPrefix(data[:end], bom), nil
}

// Open opens a file for Lines.
func Open(path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, readError(path, err)
	}
	return file, nil
}

var gzipMagic = []byte{0x1f, 0x8b}
