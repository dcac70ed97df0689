package member

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"
)

func TestSlowWorkMakesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLane(1)
		enters := func(stalls bool) func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			leave, _ := l.enter(ctx, stalls)
			return leave
		}
		hung, next := enters(false), enters(false)
		if next == nil || enters(true) != nil || enters(false) != nil {
			t.Fatal("one may pass the hung, and no more may work at once")
		}
		next()
		if next = enters(false); next == nil {
			t.Fatal("a place has not come back")
		}
		next()
		hung()
		if enters(true) == nil {
			t.Fatal("the place among the slow has not come back")
		}
	})
}

func TestALineEndsWithItsVisit(t *testing.T) {
	closed := make(chan struct{}, 1)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/hung":
			<-r.Context().Done()
		case "/expired":
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			closed <- struct{}{}
		}
	}
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	for path, c := range map[string]struct {
		silence time.Duration
		holds   func(error) bool
	}{
		"/":        {time.Minute, func(err error) bool { return err == nil }},
		"/expired": {time.Minute, func(err error) bool { return errors.Is(err, errRefused) }},
		"/hung":    {50 * time.Millisecond, func(err error) bool { return errors.As(err, &outage{}) }},
	} {
		open, hangUp := context.WithCancelCause(t.Context())
		config, err := overLine(open, &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}, c.silence, hangUp)
		if err != nil {
			t.Fatal(err)
		}
		caller := &http.Client{Transport: config.Transport}
		if response, err := caller.Get(server.URL + path); err == nil {
			response.Body.Close()
		}
		if cause := context.Cause(open); !c.holds(cause) {
			t.Errorf("%s: the visit has ended with %v", path, cause)
		}
		hangUp(nil)
		<-closed
		if response, err := caller.Get(server.URL); err == nil {
			response.Body.Close()
			t.Errorf("%s: a request was made after the visit", path)
		}
	}
}
