package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"rallylog/dashboards"
)

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{Use: "export", Short: "Write files for another tool"}
	command.AddCommand(&cobra.Command{
		Use:   "grafana [FOLDER]",
		Short: "Write Grafana provisioning files for every dashboard",
		Long: `Write a data source, a dashboard provider and each dashboard into FOLDER, or
else ./grafana, over any that an earlier export left. No file holds a password.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.exportGrafana(command.Context(), append(args, "grafana")[0])
		},
	})
	return command
}

func (a *app) exportGrafana(ctx context.Context, folder string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	own, err := a.ownLibrary()
	if err != nil {
		return err
	}
	all, err := own.Dashboards()
	if err != nil {
		return err
	}
	_, logins, err := a.analystLogins(ctx)
	if err != nil {
		return err
	}
	files, err := dashboards.Grafana(all, folder, logins[0])
	if err != nil {
		return err
	}
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, text, 0o644); err != nil {
			return err
		}
	}
	a.sayf("Wrote %d dashboards. Start Grafana with the plugin grafana-clickhouse-datasource, GF_PATHS_PROVISIONING=%s,\nand in %s the analyst's password, which `rallylog connect` prints for the embedded store.",
		len(all), filepath.Join(folder, "provisioning"), dashboards.PasswordVariable)
	return nil
}
