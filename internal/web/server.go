// Package web is the dashboard: pages of the values that the commands print, kept up to date in a browser.
package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

// Options say what a dashboard shows, and what it allows.
type Options struct {
	Source Source
	// Place names the cluster that is shown.
	Place string
	// Token is what a change needs. With none, the dashboard is read-only.
	Token string
	// Simulated is said on every page.
	Simulated bool
}

type server struct {
	Options
	board *board
}

// New returns the dashboard.
func New(options Options) http.Handler {
	s := &server{Options: options, board: &board{source: options.Source}}
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", s.live(fleetPage))
	routes.Handle("GET /releases", s.live(releasesPage))
	routes.Handle("GET /releases/{version}", s.live(releasePage))
	routes.Handle("GET /clusters/{cluster...}", s.live(clusterPage))
	routes.Handle("GET /plans", s.live(plansPage))
	routes.Handle("GET /plans/{namespace}/{name}", s.live(planPage))
	routes.Handle("GET /", s.live(func(*view, *http.Request) page { return missing(errors.New("no page has this address")) }))
	routes.HandleFunc("GET /change", s.propose)
	routes.HandleFunc("POST /change", s.change)
	routes.HandleFunc("GET /events", s.events)
	routes.Handle("GET /static/{file}", http.FileServerFS(files))
	return guarded(routes)
}

// Serve answers until the context ends, and then gives a change that is being stored a moment to finish.
func Serve(ctx context.Context, listener net.Listener, dashboard http.Handler) error {
	server := &http.Server{
		Handler: dashboard, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = server.Shutdown(parting) // a browser keeps spare connections open
	return server.Close()
}

// live serves a page that is drawn once for each view, however many ask for it.
func (s *server) live(build func(*view, *http.Request) page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := s.board.current()
		v.once(r.URL.RequestURI(), func() drawn { return s.draw(v, r, build(v, r)) }).send(w)
	}
}

// events tells a browser the newest view's revision, at once and then often enough to show that the dashboard lives.
func (s *server) events(w http.ResponseWriter, r *http.Request) {
	const heartbeat = 2 * time.Second
	w.Header().Set("Content-Type", "text/event-stream")
	told, toldAt := "", time.Time{}
	for ticks := time.Tick(pace / 2); r.Method == http.MethodGet; {
		if revision := s.board.current().revision; revision != told || time.Since(toldAt) >= heartbeat {
			told, toldAt = revision, time.Now()
			fmt.Fprintf(w, "data: %s\n\n", revision)
			if http.NewResponseController(w).Flush() != nil {
				return
			}
		}
		select {
		case <-r.Context().Done():
			return
		case <-ticks:
		}
	}
}
