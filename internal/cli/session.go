package cli

import (
	"context"
	"sync"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/check"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory"
	"stile.dev/stile/internal/inventory/repository"
	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/record"
	"stile.dev/stile/internal/render"
)

// accessFlags say how charts and clusters are reached.
type accessFlags struct {
	store     chart.StoreOptions
	kube      kube.Options
	namespace string
	records   []string
	data      []string
}

// addForCharts adds the flags of a command that reads charts and nothing else.
func (a *accessFlags) addForCharts(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&a.store.Offline, "offline", false, "take charts only from the cache")
	flags.BoolVar(&a.store.PlainHTTP, "plain-http", false, "speak to OCI registries without TLS")
	flags.BoolVar(
		&a.store.InsecureSkipTLSVerify,
		"insecure-skip-tls-verify",
		false,
		"do not verify the certificates of chart repositories",
	)
	flags.StringVar(&a.store.CAFile, "ca-file", "", "verify chart repositories with this CA bundle `file`")
}

func (a *accessFlags) add(cmd *cobra.Command) {
	a.addForCharts(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&a.namespace, "namespace", "n", "", "the release's `namespace`, or the only one to read of a cluster")
	flags.StringVar(&a.kube.Kubeconfig, "kubeconfig", "", "the kubeconfig `file`")
	flags.StringVar(&a.kube.Context, "kube-context", "", "the kubeconfig `context`")
	flags.StringArrayVar(&a.records, "records", nil, "add the upgrade records under this `folder`")
	flags.StringArrayVar(&a.data, "data", nil, "lay this catalog `folder` over what a recipe carries")
}

// A session is what one command reads the world through.
type session struct {
	reader  *inventory.Reader
	checker *check.Checker
	status  *statusLine
	kube    kube.Options
	// sources are closed with the session.
	mutex   sync.Mutex
	sources []*inventory.Source
}

func (a *accessFlags) open(cmd *cobra.Command) (*session, error) {
	if err := a.takeFromHelm(); err != nil {
		return nil, err
	}
	records, err := record.Load(a.records...)
	if err != nil {
		return nil, err
	}
	s := &session{status: newStatusLine(cmd), kube: a.kube}
	s.checker = &check.Checker{Charts: chart.NewStore(a.store), Renderer: render.New(), Records: records, Progress: s.status.show}
	s.reader = &inventory.Reader{
		Charts: s.checker.Charts, Records: records, Stdin: cmd.InOrStdin(), Namespace: a.namespace,
		Connect:    sync.OnceValues(func() (*kube.Client, error) { return kube.Connect(s.kube) }),
		Recipe:     inventory.RecipeOptions{Data: a.data},
		Repository: repository.Options{Render: s.render, Cache: &repository.Cache{}},
	}
	return s, nil
}

// render renders one component with no cluster.
func (s *session) render(ctx context.Context, c component.Component) (*component.Rendering, error) {
	fetched, err := s.checker.Charts.Fetch(ctx, c)
	if err != nil {
		return nil, err
	}
	return s.checker.Renderer.Render(ctx, render.Request{Chart: fetched, Component: c})
}

func (s *session) read(ctx context.Context, word string) (*inventory.Source, error) {
	return s.readWith(ctx, s.reader, word)
}

func (s *session) readWith(ctx context.Context, reader *inventory.Reader, word string) (*inventory.Source, error) {
	s.status.show("Reading the sources")
	source, err := reader.Read(ctx, word)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sources = append(s.sources, source)
	return source, err
}

func (s *session) close() {
	s.status.show("")
	s.checker.Renderer.Close()
	s.closeSources()
}

func (s *session) closeSources() {
	for _, source := range s.sources {
		source.Close()
	}
}
