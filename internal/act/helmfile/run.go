package helmfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/act/helm"
	"stile.dev/stile/internal/act/owner"
	"stile.dev/stile/internal/act/pin"
	"stile.dev/stile/internal/component"
)

// A workplace is a private folder for one step's runs of helmfile.
type workplace struct {
	dir string
}

// withRelease makes a pass once no helmfile of an earlier run is at work, and what it left pending is unlocked.
func withRelease(ctx context.Context, job *act.Job, pass func(*workplace) (act.Outcome, error)) (act.Outcome, error) {
	if !job.Local {
		return pass(nil)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return act.Outcome{}, err
	}
	w := &workplace{dir: filepath.Join(cache, "stile", "helmfile", owner.Token(job, job.Step.ID))}
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return act.Outcome{}, err
	}
	probe := flock.New(w.lockFile())
	switch free, err := probe.TryLock(); {
	case err != nil:
		return act.Outcome{}, err
	case !free:
		return act.Working("the helmfile of an earlier run is still at work: it holds %s", w.lockFile()), nil
	}
	defer func() { _ = os.RemoveAll(w.dir) }() // a later run removes what is left
	// Once helmfile has ended well, a pending revision is someone else's.
	mayBeOurs := owner.HasAsked(job, owner.Upgrading) && job.Checkpoint.Reached != v1alpha1.Applied
	if err = probe.Unlock(); err == nil && mayBeOurs {
		err = helm.Unlock(ctx, job)
	}
	if err != nil {
		return act.Outcome{}, err
	}
	return pass(w)
}

func (w *workplace) lockFile() string { return filepath.Join(w.dir, "lock") }

// sync runs helmfile. With a failure it returns helmfile's last words, which may hold secrets.
func (w *workplace) sync(ctx context.Context, job *act.Job, c pin.Declaration) (string, error) {
	kubeconfig := filepath.Join(w.dir, "kubeconfig")
	if err := writeKubeconfig(kubeconfig, job.Config, cmp.Or(c.Custody.Destination, "stile")); err != nil {
		return "", err
	}
	file, environment := entry(c.Root, c.Entry)
	command := exec.CommandContext(ctx, "helmfile", "--file="+file, "--environment="+environment, "--no-color",
		"--selector="+selector(c.Component, c.Namesakes), "sync")
	command.Dir = filepath.Dir(file)
	// These would send it to another cluster or namespace than the plan's.
	command.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HELM_KUBE") || strings.HasPrefix(variable, "HELMFILE_KUBE_CONTEXT=") ||
			strings.HasPrefix(variable, "HELMFILE_NAMESPACE=") || strings.HasPrefix(variable, "HELM_NAMESPACE=")
	}), "KUBECONFIG="+kubeconfig)
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, 10*time.Second
	release, err := hold(command, w.lockFile())
	if err != nil {
		return "", err
	}
	defer release()
	// A daemon that a hook has started, such as gpg-agent, may keep the output open.
	if err = command.Run(); err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return "", nil
	}
	return lastWords(output.String()), err
}

// entry splits a component's entry point into the helmfile and its environment.
func entry(root, name string) (file, environment string) {
	file = filepath.Join(root, filepath.FromSlash(name))
	if _, err := os.Stat(file); err == nil {
		return file, "default"
	}
	return filepath.Dir(file), path.Base(name)
}

// selector chooses one release. One that names no namespace has none among its labels, so there the namespaces of its
// namesakes are ruled out.
func selector(c component.Component, namesakes []string) string {
	if c.Namespace != "default" {
		return "name=" + c.Name + ",namespace=" + c.Namespace
	}
	return strings.Join(append([]string{"name=" + c.Name}, namesakes...), ",namespace!=")
}

// lastWords returns the cause among helmfile's report of a failed command, which lists all its arguments first.
func lastWords(output string) string {
	if i := strings.LastIndex(output, "STDERR:"); i >= 0 {
		output, _, _ = strings.Cut(output[i+len("STDERR:"):], "COMBINED OUTPUT:")
		// Helm's warnings come before its error.
		return output[strings.LastIndex(output, "\n  Error: ")+1:]
	}
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(0, len(lines)-3):], "\n")
}
