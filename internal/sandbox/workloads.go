package sandbox

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/internal/sandbox/nodes"
)

// controllers leaves out the one that watches for silent nodes, so simulated nodes need no heartbeat, and those that
// would start work of their own accord, such as CronJobs.
var controllers = []string{
	"clusterrole-aggregation", "daemonset", "deployment", "disruption", "endpoint", "endpointslice", "garbagecollector",
	"job", "namespace", "persistentvolume-binder", "podgc", "pv-protection", "pvc-protection", "replicaset",
	"replicationcontroller", "resourcequota", "serviceaccount", "serviceaccount-token", "statefulset",
}

func (s *Sandbox) startWorkloads(ctx context.Context) error {
	s.options.report("Starting the controller manager, the scheduler and simulated nodes")
	kubeconfig, err := s.writeKubeconfig(s.config.Host, "system:sandbox", "system:masters")
	if err != nil {
		return err
	}
	flags := func(own ...string) []string {
		return append(own, "--kubeconfig="+kubeconfig, "--secure-port=0", "--leader-elect=false",
			"--kube-api-qps=500", "--kube-api-burst=1000")
	}
	manager, err := s.run(controllerManager, flags(
		"--controllers="+strings.Join(controllers, ","),
		"--service-account-private-key-file="+s.authority.keyFile,
		"--flex-volume-plugin-dir="+s.path("flex"), // it would make one under /usr
		"--pvclaimbinder-sync-period=1s",
	)...)
	if err != nil {
		return err
	}
	placer, err := s.run(scheduler, flags()...)
	if err != nil {
		return err
	}
	simulator, err := nodes.Start(ctx, s.client, s.options.Nodes, s.version)
	if err != nil {
		return err
	}
	s.onStop(func() error {
		simulator.Stop()
		return nil
	})
	return await(ctx, func(ctx context.Context) error {
		_, err := s.client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	}, manager, placer)
}
