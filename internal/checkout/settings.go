package checkout

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
)

// settings are all that git is told about one repository, as files in its home.
type settings struct {
	home     string
	config   strings.Builder
	files    map[string][]byte
	programs []string
	// secrets are kept out of errors.
	secrets []string
}

var (
	address = regexp.MustCompile(`^(https?://|ssh://([A-Za-z0-9_][A-Za-z0-9._-]*@)?)[A-Za-z0-9\[][A-Za-z0-9._:\[\]-]*/[^?#\s\pC]+$`)
	// notInBranch is what git-check-ref-format forbids, and a leading dash.
	notInBranch = regexp.MustCompile(`^[-/.]|[\s\pC~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$|^(@|HEAD)$`)
)

func settle(git v1alpha1.GitRepository, secret map[string][]byte, home string) (*settings, error) {
	remote, err := url.Parse(git.URL)
	switch {
	case err != nil || !address.MatchString(git.URL):
		return nil, errors.New("the Git address must be https://HOST/PATH or ssh://USER@HOST/PATH, with no password")
	case notInBranch.MatchString(git.Branch):
		return nil, fmt.Errorf("%q cannot be the name of a branch", git.Branch)
	case !isOwnFolder(git.Folder):
		return nil, fmt.Errorf("the folder %q must lie in the repository, and be named from its top", git.Folder)
	}
	s := &settings{home: home, files: map[string][]byte{}, programs: []string{"git"}}
	s.set("user", "name", "stile")
	s.set("user", "email", "stile@localhost")
	s.set("core", "hooksPath", os.DevNull)
	s.set("gc", "auto", "0")
	s.set("maintenance", "auto", "false")
	s.set("protocol", "allow", "never")
	s.set(`protocol "`+remote.Scheme+`"`, "allow", "always")
	if remote.Scheme == "ssh" {
		return s, s.overSSH(secret)
	}
	return s, s.overHTTP(remote, secret)
}

func isOwnFolder(folder string) bool {
	return folder == "" || filepath.IsLocal(filepath.FromSlash(folder)) &&
		!slices.Contains(strings.Split(strings.ToLower(folder), "/"), ".git")
}

var configEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (s *settings) set(section, key, value string) {
	fmt.Fprintf(&s.config, "[%s]\n\t%s = \"%s\"\n", section, key, configEscapes.Replace(value))
}

// file returns where a file will be.
func (s *settings) file(name string, content []byte) string {
	s.files[name] = content
	return filepath.Join(s.home, name)
}

func (s *settings) write() error {
	s.files[".gitconfig"] = []byte(s.config.String())
	for name, content := range s.files {
		if err := os.WriteFile(filepath.Join(s.home, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
