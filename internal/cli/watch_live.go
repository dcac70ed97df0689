package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/observe"
	"stile.dev/stile/internal/report"
)

// live watches a cluster around a command, or until the process is interrupted.
func (f *watchFlags) live(cmd *cobra.Command, command []string) ([]conduct.Upgrade, error) {
	options, err := f.options()
	if err == nil && len(command) > 0 {
		_, err = exec.LookPath(command[0])
	}
	if err != nil {
		return nil, err
	}
	cluster, err := f.connect()
	if err != nil {
		return nil, err
	}
	w := &witness{judge: conduct.NewJudge(f.limits, f.components...), writer: conduct.NewWriter(io.Discard)}
	if f.record != "" {
		file, err := os.Create(f.record)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		w.writer = conduct.NewWriter(file)
	}
	finish, err := w.start(cmd, cluster.Config(), options)
	if err != nil {
		return nil, err
	}
	var failure conduct.Cause
	if len(command) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "Ctrl-C ends the upgrade and judges it.")
		<-cmd.Context().Done()
	} else {
		failure = runWatched(cmd, command)
		select {
		case <-cmd.Context().Done():
		case <-time.After(f.settle):
		}
	}
	finish(failure)
	return []conduct.Upgrade{w.judge.Upgrade(f.record)}, w.err
}

// A witness judges and records what is observed.
type witness struct {
	judge  *conduct.Judge
	writer *conduct.Writer
	// err is what ended the recording.
	err error
}

func (w *witness) add(o conduct.Observation) {
	if w.judge.Add(o); w.err == nil {
		w.err = w.writer.Write(o)
	}
}

// start returns once the cluster's first state is known. The watching outlasts an interrupt, until finish is called.
func (w *witness) start(
	cmd *cobra.Command, config *rest.Config, options observe.Options,
) (finish func(failure conduct.Cause), _ error) {
	ctx, stop := context.WithCancel(context.WithoutCancel(cmd.Context()))
	defer context.AfterFunc(cmd.Context(), stop)()
	ended, ready := make(chan error, 1), make(chan error, 1)
	options.Ready = func(at time.Time, skipped []string) {
		for _, text := range skipped {
			w.add(conduct.Observation{Time: at, Event: conduct.Skipped, Cause: conduct.Cause{Message: text}})
		}
		w.add(conduct.Observation{Time: at, Event: conduct.Started})
		u := w.judge.Upgrade("")
		fmt.Fprintf(cmd.ErrOrStderr(), "Watching %s on %s.\n",
			component.Count(len(u.Components), "component", "components"), component.Count(u.Nodes, "node", "nodes"))
		for _, text := range skipped {
			fmt.Fprintln(cmd.ErrOrStderr(), "Not read:", report.Plain(text))
		}
		ready <- w.err
	}
	go func() { ended <- observe.Follow(ctx, config, options, w.add) }()
	var err error
	select {
	case err = <-ready:
	case err = <-ended:
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		stop()
		return nil, err
	}
	return func(failure conduct.Cause) {
		at := time.Now()
		stop()
		if err := <-ended; err != nil {
			w.add(conduct.Observation{Time: at, Event: conduct.Gap, Cause: conduct.Cause{Message: err.Error()}})
		}
		w.add(conduct.Observation{Time: at, Event: conduct.Finished, Cause: failure})
	}, nil
}

// runWatched runs the user's command to its end, and says how it failed. Its arguments may hold secrets.
func runWatched(cmd *cobra.Command, command []string) (failure conduct.Cause) {
	ctx := cmd.Context()
	child := exec.CommandContext(ctx, command[0], command[1:]...)
	child.Stdin, child.Stdout, child.Stderr = cmd.InOrStdin(), cmd.ErrOrStderr(), cmd.ErrOrStderr()
	child.Cancel = func() error {
		// A terminal's Ctrl-C has reached it too, and a second signal would keep it from cleaning up.
		if strings.Contains(context.Cause(ctx).Error(), os.Interrupt.String()) && columnsOf(cmd.ErrOrStderr()) > 0 {
			return nil
		}
		return child.Process.Signal(syscall.SIGTERM)
	}
	err := child.Run()
	switch state := child.ProcessState; {
	case state == nil:
		return conduct.Cause{Reason: "CommandFailed", Message: fmt.Sprintf("%s did not start: %v", command[0], err)}
	case !state.Success():
		return conduct.Cause{Reason: "CommandFailed", Message: fmt.Sprintf("%s ended with %s", command[0], state)}
	}
	return conduct.Cause{}
}
