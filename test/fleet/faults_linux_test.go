package fleet

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/test/internal/controllertest"
)

// kill ends a controller with no warning. Another takes its place once the lease has run out.
func (r *rig) kill(pods *controllertest.Pods) {
	r.Helper()
	var leader *controllertest.Replica
	r.await("a leader to kill", func() bool {
		leader = pods.Leader()
		return leader != nil
	})
	r.must(leader.Process.Kill())
}

// awaitPod returns the running pod of a version of the chart.
func (r *rig) awaitPod(name, version string) (pod string) {
	r.Helper()
	r.await(fmt.Sprintf("a pod of %s in %s", version, name), func() bool {
		pods, err := r.clientOf(name).CoreV1().Pods(namespace).List(r.Context(), metav1.ListOptions{})
		r.must(err)
		i := slices.IndexFunc(pods.Items, func(p corev1.Pod) bool {
			return strings.HasSuffix(p.Spec.Containers[0].Image, ":"+version) && p.Status.Phase == corev1.PodRunning
		})
		if i >= 0 {
			pod = pods.Items[i].Name
		}
		return i >= 0
	})
	return pod
}

// setReady plays the readiness probe of the pod of 1.1.0.
func (r *rig) setReady(name string, ready corev1.ConditionStatus) {
	r.Helper()
	patch := fmt.Sprintf(`{"status": {"conditions": [{"type": "Ready", "status": %[1]q}, {"type": "ContainersReady", "status": %[1]q}]}}`, ready)
	_, err := r.clientOf(name).CoreV1().Pods(namespace).Patch(r.Context(), r.awaitPod(name, "1.1.0"),
		types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
	r.must(err)
}

// expireToken has the cluster push refuse the hub's token. No token expires in less than ten minutes, so its account is
// deleted, to which the API server gives the same answer.
func (r *rig) expireToken() {
	r.Helper()
	r.run(`kubectl -n stile-cluster-push get secret stile-push-kubeconfig -o go-template='{{.data.kubeconfig | base64decode}}' >login
kubectl --context push -n stile-system delete serviceaccount stile-hub
while kubectl --kubeconfig login get namespace kube-system; do sleep 1; done`, "You must be logged in")
}
