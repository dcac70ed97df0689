package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	kubectl           = "kubectl"
	helm              = "helm"
)

// The versions that are fetched. Programs that are already installed are used whatever their version.
const (
	kubernetesVersion = "1.34.3"
	helmVersion       = "4.2.0"
)

// Programs is a set of programs that were found in one place, so that their versions match.
type Programs struct {
	// Origin names the place: "KUBEBUILDER_ASSETS", "PATH", "stile's cache", "micromamba" or "a download".
	Origin string
	paths  map[string]string
}

// Tool returns the path of kubectl, helm or a program of the control plane, and fetches it if need be.
func Tool(ctx context.Context, name string) (string, error) {
	programs, err := finder{progress: func(string) {}, sites: projectSites}.find(ctx, name)
	return programs.paths[name], err
}

// KubernetesVersion returns the version that a sandbox with these options would run, without starting one.
func KubernetesVersion(ctx context.Context, options Options) (string, error) {
	programs, err := options.programs(ctx)
	if err != nil {
		return "", err
	}
	output, err := exec.CommandContext(ctx, programs.paths[apiServer], "--version").Output()
	if err != nil {
		return "", fmt.Errorf("running %s: %w", programs.paths[apiServer], err)
	}
	return strings.TrimPrefix(strings.TrimSpace(string(output)), "Kubernetes "), nil
}

func (o Options) programs(ctx context.Context) (Programs, error) {
	names := []string{apiServer}
	if o.Workloads {
		names = append(names, controllerManager, scheduler)
	}
	return finder{offline: o.Offline, progress: o.report, sites: projectSites}.find(ctx, names...)
}

type finder struct {
	offline  bool
	progress func(string)
	sites    sites
}

func (f finder) find(ctx context.Context, names ...string) (Programs, error) {
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		if paths, ok := lookIn(assets, names); ok {
			return Programs{Origin: "KUBEBUILDER_ASSETS", paths: paths}, nil
		}
	}
	if paths, ok := lookIn("", names); ok {
		return Programs{Origin: "PATH", paths: paths}, nil
	}
	programs, err := f.cached(ctx, names)
	if err != nil {
		return Programs{}, fmt.Errorf("cannot find or fetch %s: %w\nInstall them in PATH, or in a folder that "+
			"KUBEBUILDER_ASSETS names; conda-forge has them as %s", strings.Join(names, ", "), err,
			strings.Join(condaPackages(names), " "))
	}
	return programs, nil
}

// cached returns programs from the cache, which it fills first if it must. Of several processes, one fetches.
func (f finder) cached(ctx context.Context, names []string) (Programs, error) {
	root, err := cacheRoot()
	if err != nil {
		return Programs{}, err
	}
	cache := filepath.Join(root, "sandbox",
		fmt.Sprintf("kubernetes-%s-helm-%s-%s-%s", kubernetesVersion, helmVersion, runtime.GOOS, runtime.GOARCH))
	if paths, ok := lookIn(cache, names); ok {
		return Programs{Origin: "stile's cache", paths: paths}, nil
	}
	if f.offline {
		return Programs{}, errors.New("--offline forbids fetching")
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return Programs{}, err
	}
	lock := flock.New(filepath.Join(cache, "lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return Programs{}, err
	}
	if paths, ok := lookIn(cache, names); ok {
		return Programs{Origin: "stile's cache", paths: paths}, nil
	}
	return f.fetch(ctx, cache, names)
}

func cacheRoot() (string, error) {
	if root := os.Getenv("STILE_CACHE"); root != "" {
		return root, nil
	}
	root, err := os.UserCacheDir()
	return filepath.Join(root, "stile"), err
}

// fetch gets programs into a staging folder and then moves them to the cache, where none is ever seen half written.
func (f finder) fetch(ctx context.Context, cache string, names []string) (Programs, error) {
	staging := filepath.Join(cache, "staging")
	if err := os.RemoveAll(staging); err != nil {
		return Programs{}, err
	}
	defer os.RemoveAll(staging)
	// Whoever has micromamba has chosen where programs come from, so its failure is no cause to go elsewhere.
	origin, install := "a download", f.sites.download
	if _, err := exec.LookPath("micromamba"); err == nil && runtime.GOOS != "windows" {
		origin, install = "micromamba", installWithMicromamba
	}
	f.progress("Fetching " + strings.Join(names, ", ") + " by " + origin + ", once")
	if err := install(ctx, staging, names); err != nil {
		return Programs{}, err
	}
	for _, name := range []string{apiServer, controllerManager, scheduler, kubectl, helm} {
		staged, ok := lookIn(filepath.Join(staging, "bin"), []string{name})
		if _, cached := lookIn(cache, []string{name}); cached || !ok {
			continue
		}
		if err := os.Rename(staged[name], filepath.Join(cache, filepath.Base(staged[name]))); err != nil {
			return Programs{}, err
		}
	}
	paths, ok := lookIn(cache, names)
	if !ok {
		return Programs{}, fmt.Errorf("%s does not provide them all for %s/%s", origin, runtime.GOOS, runtime.GOARCH)
	}
	return Programs{Origin: origin, paths: paths}, nil
}

// lookIn finds all of the programs in a folder, or in PATH if the folder is empty.
func lookIn(dir string, names []string) (map[string]string, bool) {
	paths := map[string]string{}
	for _, name := range names {
		path := name
		if dir != "" {
			path = dir + string(filepath.Separator) + name
		}
		path, err := exec.LookPath(path)
		if err == nil {
			paths[name], err = filepath.Abs(path)
		}
		if err != nil {
			return nil, false
		}
	}
	return paths, true
}
