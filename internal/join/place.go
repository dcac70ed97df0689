package join

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/ownapi"
)

// A Place is where in a hub a cluster is to stand. What is empty stays as it is, or takes its default.
type Place struct {
	Name, Namespace string
	Fleet, Wave     string
	Channel         v1alpha1.Channel
	Mode            v1alpha1.Mode
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// NameFor makes a cluster's name of a context's, such as admin@prod or arn:aws:eks:REGION:ACCOUNT:cluster/prod.
func NameFor(context string) string {
	last := context[strings.LastIndexAny(context, "/@")+1:]
	return fitted(strings.Trim(notInNames.ReplaceAllString(strings.ToLower(last), "-"), "-"))
}

// fitted shortens a name to the length of a namespace's, and keeps it distinct.
func fitted(name string) string {
	if len(name) <= validation.DNS1123LabelMaxLength {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", strings.TrimRight(name[:54], "-"), sum[:4])
}

// place returns the FleetCluster for the cluster with an ID, which may be unknown, and the one that it replaces, or nil.
func place(state fleet.State, hubID, id string, p Place) (cluster, before *v1alpha1.FleetCluster, err error) {
	if len(validation.IsDNS1123Label(p.Name)) > 0 {
		return nil, nil, fmt.Errorf("%q cannot be a cluster's name, which has up to 63 of a-z, 0-9 and -", p.Name)
	}
	if before, err = earlier(state, hubID, id, p); err != nil {
		return nil, nil, err
	}
	cluster = &v1alpha1.FleetCluster{}
	if before != nil {
		cluster = before.DeepCopy()
	}
	spec := &cluster.Spec
	spec.Mode = cmp.Or(p.Mode, spec.Mode, v1alpha1.Push)
	spec.Channel = cmp.Or(p.Channel, spec.Channel, v1alpha1.Stable)
	cluster.Name, cluster.Namespace = p.Name, cmp.Or(cluster.Namespace, p.Namespace, ownNamespace(p.Name, spec.Mode))
	if id != "" {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, idAnnotation, id)
	}
	switch {
	case id == hubID && spec.Mode != v1alpha1.Local:
		return nil, nil, errors.New("this is the hub itself, which joins only with stile fleet join --mode local")
	case id != hubID && spec.Mode == v1alpha1.Local:
		return nil, nil, errors.New("--mode local is for the hub itself, and this is another cluster")
	}
	spec.Fleet, spec.Wave, err = wave(state.Fleets, cmp.Or(p.Fleet, spec.Fleet), cmp.Or(p.Wave, spec.Wave))
	return cluster, before, cmp.Or(err, checkMode(state, before, cluster))
}

func ownNamespace(name string, mode v1alpha1.Mode) string {
	if mode == v1alpha1.Local {
		return ownapi.Namespace
	}
	return fitted("stile-cluster-" + name)
}

// earlier finds the cluster's FleetCluster, and makes sure that neither the cluster nor its name is there otherwise.
func earlier(state fleet.State, hubID, id string, p Place) (found *v1alpha1.FleetCluster, err error) {
	var namesakes []*v1alpha1.FleetCluster
	for _, other := range state.Clusters {
		known := IDOf(other)
		if other.Spec.Mode == v1alpha1.Local {
			known = hubID
		}
		named := other.Name == p.Name && cmp.Or(p.Namespace, other.Namespace) == other.Namespace
		switch same := id != "" && known == id; {
		case same && named:
			return other, nil
		case same:
			err = fmt.Errorf("it has joined already, as %s", fleet.Key(other))
		case named && id != "" && known != "" && err == nil:
			err = fmt.Errorf("%s is another cluster: choose another name, or delete that FleetCluster if this replaces it",
				fleet.Key(other))
		case named:
			namesakes = append(namesakes, other)
		}
	}
	switch {
	case err != nil || len(namesakes) == 0:
		return nil, err
	case len(namesakes) > 1:
		return nil, fmt.Errorf("several clusters have the name %s: say which with --namespace", p.Name)
	}
	return namesakes[0], nil
}

func wave(fleets []v1alpha1.Fleet, fleetName, waveName string) (inFleet, inWave string, err error) {
	var names, waves []string
	for _, f := range fleets {
		names = append(names, f.Name)
	}
	at := slices.Index(names, fleetName)
	switch {
	case len(fleets) == 0:
		return "", "", errors.New("the hub has no Fleet: create one first, with its waves")
	case fleetName == "" && len(fleets) == 1:
		at = 0
	case at < 0:
		return "", "", fmt.Errorf("--fleet must be one of %s", strings.Join(names, ", "))
	}
	for _, w := range fleets[at].Spec.Waves {
		waves = append(waves, w.Name)
	}
	if waveName = cmp.Or(waveName, waves[len(waves)-1]); !slices.Contains(waves, waveName) {
		return "", "", fmt.Errorf("the fleet %s has no wave %q; --wave must be one of %s", names[at], waveName, strings.Join(waves, ", "))
	}
	return names[at], waveName, nil
}

func checkMode(state fleet.State, before, cluster *v1alpha1.FleetCluster) error {
	mode := cluster.Spec.Mode
	for _, other := range state.Clusters {
		if mode == v1alpha1.Pull && other.Spec.Mode == mode && other.Namespace == cluster.Namespace && other.Name != cluster.Name {
			return fmt.Errorf("the agent of %s has the namespace %s, and each needs its own", other.Name, other.Namespace)
		}
	}
	switch {
	case before == nil || before.Spec.Mode == mode:
		return nil
	case before.Spec.Mode == v1alpha1.Pull || mode == v1alpha1.Pull:
		// What the other mode has set up would go on acting, or keep its rights.
		return fmt.Errorf("%s is in the mode %s: have it leave the fleet before it joins as %s", before.Name, before.Spec.Mode, mode)
	case before.Status.Attempt != nil && before.Status.Attempt.EndedAt == nil:
		return fmt.Errorf("%s is being upgraded: change its mode when that has ended", before.Name)
	}
	return nil
}
