package controller

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/chart"
)

// as returns the connection with an account's rights. The API server adds the account's groups.
func (c *controller) as(account client.ObjectKey) *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.Impersonate = rest.ImpersonationConfig{
		UserName: "system:serviceaccount:" + account.Namespace + ":" + account.Name,
	}
	return config
}

// folder returns an account's own part of the volume, so that no plan restores what a stronger account has backed up.
func (c *controller) folder(kind string, account client.ObjectKey) string {
	if c.DataDir == "" {
		return ""
	}
	return filepath.Join(c.DataDir, kind, account.Namespace, account.Name)
}

// site returns the cluster as an account reaches it, with nothing of the pod's: no file, program or login.
func (c *controller) site(ctx context.Context, account client.ObjectKey) (*act.Site, error) {
	site, err := act.NewSite(c.as(account), act.Means{Renderer: c.renderer, BackupDir: c.folder("backups", account)})
	if err != nil {
		return nil, err
	}
	logins, err := loginsOf(ctx, site.Client, account)
	site.Charts = chart.NewStore(chart.StoreOptions{Confined: true, CAFile: c.CAFile, Logins: logins})
	return site, err
}

// loginsOf returns those of the account's imagePullSecrets that the account itself may read, by host.
func loginsOf(ctx context.Context, as client.Reader, key client.ObjectKey) (map[string]*url.Userinfo, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	// Impersonation works for an account that has been deleted too, which is not what its deleter meant.
	var account corev1.ServiceAccount
	if err := as.Get(ctx, key, &account); apierrors.IsForbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the service account %s: %w", key, err)
	}
	logins := map[string]*url.Userinfo{}
	for _, ref := range account.ImagePullSecrets {
		var secret corev1.Secret
		err := as.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: ref.Name}, &secret)
		if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("reading the logins of %s: %w", key, err)
		}
		addLogins(logins, secret.Data[corev1.DockerConfigJsonKey])
	}
	return logins, nil
}

func addLogins(logins map[string]*url.Userinfo, dockerConfig []byte) {
	var config struct {
		Auths map[string]struct{ Username, Password, Auth string }
	}
	_ = json.Unmarshal(dockerConfig, &config) // a Secret of another kind has no logins
	for address, login := range config.Auths {
		if joined, err := base64.StdEncoding.DecodeString(login.Auth); err == nil && len(joined) > 0 {
			login.Username, login.Password, _ = strings.Cut(string(joined), ":")
		}
		host, _, _ := strings.Cut(strings.TrimPrefix(address, "https://"), "/")
		if logins[host] == nil {
			logins[host] = url.UserPassword(login.Username, login.Password)
		}
	}
}
