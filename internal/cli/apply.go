package cli

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/plan"
	"stile.dev/stile/internal/run"
)

type applyFlags struct {
	planFlags
	consentFlags
	runs    runFlags
	output  outputFlags
	prepare bool
}

func newApply() *cobra.Command {
	var f applyFlags
	cmd := &cobra.Command{
		Use:   "apply [FILE | PLAN | --to SOURCE]",
		Short: "Run a plan step by step, with its fixes and a way back",
		Long: `Show a plan, ask, and run it: a file that stile plan wrote, a plan that the
cluster has, or one made now from --to. With none of these, it goes on with the
plan that has begun.

The run's state is in the cluster, so after a kill the same command goes on,
here or on another machine. A failed upgrade is rolled back unless it is
one-way. STATE is $XDG_STATE_HOME/stile, or ~/.local/state/stile.

The exit status is 0 when all that was commenced is done, 2 when the plan waits
for you or at a gate or the controller has it, 3 when a step blocks it, 4 when a
doubt needs --accept, 5 when it has failed or is aborted, and 1 for bad input or
a refusal.`,
		Example: `  stile apply --to cert-manager@1.16.0

  # A reviewed plan, in CI
  stile apply plan.yaml --yes

  # Only the fixes that must come before a pull request is merged
  stile apply --to ./clusters/prod --prepare --yes`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	cmd.Flags().SortFlags = false
	addYes(cmd, &f.consentFlags)
	cmd.Flags().BoolVar(&f.prepare, "prepare", false, "run only the steps that must come before the pins are merged")
	f.planFlags.add(cmd)
	f.runs.add(cmd)
	f.output.add(cmd)
	return cmd
}

func (f *applyFlags) run(cmd *cobra.Command, arguments []string) error {
	consent, err := f.consent()
	if err != nil {
		return err
	}
	makes := f.to != "" || f.toKubeVersion != "" || len(f.data) > 0
	if shaping := shapingFlags(cmd); len(shaping) > 0 && (len(arguments) > 0 || !makes) {
		return fmt.Errorf("--%s is for making a plan with --to, and has no effect on one that is made", shaping[0].Name)
	}
	s, err := f.open(cmd)
	if err != nil {
		return err
	}
	defer s.close()
	var d draft
	if len(arguments) > 0 && isFile(arguments[0]) {
		if d.plan, err = readPlan(cmd, arguments[0], f.options.Namespace); err != nil {
			return err
		}
	}
	r, err := f.runs.open(cmd, s, &f.output, f.checkout())
	if err != nil {
		return err
	}
	defer r.close()
	switch {
	case len(arguments) == 0:
		d, err = f.makeOrResume(cmd, s, r, makes)
	case d.plan == nil:
		d.plan, err = r.find(client.ObjectKey{Namespace: f.options.Namespace, Name: arguments[0]})
	}
	if err == nil && !d.fresh && !makes {
		d.secrets, err = f.secretsFor(d.plan, s)
	}
	if err == nil && f.prepare && (d.plan.UID == "" || !makes) {
		d.plan, err = prepared(r, d.plan)
	}
	if errors.Is(err, plan.ErrNothingToDo) || errors.Is(err, plan.ErrNothingToPrepare) {
		printError(cmd.ErrOrStderr(), err)
		return nil
	} else if err != nil {
		return err
	}
	return r.submit(d, consent)
}

// runningFlags are those that are not part of what a plan is made from. Values may also fill in a plan's secrets.
var (
	runningFlags = []string{
		"yes", "until", "skip-gate", "prepare", "repo", "plan-namespace", "wait", "backup-dir", "record", "audit-log",
		"output", "verbose", "kubeconfig", "kube-context", "offline", "plain-http", "insecure-skip-tls-verify", "ca-file",
	}
	valuesFlags = []string{"values", "to-values", "set", "set-string", "set-json", "set-file"}
)

func shapingFlags(cmd *cobra.Command) (given []*pflag.Flag) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(runningFlags, flag.Name) && !slices.Contains(valuesFlags, flag.Name) {
			given = append(given, flag)
		}
	})
	return given
}

// askedAnnotation lets the command that made a plan know it again, when the cluster is half way and cannot be planned for.
const askedAnnotation = "stile.dev/asked"

