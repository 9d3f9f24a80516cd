package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"rallylog/alerts"
	"rallylog/internal/config"
	"rallylog/internal/desk"
	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/internal/services"
	"rallylog/web"
)

const (
	tokenVariable = "RALLYLOG_WEB_TOKEN"
	shortestToken = 16
	// alertRows is the most rows that an alert's query may give.
	alertRows = 10_000
)

func (a *app) serveCommand() *cobra.Command {
	var listen string
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the dashboards, the API and alerts",
		Long: `Serve the web app until stopped, and print the link that signs in to it. Alerts
are checked if ` + alerts.WebhookVariable + ` or ` + alerts.SlackWebhookVariable + ` is set.
` + "`rallylog run` does all this too.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := a.config()
			if err != nil {
				return err
			}
			settings.Listen = cmp.Or(listen, settings.Listen)
			store, err := a.openStore()
			if err != nil {
				return err
			}
			defer store.Close()
			return a.serve(command.Context(), store, settings, os.Getenv)
		},
	}
	command.Flags().StringVar(&listen, "listen", "", "listen on this `address` (else as configured, or "+config.DefaultListen+")")
	return command
}

// serve returns when ctx ends.
func (a *app) serve(ctx context.Context, store *pipeline.Store, settings *config.Config, getenv func(string) string) error {
	s, err := a.openSite(ctx, store, settings, nil, getenv)
	if err != nil {
		return err
	}
	defer s.close()
	if _, err := s.desk.Get(ctx); err != nil {
		return err
	}
	a.sayf("Open this link. Ctrl-C stops the server.")
	fmt.Fprintln(a.stdout, s.link)
	<-ctx.Done()
	return nil
}

// site is the web app with all that is up while it is.
type site struct {
	address, link string
	desk          *desk.Lazy
	close         func()
}

func (a *app) openSite(ctx context.Context, store *pipeline.Store, settings *config.Config, run *pipeline.Run, getenv func(string) string) (*site, error) {
	own, err := a.ownLibrary()
	token, tokenErr := a.webToken()
	hook, alerting, hookErr := alerts.FindWebhook(getenv)
	if err := errors.Join(err, tokenErr, hookErr); err != nil {
		return nil, err
	}
	listener, err := settings.TLS.Listen(ctx, settings.Listen, "at the top of the configuration")
	if err != nil {
		return nil, err
	}
	s := &site{address: listener.Addr().String(), desk: &desk.Lazy{Store: store, Own: own}}
	s.link = link(settings, s.address, token)
	server := web.NewServer(web.App{Desk: s.desk.Get, Token: token, PublicURL: settings.PublicURL, Run: run})
	go func() { _ = server.Serve(listener) }()

	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	s.close = func() {
		stop()
		server.Close()
		watching.Wait()
		s.desk.Close()
	}
	if err := store.Forward(ctx, fixedPorts(settings)); err != nil {
		s.close()
		return nil, fmt.Errorf("%w; choose a free clickhouse_native_port or clickhouse_http_port", err)
	}
	if !alerting {
		return s, nil
	}
	queue, err := store.Queue(ctx)
	if err != nil {
		s.close()
		return nil, err
	}
	watcher := alerts.Watcher{Rules: own.Alerts, Ask: s.askRule, Webhook: hook, Bus: queue, Log: a.logger(zap.InfoLevel)}
	watching.Go(func() {
		defer queue.Close()
		watcher.Run(ctx)
	})
	return s, nil
}

func (s *site) askRule(ctx context.Context, rule alerts.Rule) (output.Grid, error) {
	query, err := s.desk.Own.Query(rule.Query)
	if err != nil {
		return output.Grid{}, err
	}
	d, err := s.desk.Get(ctx)
	if err != nil {
		return output.Grid{}, err
	}
	return d.Grid(ctx, desk.Question{Query: query, Since: rule.Since, Params: rule.Params.Text()}, alertRows)
}

func fixedPorts(settings *config.Config) pipeline.Ports {
	return pipeline.Ports{Native: settings.NativePort, HTTP: settings.HTTPPort}
}

// webToken is the data directory's own, so that a link outlasts a restart.
func (a *app) webToken() (string, error) {
	if token := os.Getenv(tokenVariable); len(token) >= shortestToken {
		return token, nil
	} else if token != "" {
		return "", fmt.Errorf("%s must have %d characters or more", tokenVariable, shortestToken)
	}
	options, err := a.storeOptions()
	if err != nil || options.DataDir == "" {
		return rand.Text(), err
	}
	dir, err := services.Open(options.DataDir, a.stderr)
	if err != nil {
		return "", err
	}
	return dir.Web, nil
}

func link(settings *config.Config, address, token string) string {
	if host, port, _ := net.SplitHostPort(address); host == "" || net.ParseIP(host).IsUnspecified() {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	return strings.TrimSuffix(cmp.Or(settings.PublicURL, settings.Scheme()+address), "/") + "/?token=" + url.QueryEscape(token)
}
