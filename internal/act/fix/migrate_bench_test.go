package fix

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

var benchmarkSize = flag.Int("objects", 50_000, "how many objects BenchmarkMigration migrates, after a tenth as many")

// BenchmarkMigration backs up and migrates objects of 1 KiB, with a kill half way. Run it with -benchtime 1x.
func BenchmarkMigration(b *testing.B) {
	if order := (childOrder{}); json.Unmarshal([]byte(os.Getenv(orderVariable)), &order) == nil {
		migrateAsChild(b, order)
		return
	}
	for _, size := range []int{*benchmarkSize / 10, *benchmarkSize} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for range b.N {
				benchmarkMigration(b, size)
			}
		})
	}
}

func benchmarkMigration(b *testing.B, size int) {
	b.StopTimer()
	w := newWorld(b)
	definition := w.apply("helm", firings("v1alpha1", "v1"))
	sample := w.parse("{apiVersion: WORLD.example.org/v1alpha1, kind: Firing, metadata: {name: a}}")[0].
		With(strings.Repeat("x", 1<<10), "spec", "log")
	resource := w.resource(sample.Ref)
	var group errgroup.Group
	group.SetLimit(writesAtOnce)
	for i := range size {
		group.Go(func() error {
			object := &unstructured.Unstructured{Object: sample.With(fmt.Sprint("firing-", i), "metadata", "name").Body}
			_, err := resource.Create(b.Context(), object, metav1.CreateOptions{})
			return err
		})
	}
	w.must(group.Wait())

	order := childOrder{
		Kubeconfig: sandboxtest.SharedWithWorkloads(b).Kubeconfig(), Folder: b.TempDir(), CRD: definition.Name,
		Life: size / 2, Plan: w.job.Plan, Step: w.job.Step, Component: w.job.Component,
	}
	b.StartTimer()
	first := w.inChild(order)
	order.Life, order.Checkpoint = -1, first.Checkpoint
	second := w.inChild(order)
	b.StopTimer()
	repeated := first.Writes + second.Writes - int64(size)
	if !first.Killed || repeated < 0 || repeated > defaultPageSize {
		b.Errorf("killed: %t; %d objects were written again", first.Killed, repeated)
	}
	b.ReportMetric(float64(max(first.Peak, second.Peak))/(1<<20), "peak-MiB")
	b.ReportMetric(float64(repeated), "repeated-writes")
}

// inChild runs a migration in a process of its own, as the sandbox's etcd lives in this one.
func (w *world) inChild(order childOrder) (result childResult) {
	text, err := json.Marshal(order)
	w.must(err)
	child := exec.CommandContext(w.Context(), os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkMigration$", "-test.benchtime=1x")
	child.Env = append(os.Environ(), orderVariable+"="+string(text))
	if output, err := child.CombinedOutput(); err != nil {
		w.Fatalf("%v\n%s", err, output)
	}
	text, err = os.ReadFile(filepath.Join(order.Folder, "result"))
	w.must(errors.Join(err, json.Unmarshal(text, &result)))
	return result
}

const orderVariable = "STILE_TEST_MIGRATION"

type childOrder struct {
	Kubeconfig, Folder, CRD string
	Life                    int
	Plan                    *v1alpha1.UpdatePlan
	Step                    v1alpha1.Step
	Component               v1alpha1.Component
	Checkpoint              v1alpha1.Checkpoint
}

type childResult struct {
	Killed     bool
	Checkpoint v1alpha1.Checkpoint
	Writes     int64
	// Peak is the most memory that the Go runtime has held.
	Peak uint64
}

func migrateAsChild(b *testing.B, order childOrder) {
	pageSize = defaultPageSize
	job := act.Job{Plan: order.Plan, Step: order.Step, Component: order.Component, Checkpoint: order.Checkpoint}
	w := &world{TB: b, job: job, life: order.Life, means: act.Means{BackupDir: order.Folder}}
	var err error
	w.config, err = clientcmd.BuildConfigFromFlags("", order.Kubeconfig)
	w.must(err)
	var writes atomic.Int64
	w.intercept = func(request *http.Request) *http.Response {
		if writtenObject(request) != "" && request.Context().Err() == nil {
			writes.Add(1)
		}
		return nil
	}
	var result childResult
	for done := false; !done && !result.Killed; {
		outcome, err := w.pass(v1alpha1.Fix{MigrateObjects: &v1alpha1.MigrateObjects{CRD: order.CRD, Version: "v1"}})
		if done, result.Killed = outcome.Done, errors.Is(err, context.Canceled); !result.Killed && (err != nil || outcome.Waiting) {
			b.Fatal(outcome, err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	result.Checkpoint, result.Writes, result.Peak = w.job.Checkpoint, writes.Load(), memory.Sys
	text, err := json.Marshal(result)
	w.must(errors.Join(err, os.WriteFile(filepath.Join(order.Folder, "result"), text, 0o600)))
}
