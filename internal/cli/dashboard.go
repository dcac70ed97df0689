package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/run"
	"stile.dev/stile/internal/web"
	"stile.dev/stile/internal/web/watched"
)

// servingFlags say where a dashboard listens, and what it allows.
type servingFlags struct {
	address      string
	allowChanges bool
}

func (f *servingFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.address, "listen", "127.0.0.1:8484", "the `address` to serve on, which must be on loopback")
	cmd.Flags().BoolVar(&f.allowChanges, "allow-changes", false, "let whoever has the printed token commence, approve, pause and resume")
}

func (f *servingFlags) listen() (net.Listener, error) {
	listener, err := web.Listen(f.address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	return listener, nil
}

// serve prints the dashboard's link, and keeps it and its source going until the command is interrupted.
func (f *servingFlags) serve(cmd *cobra.Command, listener net.Listener, options web.Options, keepUp func(context.Context) error) error {
	link, allows := "http://"+listener.Addr().String()+"/", "It is read-only."
	if f.allowChanges {
		options.Token = rand.Text()
		link, allows = link+"#token="+options.Token, "Whoever has the token at the end of this link can make changes."
	}
	group, ctx := errgroup.WithContext(cmd.Context())
	group.Go(func() error { return keepUp(ctx) })
	group.Go(func() error { return web.Serve(ctx, listener, web.New(options)) })
	// Whoever follows the link at once finds the first reading, or else a page that says why there is none.
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 10*time.Second, true, func(context.Context) (bool, error) {
		return options.Source.Snapshot().Lost == "", nil
	})
	fmt.Fprintf(cmd.ErrOrStderr(), "The dashboard of %s, until you interrupt it.\n%s\n", report.Plain(options.Place), allows)
	fmt.Fprintln(cmd.OutOrStdout(), link)
	if err := group.Wait(); cmd.Context().Err() == nil {
		return err
	}
	return nil
}

func newDashboard() *cobra.Command {
	var serving servingFlags
	var access accessFlags
	var runs runFlags
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Show a fleet's rollout, or a cluster's plans, in a browser",
		Long: `Serve pages that keep themselves up to date: a hub's fleet, releases and
clusters, and the plans that are stored in the cluster. It listens on loopback
only, and reads and acts with your kubeconfig.

It is read-only unless you pass --allow-changes. A change then needs the token
in the link that it prints, and first shows what it will do.`,
		Example: `  stile dashboard
  stile dashboard --kube-context hub --allow-changes

  # With no cluster
  stile demo --fleet`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listener, err := serving.listen()
			if err != nil {
				return err
			}
			defer listener.Close()
			if err := access.takeFromHelm(); err != nil {
				return err
			}
			connection, err := kube.Connect(access.kube)
			if err != nil {
				return err
			}
			state, err := stateDir()
			if err != nil && serving.allowChanges && runs.auditLog == "" {
				return err
			}
			cluster, err := watched.New(connection.Config(), run.Log(cmp.Or(runs.auditLog, filepath.Join(state, "audit.jsonl"))))
			if err != nil {
				return err
			}
			options := web.Options{Source: cluster, Place: cmp.Or(contextName(access.kube), "this cluster")}
			return serving.serve(cmd, listener, options, cluster.Run)
		},
	}
	cmd.Flags().SortFlags = false
	serving.add(cmd)
	cmd.Flags().StringVar(&access.kube.Kubeconfig, "kubeconfig", "", "the kubeconfig `file`")
	cmd.Flags().StringVar(&access.kube.Context, "kube-context", "", "the kubeconfig `context`")
	runs.addAudit(cmd)
	return cmd
}
