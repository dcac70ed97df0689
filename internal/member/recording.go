package member

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/run"
)

// RunRecorded runs a plan, and keeps a recording of its conduct in a folder, unless that is "" or the plan has only waited.
func RunRecorded(ctx context.Context, runner *run.Runner, before *v1alpha1.UpdatePlan, folder string) (run.Result, error) {
	var recording string
	if folder != "" {
		runner.Record = func(plan *v1alpha1.UpdatePlan) (io.WriteCloser, error) {
			recording = run.RecordingIn(folder, plan, time.Now())
			return run.CreateRecording(recording)
		}
	}
	result, err := runner.Run(ctx, client.ObjectKeyFromObject(before))
	// A plan that waits has a turn every minute, for as long as it takes.
	if recording != "" && fleet.OnlyWaited(before.Status, result.Plan.Status) {
		if err := os.Remove(recording); err != nil {
			runner.Say(fmt.Sprint("A recording of nothing stays: ", err))
		}
	}
	return result, err
}
