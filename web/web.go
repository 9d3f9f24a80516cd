// Package web serves the web app, its JSON API, and a run's probes and metrics.
package web

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
	"time"

	"rallylog/internal/desk"
	"rallylog/internal/endpoint"
	"rallylog/internal/pipeline"
)

const (
	requestTimeout = 30 * time.Second
	idleTimeout    = 2 * time.Minute
)

//go:embed static
var embedded embed.FS

// App is what the server needs.
type App struct {
	// Desk may fail for as long as ClickHouse is away.
	Desk  func(context.Context) (*desk.Desk, error)
	Token string
	// PublicURL, if set, is the only name beside loopback ones to which the app answers.
	PublicURL string
	// Run is nil unless this process collects.
	Run *pipeline.Run
}

// NewServer returns the server of everything.
func NewServer(app App) *http.Server {
	static, _ := fs.Sub(embedded, "static")
	pages := http.NewServeMux()
	pages.Handle("GET /static/", http.StripPrefix("/static", http.FileServerFS(static)))
	pages.Handle("/api/", app.needToken(app.api()))
	// The page holds no data, so a link from another site opens it, and its own requests then carry the cookie.
	pages.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if !app.signIn(w, r) {
			http.ServeFileFS(w, r, static, "app.html")
		}
	})
	all := http.NewServeMux()
	all.Handle("/", app.guard(pages))
	addProbes(all, app.Run)
	return &http.Server{Handler: all, ReadTimeout: requestTimeout, WriteTimeout: 4 * requestTimeout, IdleTimeout: idleTimeout, ErrorLog: endpoint.Silent}
}
