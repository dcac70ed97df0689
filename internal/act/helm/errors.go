package helm

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/internal/act"
)

// hopeless reports whether trying again is of no use. An API server that is starting refuses what it will soon allow.
func (p *pass) hopeless(ctx context.Context, err error) bool {
	return act.IsFailure(err) || refused(err) && p.serverIsReady(ctx)
}

func (p *pass) serverIsReady(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.server.URL+"/readyz", nil)
	if err != nil {
		return false
	}
	answer, err := p.server.Transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer answer.Body.Close()
	return answer.StatusCode == http.StatusOK || answer.StatusCode == http.StatusNotFound // as behind some proxies
}

// A rejection is Helm's own refusal of a chart, of values or of an object in the way.
type rejection string

func (r rejection) Error() string { return string(r) }

// refused tells a refusal from a setback. What is not known to be one is not, since a refusal leads to a rollback.
func refused(err error) bool {
	if _, is := errors.AsType[rejection](err); is || meta.IsNoMatchError(err) {
		return true
	}
	answer, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		_, lost := errors.AsType[*url.Error](err)
		return !lost && strings.Contains(err.Error(), "failed to create patch")
	}
	switch status := answer.ErrStatus; status.Code {
	case http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusRequestEntityTooLarge,
		http.StatusUnprocessableEntity:
		return true
	case http.StatusForbidden:
		return !strings.Contains(status.Message, "not yet ready to handle request")
	case http.StatusNotFound:
		return status.Details != nil && status.Details.Kind == "namespaces"
	case http.StatusConflict:
		return apierrors.HasStatusCause(answer, metav1.CauseTypeFieldManagerConflict)
	case http.StatusInternalServerError: // the server's answer to an object that does not fit its schema or its storage
		return strings.Contains(status.Message, "failed to create typed") ||
			strings.Contains(status.Message, "request is too large")
	}
	return false
}

// webhookIsDown reports whether an object waits for a webhook, which the objects after it may bring up.
func webhookIsDown(err error) bool {
	return apierrors.IsInternalError(err) && strings.Contains(err.Error(), "webhook")
}
