package worker

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
)

// marker is the environment variable that makes a process a worker, and holds its limits.
const marker = "STILE_RENDER_WORKER"

// A worker never reaches main, so that a test binary is a worker as readily as stile is.
func init() {
	var l Limits
	if _, err := fmt.Sscanf(os.Getenv(marker), limitsFormat, &l.Time, &l.Memory, &l.Output); err != nil {
		return
	}
	log.SetOutput(io.Discard) // Helm's warnings quote values
	l.tune()
	s := &server{watchdog: watchdog{Limits: l}, inbox: make(chan toWorker), out: gob.NewEncoder(os.Stdout)}
	go s.serve()
	s.receive(bufio.NewReaderSize(os.Stdin, pipeSize))
	os.Exit(0)
}

// receive reads messages, also while a template runs, and returns when the parent is gone.
func (s *server) receive(pipe *bufio.Reader) {
	for in := gob.NewDecoder(pipe); ; {
		var message toWorker
		if in.Decode(&message) != nil {
			return
		}
		for i, name := range message.Names {
			file := chart.File{Name: name, Data: make([]byte, message.Sizes[i])}
			if _, err := io.ReadFull(pipe, file.Data); err != nil {
				return
			}
			message.files = append(message.files, file)
		}
		s.inbox <- message
	}
}

// A server is the worker's own side. It keeps what it has lately parsed and rendered, for the probes that follow.
type server struct {
	watchdog
	inbox    chan toWorker
	out      *gob.Encoder
	charts   []*loadedChart
	sessions []*session
}

const (
	keptCharts   = 4
	keptSessions = 3
)

func (s *server) serve() {
	for message := range s.inbox {
		stop := s.watch()
		reply, err := s.answer(*message.Question)
		stop()
		if err != nil {
			reply = Reply{Error: err.Error()}
		}
		s.send(toParent{Reply: &reply})
	}
}

func (s *server) send(message toParent) {
	if s.out.Encode(message) != nil {
		os.Exit(1)
	}
}

func (s *server) answer(q Question) (reply Reply, err error) {
	session, err := s.session(q.Job)
	if err != nil {
		return Reply{}, err
	}
	defer func() { reply.LookedUp = q.Job.HasCluster && len(session.lookups) > 0 }()
	switch q.Task {
	case Render:
		return session.render()
	case Explain:
		return session.explainUnparsable()
	}
	return session.probe(q), nil
}

func (s *server) session(job Job) (*session, error) {
	key, err := job.Key()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(s.sessions, func(known *session) bool { return known.key == key }); i >= 0 {
		return s.sessions[i], nil
	}
	loaded, err := s.chart(job.Chart)
	if err != nil {
		return nil, err
	}
	opened, err := newSession(s, loaded, job, key)
	if err == nil {
		s.sessions = append(slices.Delete(s.sessions, 0, max(len(s.sessions)+1-keptSessions, 0)), opened)
	}
	return opened, err
}

// chart returns a chart, and moves it to the end of the list, which is the last to go.
func (s *server) chart(digest string) (loaded *loadedChart, err error) {
	if i := slices.IndexFunc(s.charts, func(known *loadedChart) bool { return known.digest == digest }); i >= 0 {
		loaded = s.charts[i]
		s.charts = append(slices.Delete(s.charts, i, i+1), loaded)
		return loaded, nil
	}
	if len(s.charts) == keptCharts {
		s.sessions = slices.DeleteFunc(s.sessions, func(known *session) bool { return known.chart == s.charts[0] })
		s.charts[0].close()
		s.charts = slices.Delete(s.charts, 0, 1)
	}
	s.send(toParent{NeedsChart: true})
	if loaded, err = loadChart(digest, (<-s.inbox).files); err == nil {
		s.charts = append(s.charts, loaded)
	}
	return loaded, err
}

func (s *server) lookup(ref component.Lookup) (map[string]any, error) {
	s.send(toParent{Lookup: &ref})
	answer := <-s.inbox
	if answer.NotFound != "" {
		return nil, errors.New(answer.NotFound)
	}
	return answer.Found, nil
}
