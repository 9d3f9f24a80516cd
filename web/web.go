// Package web serves a run's HTTP endpoints. They need no login, so they show
// counts and states, and never a record or an error's text.
package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"rallylog/internal/pipeline"
)

const (
	requestTimeout = 30 * time.Second
	idleTimeout    = 2 * time.Minute
)

// Listen opens the configured address.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; set `listen` at the top of the configuration to a free address", err)
	}
	return listener, nil
}

// NewServer returns the server of /metrics, /healthz and /readyz.
func NewServer(run *pipeline.Run) *http.Server {
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics{run}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.Handle("GET /healthz", probe(func() error { return nil }))
	mux.Handle("GET /readyz", probe(run.Ready))
	return &http.Server{Handler: mux, ReadTimeout: requestTimeout, WriteTimeout: requestTimeout, IdleTimeout: idleTimeout}
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}
