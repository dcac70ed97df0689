package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"stile.dev/stile/internal/chart"
)

// A Process is a running worker. It answers one question at a time.
type Process struct {
	limits  Limits
	command *exec.Cmd
	pipe    *bufio.Writer
	out     *gob.Encoder
	in      *gob.Decoder
	stderr  Head
	ended   bool
}

// A LookupFunc answers Helm's lookup function.
type LookupFunc = func(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error)

// Start runs this program again as a worker. The worker ends when this process does, however that ends.
func Start(limits Limits) (*Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("stile cannot find its own program to render with: %w", err)
	}
	p := &Process{limits: limits, command: exec.Command(self)}
	p.command.Env = []string{fmt.Sprintf(marker+"="+limitsFormat, limits.Time, limits.Memory, limits.Output)}
	for _, name := range []string{"TZ", "GOMAXPROCS", "GOCOVERDIR"} {
		if value, set := os.LookupEnv(name); set {
			p.command.Env = append(p.command.Env, name+"="+value)
		}
	}
	p.command.Stderr = &p.stderr
	stdin, inErr := p.command.StdinPipe()
	stdout, outErr := p.command.StdoutPipe()
	if err = errors.Join(inErr, outErr); err == nil {
		err = p.command.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("stile cannot start a process to render in: %w", err)
	}
	p.pipe = bufio.NewWriterSize(stdin, pipeSize)
	p.out, p.in = gob.NewEncoder(p.pipe), gob.NewDecoder(bufio.NewReader(stdout))
	return p, nil
}

// Ask puts a question about a chart. After a failure the process may have ended: see Ended.
func (p *Process) Ask(ctx context.Context, question Question, c *chart.Chart, lookup LookupFunc) (*Reply, error) {
	keep := context.AfterFunc(ctx, func() { _ = p.command.Process.Kill() })
	reply, err := p.converse(ctx, question, c, lookup)
	switch {
	case !keep():
		p.Stop()
		return nil, ctx.Err()
	case err != nil:
		p.Stop()
		return nil, p.causeOfEnd(err)
	case reply.Error != "":
		return nil, errors.New(reply.Error)
	}
	return reply, nil
}

func (p *Process) converse(ctx context.Context, question Question, c *chart.Chart, lookup LookupFunc) (*Reply, error) {
	for message := (toWorker{Question: &question}); ; {
		var answer toParent
		if err := p.send(message); err != nil {
			return nil, err
		}
		if err := p.in.Decode(&answer); err != nil {
			return nil, err
		}
		switch ref := answer.Lookup; {
		case answer.NeedsChart:
			message = toWorker{files: c.Files()}
		case ref != nil:
			found, err := lookup(ctx, ref.APIVersion, ref.Kind, ref.Namespace, ref.Name)
			if message = (toWorker{Found: found}); err != nil {
				message = toWorker{NotFound: err.Error()}
			}
		default:
			return answer.Reply, nil
		}
	}
}

const pipeSize = 64 << 10

func (p *Process) send(message toWorker) error {
	for _, file := range message.files {
		message.Names, message.Sizes = append(message.Names, file.Name), append(message.Sizes, len(file.Data))
	}
	if err := p.out.Encode(message); err != nil {
		return err
	}
	for _, file := range message.files {
		_, _ = p.pipe.Write(file.Data) // Flush reports it
	}
	return p.pipe.Flush()
}

func (p *Process) causeOfEnd(err error) error {
	if passed := p.limits.Passed(p.command.ProcessState, p.stderr.String()); passed != nil {
		return passed
	}
	// What the process said is left out: a panic can quote a value.
	return fmt.Errorf("the process that renders it ended (%s): %w", p.command.ProcessState, err)
}

// Ended reports whether the process can take no more questions.
func (p *Process) Ended() bool { return p.ended }

// Stop ends the process and waits for that.
func (p *Process) Stop() {
	if !p.ended {
		p.ended = true
		_ = p.command.Process.Kill()
		_ = p.command.Wait() // the state is read from the command
	}
}

// A Head keeps the beginning of what is written to it.
type Head struct{ strings.Builder }

func (h *Head) Write(text []byte) (int, error) {
	if h.Len() < 4096 {
		h.Builder.Write(text)
	}
	return len(text), nil
}
