package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// startTimeout is generous: a control plane is ready in seconds, but not on a machine that is busy compiling.
const startTimeout = 4 * time.Minute

// process is one program of the control plane.
type process struct {
	name   string
	log    string
	exited chan struct{}
	kill   func() // returns once it has ended
}

func (s *Sandbox) run(name string, args ...string) (*process, error) {
	p := &process{name: name, log: s.path(name + ".log"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(s.programs.paths[name], args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	// None of the user's proxies, kubeconfig or cloud credentials. The collector is eased, as the life is short.
	cmd.Env = []string{"HOME=" + s.dir, "TMPDIR=" + s.dir, "GOGC=200"}
	if err := s.children.start(cmd); err != nil {
		return nil, fmt.Errorf("running %s: %w", name, err)
	}
	go func() {
		_ = cmd.Wait() // its log says more than its status
		close(p.exited)
	}()
	p.kill = func() {
		_ = cmd.Process.Kill() // it may have ended already
		<-p.exited
	}
	s.onStop(func() error {
		p.kill()
		return nil
	})
	return p, nil
}

// await polls until ready passes, and gives up as soon as one of the processes ends.
func await(ctx context.Context, ready func(context.Context) error, processes ...*process) error {
	limited, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := ready(limited)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case limited.Err() != nil:
			return fmt.Errorf("%s is not ready after %s: %w\n%s", processes[0].name, startTimeout, err,
				processes[0].lastWords())
		}
		for _, p := range processes {
			select {
			case <-p.exited:
				return fmt.Errorf("%s ended:\n%s", p.name, p.lastWords())
			default:
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (p *process) lastWords() string {
	log, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-5):], "\n")
}
