package live

import (
	"bytes"
	"encoding/pem"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/once"
	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
	"stile.dev/stile/test/internal/controllertest"
)

var (
	hubClusters = flag.Int("clusters", 1000, "how many clusters BenchmarkHub assesses")
	hubMoving   = flag.Int("moving", 5, "how many of each one's 50 components the release upgrades")
)

// BenchmarkHub has the controller, as it is shipped, look at and assess the Push clusters of a paused fleet, and then
// rest. Each is played by a server that repeats the answers of one real cluster. Run it with -benchtime 1x.
func BenchmarkHub(b *testing.B) {
	// An idle cluster is looked at every three minutes.
	const quiet = 200 * time.Second
	r := newBenchRig(b)
	model := newSite(b, sandboxtest.New(b, sandbox.Options{Workloads: true, Nodes: 3}))
	before, after := model.installPlatform(50, *hubMoving)
	parrot := newParrot(b, model.box.Config())
	r.installChart()
	r.create(`{apiVersion: stile.dev/v1alpha1, kind: Fleet, metadata: {name: all}, spec: {paused: true, waves: [{name: all}]}}`)
	r.create(before + "\n---\n" + after)
	r.run(`kubectl create namespace members
kubectl -n members create role kubeconfig --verb get --resource secrets
kubectl -n members create rolebinding kubeconfig --role kubeconfig --serviceaccount stile-system:stile`)
	r.must(r.api.Create(b.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "members", Name: "member"},
		Data:       map[string][]byte{"kubeconfig": parrot.kubeconfig},
	}))
	r.startReplicas(1)
	hub := r.Ready()[0]
	pid, peak := strconv.Itoa(hub.Process.Pid), new(atomic.Int64)
	go func() {
		for ; b.Context().Err() == nil; time.Sleep(200 * time.Millisecond) {
			peak.Store(max(peak.Load(), int64(resident(pid))))
		}
	}()
	renders := func(result string) float64 {
		found := regexp.MustCompile(`stile_renders_total\{result="` + result + `"\} (\S+)`).FindStringSubmatch(controllertest.Page(hub.Metrics, "/metrics"))
		if found == nil {
			b.Fatal("the controller has ended")
		}
		count, err := strconv.ParseFloat(found[1], 64)
		r.must(err)
		return count
	}

	r.assessClusters(0, 1)
	distinct, cpu := renders("done"), cpuOf(pid)
	b.ResetTimer()
	size := r.assessClusters(1, *hubClusters)
	b.StopTimer()
	each := float64(*hubClusters - 1)
	b.ReportMetric(1000*(cpuOf(pid)-cpu)/each, "cpu-ms/cluster")
	b.ReportMetric(float64(parrot.requests.Load())/(each+1), "requests/cluster")
	b.ReportMetric(float64(size)/1024, "KiB/cluster")
	b.ReportMetric(distinct, "distinct-renders")
	b.ReportMetric(renders("done"), "renders")
	b.ReportMetric(renders("shared"), "shared-renders")

	r.run("kubectl -n members get fleetclusters -o json > before.json")
	earlier, cpu, asked := len(r.requests()), cpuOf(pid), parrot.requests.Load()
	time.Sleep(quiet)
	writes, kinds := 0, map[string]int{}
	for _, request := range r.requests()[earlier:] {
		if !slices.Contains([]string{"get", "list", "watch"}, request.Verb) && request.Resource != "leases" {
			writes++
			kinds[request.Verb+" "+request.Resource]++
		}
	}
	b.ReportMetric(float64(writes), "idle-writes")
	b.ReportMetric((cpuOf(pid)-cpu)/quiet.Seconds(), "idle-cores")
	b.ReportMetric(float64(parrot.requests.Load()-asked)/(each+1), "idle-requests/cluster")
	b.ReportMetric(float64(peak.Load()>>20), "peak-MiB")
	if writes > 0 || renders("done") != distinct {
		// A benchmark that fails prints no metric.
		changes := r.run("kubectl -n members get fleetclusters -o json | diff -U2 before.json - | head -n 100")
		b.Errorf("writes while idle: %v; %v renders, of which %v are distinct; %d MiB\n%s", kinds, renders("done"), distinct,
			peak.Load()>>20, changes)
	}
}