func (f *applyFlags) asked(cmd *cobra.Command) string {
	words := []string{fmt.Sprint(f.prepare)}
	for _, flag := range shapingFlags(cmd) {
		words = append(words, flag.Name+"="+flag.Value.String())
	}
	slices.Sort(words)
	// The values' part is too short to give away a password among them.
	return fmt.Sprintf("%.8x-%.2x", sha256.Sum256([]byte(strings.Join(words, "\x00"))), sha256.Sum256(fmt.Append(nil, f.values)))
}

func (f *applyFlags) makeOrResume(cmd *cobra.Command, s *session, r *running, makes bool) (draft, error) {
	begun, _, err := r.Occupant(cmd.Context())
	switch {
	case err != nil:
		return draft{}, err
	case begun != nil && (!makes || begun.Annotations[askedAnnotation] == f.asked(cmd)):
		r.Say("Going on with the plan " + begun.Name + ", which has begun.")
		return draft{plan: begun}, nil
	case begun != nil:
		return draft{}, r.vacant(&v1alpha1.UpdatePlan{})
	case !makes:
		return f.onlyCommenced(r)
	}
	f.live = true
	planned, err := f.plan(cmd, s)
	if err != nil {
		return draft{}, err
	}
	metav1.SetMetaDataAnnotation(&planned.Plan.ObjectMeta, askedAnnotation, f.asked(cmd))
	r.Site.AtHand = planned.Charts
	return draft{plan: planned.Plan, secrets: planned.Secrets, fresh: true}, nil
}

// onlyCommenced finds the plan that was commenced and has yet to start a step, such as one that waited for a person.
func (f *applyFlags) onlyCommenced(r *running) (draft, error) {
	var plans v1alpha1.UpdatePlanList
	if err := r.Own.List(r.cmd.Context(), &plans, client.InNamespace(f.options.Namespace)); err != nil && !meta.IsNoMatchError(err) {
		return draft{}, err
	}
	waiting := slices.DeleteFunc(plans.Items, func(p v1alpha1.UpdatePlan) bool {
		return p.Status.Status == "" || p.Status.Status.Ended()
	})
	if len(waiting) != 1 {
		return draft{}, errors.New("no plan has begun on this cluster: name a file or a plan, or pass --to")
	}
	r.Say("Going on with the plan " + waiting[0].Name + ", which is commenced.")
	return draft{plan: &waiting[0]}, nil
}

// isFile tells a plan's file from its name, which may have dots too.
func isFile(word string) bool {
	info, err := os.Stat(word)
	return err == nil && !info.IsDir() || word == "-" || strings.ContainsAny(word, `/\`) ||
		slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(word))
}

func readPlan(cmd *cobra.Command, file, namespace string) (*v1alpha1.UpdatePlan, error) {
	text, err := readValuesFile(file, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	read, err := plan.Read(file, text)
	if err != nil {
		return nil, err
	}
	if read.UID = ""; cmd.Flags().Changed("plan-namespace") {
		read.Namespace = ""
	}
	read.Namespace = cmp.Or(read.Namespace, namespace)
	return read, nil
}

// secretsFor takes from the given values those that a plan has left out.
func (f *applyFlags) secretsFor(p *v1alpha1.UpdatePlan, s *session) (secrets map[string][]byte, err error) {
	if !f.values.given() {
		return nil, nil
	}
	_, given, err := f.values.sides(nil, s.reader.Stdin)
	if err != nil {
		return nil, err
	}
	secrets = map[string][]byte{}
	for _, wanted := range run.SecretValues(p) {
		if value := component.Get(given, wanted.Path...); value != nil {
			if secrets[wanted.SecretKeyRef.Key], err = json.Marshal(value); err != nil {
				return nil, err
			}
		}
	}
	if len(secrets) == 0 {
		return nil, errors.New("with a plan that is made, values only fill in the secret ones that it leaves out, and " +
			"these fill in none")
	}
	return secrets, nil
}

func prepared(r *running, whole *v1alpha1.UpdatePlan) (*v1alpha1.UpdatePlan, error) {
	part, later, err := plan.Preparation(whole)
	if len(later) > 0 {
		r.Say("After the merge, run stile apply again for: " + strings.Join(later, "; ") + ".")
	}
	return part, err
}
