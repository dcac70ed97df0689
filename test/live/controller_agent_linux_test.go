package live

import (
	"fmt"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/test/internal/controllertest"
)

func (r *rig) hubSecret() map[string][]byte {
	var secret corev1.Secret
	r.must(r.api.Get(r.Context(), client.ObjectKey{Namespace: ownapi.Namespace, Name: "stile-hub"}, &secret))
	return secret.Data
}

// agentWorks has the cluster be its own hub, which the agent reaches through a relay.
func (r *rig) agentWorks() {
	r.app("vane")
	trusted := r.serve("vane")
	r.create(fleetOf("all", "waves: [{name: w}]") + fleetCluster("SITE", "home", "wave: w, mode: Pull, plans: {settle: 0s}"))
	r.admitAgent("home")
	r.run("helm upgrade stile ./stile -n stile-system -f values.yaml --force-conflicts " +
		"--set 'agent.cluster=home,agent.trustedRepositories={" + trusted + "}'")
	r.TakeArguments(r, r.box)
	signal(r.Ready(), syscall.SIGTERM)
	awaitLog := func(text string) {
		r.Helper()
		r.await(text, func() bool { return strings.Contains(r.run("tail -n 100 controller.log"), text) })
	}
	awaitLog("which stile fleet join makes")

	hub := controllertest.NewRelay(r, func() string { return strings.TrimPrefix(r.box.Config().Host, "https://") })
	join := func(token string) {
		r.write("hub.yaml", fmt.Sprintf(`
clusters: [{name: hub, cluster: {server: "https://%s", certificate-authority-data: %s}}]
users: [{name: hub, user: {token: %s}}]
contexts: [{name: hub, context: {cluster: hub, user: hub, namespace: SITE}}]
current-context: hub`, hub.Address, r.run("kubectl config view --raw -o jsonpath='{..certificate-authority-data}'"), token))
		r.run(`kubectl -n stile-system create secret generic stile-hub --from-file kubeconfig=hub.yaml --dry-run=client -o yaml |
kubectl apply --server-side --force-conflicts -f -`)
	}
	join(r.run("kubectl -n SITE create token stile-agent --audience elsewhere"))
	awaitLog("has expired or was revoked: run stile fleet join")
	join(r.run("kubectl -n SITE create token stile-agent --duration 48h"))
	r.await("a token for a day", func() bool {
		config, err := kube.FromKubeconfig(r.hubSecret()["kubeconfig"])
		r.must(err)
		return kube.ClaimsOf(config.BearerToken).Life == 24*time.Hour
	})

	pin := "components: [{name: vane, namespace: SITE, repository: %q, version: 1.1.0}]"
	r.create(platformRelease("2.0.0", fmt.Sprintf(pin, strings.Replace(trusted, "http:", "oci:", 1))))
	r.await("the other repository to be refused", func() bool {
		return strings.Contains(r.fleetCluster("home").Status.Message, "the agent does not trust oci://")
	})

	// The agent dies in the middle of the step, and the one that takes over has never heard from the hub.
	r.trip(func(w write) bool { return w.Resource == "deployments" }, func() {
		hub.Cut()
		r.killTheLeader(r.Context())
	})
	r.create(platformRelease("3.0.0", fmt.Sprintf(pin, trusted)))
	r.awaitPlan("home-3.0.0", "Completed at")
	if status := r.fleetCluster("home").Status; !status.Attempt.Underway() {
		r.Errorf("the hub has heard of it: %+v", status)
	}
	hub.Mend()
	r.await("the hub to hear of it", func() bool { return r.fleetCluster("home").Status.Version == "3.0.0" })
	r.await("the order to be forgotten", func() bool { return r.hubSecret()["attempt"] == nil })
	r.expectIn(r.run("helm list -n SITE"), "vane-1.1.0")
	r.run("kubectl delete fleetclusters,fleets,platformreleases --all -A; kubectl -n stile-system delete secret stile-hub")
	r.await("both replicas", func() bool { return len(r.Ready()) == 2 })
}
