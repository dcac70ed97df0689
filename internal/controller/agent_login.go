package controller

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/ownapi"
)

const (
	kubeconfigKey = "kubeconfig"
	// tokenLife is the most that the hub's policy lets an agent ask for.
	tokenLife = 24 * time.Hour
)

var (
	hubSecret   = client.ObjectKey{Namespace: ownapi.Namespace, Name: "stile-hub"}
	errRejoined = errors.New("the Secret stile-hub has another kubeconfig")
)

// A login is an agent's way to its hub, with a token that is replaced while it is in use.
type login struct {
	// config sends the latest token.
	config *rest.Config
	// namespace is the cluster's on the hub.
	namespace string
	token     atomic.Pointer[string]
	// refused says that the hub's last answer was 401.
	refused atomic.Bool

	// stored is the Secret's text, and file what it is to hold.
	stored  []byte
	file    *clientcmdapi.Config
	user    *clientcmdapi.AuthInfo
	account client.ObjectKey
	renewAt time.Time
}

// newLogin makes no request.
func newLogin(kubeconfig []byte) (l *login, err error) {
	l = &login{stored: kubeconfig}
	if l.config, err = kube.FromKubeconfig(kubeconfig); err != nil {
		return nil, err
	}
	l.file, _ = clientcmd.Load(kubeconfig) // it was just read
	for name, each := range l.file.Contexts {
		if name == l.file.CurrentContext || len(l.file.Contexts) == 1 {
			l.namespace, l.user = each.Namespace, l.file.AuthInfos[each.AuthInfo]
		}
	}
	claims := kube.ClaimsOf(l.config.BearerToken)
	if l.namespace == "" || l.user == nil || claims.Account.Name == "" {
		return nil, errors.New("its kubeconfig needs a context with a namespace, and the token of a service account")
	}
	// One that lasts longer than an agent's may, or for ever, is replaced at once.
	if l.account = claims.Account; claims.Life <= tokenLife {
		l.renewAt = claims.Issued.Add(claims.Life / 3)
	}
	l.token.Store(new(l.config.BearerToken))
	l.config.BearerToken, l.config.UserAgent, l.config.QPS = "", "stile", -1
	l.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return bearer{l, next} })
	return l, nil
}

type bearer struct {
	login *login
	next  http.RoundTripper
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+*b.login.token.Load())
	response, err := b.next.RoundTrip(request)
	if err == nil {
		b.login.refused.Store(response.StatusCode == http.StatusUnauthorized)
	}
	return response, err
}

// keepUp renews the token at a third of its life, so that the hub may be away for the other two.
func (l *login) keepUp(ctx context.Context, own client.Client) error {
	secret, err := readHubSecret(ctx, own)
	if err != nil {
		return err
	}
	if !bytes.Equal(secret.Data[kubeconfigKey], l.stored) {
		return errRejoined
	}
	if time.Now().Before(l.renewAt) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	life, err := l.renew(ctx)
	if err != nil {
		return fmt.Errorf("renewing the token for the hub: %w", err)
	}
	renewed := secret.DeepCopy()
	if renewed.Data[kubeconfigKey], err = clientcmd.Write(*l.file); err == nil {
		err = own.Patch(ctx, renewed, client.MergeFromWithOptions(secret, client.MergeFromWithOptimisticLock{}))
	}
	if err != nil {
		return fmt.Errorf("storing a new token in the Secret %s: %w", hubSecret, err)
	}
	// This goes by the cluster's own clock, which may differ from the hub's.
	l.stored, l.renewAt = renewed.Data[kubeconfigKey], time.Now().Add(life/3)
	return nil
}

// renew returns the new token's life, which the hub may have made shorter.
func (l *login) renew(ctx context.Context) (time.Duration, error) {
	core, err := coreclient.NewForConfig(l.config)
	if err != nil {
		return 0, err
	}
	request := &authenticationv1.TokenRequest{}
	request.Spec.ExpirationSeconds = new(int64(tokenLife.Seconds()))
	granted, err := core.ServiceAccounts(l.account.Namespace).CreateToken(ctx, l.account.Name, request, metav1.CreateOptions{})
	if err != nil {
		return 0, err
	}
	l.user.Token = granted.Status.Token
	l.token.Store(&granted.Status.Token)
	return kube.ClaimsOf(granted.Status.Token).Life, nil
}
