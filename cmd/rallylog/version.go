package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release. Otherwise Go derives one from the commit.
var version string

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print this program's version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			build, _ := debug.ReadBuildInfo()
			_, err := fmt.Fprintf(a.stdout, "rallylog %s %s/%s %s\n", cmp.Or(version, build.Main.Version), runtime.GOOS, runtime.GOARCH, build.GoVersion)
			return err
		},
	}
}
