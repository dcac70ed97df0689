package manifest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

// maxReleaseSize bounds a release once unpacked. The largest public charts come to a tenth of it.
const maxReleaseSize = 128 << 20

// ErrDamaged is all that is said of a stored release that cannot be read, since a decoder's words could quote its values.
var ErrDamaged = errors.New("it is not in Helm's format")

// UnpackRelease returns the JSON of a stored release, which Helm may have compressed.
func UnpackRelease(packed []byte) ([]byte, error) {
	text := packed
	if unzipped, err := gzip.NewReader(bytes.NewReader(packed)); err == nil {
		if text, err = io.ReadAll(io.LimitReader(unzipped, maxReleaseSize+1)); err != nil {
			return nil, ErrDamaged
		}
	}
	if len(text) > maxReleaseSize {
		return nil, fmt.Errorf("it unpacks to more than the limit of %d MiB", maxReleaseSize>>20)
	}
	return text, nil
}
