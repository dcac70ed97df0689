package cli

import (
	"io"

	"github.com/spf13/cobra"

	"stile.dev/stile/internal/kube"
	"stile.dev/stile/internal/observe"
	"stile.dev/stile/internal/yamlfile"
)

// observeFlags say which components of which cluster are observed.
type observeFlags struct {
	access  accessFlags
	mapping string
}

func (f *observeFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.access.namespace, "namespace", "n", "", "only the components of this `namespace`")
	flags.StringVar(&f.mapping, "mapping", "", "take components' conditions from the objects that this `file` names")
	flags.StringVar(&f.access.kube.Kubeconfig, "kubeconfig", "", "the kubeconfig `file`")
	flags.StringVar(&f.access.kube.Context, "kube-context", "", "the kubeconfig `context`")
}

// options comes before connect.
func (f *observeFlags) options() (options observe.Options, err error) {
	if err := f.access.takeFromHelm(); err != nil {
		return options, err
	}
	options.Namespace = f.access.namespace
	options.Mapping, err = observe.ReadMapping(f.mapping)
	return options, err
}

func (f *observeFlags) connect() (*kube.Client, error) { return kube.Connect(f.access.kube) }

// withInput keeps a file open while it is read. "-" is standard input.
func withInput(cmd *cobra.Command, path string, read func(name string, r io.Reader) error) error {
	if path == "-" {
		return read("standard input", cmd.InOrStdin())
	}
	file, err := yamlfile.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(path, file)
}
