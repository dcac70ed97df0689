package fix

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"

	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/reach"
)

// peerLag is the time allowed, once one API server stores a new version, for the others to do so. Kubernetes allows
// its servers as long to learn of a new CRD.
var peerLag = 5 * time.Second

// unwatchedLag takes its place where a run was killed while it watched the switch.
const unwatchedLag = 10 * time.Second

// switchStorage makes a version the one that objects are written in, and waits until they are.
func (p *pass) switchStorage(ctx context.Context, live *reach.Found, version string) (hindrance string, err error) {
	lag := peerLag
	if definition := live.CRD(); definition.Storage().Name != version {
		if hindrance, err := p.wouldPrune(ctx, definition, version); hindrance != "" || err != nil {
			return hindrance, err
		}
		if err := p.replaceStorage(ctx, live, version); err != nil {
			return "", fmt.Errorf("making %s the storage version of %s: %w", version, definition.Name, err)
		}
	} else if slices.ContainsFunc(live.GetManagedFields(), isOurs) {
		lag = unwatchedLag
	}
	if err := p.awaitStorage(ctx, live.CRD(), lag); err != nil {
		return "", fmt.Errorf("waiting for the API server to store %s in %s: %w", live.GetName(), version, err)
	}
	return "", disown(ctx, live)
}

// replaceStorage edits the CRD, and waits until the old storage is out of use. A busy API server goes on writing the
// old version for a while after it has announced the new one. The one sign that it has stopped, and that the writes
// under way have ended, is that it closes the old storage's watches.
func (p *pass) replaceStorage(ctx context.Context, live *reach.Found, version string) error {
	edit := func() error {
		return live.Patch(ctx, ownapi.FieldManager, types.JSONPatchType, storagePatch(live.CRD(), version))
	}
	if !reach.Established(live.CRD()) {
		return edit()
	}
	resource, err := reach.Instances(live.CRD())
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	watcher, err := p.cluster.Heads(resource).Watch(limited, metav1.ListOptions{
		FieldSelector: "metadata.name=-", ResourceVersion: "0", // no object has that name
	})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	if err := edit(); err != nil {
		return err
	}
	for range watcher.ResultChan() { //nolint:revive // only its end matters
	}
	return limited.Err()
}

func storagePatch(definition crd.CRD, version string) []byte {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	var operations []operation
	for i, v := range definition.Versions {
		place := fmt.Sprint("/spec/versions/", i)
		operations = append(operations,
			operation{"test", place + "/name", v.Name}, operation{"add", place + "/storage", v.Name == version})
	}
	patch, _ := json.Marshal(operations) // it holds only strings and booleans
	return patch
}

// awaitStorage waits on discovery, which gives a hash of the version that each resource is stored in.
func (p *pass) awaitStorage(ctx context.Context, definition crd.CRD, lag time.Duration) error {
	if !reach.Established(definition) {
		return nil
	}
	resource, err := reach.Instances(definition)
	if err != nil {
		return err
	}
	client, err := discovery.NewDiscoveryClientForConfig(p.cluster.Config())
	if err != nil {
		return err
	}
	sum := sha256.Sum256([]byte(resource.Group + "/" + definition.Storage().Name + "/" + resource.Kind))
	want := base64.StdEncoding.EncodeToString(sum[:8])
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		list, err := client.ServerResourcesForGroupVersion(resource.APIVersion())
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return err == nil && slices.ContainsFunc(list.APIResources, func(served metav1.APIResource) bool {
			// The field is alpha, so a server may go without it.
			return served.Name == resource.Plural && (served.StorageVersionHash == want || served.StorageVersionHash == "")
		}), err
	})
	if err != nil {
		return err
	}
	select {
	case <-time.After(lag):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// fieldRemoved is the hazard whose acceptance lets a migration drop fields.
const fieldRemoved = "crd-field-removed"

// wouldPrune speaks up for data that a version has no place for. With no webhook to move them, the API server drops
// them from the moment that it stores that version.
func (p *pass) wouldPrune(ctx context.Context, definition crd.CRD, version string) (string, error) {
	target, _ := definition.Find(version)
	accepted := slices.ContainsFunc(p.Plan.Spec.Accepted, func(word string) bool {
		hazard, name, _ := strings.Cut(word, ":")
		return hazard == fieldRemoved && slices.Contains([]string{"", definition.Name, p.Component.Name}, name)
	})
	if accepted || definition.Webhook != nil || target.Schema == nil || !reach.Established(definition) {
		return "", nil
	}
	validator, err := crd.NewValidator(target.Schema)
	if err != nil {
		return "", err
	}
	resource, err := reach.Instances(definition)
	if err != nil {
		return "", err
	}
	var count int
	var example string
	err = p.cluster.Each(ctx, kube.Query{Resource: resource}, func(body map[string]any) error {
		if lost := validator.Prune(body); len(lost) > 0 {
			if count++; count == 1 {
				example = lost[0] + " of " + manifest.New(body, "").String()
			}
		}
		return nil
	})
	if count == 0 {
		return "", err
	}
	return fmt.Sprintf("%s would lose fields that %s lacks, such as %s: move those, or plan again with --accept %s:%s",
		objects(count), version, example, fieldRemoved, definition.Name), err
}
