package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"stile.dev/stile/internal/check"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory"
	"stile.dev/stile/internal/kubeapi"
)

// questionFlags name the two sides of an upgrade. Every command that looks at one has them.
type questionFlags struct {
	accessFlags
	values                     valueFlags
	from, to                   string
	deployer, releaseName      string
	kubeVersion, toKubeVersion string
	apiVersions, fromData      []string
	live                       bool
}

func (q *questionFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&q.from, "from", "cluster", "what runs now: a `source`")
	flags.Var((*targetFlag)(&q.to), "to", "what is to run: a `source`, latest, or any number of NAME@VERSION and NAME=SOURCE")
	q.values.add(cmd)
	flags.StringVar(&q.releaseName, "release-name", "", "the release's `name`, or the only one to report")
	flags.StringVarP(&q.deployer, "deployer", "d", "", "the `deployer`, where the source does not tell: "+
		strings.Join(wordsOf(component.Deployers), ", "))
	flags.StringVar(&q.kubeVersion, "kube-version", "", "the cluster's Kubernetes `version`")
	flags.StringVar(&q.toKubeVersion, "to-kube-version", "", "the Kubernetes `version` that the cluster is to run")
	flags.StringSliceVarP(&q.apiVersions, "api-versions", "a", nil, "more `APIs` that charts see as served")
	flags.BoolVar(&q.live, "live", false, "add the cluster's evidence to a check of charts or a repository")
	q.accessFlags.add(cmd)
	flags.StringArrayVar(&q.fromData, "from-data", nil, "as --data, for the old side's recipe: a catalog `folder`")
	complete(cmd, "deployer", wordsOf(component.Deployers)...)
}

// A targetFlag adds up when it is repeated, so that no component drops out of a verdict.
type targetFlag string

func (t *targetFlag) String() string { return string(*t) }
func (t *targetFlag) Type() string   { return "source" }

func (t *targetFlag) Set(word string) error {
	if *t != "" {
		if word = string(*t) + "," + word; inventory.ParsePins(word) == nil {
			return errors.New("it can be repeated only with NAME@VERSION, NAME=SOURCE and latest")
		}
	}
	*t = targetFlag(word)
	return nil
}

