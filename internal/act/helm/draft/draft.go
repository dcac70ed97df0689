// Package draft has Helm make the next revision of a release, without storing or applying it.
//
// Helm's install or upgrade runs as a dry run against the real cluster, so lookups, capabilities, certificates and the
// check of ownership are real. It runs in a child process, since a template cannot be stopped in any other way. The
// child has no credentials and no environment: it asks its parent for each thing that it reads, and cannot write.
package draft

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"time"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/render/worker"
)

// limits allow more time than a check's, as keys are really generated.
var limits = worker.Limits{Time: time.Minute, Memory: worker.DefaultLimits.Memory, Output: worker.DefaultLimits.Output}

// largestAnswer bounds what one lookup may bring, in bytes.
const largestAnswer = 256 << 20

// An Order says what to draft.
type Order struct {
	Name, Namespace string
	Chart           []chart.File
	// Values are JSON.
	Values []byte
	// After is the number of the revision that an upgrade follows, and 0 for an install.
	After int
	// Manifest names the objects that the release has.
	Manifest string
	// CRDsOnly asks for the files in crds/ of the chart and its enabled subcharts, instead of a revision.
	CRDsOnly bool
}

// A Draft is what came of an order.
type Draft struct {
	// Release is the revision, in Helm's JSON.
	Release []byte
	CRDs    []chart.File
	// Refusal is why there is none. It may quote a value.
	Refusal string
}

// A Cluster is an API server, and the way to it as some user.
type Cluster struct {
	URL       string
	Transport http.RoundTripper
}

// A request is the child's for a resource or, with none, its last word.
type request struct {
	URI, Accept string
	Draft       Draft
}

type response struct {
	Status      int
	ContentType string
	Body        []byte
}

// Make carries out an order. An error is a setback: the order may be given again.
func Make(ctx context.Context, cluster Cluster, order Order) (Draft, error) {
	self, err := os.Executable()
	if err != nil {
		return Draft{}, fmt.Errorf("stile cannot find its own program to render with: %w", err)
	}
	var said worker.Head
	child := exec.CommandContext(ctx, self)
	child.Env, child.Stderr = []string{marker + "=1"}, &said
	for _, name := range []string{"TZ", "GOMAXPROCS", "GOCOVERDIR"} {
		if value, set := os.LookupEnv(name); set {
			child.Env = append(child.Env, name+"="+value)
		}
	}
	stdin, inErr := child.StdinPipe()
	stdout, outErr := child.StdoutPipe()
	if err = errors.Join(inErr, outErr); err == nil {
		err = child.Start()
	}
	if err != nil {
		return Draft{}, fmt.Errorf("stile cannot start a process to render in: %w", err)
	}
	draft, err := cluster.serve(ctx, order, gob.NewEncoder(stdin), gob.NewDecoder(bufio.NewReader(stdout)))
	_ = child.Process.Kill()
	_ = child.Wait() // the state is read from the command
	if ctx.Err() != nil {
		return Draft{}, ctx.Err()
	}
	if passed := limits.Passed(child.ProcessState, said.String()); err != nil && passed != nil {
		return Draft{Refusal: passed.Error()}, nil //nolint:nilerr // the limit is why the child broke off
	}
	return draft, err
}

func (c Cluster) serve(ctx context.Context, order Order, out *gob.Encoder, in *gob.Decoder) (Draft, error) {
	// The child is told of an answer that may be otherwise later, since Helm can do without some.
	var doubt error
	for message := any(order); ; {
		var asked request
		err := out.Encode(message)
		if err == nil {
			err = in.Decode(&asked)
		}
		switch {
		case err != nil:
			return Draft{}, fmt.Errorf("the process that renders the chart ended: %w", err)
		case asked.URI == "" && asked.Draft.Refusal != "" && doubt != nil:
			return Draft{}, doubt
		case asked.URI == "":
			return asked.Draft, nil
		}
		answer, err := c.get(ctx, asked)
		if err != nil {
			return Draft{}, err
		}
		if s := answer.Status; s >= 500 || s == http.StatusTooManyRequests || s == http.StatusUnauthorized {
			doubt = fmt.Errorf("the API server answers %s with %d %s", asked.URI, s, http.StatusText(s))
		}
		message = answer
	}
}

func (c Cluster) get(ctx context.Context, asked request) (response, error) {
	if asked.URI[0] != '/' {
		return response{Status: http.StatusBadRequest}, nil
	}
	question, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+asked.URI, nil)
	if err != nil {
		return response{}, err
	}
	question.Header.Set("Accept", asked.Accept)
	answer, err := c.Transport.RoundTrip(question)
	if err != nil {
		return response{}, err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, largestAnswer+1))
	if len(body) > largestAnswer {
		return response{Status: http.StatusRequestEntityTooLarge}, nil
	}
	return response{answer.StatusCode, answer.Header.Get("Content-Type"), body}, err
}
