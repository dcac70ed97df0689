package manifest

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
)

func TestAStoredReleaseIsUnpackedUpToItsLimit(t *testing.T) {
	var mebibyte bytes.Buffer
	packer := gzip.NewWriter(&mebibyte)
	if _, err := packer.Write(make([]byte, 1<<20)); err != nil || packer.Close() != nil {
		t.Fatal("cannot compress")
	}
	// Streams that follow each other unpack as one.
	if text, err := UnpackRelease(bytes.Repeat(mebibyte.Bytes(), 128)); err != nil || len(text) != 128<<20 {
		t.Errorf("at the limit: %d bytes, %v", len(text), err)
	}
	_, err := UnpackRelease(bytes.Repeat(mebibyte.Bytes(), 10_000))
	if err == nil || !strings.Contains(err.Error(), "limit of 128 MiB") {
		t.Errorf("past the limit: %v", err)
	}
}
