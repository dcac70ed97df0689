package web

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Listen opens an address that only this machine can reach, and refuses any other. It looks up no name.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	switch {
	case err != nil || port == "":
		return nil, fmt.Errorf("%q is not an address with a port, such as 127.0.0.1:8484", address)
	case !isLoopback(host):
		return nil, fmt.Errorf("%s is not on loopback, and the dashboard has no login: "+
			"listen on 127.0.0.1, and reach it from elsewhere through ssh -L", address)
	case strings.EqualFold(host, "localhost"):
		host = "127.0.0.1"
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Cache-Control":                "no-store",
	// With no-referrer, a browser would hide the origin of the dashboard's own forms.
	"Referrer-Policy": "same-origin",
}

// guarded answers only to the names of loopback: any other is a site's own, which it has pointed at this machine.
// The port is free, since a tunnel changes it.
func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "The dashboard answers only as localhost or a loopback address.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// isOwn reports whether a request comes from one of the dashboard's pages. Another port is another origin.
func isOwn(r *http.Request) bool { return r.Header.Get("Origin") == "http://"+r.Host }

// hasToken reads the form alone. A cookie would be sent to every other port of this machine too.
func hasToken(r *http.Request, token string) bool {
	given := strings.TrimSpace(r.PostFormValue("token"))
	return token != "" && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}
