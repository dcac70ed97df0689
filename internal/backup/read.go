package backup

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"stile.dev/stile/api/v1alpha1"
)

// A take is what one pass saved, and its files are as they were written.
type take struct {
	index
	folder string
}

func takeNumbers(folder string) (numbers []int, err error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if digits, isTake := strings.CutPrefix(entry.Name(), takePrefix); isTake {
			if number, err := strconv.Atoi(digits); err == nil {
				numbers = append(numbers, number)
			}
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// readTakes returns a backup's good takes, the oldest first, and what is wrong with each of the others.
func readTakes(folder string) (good []take, faults []error, err error) {
	numbers, err := takeNumbers(folder)
	for _, number := range numbers {
		if t, fault := readTake(filepath.Join(folder, takePrefix+strconv.Itoa(number))); fault != nil {
			faults = append(faults, fault)
		} else {
			good = append(good, t)
		}
	}
	return good, faults, err
}

func readTake(folder string) (take, error) {
	t, path := take{folder: folder}, filepath.Join(folder, indexFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return t, err
	}
	if json.Unmarshal(text, &t.index) != nil || t.Kind != kindOfIndex || t.Lists == nil {
		return t, fmt.Errorf("%s is not the index of a backup", path)
	}
	if t.APIVersion != v1alpha1.GroupVersion.String() {
		return t, fmt.Errorf("%s is a %s backup, which this version of stile cannot read", path, t.APIVersion)
	}
	for _, list := range lists {
		if sums, has := t.Lists[list]; has && err == nil {
			err = errors.Join(t.verify(list+bodiesExt, sums.Bodies), t.verify(list+originsExt, sums.Origins))
		}
	}
	return t, err
}

func (t take) verify(name, want string) error {
	file, err := os.Open(filepath.Join(t.folder, name))
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != want {
		return fmt.Errorf("%s is not as it was written", file.Name())
	}
	return nil
}

// A saved object has its body still as JSON, since not every reader needs it.
type saved struct {
	origin
	body []byte
}

func (s saved) decode() (body map[string]any, err error) {
	err = kubejson.Unmarshal(s.body, &body)
	return body, err
}

// each visits the objects of one of the take's lists, and holds one at a time.
func (t take) each(list string, visit func(saved) error) error {
	if t.Lists[list].Count == 0 {
		return nil
	}
	var readers [2]*bufio.Reader
	for i, ext := range []string{bodiesExt, originsExt} {
		file, err := os.Open(filepath.Join(t.folder, list+ext))
		if err != nil {
			return err
		}
		defer file.Close()
		readers[i] = bufio.NewReader(file)
	}
	for line := range t.Lists[list].Count {
		body, bodyErr := readers[0].ReadBytes('\n')
		from, fromErr := readers[1].ReadBytes('\n')
		object := saved{body: body}
		if err := errors.Join(bodyErr, fromErr, json.Unmarshal(from, &object.origin)); err != nil {
			return fmt.Errorf("%s, line %d: %w", filepath.Join(t.folder, list+originsExt), line+1, err)
		}
		if err := visit(object); err != nil {
			return err
		}
	}
	return nil
}

// holdings has a hash of each saved object's resourceVersion, by a hash of its UID.
type holdings map[uint64]uint64

var hashSeed = maphash.MakeSeed()

func holdingsOf(takes []take) (holdings, error) {
	held := holdings{}
	for _, t := range takes {
		for _, list := range lists {
			if err := t.each(list, func(object saved) error {
				held[object.identity()] = maphash.String(hashSeed, object.ResourceVersion)
				return nil
			}); err != nil {
				return nil, err
			}
		}
	}
	return held, nil
}

// identity takes in the name too, since the objects of some aggregated APIs have no UID.
func (o origin) identity() uint64 {
	return maphash.Comparable(hashSeed, [...]string{o.UID, o.Kind, o.Namespace, o.Name})
}

// has reports whether there is some copy of an object, and whether the newest is the object as it is now.
func (h holdings) has(live origin) (some, current bool) {
	version, some := h[live.identity()]
	return some, some && version == maphash.String(hashSeed, live.ResourceVersion)
}
