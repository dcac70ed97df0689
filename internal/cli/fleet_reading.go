package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/status/gather"
	"stile.dev/stile/internal/yamlfile"
)

// hubReadFlags are those of a command that reports on a hub, or on its saved objects.
type hubReadFlags struct {
	hubFlags
	output outputFlags
	files  []string
	now    string
}

func (f *hubReadFlags) addSaved(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "read saved objects from this `file`, or - for standard input")
	flags.StringVar(&f.now, "now", "", "with -f, the `time` to take as the present (default: the newest in the objects)")
}

// words returns the arguments that are no files: a shell turns -f *.yaml into one flag and many arguments.
func (f *hubReadFlags) words(arguments []string) (words []string) {
	for _, word := range arguments {
		if info, err := os.Stat(word); len(f.files) > 0 && err == nil && !info.IsDir() {
			f.files = append(f.files, word)
		} else {
			words = append(words, word)
		}
	}
	return words
}

// read returns the saved objects, or else the hub's.
func (f *hubReadFlags) read(cmd *cobra.Command) (*status.Hub, error) {
	if len(f.files) == 0 {
		if f.now != "" {
			return nil, errors.New("--now is for saved objects, with -f")
		}
		hub, _, err := f.live(cmd)
		return hub, err
	}
	files, err := f.readFiles(cmd)
	if err != nil {
		return nil, err
	}
	var plain []gather.File
	for _, file := range files {
		plain = append(plain, file.File)
	}
	now, err := timeFlag(f.now, cmp.Or(gather.Newest(plain), time.Now()))
	if err != nil {
		return nil, err
	}
	return status.NewHub(status.HubFacts{State: gather.LayOver(fleet.State{}, files), Saved: true}, now), nil
}

func (f *hubReadFlags) readFiles(cmd *cobra.Command) ([]gather.HubFile, error) {
	files := make([]gather.HubFile, len(f.files))
	for i, path := range f.files {
		err := withInput(cmd, path, func(name string, r io.Reader) error {
			text, err := yamlfile.ReadFrom(name, r)
			if err == nil {
				files[i], err = gather.ReadHubFile(name, text)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// timeFlag returns the time of --now, or another where that is not given.
func timeFlag(word string, now time.Time) (time.Time, error) {
	if word != "" && now.UnmarshalText([]byte(word)) != nil {
		return now, fmt.Errorf("--now: %q is not a time such as 2026-03-01T10:00:00Z", word)
	}
	return now, nil
}
