package member

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Logins returns those of the account's imagePullSecrets that the account itself may read, by host.
func Logins(ctx context.Context, as client.Reader, key client.ObjectKey) (map[string]*url.Userinfo, error) {
	if key.Name == "" {
		return nil, nil
	}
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
