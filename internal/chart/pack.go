package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
)

// Pack returns the chart as an archive that Unpack reads to the same digest.
func (c *Chart) Pack() ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, file := range c.files {
		header := &tar.Header{Name: "chart/" + file.Name, Mode: 0o644, Size: int64(len(file.Data))}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipped.Close())
	return packed.Bytes(), err
}

// Unpack reads an archive. Its errors name the origin.
func Unpack(origin string, packed []byte) (*Chart, error) { return fromArchive(origin, packed) }
