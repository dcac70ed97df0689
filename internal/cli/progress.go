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
		return func() {
			lines.show(&v1alpha1.UpdatePlan{}) // so that nothing is left to print late
			runner.Show, runner.Tell, runner.Say = nil, nil, say
		}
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
const quietTime = 5 * time.Second

type progressLines struct {
	mutex sync.Mutex
	out   io.Writer
	// latest is how the current step stands, and printed how it last did.
	latest, printed v1alpha1.StepStatus
	quiet           *time.Timer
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
	p.latest = plan.Status.Of(plan.Status.Step)
	if p.quiet == nil || p.latest.ID != p.printed.ID || p.latest.Phase != p.printed.Phase || p.latest.Gate != p.printed.Gate {
		p.printLatest()
	}
}

func (p *progressLines) printLatest() {
	step := p.latest
	if step.Message == "" || step.Message == p.printed.Message || step.Status.Ended() {
		return
	}
	if p.printed = step; step.Gate != "" {
		step.ID += " waits at the gate " + string(step.Gate)
	}
	p.print(fmt.Sprintf("  %s: %s", step.ID, step.Message))
	if p.quiet == nil {
		p.quiet = time.AfterFunc(quietTime, func() {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			p.quiet = nil
			p.printLatest()
		})
	}
}
