package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/run"
	"stile.dev/stile/internal/screen"
)

// showProgress has a runner's progress go to standard error: live on a terminal, and as plain lines anywhere else.
func showProgress(cmd *cobra.Command, runner *run.Runner) (stop func()) {
	out, say := cmd.ErrOrStderr(), runner.Say
	if columnsOf(out) == 0 {
		lines := &progressLines{out: out}
		runner.Show, runner.Tell, runner.Say = lines.show, lines.tell, lines.say
		return func() { runner.Show, runner.Tell, runner.Say = nil, nil, say }
	}
	live := screen.Open(out, func() report.Terminal { return terminalOf(out) })
	runner.Show = func(plan *v1alpha1.UpdatePlan) {
		live.Show(func(w io.Writer, t report.Terminal) error { return report.PlanStatus(w, plan, time.Now(), t) })
	}
	runner.Say = func(line string) { live.Print(report.Plain(line) + "\n") }
	return func() {
		// The result follows on standard output.
		live.Show(func(io.Writer, report.Terminal) error { return nil })
		live.Close()
		runner.Show, runner.Say = nil, say
	}
}

// quietTime keeps a step whose message changes all the time from flooding a log.
const quietTime = 10 * time.Second

type progressLines struct {
	mutex sync.Mutex
	out   io.Writer
	// last is the last message of a step that was printed, and when.
	last   v1alpha1.StepStatus
	lastAt time.Time
}

func (p *progressLines) say(line string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.print(line)
}

func (p *progressLines) print(line string) {
	fmt.Fprintln(p.out, time.Now().Format(time.TimeOnly), report.Plain(line))
}

func (p *progressLines) tell(event machine.Event) {
	if event.Step != "" {
		event.Reason += " " + event.Step
	}
	p.say(event.Reason + ": " + event.Message)
}

func (p *progressLines) show(plan *v1alpha1.UpdatePlan) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	step := plan.Status.Of(plan.Status.Step)
	moved := step.ID != p.last.ID || step.Phase != p.last.Phase || step.Gate != p.last.Gate
	if step.Message == "" || step.Message == p.last.Message || step.Status.Ended() ||
		!moved && time.Since(p.lastAt) < quietTime {
		return
	}
	p.last, p.lastAt = step, time.Now()
	if step.Gate != "" {
		step.ID += " waits at the gate " + string(step.Gate)
	}
	p.print(fmt.Sprintf("  %s: %s", step.ID, step.Message))
}
