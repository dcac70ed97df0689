package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/screen"
	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/status/gather"
)

type fleetStatusFlags struct {
	hubReadFlags
	wave  string
	watch bool
}

func newFleetStatus() *cobra.Command {
	var f fleetStatusFlags
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say where a fleet stands, and whether it needs you",
		Long: `Say in one screen which clusters need a person, how far each release has come
through the waves, how much burn-in is left, and what to type next.

It only reads. The exit status is 0 whatever it finds.`,
		Example: `  stile fleet status
  stile fleet status --wave prod --watch

  # Saved with kubectl get fleets,platformreleases,fleetclusters -A -o yaml
  stile fleet status -f hub.yaml`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.wave, "wave", "", "only this `wave`")
	flags.BoolVarP(&f.watch, "watch", "w", false, "keep it up to date: live on a terminal, else a line for each change")
	f.addSaved(cmd)
	f.addFleet(cmd)
	f.output.add(cmd)
	return cmd
}

func (f *fleetStatusFlags) run(cmd *cobra.Command, arguments []string) error {
	switch words := f.words(arguments); {
	case len(words) > 0:
		return fmt.Errorf("fleet status takes no %q: name a fleet with --fleet, or ask of a cluster with stile fleet why", words[0])
	case f.watch && (len(f.files) > 0 || f.now != ""):
		return errors.New("--watch follows a hub, and cannot go with -f or --now")
	case f.watch:
		return f.follow(cmd)
	}
	hub, err := f.read(cmd)
	if err != nil {
		return err
	}
	r, err := f.of(hub)
	if err != nil {
		return err
	}
	return f.output.print(cmd, r, func(w io.Writer, t report.Terminal) error { return report.Fleet(w, r, t) })
}

func (f *fleetStatusFlags) of(hub *status.Hub) (status.Fleet, error) {
	if f.wave != "" {
		return status.OfWave(hub, f.fleet, f.wave)
	}
	return status.OfFleet(hub, f.fleet)
}

func (f *fleetStatusFlags) follow(cmd *cobra.Command) error {
	_, own, err := f.connect()
	if err != nil {
		return err
	}
	show, done := f.viewer(cmd)
	defer done()
	var last status.Fleet
	for {
		began := time.Now()
		reading, cancel := context.WithTimeout(cmd.Context(), time.Minute)
		facts, lost := gather.Hub(reading, own)
		cancel()
		switch {
		case cmd.Context().Err() != nil:
			return nil // an interrupt is how a watch ends
		case lost != nil && last.Time.IsZero():
			return lost
		case lost == nil:
			if last, err = f.of(status.NewHub(facts, time.Now())); err != nil {
				return err
			}
		}
		if err := show(last, lost); err != nil {
			return err
		}
		// A large fleet is read less often, so that watching costs its hub little.
		select {
		case <-cmd.Context().Done():
		case <-time.After(min(max(2*time.Second, 10*time.Since(began)), time.Minute)):
		}
	}
}

// viewer returns what shows each report: the last that could be read, with why no later one could.
func (f *fleetStatusFlags) viewer(cmd *cobra.Command) (show func(status.Fleet, error) error, done func()) {
	out := cmd.OutOrStdout()
	lostLine := func(r status.Fleet, lost error) string {
		return report.Plain(fmt.Sprintf("The hub has not been read since %s: %v", r.Time.Format(time.TimeOnly+" MST"), lost))
	}
	if columnsOf(out) > 0 && f.output.format == "table" {
		live := screen.Open(out, func() report.Terminal { return terminalOf(out) })
		return func(r status.Fleet, lost error) error {
			live.Show(func(w io.Writer, t report.Terminal) error {
				if t.Verbose = f.output.verbose; lost != nil {
					fmt.Fprintln(w, lostLine(r, lost))
				}
				return report.Fleet(w, r, t)
			})
			return nil
		}, live.Close
	}
	var before status.Fleet
	wasLost := false
	return func(r status.Fleet, lost error) error {
		if lost != nil && !wasLost {
			fmt.Fprintln(cmd.ErrOrStderr(), lostLine(r, lost))
		} else if lost == nil && wasLost {
			fmt.Fprintln(cmd.ErrOrStderr(), "The hub answers again.")
		}
		entry := logEntry{r, r.Time, before.Time.IsZero(), report.FleetChanges(before, r)}
		before, wasLost = r, lost != nil
		return f.output.log(cmd, entry, func(w io.Writer, t report.Terminal) error { return report.Fleet(w, r, t) })
	}, func() {}
}
