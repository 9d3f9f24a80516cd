package web

import (
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"rallylog/internal/pipeline"
)

// addProbes adds the endpoints that need no token. They show counts and states, and never a record or an error's text.
func addProbes(mux *http.ServeMux, run *pipeline.Run) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	alive := func() error { return nil }
	ready := alive
	if run != nil {
		registry.MustRegister(metrics{run})
		ready = run.Ready
	}
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.Handle("GET /healthz", probe(alive))
	mux.Handle("GET /readyz", probe(ready))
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
