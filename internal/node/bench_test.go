package node

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// BenchmarkUpdate updates a group by an external updater, 20 nodes at a time, and counts the step's requests. The heap
// is what closing the step frees.
func BenchmarkUpdate(b *testing.B) {
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size, "-nodes"), func(b *testing.B) {
			for range b.N {
				b.StopTimer()
				s := siteIn(b, sandboxtest.New(b, sandbox.Options{}))
				s.pool("a", size, 20, external)
				s.plan()
				b.StartTimer()
				for !s.pass() {
					if s.outcome.Again == 0 {
						s.outcome.Again = time.Second / 4
					}
					time.Sleep(s.outcome.Again)
				}
				b.StopTimer()
				s.expectEachUpdatedOnce(size)
				if out := s.MostOut("a"); out > 20 {
					b.Errorf("%d nodes were out at once", out)
				}
				held := heap()
				s.takeOver()
				b.ReportMetric((held-heap())/(1<<20), "heap-MiB")
				b.ReportMetric(float64(s.requests.All.Load())/float64(size), "requests/node")
				b.ReportMetric(float64(s.requests.Sweeps.Load()), "full-lists")
				b.ReportMetric(float64(s.saves), "checkpoints")
			}
		})
	}
}

func heap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools are emptied over two cycles
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
