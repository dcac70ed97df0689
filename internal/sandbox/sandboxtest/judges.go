package sandboxtest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// judges are the programs that only tests run, with their packages on conda-forge.
var judges = map[string]string{"helmfile": "helmfile>=1", "shellcheck": "shellcheck", "tofu": "opentofu"}

var fetchJudges = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	root := cmp.Or(os.Getenv("STILE_CACHE"), filepath.Join(cache, "stile"))
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	prefix := filepath.Join(root, "test-tools")
	lock := flock.New(prefix + ".lock")
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return "", err
	}
	done := filepath.Join(prefix, "complete")
	if _, err := os.Stat(done); err == nil {
		return prefix, nil
	}
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	command := exec.Command("micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge")
	for _, name := range judges {
		command.Args = append(command.Args, name)
	}
	command.Env = append(os.Environ(), "MAMBA_REGISTER_ENVS=false")
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("micromamba: %w: %s", err, output)
	}
	return prefix, os.WriteFile(done, nil, 0o600)
})

// Judge returns the path of helmfile, shellcheck or tofu.
// With neither it nor micromamba installed, the test is skipped.
func Judge(t testing.TB, name string) string {
	t.Helper()
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		t.Skipf("install %s or micromamba to run this test", name)
	}
	prefix, err := fetchJudges()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(prefix, "bin", name)
}
