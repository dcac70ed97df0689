package cli

import (
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/fleet/simulated"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/status/gather"
)

type simulateFlags struct {
	hubReadFlags
	offline bool
}

func newFleetSimulate() *cobra.Command {
	var f simulateFlags
	cmd := &cobra.Command{
		Use:   "simulate [VERSION]",
		Short: "Print the calendar of a rollout before it starts",
		Long: `Print when each wave would start, finish and end its burn-in, and which clusters
would be passed over, and why. It runs the hub's own decision on a virtual clock,
and changes nothing. With no version, it takes the newest that is on offer.

Files are laid over the hub's objects as if they had been applied, so a release
or an edit of the Fleet can be tried first. The exit status is 0 whatever it finds.`,
		Example: `  stile fleet simulate
  stile fleet simulate 1.5.0 -f release-1.5.0.yaml

  # With no hub
  stile fleet simulate --offline -f fleet.yaml -f clusters.yaml -f release.yaml`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "lay the objects of this `file` over the hub's, or - for standard input")
	flags.BoolVar(&f.offline, "offline", false, "read only the files, and no hub")
	flags.StringVar(&f.now, "now", "", "the `time` at which the calendar begins (default: the present)")
	f.addFleet(cmd)
	f.output.add(cmd)
	return cmd
}

func (f *simulateFlags) run(cmd *cobra.Command, arguments []string) error {
	words := f.words(arguments)
	switch {
	case len(words) > 1:
		return errors.New("fleet simulate takes one version, and files after -f")
	case f.offline && len(f.files) == 0:
		return errors.New("--offline needs the fleet's objects, with -f")
	}
	hub, assumptions, err := f.begin(cmd)
	if err != nil {
		return err
	}
	at, err := hub.FindFleet(f.fleet)
	if err != nil {
		return err
	}
	if len(words) == 0 {
		if words = append(words, hub.Newest(at)); words[0] == "" {
			return errors.New("there is no release to roll out: give one with -f")
		}
	}
	release, err := hub.FindRelease(words[0])
	if err != nil {
		return err
	}
	calendar, err := simulated.Forecast(cmd.Context(), hub.State, hub.Fleets[at].Name, string(release.Spec.Version), hub.Now)
	if err != nil {
		return err
	}
	calendar.Assumptions = append(calendar.Assumptions, assumptions...)
	printed := report.NewFleetCalendar(calendar)
	return f.output.print(cmd, printed, func(w io.Writer, t report.Terminal) error { return report.Calendar(w, calendar, t) })
}

// begin returns the hub that the calendar starts from, and what was assumed of it.
func (f *simulateFlags) begin(cmd *cobra.Command) (_ *status.Hub, assumptions []string, err error) {
	now, err := timeFlag(f.now, time.Now())
	if err != nil {
		return nil, nil, err
	}
	files, err := f.readFiles(cmd)
	if err != nil {
		return nil, nil, err
	}
	var state fleet.State
	if !f.offline {
		live, _, err := f.live(cmd)
		if err != nil && len(files) > 0 {
			err = errors.Join(err, errors.New("to simulate the files alone, pass --offline"))
		}
		if err != nil {
			return nil, nil, err
		}
		if state = live.State; live.Controller.State == status.ControllerStopped {
			assumptions = append(assumptions, "The hub's controller, which is not running, is started now.")
		}
	}
	state, assumption := simulated.WithNewcomers(gather.LayOver(state, files))
	if assumption != "" {
		assumptions = append(assumptions, assumption)
	}
	return status.NewHub(status.HubFacts{State: state, Saved: true}, now), assumptions, nil
}
