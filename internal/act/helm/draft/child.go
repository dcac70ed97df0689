package draft

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"sync"

	"k8s.io/client-go/rest"
)

// marker is the environment variable that makes a process the child.
const marker = "STILE_HELM_DRAFT"

// The child never reaches main, so that a test binary is one as readily as stile is. It ends when its stdin does, which
// the kernel closes however the parent ends.
func init() {
	if os.Getenv(marker) == "" {
		return
	}
	log.SetOutput(io.Discard) // Helm's warnings quote values
	limits.Enforce()
	in := gob.NewDecoder(bufio.NewReaderSize(os.Stdin, 64<<10))
	var order Order
	if in.Decode(&order) != nil {
		os.Exit(1)
	}
	p := &parent{out: gob.NewEncoder(os.Stdout), answers: make(chan response)}
	go func() {
		config := &rest.Config{Host: "http://cluster.invalid", Transport: p, QPS: -1, WarningHandler: rest.NoWarnings{}}
		draft, err := carryOut(order, config)
		if err != nil {
			draft = Draft{Refusal: err.Error()}
		}
		p.ask(request{Draft: draft})
	}()
	for {
		var answer response
		if in.Decode(&answer) != nil {
			os.Exit(0)
		}
		p.answers <- answer
	}
}

// A parent is the child's only way to the cluster.
type parent struct {
	turn    sync.Mutex
	out     *gob.Encoder
	answers chan response
}

func (p *parent) ask(r request) response {
	p.turn.Lock()
	defer p.turn.Unlock()
	if p.out.Encode(r) != nil {
		os.Exit(1) //nolint:gocritic // the parent is gone, and the lock ends with the process
	}
	return <-p.answers
}

// RoundTrip has the parent read a resource.
func (p *parent) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet {
		return nil, errors.New("a draft only reads")
	}
	answer := p.ask(request{URI: r.URL.RequestURI(), Accept: r.Header.Get("Accept")})
	return &http.Response{
		Request: r, StatusCode: answer.Status, Header: http.Header{"Content-Type": {answer.ContentType}},
		Body: io.NopCloser(bytes.NewReader(answer.Body)), ContentLength: int64(len(answer.Body)),
	}, nil
}
