package live

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
)

// newBenchRig has stile as it is shipped, and a lease that outlasts a busy machine.
func newBenchRig(b *testing.B) *rig {
	r := newRig(b)
	r.ship()
	r.run("sed -i 's/^leaseDuration:.*/leaseDuration: 60s/' values.yaml")
	return r
}

// BenchmarkControllerNodes has the controller, as it is shipped, update one group of nodes with an external updater.
// Run it with -benchtime 1x. Requests in its own name are those of the plan and the Leases.
func BenchmarkControllerNodes(b *testing.B) {
	for _, count := range []int{100, 1000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			r := newBenchRig(b)
			r.installChart()
			r.addPool("many", count, map[string]string{"pool": "many"})
			r.create(nodeGroup("many", "maxUnavailable: 20"))
			r.startReplicas(1)
			r.playUpdater()
			plan := r.store("nodes", "--to-kube-version "+r.minor())
			earlier := len(r.requests())
			b.ResetTimer()
			r.commenceAll(plan)
			r.awaitPlan("nodes", "Completed at")
			b.StopTimer()
			if behind := r.behind(); len(behind) > 0 {
				b.Fatalf("%d nodes are behind", len(behind))
			}
			all, byAccount := r.requests()[earlier:], 0
			for _, request := range all {
				if request.User == upgrader {
					byAccount++
				}
			}
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.Ready()[0].Process.Pid))
			r.must(err)
			peak, err := strconv.ParseFloat(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(status))[1], 64)
			r.must(err)
			b.ReportMetric(peak/1024, "peak-MiB")
			b.ReportMetric(float64(len(all))/float64(count), "requests/node")
			b.ReportMetric(float64(byAccount)/float64(count), "as-account/node")
		})
	}
}
