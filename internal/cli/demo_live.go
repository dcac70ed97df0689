package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/sandbox"
)

const (
	demoPlan     = "demo"
	demoAccepted = "--accept values-ignored:queue-ui"
)

// A liveDemo runs stile's own commands against a sandbox, in a copy of the example.
type liveDemo struct {
	cmd    *cobra.Command
	output *outputFlags
	box    *sandbox.Sandbox
}

func runLiveDemo(cmd *cobra.Command, output *outputFlags) (err error) {
	d := &liveDemo{cmd: cmd, output: output}
	for _, line := range demoLines {
		if strings.HasPrefix(line, "recipe ") {
			if status := d.run(line, io.Discard, cmd.ErrOrStderr()); status != 0 {
				return exitWith(status)
			}
		}
	}
	d.box, err = sandbox.Start(cmd.Context(), sandbox.Options{Workloads: true, Nodes: 3, Progress: d.say})
	if errors.Is(err, sandbox.ErrNoWorkloads) {
		d.say("No pods can be simulated here, since " + err.Error() + ". The plan is rehearsed instead.")
		return exitWith(d.show("rehearse --from before.yaml --to after.yaml --data platform --fail-on none " + demoAccepted))
	} else if err != nil {
		return err
	}
	defer func() {
		if stopped := d.box.Stop(); err == nil {
			err = stopped
		}
	}()
	// Backups, the audit log and the recordings end with the sandbox.
	const stateHome = "XDG_STATE_HOME"
	defer os.Setenv(stateHome, os.Getenv(stateHome)) // it fails only as the next line does
	if err := os.Setenv(stateHome, filepath.Dir(d.box.Kubeconfig())); err != nil {
		return err
	}
	if err := d.installOldSide(); err != nil {
		return err
	}
	return d.upgrade()
}

func (d *liveDemo) say(line string) { fmt.Fprintln(d.cmd.ErrOrStderr(), line) }

func (d *liveDemo) run(line string, out, progress io.Writer) (status int) {
	arguments := strings.Fields(line)
	if d.box != nil {
		own := kube.Options{Kubeconfig: d.box.Kubeconfig()}
		arguments = append(arguments, "--kubeconfig="+own.Kubeconfig, "--kube-context="+contextName(own))
	}
	return Run(d.cmd.Context(), arguments, strings.NewReader(""), out, progress)
}

// show prints a command, and runs it.
func (d *liveDemo) show(line string) (status int) {
	d.say("\n$ stile " + line)
	return d.run(fmt.Sprint(line, " --verbose=", d.output.verbose), d.cmd.OutOrStdout(), d.cmd.ErrOrStderr())
}

func (d *liveDemo) installOldSide() error {
	d.say("Installing the stable channel")
	var progress strings.Builder
	if d.run("apply --to before.yaml --data platform --name stable --settle 0s --offline --yes", io.Discard, &progress) == 0 {
		return nil
	} else if err := d.cmd.Context().Err(); err != nil {
		return err
	}
	d.say(progress.String())
	return errors.New("the example could not be installed in the sandbox")
}

// upgrade applies the plan, and stands in for the person whom its manual steps wait for.
func (d *liveDemo) upgrade() error {
	c, err := ownapi.NewClient(d.box.Config())
	if err != nil {
		return err
	}
	status := d.show("apply --to after.yaml --data platform --name " + demoPlan + " --settle 2s --offline --yes " + demoAccepted)
	var confirmed []string
	for status == exitWaits {
		var plan v1alpha1.UpdatePlan
		if err := c.Get(d.cmd.Context(), client.ObjectKey{Namespace: ownapi.Namespace, Name: demoPlan}, &plan); err != nil {
			return err
		}
		step := plan.Status.Step
		if i := plan.Spec.StepIndex(step); i < 0 || plan.Spec.Steps[i].Action.Manual == nil || slices.Contains(confirmed, step) {
			break
		}
		confirmed = append(confirmed, step)
		d.say("\nThe plan waits for a person. No operator runs in the sandbox, so the demo confirms the step.")
		if status = d.show("commence " + demoPlan + " " + step); status == 0 {
			status = d.show("apply " + demoPlan)
		}
	}
	return exitWith(status)
}
