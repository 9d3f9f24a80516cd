package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"rallylog/internal/config"
	"rallylog/internal/output"
	"rallylog/sinks/clickhouse"
)

func (a *app) connectCommand() *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:   "connect",
		Short: "Print read-only connection details, and the web app's link",
		Long: `Print how Grafana, Metabase, clickhouse-client and a browser reach the store.
The details hold while serve or run is up. They include a password and a token.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, logins, err := a.analystLogins(command.Context())
			if err != nil {
				return err
			}
			token, err := a.webToken()
			if err != nil {
				return err
			}
			return a.printLogins(format, logins, link(settings, settings.Listen, token))
		},
	}
	formatFlag(command, &format)
	return command
}

// analystLogins also says what could keep them from working.
func (a *app) analystLogins(ctx context.Context) (*config.Config, []clickhouse.Login, error) {
	settings, err := a.config()
	if err != nil {
		return nil, nil, err
	}
	store, err := a.openStore()
	if err != nil {
		return nil, nil, err
	}
	defer store.Close()
	if store.Shared() {
		a.sayf("On an outside ClickHouse, make the read-only user yourself: see docs/servers.md.")
	} else if settings.NativePort == 0 || settings.HTTPPort == 0 {
		a.sayf("A port holds only while the present serve or run is up. To fix it, set clickhouse_native_port and clickhouse_http_port in %s.", config.FileName)
	}
	logins, err := store.AnalystLogins(ctx, fixedPorts(settings))
	return settings, logins, err
}

var toolsByProtocol = map[string]string{"native": "Grafana, clickhouse-client", "http": "Metabase, JDBC, curl"}

func (a *app) printLogins(format string, logins []clickhouse.Login, webLink string) error {
	printer, err := output.New(a.stdout, format, "for", "protocol", "host", "port", "database", "user", "password")
	if err != nil {
		return err
	}
	for _, l := range logins {
		err = cmp.Or(err, printer.Row(toolsByProtocol[l.Protocol], l.Protocol, l.Host, l.Port, l.Database, l.User, l.Password))
	}
	if err = cmp.Or(err, printer.Close()); err != nil || format != "table" {
		return err
	}
	if l := logins[0]; l.Protocol == "native" {
		fmt.Fprintf(a.stdout, "\nclickhouse-client --host %s --port %d --database %s --user %s --ask-password\n", l.Host, l.Port, l.Database, l.User)
	}
	_, err = fmt.Fprintf(a.stdout, "\nThe web app: %s\n", webLink)
	return err
}
