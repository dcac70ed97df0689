package helm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"

	"stile.dev/stile/internal/act/helm/draft"
)

const endless = `{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}`

func TestCancellingStopsARender(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.aim(chartOf("1.0.0", endless))
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := w.upgrade(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestARenderEndsWithItsKilledParent(t *testing.T) {
	const asParent = "STILE_TEST_PARENT_KUBECONFIG"
	if kubeconfig := os.Getenv(asParent); kubeconfig != "" {
		config, _ := clientcmd.BuildConfigFromFlags("", kubeconfig)
		server, _ := serverOf(config)
		order := draft.Order{Name: "app", Chart: chartOf("1.0.0", endless).Load(t).Files(), Values: []byte("{}")}
		t.Fatal(draft.Make(t.Context(), server, order))
	}
	t.Parallel()
	w := newWorld(t)
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), asParent+"="+w.box.Kubeconfig())
	w.must(parent.Start())
	await := func(limit time.Duration, condition func() bool) error {
		return wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, limit, true,
			func(context.Context) (bool, error) { return condition(), nil })
	}
	// stat returns the fields of a process from its state on: the second is its parent, the twelfth its ticks.
	stat := func(path string) []string {
		text, _ := os.ReadFile(path)
		return strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
	}
	var child string
	w.must(await(longEnough, func() bool {
		all, _ := filepath.Glob("/proc/[0-9]*/stat")
		for _, child = range all {
			if fields := stat(child); len(fields) > 11 && fields[1] == fmt.Sprint(parent.Process.Pid) {
				ticks, _ := strconv.Atoi(fields[11])
				return ticks > 50
			}
		}
		return false
	}))
	w.must(parent.Process.Kill())
	_ = parent.Wait() // it was killed
	// The limit of a render is a minute.
	if err := await(30*time.Second, func() bool { return len(stat(child)) == 0 || stat(child)[0] == "Z" }); err != nil {
		t.Error("the render goes on")
	}
}
