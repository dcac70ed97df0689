package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/checkout"
)

// Git says where a GitOps cluster's pins are. Its SecretName may also be NAMESPACE/NAME, of a Secret to copy.
type Git struct {
	v1alpha1.GitRepository
	// Login is the manifest of a Secret.
	Login []byte
}

func (g Git) given() bool { return g.GitRepository != v1alpha1.GitRepository{} || g.Login != nil }

func (j *Joining) planGit(ctx context.Context, given Git) error {
	spec := &j.Cluster.Spec
	if spec.Mode != v1alpha1.GitOps {
		spec.Git = nil
		return nil
	}
	had := *cmp.Or(spec.Git, &v1alpha1.GitRepository{})
	spec.Git = &v1alpha1.GitRepository{
		URL: cmp.Or(given.URL, had.URL), Branch: cmp.Or(given.Branch, had.Branch), Folder: cmp.Or(given.Folder, had.Folder),
		Cluster: cmp.Or(given.Cluster, had.Cluster), SecretName: had.SecretName,
	}
	switch {
	case spec.Git.URL == "":
		return errors.New("--mode gitops needs --git-url")
	case had.SecretName != "" && given.SecretName == "" && given.Login == nil && hostOf(had.URL) != hostOf(spec.Git.URL):
		return fmt.Errorf("the Git login is for %s: give one for the new address, with --git-login or --git-secret", hostOf(had.URL))
	}
	data, err := j.gitLogin(ctx, given)
	if err != nil {
		return err
	}
	if data == nil {
		j.note("The hub has no Git login, and most servers want one for a push. Give it with --git-login or --git-secret.")
	}
	return checkout.Check(*spec.Git, data)
}

func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Host
	}
	return ""
}

// gitLogin returns the login's data, and has it stored unless the cluster's namespace has it.
func (j *Joining) gitLogin(ctx context.Context, given Git) (data map[string][]byte, err error) {
	git := j.Cluster.Spec.Git
	namespace, name := j.Cluster.Namespace, cmp.Or(given.SecretName, git.SecretName)
	if before, after, found := strings.Cut(name, "/"); found {
		namespace, name = before, after
	}
	switch {
	case given.Login != nil:
		data, err = secretData(given.Login)
	case name == "":
		return nil, nil
	default:
		if data, err = j.hub.secret(ctx, namespace, name); err == nil && data == nil {
			err = fmt.Errorf("the hub has no Secret %s/%s with a Git login", namespace, name)
		}
		if namespace == j.Cluster.Namespace {
			git.SecretName = name
			return data, err
		}
	}
	if err != nil {
		return nil, err
	}
	secret := &corev1.Secret{ObjectMeta: named(j.Cluster.Namespace, "stile-"+j.Cluster.Name+"-git"), Data: map[string][]byte{}}
	for _, key := range checkout.Keys {
		if len(data[key]) > 0 {
			secret.Data[key] = data[key]
		}
	}
	if len(secret.Data) == 0 {
		return nil, fmt.Errorf("the Git login has none of the keys %s", strings.Join(checkout.Keys, ", "))
	}
	git.SecretName = secret.Name
	j.addToHub(secret)
	return secret.Data, nil
}

func secretData(manifest []byte) (map[string][]byte, error) {
	var secret corev1.Secret
	if yaml.Unmarshal(manifest, &secret) != nil || secret.Kind != "Secret" { // the parser would quote it
		return nil, errors.New("--git-login takes the YAML of a Secret, as flux create secret git --export prints it")
	}
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	for key, text := range secret.StringData {
		data[key] = []byte(text)
	}
	return data, nil
}
