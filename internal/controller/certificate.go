package controller

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// bundleSize is above the number of replicas that run during a rollout. One that is pushed out puts itself back.
const bundleSize = 8

// An identity is one replica's certificate. Its key never leaves the process, so there is no Secret to guard or to
// rotate, and the chart renders the same each time. Each replica adds itself to the webhooks' caBundle.
type identity struct {
	*controller
	current atomic.Pointer[tls.Certificate]
	trusted atomic.Bool
}

func (i *identity) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if own := i.current.Load(); own != nil {
		return own, nil
	}
	return nil, errors.New("there is no certificate yet")
}

// ready does not ask for webhooks that have been deleted: plans run without them.
func (i *identity) ready(request *http.Request) error {
	for _, configuration := range configurations() {
		err := i.cache.Get(request.Context(), client.ObjectKey{Name: admissionName}, configuration)
		if client.IgnoreNotFound(err) != nil {
			return err
		} else if err == nil && !i.trusted.Load() {
			return errors.New("the webhooks' caBundle lacks this replica's certificate")
		}
	}
	return nil
}

func configurations() []client.Object {
	return []client.Object{&admissionv1.MutatingWebhookConfiguration{}, &admissionv1.ValidatingWebhookConfiguration{}}
}

// Reconcile is for both configurations, which have one name.
func (i *identity) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	for _, configuration := range configurations() {
		err := i.cache.Get(ctx, request.NamespacedName, configuration)
		if err == nil {
			err = i.join(ctx, configuration)
		}
		if apierrors.IsConflict(err) {
			return reconcile.Result{}, nil // the newer one is on its way
		} else if client.IgnoreNotFound(err) != nil {
			return reconcile.Result{}, err
		}
	}
	i.trusted.Store(true)
	return reconcile.Result{}, nil
}

func (i *identity) join(ctx context.Context, configuration client.Object) error {
	before, changed := configuration.DeepCopyObject().(client.Object), false
	for _, endpoint := range endpointsOf(configuration) {
		own := i.current.Load()
		if own == nil || own.Leaf.VerifyHostname(hostOf(endpoint)) != nil {
			var err error
			if own, err = newCertificate(own, hostOf(endpoint)); err != nil {
				return err
			}
			i.current.Store(own)
		}
		if entry := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: own.Leaf.Raw}); !bytes.Contains(
			endpoint.CABundle, entry) {
			endpoint.CABundle, changed = slices.Concat(entry, newest(endpoint.CABundle, bundleSize-1)), true
		}
	}
	if !changed {
		return nil
	}
	return i.own.Patch(ctx, configuration, client.StrategicMergeFrom(before, client.MergeFromWithOptimisticLock{}))
}

func endpointsOf(configuration client.Object) (endpoints []*admissionv1.WebhookClientConfig) {
	switch c := configuration.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		for i := range c.Webhooks {
			endpoints = append(endpoints, &c.Webhooks[i].ClientConfig)
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		for i := range c.Webhooks {
			endpoints = append(endpoints, &c.Webhooks[i].ClientConfig)
		}
	}
	return endpoints
}

func hostOf(endpoint *admissionv1.WebhookClientConfig) string {
	if service := endpoint.Service; service != nil {
		return service.Name + "." + service.Namespace + ".svc"
	}
	address, _ := url.Parse(*endpoint.URL) // the API server has checked it
	return address.Hostname()
}

// newest returns the first certificates of a bundle.
func newest(bundle []byte, count int) (kept []byte) {
	for block, rest := pem.Decode(bundle); block != nil && count > 0; block, rest = pem.Decode(rest) {
		kept, count = append(kept, pem.EncodeToMemory(block)...), count-1
	}
	return kept
}

// newCertificate returns a self-signed one for a host, and for those of the former, which may be nil.
func newCertificate(former *tls.Certificate, host string) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: name + "-" + rand.Text()},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(10, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if former != nil {
		template.DNSNames, template.IPAddresses = slices.Clip(former.Leaf.DNSNames), slices.Clip(former.Leaf.IPAddresses)
	}
	if address := net.ParseIP(host); address != nil {
		template.IPAddresses = append(template.IPAddresses, address)
	} else {
		template.DNSNames = append(template.DNSNames, host)
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(signed)
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key, Leaf: leaf}, err
}
