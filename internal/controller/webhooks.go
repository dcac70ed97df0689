package controller

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	ctrl "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// addWebhooks has every replica serve them, whether it leads or not. It is ready once the API server trusts it.
func (c *controller) addWebhooks(m manager.Manager) error {
	host, port, err := net.SplitHostPort(c.WebhookAddress)
	number, notANumber := strconv.Atoi(port)
	if cmp.Or(err, notANumber) != nil {
		return fmt.Errorf("the webhook's address %q is not HOST:PORT", c.WebhookAddress)
	}
	own := &identity{controller: c}
	server := webhook.NewServer(webhook.Options{Host: host, Port: number, TLSOpts: []func(*tls.Config){
		func(config *tls.Config) { config.GetCertificate = own.certificate },
	}})
	server.Register("/stamp", &admission.Webhook{Handler: admission.HandlerFunc(stamp)})
	server.Register("/guard", &admission.Webhook{Handler: &guard{controller: c}})
	return errors.Join(
		m.Add(server),
		builder.ControllerManagedBy(m).Named("certificate").
			WithOptions(ctrl.Options{NeedLeaderElection: new(false)}).
			Watches(&admissionv1.MutatingWebhookConfiguration{}, &handler.EnqueueRequestForObject{}).
			Watches(&admissionv1.ValidatingWebhookConfiguration{}, &handler.EnqueueRequestForObject{}).
			Complete(own),
		m.AddHealthzCheck("process", healthz.Ping),
		m.AddReadyzCheck("certificate", own.ready),
	)
}
