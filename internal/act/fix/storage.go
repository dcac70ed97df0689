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

// peerLag is the time allowed, once one API server stores a new version, for the others to do so and for writes that
// were under way to end. Kubernetes allows its servers as long to learn of a new CRD.
var peerLag = 5 * time.Second

// switchStorage makes a version the one that objects are written in, and waits until they are.
func (p *pass) switchStorage(ctx context.Context, live *reach.Found, version string) (hindrance string, err error) {
	if definition := live.CRD(); definition.Storage().Name != version {
		if hindrance, err := p.wouldPrune(ctx, definition, version); hindrance != "" || err != nil {
			return hindrance, err
		}
		if err := live.Patch(ctx, ownapi.FieldManager, types.JSONPatchType, storagePatch(definition, version)); err != nil {
			return "", fmt.Errorf("making %s the storage version of %s: %w", version, definition.Name, err)
		}
	}
	if err := disown(ctx, live); err != nil || !reach.Established(live.CRD()) {
		return "", err
	}
	if err := p.awaitStorage(ctx, live.CRD()); err != nil {
		return "", fmt.Errorf("waiting for the API server to store %s in %s: %w", live.GetName(), version, err)
	}
	return "", nil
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
func (p *pass) awaitStorage(ctx context.Context, definition crd.CRD) error {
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
	case <-time.After(peerLag):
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
