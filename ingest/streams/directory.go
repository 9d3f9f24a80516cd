package streams

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"rallylog/ingest"
)

const listTimeout = time.Minute

// Directory lists the threads, which the stream server cannot.
type Directory interface {
	// Threads may return some ids along with an error.
	Threads(context.Context) ([]string, error)
	// Close frees any connection. A later call to Threads opens another.
	Close()
}

// listKeys are where an answer that is not a bare array is assumed to hold its list.
var listKeys = []string{"threads", "data", "items", "results"}

type apiDirectory struct {
	client     *http.Client
	url, token string
}

func newAPIDirectory(cfg Config) apiDirectory {
	return apiDirectory{&http.Client{Timeout: listTimeout}, threadsURL(cfg), cfg.ArbeToken}
}

func threadsURL(cfg Config) string { return strings.TrimRight(cfg.ArbeURL, "/") + "/api/threads" }

func (d apiDirectory) Close() { d.client.CloseIdleConnections() }

func (d apiDirectory) Threads(ctx context.Context) ([]string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := ingest.Send(d.client, req, d.token)
	if err != nil {
		return nil, fmt.Errorf("%w; check `arbe_url` and ARBE_TOKEN", err)
	}
	defer resp.Body.Close()
	var answer any
	if err := json.NewDecoder(resp.Body).Decode(&answer); err != nil {
		return nil, fmt.Errorf("read %s: %w; check `arbe_url`", d.url, err)
	}
	return threadIDs(answer)
}

func threadIDs(answer any) ([]string, error) {
	unknown := errors.New(`arbe's list of threads has an unknown shape; use discover = "postgres", or name them in threads`)
	items, found := answer.([]any)
	if wrapper, ok := answer.(map[string]any); ok {
		for _, key := range listKeys {
			if items, found = wrapper[key].([]any); found {
				break
			}
		}
	}
	if !found {
		return nil, unknown
	}
	var ids []string
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			item = object["id"]
		}
		id, ok := item.(string)
		if !ok {
			return ids, unknown
		}
		ids = append(ids, id)
	}
	return ids, nil
}
