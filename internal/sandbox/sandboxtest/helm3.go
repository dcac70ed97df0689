package sandboxtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

const helm3Version = "3.19"

// Helm3 returns the path of Helm 3: helm3 in PATH, or else a copy that micromamba fetches once.
func Helm3(t testing.TB) string {
	t.Helper()
	if path, err := exec.LookPath("helm3"); err == nil {
		return path
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(cache, "stile", "sandbox", "helm-"+helm3Version)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	lock := flock.New(path + ".lock")
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(path); err == nil {
		return path
	}
	prefix := path + ".staging"
	defer os.RemoveAll(prefix)
	fetch := exec.CommandContext(t.Context(), "micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge",
		"kubernetes-helm="+helm3Version)
	fetch.Env = append(os.Environ(), "MAMBA_REGISTER_ENVS=false")
	if output, err := fetch.CombinedOutput(); err != nil {
		t.Fatalf("cannot fetch Helm 3; put it in PATH as helm3: %v: %s", err, output)
	}
	if err := os.Rename(filepath.Join(prefix, "bin", "helm"), path); err != nil {
		t.Fatal(err)
	}
	return path
}