func (q *questionFlags) validate() error {
	for flag, version := range map[string]string{"--kube-version": q.kubeVersion, "--to-kube-version": q.toKubeVersion} {
		if _, err := kubeapi.ParseRelease(version); version != "" && err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	switch {
	case q.deployer != "" && !component.Deployer(q.deployer).Known():
		return fmt.Errorf("--deployer: %q is none of %s", q.deployer, strings.Join(wordsOf(component.Deployers), ", "))
	case q.to == "" && q.toKubeVersion == "" && len(q.data) == 0:
		return errors.New("--to is missing: name a chart, a folder, NAME@VERSION or latest, or a catalog with --data")
	case q.from == "-" && q.to == "-":
		return errors.New("only one side can be read from standard input")
	}
	return nil
}

// A question is a request with the sources that it was made from.
type question struct {
	check.Request
	from, to *inventory.Source
}

// ask reads both sides, and says what is known of their clusters.
func (q *questionFlags) ask(ctx context.Context, s *session) (question, error) {
	if err := q.validate(); err != nil {
		return question{}, err
	}
	asked, named, err := q.readSides(ctx, s)
	if err == nil {
		err = q.setValues(s, asked, named)
	}
	if err == nil {
		err = q.addCatalogRecords(s, asked)
	}
	if err != nil {
		return asked, err
	}
	for _, source := range []*inventory.Source{asked.from, asked.to} {
		for i, c := range source.Components {
			// A cluster cannot tell helmfile from Helm.
			if q.deployer != "" && (c.Deployer == "" || c.Deployer == component.Helm && source.Kind == inventory.Cluster) {
				source.Components[i].Deployer = component.Deployer(q.deployer)
			}
		}
	}
	asked.From, asked.To = asked.from.Inventory, asked.to.Inventory
	asked.Direct = asked.from.IsSingle() && asked.to.IsSingle()
	asked.Whole = asked.from.Kind == inventory.Cluster && q.namespace == ""
	asked.WithIdle, asked.APIVersions = q.toKubeVersion != "", q.apiVersions
	asked.Sweeping = asked.WithIdle || strings.HasPrefix(q.to, "latest")
	if !asked.Direct && len(named) == 0 {
		asked.Only = q.narrowing(asked.from.Kind)
		all := slices.Concat(asked.From.Components, asked.To.Components)
		if q.releaseName+q.namespace != "" && len(all) > 0 && !slices.ContainsFunc(all, asked.Only) {
			return asked, errors.New("no release has that --release-name or namespace; stile list shows what there is")
		}
	}
	return asked, q.configure(s, &asked)
}

// narrowing picks the components that --release-name and -n ask for. A cluster is read by namespace already.
func (q *questionFlags) narrowing(from inventory.Kind) func(component.Component) bool {
	return func(c component.Component) bool {
		return (q.releaseName == "" || c.Name == q.releaseName) &&
			(q.namespace == "" || from == inventory.Cluster || c.Namespace == q.namespace || c.Owner.Namespace == q.namespace)
	}
}

// readSides also returns the places of the components that --to names.
func (q *questionFlags) readSides(ctx context.Context, s *session) (asked question, named []int, err error) {
	pins := inventory.ParsePins(q.to)
	var group errgroup.Group
	var toErr error
	if q.to != "" && pins == nil {
		group.Go(func() error {
			asked.to, toErr = q.readSide(ctx, s, inventory.SameFolder(q.to, q.from), false)
			return nil
		})
	}
	from, err := q.readSide(ctx, s, inventory.SameFolder(q.from, q.to), true)
	_ = group.Wait() // its error is toErr, which comes second
	if err = cmp.Or(err, toErr); err != nil {
		return asked, nil, err
	}
	asked.from = from
	dropOperators(asked.from)
	switch {
	case q.to == "" && q.toKubeVersion == "":
		asked.to, err = q.catchUp(from)
	case asked.to == nil:
		if from.IsSingle() {
			inventory.Name(q.releaseName, cmp.Or(q.namespace, helmNamespace()), from)
		}
		asked.to, named, err = s.reader.Repin(ctx, from, pins)
	case from.IsSingle() && asked.to.IsSingle():
		inventory.Name(q.releaseName, cmp.Or(q.namespace, helmNamespace()), from, asked.to)
	case asked.to.IsSingle():
		asked.to, named, err = inventory.ReplaceIn(from, q.releaseName, asked.to)
	case from.IsSingle():
		err = fmt.Errorf("--from is one chart or file, and %s is neither: it has no Chart.yaml", q.to)
	default:
		dropOperators(asked.to)
	}
	return asked, named, err
}

// dropOperators leaves out what a cluster lists and no deployer of ours installs, such as OLM's subscriptions.
func dropOperators(source *inventory.Source) {
	if source.Kind == inventory.Cluster {
		source.Components = slices.DeleteFunc(source.Components, func(c component.Component) bool { return !c.Deployer.Known() })
	}
}

func (q *questionFlags) setValues(s *session, asked question, named []int) error {
	from, to := asked.from, asked.to
	switch {
	case !q.values.given():
		return nil
	case from.Kind == inventory.Rendered && to.Kind == inventory.Rendered:
		return errors.New("values have no effect on objects that are rendered already")
	case from.IsSingle():
		named = []int{0}
	case len(named) == 0 || slices.ContainsFunc(named, func(i int) bool { return to.Components[i].Name != to.Components[named[0]].Name }):
		return errors.New("values are for one component: name it, as in --to NAME@VERSION")
	}
	for _, i := range named {
		old, next, err := q.values.sides(from.Components[i].Values, s.reader.Stdin)
		if err != nil {
			return err
		}
		if to.Components[i].Values = next; from.IsSingle() {
			from.Components[i].Values = old
		}
	}
	return nil
}
