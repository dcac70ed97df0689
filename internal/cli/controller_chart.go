package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"stile.dev/stile/charts"
	"stile.dev/stile/internal/report"
)

func newControllerChart() *cobra.Command {
	return &cobra.Command{
		Use:   "chart FOLDER",
		Short: "Write the controller's Helm chart into a folder",
		Long: `Write the chart that is built into this stile, with the CRDs, roles and admission
policy that its controller needs. The folder must be new or empty.`,
		Example: `  stile controller chart ./stile
  helm install stile ./stile -n stile-system --create-namespace`,
		Args: func(_ *cobra.Command, arguments []string) error {
			if len(arguments) != 1 || arguments[0] == "" {
				return errors.New("name one folder to write the chart into")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, arguments []string) error {
			folder := arguments[0]
			if entries, _ := os.ReadDir(folder); len(entries) > 0 { // any other fault shows in the writing
				return fmt.Errorf("%s is not empty: name a new folder", folder)
			}
			chart, err := fs.Sub(charts.Files, "stile")
			if err == nil {
				err = os.CopyFS(folder, chart)
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Wrote the controller's chart to %s.\n", report.Plain(folder))
			}
			return err
		},
	}
}