// installPlatform installs so many charts of eight objects and a CRD. It returns a release of them, and a later one.
func (s *site) installPlatform(components, moving int) (before, after string) {
	var folders []string
	for i := range components {
		folders = append(folders, s.writeOperator(fmt.Sprint("operator", i))...)
	}
	repository := s.publish(folders...)
	release := func(version string, moved int) string {
		text := fmt.Sprintf("{apiVersion: stile.dev/v1alpha1, kind: PlatformRelease, metadata: {name: platform-%s}, "+
			"spec: {version: %[1]s, components: [", version)
		for i := range components {
			pin := "1.0.0"
			if i < moved {
				pin = "1.1.0"
			}
			text += fmt.Sprintf("{name: operator%d, namespace: operator%[1]d, repository: %q, version: %s},", i, repository, pin)
		}
		return text + "]}}"
	}
	for i := range components {
		s.run(fmt.Sprintf("helm install operator%d -n operator%[1]d --create-namespace ./operator%[1]d/1.0.0 "+
			"--set replicas=2 --disable-openapi-validation", i))
	}
	s.run("kubectl wait -A --for condition=Available deployments --all --timeout 5m")
	return release("1.0.0", 0), release("1.1.0", moving)
}

// assessClusters adds clusters up to a count, waits until each has answered and lacks only the go-ahead, and returns
// the size of one.
func (r *rig) assessClusters(from, count int) (size int) {
	var creating errgroup.Group
	creating.SetLimit(8)
	for i := from; i < count; i++ {
		creating.Go(func() error {
			return r.api.Create(r.Context(), &v1alpha1.FleetCluster{
				ObjectMeta: metav1.ObjectMeta{Namespace: "members", Name: fmt.Sprint("cluster-", i)},
				Spec: v1alpha1.FleetClusterSpec{
					Wave: "all", Mode: v1alpha1.Push, Kubeconfig: &v1alpha1.KubeconfigRef{SecretName: "member"},
				},
			})
		})
	}
	r.must(creating.Wait())
	for began := time.Now(); ; time.Sleep(time.Second + time.Duration(count)*15*time.Millisecond) {
		// A cluster can be assessed while the look that answers the hub's last question still waits in line.
		states := r.run(`kubectl -n members get fleetclusters -o json |
  jq -r '.items[].status | if .answered == .assignment.serial then .message else "It has yet to answer." end'`)
		if strings.Count(states, "which is paused") == count {
			return len(r.run("kubectl -n members get fleetcluster cluster-0 -o jsonpath='{@}'"))
		}
		if time.Since(began) > 2*time.Minute+time.Duration(count)*3*time.Second {
			r.Fatalf("not all are assessed:\n%.4000s", states)
		}
	}
}

// cpuOf returns the seconds of processor time that a process has had.
func cpuOf(pid string) float64 {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat") // one that has ended has had none
	const user, system, ticks = 13, 14, 100
	var seconds float64
	if fields := strings.Fields(string(stat)); len(fields) > system {
		for _, field := range fields[user : system+1] {
			count, _ := strconv.Atoi(field)
			seconds += float64(count) / ticks
		}
	}
	return seconds
}

// A parrot asks a real API server each question once, and gives that answer to all who ask it.
type parrot struct {
	kubeconfig []byte
	requests   atomic.Int64
	answers    once.Map[string, *httptest.ResponseRecorder]
}

func newParrot(t testing.TB, model *rest.Config) *parrot {
	p := &parrot{}
	upstream, err := rest.HTTPClientFor(model)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		p.requests.Add(1)
		body, _ := io.ReadAll(request.Body) // what is cut short is refused upstream
		question := fmt.Sprint(request.Method, request.URL, request.Header["Accept"], string(body))
		answer, err := p.answers.Do(request.Context(), question, func() (*httptest.ResponseRecorder, error) {
			forward, err := http.NewRequestWithContext(t.Context(), request.Method, model.Host+request.URL.RequestURI(), bytes.NewReader(body))
			if err != nil {
				return nil, err
			}
			forward.Header = http.Header{"Accept": request.Header["Accept"], "Content-Type": request.Header["Content-Type"]}
			response, err := upstream.Do(forward)
			if err != nil {
				return nil, err
			}
			defer response.Body.Close()
			answer := httptest.NewRecorder()
			answer.Header()["Content-Type"], answer.Code = response.Header["Content-Type"], response.StatusCode
			_, err = answer.Body.ReadFrom(response.Body)
			return answer, err
		})
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		w.Header()["Content-Type"] = answer.Header()["Content-Type"]
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes()) // whoever has hung up asks again
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	p.kubeconfig, err = clientcmd.Write(clientcmdapi.Config{
		CurrentContext: "member", Contexts: map[string]*clientcmdapi.Context{"member": {Cluster: "member", AuthInfo: "hub"}},
		Clusters:  map[string]*clientcmdapi.Cluster{"member": {Server: server.URL, CertificateAuthorityData: authority}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"hub": {Token: "anything"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}
