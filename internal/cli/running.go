package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/ownapi"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/run"
	"stile.dev/stile/internal/status"
)

// runFlags are those of the commands that run a plan's steps.
type runFlags struct {
	backupDir, auditLog, record string
	wait                        time.Duration
}

func (f *runFlags) addAudit(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.auditLog, "audit-log", "", "append JSON lines to this `file` (default STATE/audit.jsonl)")
}

func (f *runFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.DurationVar(&f.wait, "wait", 10*time.Minute, "how long to wait at a closed gate or for a merge, before exiting")
	flags.StringVar(&f.backupDir, "backup-dir", "", "keep backups in this `folder` (default STATE/backups)")
	flags.StringVar(&f.record, "record", "", "record conduct in this `file` (default: a new one in STATE/recordings)")
	f.addAudit(cmd)
}

// stateDir is STATE: it holds what must not be cleared as a cache may be.
func stateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		return filepath.Join(dir, "stile"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", errors.New("there is no home folder for backups and the audit log: set XDG_STATE_HOME")
	}
	return filepath.Join(home, ".local", "state", "stile"), nil
}

// A running is a command's hold on the cluster that a plan runs on.
type running struct {
	*run.Runner
	cmd    *cobra.Command
	output *outputFlags
	holder *run.Holder
}

func (f *runFlags) open(cmd *cobra.Command, s *session, output *outputFlags, checkout string) (*running, error) {
	connection, err := s.reader.Connect()
	if err != nil {
		return nil, err
	}
	state, err := stateDir()
	if err != nil {
		return nil, err
	}
	site, err := act.NewSite(connection.Config(), act.Means{
		Charts: s.checker.Charts, Renderer: s.checker.Renderer, Local: true, Checkout: checkout,
		BackupDir: cmp.Or(f.backupDir, filepath.Join(state, "backups")),
	})
	if err != nil {
		return nil, err
	}
	holder := run.NewHolder(filepath.Join(state, "runs"))
	return &running{cmd: cmd, output: output, holder: holder, Runner: &run.Runner{
		Site: site, Own: site.Client, Holder: holder.Name, IsDead: holder.IsDead, Patience: f.wait,
		Audit: run.Log(cmp.Or(f.auditLog, filepath.Join(state, "audit.jsonl"))),
		Say:   func(line string) { fmt.Fprintln(cmd.ErrOrStderr(), report.Plain(line)) },
		Record: func(plan *v1alpha1.UpdatePlan) (io.WriteCloser, error) {
			return run.CreateRecording(cmp.Or(f.record, run.RecordingIn(filepath.Join(state, "recordings"), plan, time.Now())))
		},
	}}, nil
}

func (r *running) close() { r.holder.Close() }

// find reads a stored plan.
func (r *running) find(key client.ObjectKey) (*v1alpha1.UpdatePlan, error) {
	plan := &v1alpha1.UpdatePlan{}
	err := r.Own.Get(r.cmd.Context(), key, plan)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, ownapi.NoPlan(r.cmd.Context(), r.Own, key)
	}
	return plan, err
}

// planWords names a stored plan on a command line.
func planWords(plan *v1alpha1.UpdatePlan) string {
	if plan.Namespace == ownapi.Namespace {
		return plan.Name
	}
	return plan.Name + " --plan-namespace " + plan.Namespace
}

// allow stores a consent, unless it could not be audited.
func (r *running) allow(plan *v1alpha1.UpdatePlan, consent machine.Consent) (*v1alpha1.UpdatePlan, []machine.Event, error) {
	if _, err := r.Audit.Write(nil); err != nil {
		return nil, nil, fmt.Errorf("the audit log cannot be written: %w", err)
	}
	return r.Allow(r.cmd.Context(), client.ObjectKeyFromObject(plan), consent)
}

// drive runs a stored plan with its progress shown, and returns it as it is left.
func (r *running) drive(plan *v1alpha1.UpdatePlan) (*v1alpha1.UpdatePlan, error) {
	defer showProgress(r.cmd, r.Runner)()
	result, err := r.Run(r.cmd.Context(), client.ObjectKeyFromObject(plan))
	if r.cmd.Context().Err() != nil {
		again := "stile apply " + planWords(plan)
		if r.Site.Checkout != "" {
			again += ", with the same --repo,"
		}
		r.Say("Nothing is lost: " + again + " goes on from here.")
		return nil, r.cmd.Context().Err()
	}
	return result.Plan, err
}

func (r *running) print(plan *v1alpha1.UpdatePlan) error {
	plan = plan.DeepCopy()
	plan.APIVersion, plan.Kind, plan.ManagedFields = v1alpha1.GroupVersion.String(), "UpdatePlan", nil
	return r.output.print(r.cmd, plan, func(w io.Writer, t report.Terminal) error {
		facts := status.Facts{Plans: []*v1alpha1.UpdatePlan{plan}, OnlyPlans: true, Vacant: plan.Spec.ServiceAccountName == ""}
		return report.Status(w, status.Of(facts, time.Now()), t)
	})
}

// The exit statuses of a run, beside those that it shares with the verdicts.
const (
	exitWaits   = 2
	exitBlocked = 3
	exitFailed  = 5
)

// exitOf returns the status for where a run has left a plan. A pause is success only where it was asked for.
func exitOf(plan *v1alpha1.UpdatePlan, pauseAsked bool) error {
	i := plan.Spec.StepIndex(plan.Status.Step)
	switch state := plan.Status.Status; {
	case state == v1alpha1.Failed, state == v1alpha1.Aborted:
		return exitWith(exitFailed)
	case i >= 0 && plan.Spec.Steps[i].Action.Manual != nil && plan.Spec.Steps[i].Action.Manual.Blocks:
		return exitWith(exitBlocked)
	case len(machine.Unaccepted(&plan.Spec, &plan.Status)) == 0 && (state == v1alpha1.Completed || pauseAsked):
		return nil
	}
	return exitWith(exitWaits)
}

// storedFlags find a plan in a cluster.
type storedFlags struct {
	accessFlags
	planNamespace string
	output        outputFlags
}

func (f *storedFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.planNamespace, "plan-namespace", ownapi.Namespace, "the `namespace` of the plan")
	flags.StringVar(&f.kube.Kubeconfig, "kubeconfig", "", "the kubeconfig `file`")
	flags.StringVar(&f.kube.Context, "kube-context", "", "the kubeconfig `context`")
	f.output.add(cmd)
}

// withPlan keeps the cluster open while work runs on one of its plans.
func (f *storedFlags) withPlan(
	cmd *cobra.Command, name string, runs *runFlags, checkout string, work func(*running, *v1alpha1.UpdatePlan) error,
) error {
	s, err := f.open(cmd)
	if err != nil {
		return err
	}
	defer s.close()
	r, err := runs.open(cmd, s, &f.output, checkout)
	if err != nil {
		return err
	}
	defer r.close()
	plan, err := r.find(client.ObjectKey{Namespace: f.planNamespace, Name: name})
	if err != nil {
		return err
	}
	return work(r, plan)
}

func planArgument(cmd *cobra.Command, arguments []string) error {
	if len(arguments) != 1 {
		return fmt.Errorf("%s takes the name of one plan; kubectl get updateplans -A lists them", cmd.Name())
	}
	return nil
}
