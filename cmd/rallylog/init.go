package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"rallylog/internal/config"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a commented " + config.FileName,
		Long: `Write a configuration with every key commented out, here or where --config says.
An existing file is never overwritten.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			path := cmp.Or(a.namedConfig(), config.FileName)
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists already: edit it, or name another file with --config", path)
			}
			if err != nil {
				return err
			}
			_, err = file.WriteString(config.Template)
			if err = errors.Join(err, file.Close()); err != nil {
				return errors.Join(err, os.Remove(path))
			}
			a.sayf("Wrote %s. Uncomment a section for each source, try them with `rallylog doctor`, then start `rallylog run`.", path)
			return nil
		},
	}
}
