package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// released is set by the linker in a package. Elsewhere Go knows the version, from the module or from Git.
var released string

func version() string {
	if released != "" {
		return released
	}
	if info, found := debug.ReadBuildInfo(); found && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of stile, and of the Helm that it renders with",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			helm := "(unknown)"
			if info, found := debug.ReadBuildInfo(); found {
				for _, module := range info.Deps {
					if module.Path == "helm.sh/helm/v4" {
						helm = module.Version
					}
				}
			}
			fmt.Fprintf(cmd.OutOrStdout(), "stile %s\nHelm %s, %s, %s/%s\n",
				version(), helm, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
