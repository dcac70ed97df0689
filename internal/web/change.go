package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/steer"
)

// A proposal is a change, as a person reads it before agreeing.
type proposal struct {
	Summary           string
	Effects, Warnings []string
	// Cluster is the one whose plan is approved, and Course the steps that are let go.
	Cluster *status.FleetCluster
	Course  *course
	// Seal identifies what is shown. It is empty where there is nothing to do.
	Seal string
	// Verb is on the button, and Back is the page that the change is made from.
	Verb, Back  string
	TakesReason bool
	// store makes the change, if it still has the seal.
	store func(ctx context.Context, source Source, seal, reason string) error
}

func proposalOf(v *view, query url.Values) (proposal, error) {
	if query.Get("do") == "commence" {
		return proposeConsent(v, query)
	}
	return proposeSteering(v, query)
}

type changeBody struct {
	proposal
	// Refusal says why nothing was changed, and Unproven that the token is the cause.
	Refusal  string
	Unproven bool
	Stored   bool
}

const readOnly = "This dashboard is read-only. To make changes, start it with --allow-changes."

// propose shows what a change would do.
func (s *server) propose(w http.ResponseWriter, r *http.Request) {
	v := s.board.current()
	switch p, err := proposalOf(v, r.URL.Query()); {
	case s.Token == "":
		s.answer(w, r, http.StatusForbidden, changeBody{Refusal: readOnly})
	case err != nil:
		s.answer(w, r, http.StatusConflict, changeBody{Refusal: sentence(err)})
	default:
		s.answer(w, r, http.StatusOK, changeBody{proposal: p})
	}
}

// change makes the change that propose has shown under the same address.
func (s *server) change(w http.ResponseWriter, r *http.Request) {
	const largestForm = 16 << 10
	r.Body = http.MaxBytesReader(w, r.Body, largestForm)
	switch {
	case s.Token == "":
		s.answer(w, r, http.StatusForbidden, changeBody{Refusal: readOnly})
		return
	case !isOwn(r):
		s.answer(w, r, http.StatusForbidden, changeBody{Refusal: "The request did not come from one of the dashboard's own pages."})
		return
	case !hasToken(r, s.Token):
		p, _ := proposalOf(s.board.current(), r.URL.Query()) // it is shown again, if there still is one
		s.answer(w, r, http.StatusForbidden, changeBody{
			proposal: p, Unproven: true, Refusal: "A change needs the token that the dashboard printed when it started.",
		})
		return
	}
	code, body := s.store(r)
	s.answer(w, r, code, body)
}

func (s *server) store(r *http.Request) (int, changeBody) {
	v := newView(s.Source.Snapshot())
	if v.Lost != "" {
		return http.StatusServiceUnavailable, changeBody{Refusal: "No change is made while the cluster is not heard from."}
	}
	p, err := proposalOf(v, r.URL.Query())
	if err != nil {
		return http.StatusConflict, changeBody{Refusal: sentence(err)}
	}
	// A browser that leaves must not stop a change half way.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), 30*time.Second)
	defer cancel()
	err = steer.ErrOutdated
	if seal := r.PostFormValue("seal"); p.Seal != "" && seal == p.Seal {
		err = p.store(ctx, s.Source, seal, r.PostFormValue("reason"))
	}
	switch {
	case errors.Is(err, steer.ErrOutdated):
		return http.StatusConflict, changeBody{proposal: p, Refusal: sentence(err)}
	case err != nil:
		return http.StatusBadGateway, changeBody{proposal: p, Refusal: sentence(err)}
	}
	return http.StatusOK, changeBody{proposal: p, Stored: true}
}

func (s *server) answer(w http.ResponseWriter, r *http.Request, code int, body changeBody) {
	s.draw(s.board.current(), r, page{template: "change", code: code, Title: "A change", Still: true, Body: body}).send(w)
}
