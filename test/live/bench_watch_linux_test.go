package live

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"stile.dev/stile/internal/sandbox"
)

// Two of the components are DaemonSets, and the rest Deployments of two pods, which all roll while they are watched.
// A minute of quiet follows, in which a poller would show itself too.
func BenchmarkWatch(b *testing.B) {
	const components, daemonSets, nodes = 200, 2, 1000
	s := newBenchWith(b, sandbox.Options{Workloads: true, Nodes: nodes, AuditLog: true})
	for i := range components {
		kind, replicas := "Deployment", "replicas: 2,"
		if i < daemonSets {
			kind, replicas = "DaemonSet", ""
		}
		s.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: app%d}, spec: {%s
  selector: {matchLabels: {app: app%[2]d}},
  template: {metadata: {labels: {app: app%[2]d}}, spec: {containers: [{name: main, image: "app:1"}]}}}}`,
			kind, i, replicas))
	}
	watcher, err := s.box.KubeconfigFor("watcher")
	s.must(err)
	s.run("kubectl create clusterrolebinding watcher --clusterrole=cluster-admin --user=watcher\n" +
		"kubectl rollout status -n SITE daemonsets,deployments")
	// Its first and last requests mark the upgrade in the audit log.
	s.write("upgrade.sh", `kubectl get configmap upgrade-begins --ignore-not-found
kubectl rollout restart -n SITE deployments
kubectl rollout status -n SITE deployments
sleep 60
kubectl get configmap upgrade-ends --ignore-not-found`)
	peak := 0
	for b.Loop() {
		// The peak is that of stile alone, without its command. A violation or a gap would fail the script.
		output := s.run(`stile watch -o json --record recording --kubeconfig ` + watcher + ` -- sh -e upgrade.sh 2>log &
while grep VmHWM /proc/$!/status >sample 2>/dev/null; do mv sample peak; sleep 0.05; done
wait $!
cat peak`)
		var kilobytes int
		_, err := fmt.Sscanf(output[strings.LastIndex(output, "VmHWM"):], "VmHWM: %d", &kilobytes)
		s.must(err)
		peak = max(peak, kilobytes>>10)
		s.run("grep '^Watching 200 components on 1,*000 nodes' log")
	}
	during, all := s.requestsOf("watcher")
	if during > 0 {
		b.Errorf("it made %d requests other than watches during the upgrade", during)
	}
	b.ReportMetric(float64(peak), "MiB")
	b.ReportMetric(float64(during), "polls")
	b.ReportMetric(float64(all)/float64(b.N), "requests")
	b.ReportMetric(0, "ns/op")
}

// requestsOf counts a user's requests: those other than watches between the upgrade's marks, and all.
func (s *site) requestsOf(user string) (during, all int) {
	log, err := os.Open(s.box.AuditLog())
	s.must(err)
	defer log.Close()
	upgrading := false
	for lines := bufio.NewScanner(log); lines.Scan(); {
		var event struct {
			Verb, Stage string
			User        struct{ Username string }
			ObjectRef   struct{ Name string }
		}
		if json.Unmarshal(lines.Bytes(), &event) != nil { // the last line may be cut short
			continue
		}
		if mark, is := strings.CutPrefix(event.ObjectRef.Name, "upgrade-"); is {
			upgrading = mark == "begins"
		}
		if isWatch := event.Verb == "watch"; event.User.Username == user && isWatch == (event.Stage == "ResponseStarted") {
			if all++; upgrading && !isWatch {
				during++
			}
		}
	}
	return during, all
}
