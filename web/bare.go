package web

import (
	"net/http"

	"rallylog/internal/endpoint"
	"rallylog/internal/pipeline"
)

// NewBareServer returns a server of nothing but a run's probes and metrics.
func NewBareServer(run *pipeline.Run) *http.Server {
	mux := http.NewServeMux()
	addProbes(mux, run)
	return &http.Server{Handler: mux, ReadTimeout: requestTimeout, WriteTimeout: requestTimeout, IdleTimeout: idleTimeout, ErrorLog: endpoint.Silent}
}
