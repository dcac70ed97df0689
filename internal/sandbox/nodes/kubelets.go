package nodes

import (
	"context"
	"io"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"
	nodestages "sigs.k8s.io/kwok/kustomize/stage/node/fast"
	podstages "sigs.k8s.io/kwok/kustomize/stage/pod/fast"
	"sigs.k8s.io/kwok/pkg/apis/internalversion"
	"sigs.k8s.io/kwok/pkg/apis/v1alpha1"
	"sigs.k8s.io/kwok/pkg/kwok/controllers"
	"sigs.k8s.io/kwok/pkg/log"
	"sigs.k8s.io/yaml"
)

// runKubelets has KWOK play the kubelet of every node until the context ends.
func runKubelets(ctx context.Context, client kubernetes.Interface) error {
	stages, err := loadStages()
	if err != nil {
		return err
	}
	controller, err := controllers.NewController(controllers.Config{
		Clock:          clock.RealClock{},
		TypedClient:    client,
		DynamicClient:  dynamic.New(client.Discovery().RESTClient()),
		RESTClient:     client.Discovery().RESTClient(),
		ManageAllNodes: true,
		CIDR:           "10.244.0.0/16",
		NodeIP:         "10.0.0.1",
		LocalStages:    stages,
		// Pods claim to have been ready for an hour, so that no rollout sits out its minReadySeconds.
		FuncMap: map[string]any{"Now": func() string { return time.Now().Add(-time.Hour).Format(time.RFC3339) }},

		PodPlayStageParallelism:   4,
		NodePlayStageParallelism:  1,
		PodsOnNodeSyncParallelism: 1,
	})
	if err != nil {
		return err
	}
	return controller.Start(log.NewContext(ctx, log.NewLogger(io.Discard, log.LevelError)))
}

// KWOK completes only the pods of Jobs, but a Helm hook may be a bare pod.
const meantToEnd = `
spec:
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.phase, operator: In, values: [Running]}
    - {key: .spec.restartPolicy, operator: In, values: [Never, OnFailure]}
    - {key: '.metadata.labels["` + NeverReady + `"]', operator: DoesNotExist}
    - {key: '.status.conditions.[] | select(.type == "Ready") | .status', operator: In, values: ["True"]}
`

// KWOK would start every pod at once.
const untroubled = `
spec:
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.phase, operator: In, values: [Pending]}
    - {key: '.metadata.labels["` + NeverReady + `"]', operator: DoesNotExist}
    - {key: '.metadata.labels["` + ReadyAfter + `"]', operator: DoesNotExist}
`

// KWOK would bring a node that is down straight back.
const notDown = `
spec:
  selector:
    matchExpressions:
    - {key: .status.conditions, operator: DoesNotExist}
`

func loadStages() (map[internalversion.StageResourceRef][]*internalversion.Stage, error) {
	stages := map[internalversion.StageResourceRef][]*internalversion.Stage{}
	for _, layers := range [][]string{
		{nodestages.DefaultNodeInit, notDown},
		{podstages.DefaultPodReady, untroubled},
		{podstages.DefaultPodComplete, meantToEnd},
		{podstages.DefaultPodDelete},
	} {
		var written v1alpha1.Stage
		for _, layer := range layers {
			written.Spec.Selector = nil // each layer brings its own, which must not be merged into the last
			if err := yaml.Unmarshal([]byte(layer), &written); err != nil {
				return nil, err
			}
		}
		stage, err := internalversion.ConvertToInternalStage(&written)
		if err != nil {
			return nil, err
		}
		stages[stage.Spec.ResourceRef] = append(stages[stage.Spec.ResourceRef], stage)
	}
	return stages, nil
}
