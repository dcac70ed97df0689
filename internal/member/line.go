package member

import (
	"context"
	"net"
	"net/http"
	"strings"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

const dialLimit = 5 * time.Second

var errRefused = &Denied{"Unauthorized", "The cluster refuses the credentials, which may have expired."}

// An outage is a request that got no answer.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// A line is the connections of one visit, which end with it. client-go would keep them, and their transport, for later.
type line struct {
	// open ends every request when it ends, those that were made with no context too.
	open      context.Context
	transport http.RoundTripper
	// fault is told of each request that was not answered, or not let in.
	fault func(error)
}

// overLine returns a configuration whose clients share one line, on which a server may stay silent for so long.
func overLine(open context.Context, config *rest.Config, silence time.Duration, fault func(error)) (*rest.Config, error) {
	secure, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	dial := config.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: dialLimit}).DialContext
	}
	dialer := connrotation.NewDialer(dial)
	transport := utilnet.SetTransportDefaults(&http.Transport{
		Proxy: config.Proxy, TLSClientConfig: secure, ResponseHeaderTimeout: silence, DisableCompression: config.DisableCompression,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			connection, err := dialer.DialContext(ctx, network, address)
			if open.Err() != nil {
				dialer.CloseAll()
			}
			return connection, err
		},
	})
	context.AfterFunc(open, dialer.CloseAll)
	config = rest.CopyConfig(config)
	if !strings.Contains(config.Host, "://") && secure != nil {
		config.Host = "https://" + config.Host
	}
	config.TLSClientConfig, config.Dial, config.Proxy = rest.TLSClientConfig{}, nil, nil
	config.Transport = &line{open: open, transport: transport, fault: fault}
	config.UserAgent, config.QPS, config.Timeout, config.WarningHandler = "stile", -1, 0, rest.NoWarnings{}
	return config, nil
}

func (l *line) RoundTrip(request *http.Request) (*http.Response, error) {
	if l.open.Err() != nil {
		if request.Body != nil {
			_ = request.Body.Close() // it is in memory
		}
		return nil, context.Cause(l.open)
	}
	response, err := l.transport.RoundTrip(request)
	switch {
	case err == nil && response.StatusCode == http.StatusUnauthorized,
		err != nil && strings.Contains(err.Error(), "remote error: tls:") && strings.Contains(err.Error(), "certificate"):
		l.fault(errRefused)
	case err != nil && request.Context().Err() == nil:
		l.fault(outage{err})
	}
	return response, err
}
