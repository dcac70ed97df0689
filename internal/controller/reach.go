package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/checkout"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/member"
)

// reach returns the way to a cluster of the fleet. It reads the Secrets each time, so new credentials need no restart.
func (c *controller) reach(ctx context.Context, cluster *v1alpha1.FleetCluster) (none member.Access, err error) {
	ref := cluster.Spec.Kubeconfig
	if ref == nil {
		if err := c.vouch(ctx, cluster, cluster.Spec.ServiceAccountName); err != nil {
			return none, asDenied(err)
		}
		return c.accessAs(ctx, accountOf(cluster))
	}
	// Only the policy shows that whoever has named the Secrets may read them.
	if _, err := c.term(ctx); err != nil {
		return none, asDenied(err)
	}
	data, err := c.secret(ctx, cluster.Namespace, ref.SecretName)
	if err != nil {
		return none, err
	}
	key := cmp.Or(ref.Key, "kubeconfig")
	if len(data[key]) == 0 {
		return none, &member.Denied{Reason: "NoSecret", Message: fmt.Sprintf("The Secret %s has no key %s.", ref.SecretName, key)}
	}
	config, err := kube.FromKubeconfig(data[key])
	if err != nil {
		return none, &member.Denied{Reason: "InvalidKubeconfig", Message: fmt.Sprintf("The Secret %s: %v.", ref.SecretName, err)}
	}
	// An account's name has no @, so no plan of an account restores a cluster's backup.
	own := client.ObjectKey{Namespace: cluster.Namespace, Name: "@" + cluster.Name}
	access := member.Access{Config: config, BackupDir: c.folder("backups", own), RecordingDir: c.folder("recordings", own)}
	if git := cluster.Spec.Git; git != nil {
		access.Checkout = c.checkoutOf(own.Namespace, *git)
	}
	return access, nil
}

// accessAs returns the way to the controller's own cluster, on which plans run as an account.
func (c *controller) accessAs(ctx context.Context, account client.ObjectKey) (member.Access, error) {
	now, err := c.term(ctx)
	return member.Access{
		Config: c.as(account), Account: account, Own: c.own, Annotations: map[string]string{vouchedAnnotation: now.seal},
		Vouch: c.voucherOf(ctx, account), BackupDir: c.folder("backups", account), RecordingDir: c.folder("recordings", account),
	}, asDenied(err)
}

func asDenied(err error) error {
	if refused, is := errors.AsType[*refusal](err); is {
		return &member.Denied{Reason: refused.reason, Message: refused.message}
	}
	return err
}

func (c *controller) checkoutOf(namespace string, git v1alpha1.GitRepository) func(context.Context) (string, func() error, error) {
	return func(ctx context.Context) (_ string, _ func() error, err error) {
		var login map[string][]byte
		if git.SecretName != "" {
			if login, err = c.secret(ctx, namespace, git.SecretName); err != nil {
				return "", nil, err
			}
		}
		clone, err := checkout.Open(ctx, git, login)
		if err != nil {
			return "", nil, err
		}
		return clone.Dir, clone.Close, nil
	}
}

func (c *controller) secret(ctx context.Context, namespace, name string) (map[string][]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	var secret corev1.Secret
	switch err := c.own.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret); {
	case apierrors.IsNotFound(err):
		return nil, &member.Denied{Reason: "NoSecret", Message: fmt.Sprintf("The Secret %s does not exist.", name)}
	case apierrors.IsForbidden(err):
		return nil, &member.Denied{Reason: "NoSecret", Message: fmt.Sprintf(
			"The controller may not get the Secret %s. stile fleet join makes the Role that lets it.", name)}
	default:
		return secret.Data, err
	}
}
