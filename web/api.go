package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"rallylog/forensics"
	"rallylog/internal/desk"
	"rallylog/internal/moment"
	"rallylog/normalize"
)

// The limits on a request. ClickHouse's profile limits its memory.
const (
	queryTimeout = 30 * time.Second
	requestBytes = 1 << 20
	// atOnce is how many requests work at a time. The others wait their turn.
	atOnce = 6
)

// handler returns what to answer in JSON, or a download.
type handler func(*desk.Desk, *http.Request) (any, error)

func (a App) api() http.Handler {
	mux, turns := http.NewServeMux(), make(chan struct{}, atOnce)
	for pattern, handle := range map[string]handler{
		"GET /api/start":          start,
		"GET /api/queries":        listQueries,
		"GET /api/queries/{name}": runSaved,
		"POST /api/queries":       saveQuery,
		"POST /api/sql":           runSQL,
		"GET /api/rallies/{id}":   rally,
		"GET /api/traces/{id}":    trace,
		"GET /api/threads/{id}":   thread,
		"GET /api/findings":       findingsOn,
		"GET /api/records/{id}":   record,
		"GET /api/search":         search,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
			defer cancel()
			select {
			case turns <- struct{}{}:
				defer func() { <-turns }()
			case <-ctx.Done():
			}
			r.Body = http.MaxBytesReader(w, r.Body, requestBytes)
			a.answer(w, r.WithContext(ctx), handle)
		})
	}
	return mux
}

func (a App) answer(w http.ResponseWriter, r *http.Request, handle handler) {
	d, err := a.Desk(r.Context())
	if err != nil {
		fail(w, http.StatusServiceUnavailable, err)
		return
	}
	deadline, _ := r.Context().Deadline()
	switch answer, err := handle(d, r); {
	case err != nil && time.Until(deadline) < time.Second:
		fail(w, http.StatusGatewayTimeout, fmt.Errorf("it took over %s: narrow it, or use the command line, which has no limit", queryTimeout))
	case errors.Is(err, forensics.ErrUnknown):
		fail(w, http.StatusNotFound, err)
	case err != nil:
		fail(w, http.StatusBadRequest, err)
	default:
		if file, ok := answer.(*download); ok {
			file.send(w)
		} else {
			reply(w, http.StatusOK, answer)
		}
	}
}

func reply(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer)
}

func fail(w http.ResponseWriter, status int, err error) {
	answer := map[string]any{"error": string(normalize.Mask([]byte(err.Error())))}
	if placed, ok := errors.AsType[placedError](err); ok {
		answer["position"] = placed.position
	}
	reply(w, status, answer)
}

// start is what every page needs: the dashboards, and its range. With no since, that is the
// time given as last, or else a day, up to until, or else to the latest event however old.
func start(d *desk.Desk, r *http.Request) (any, error) {
	all, err := d.Own.Dashboards()
	if err != nil {
		return nil, err
	}
	first, end, err := d.Extent(r.Context())
	empty := errors.Is(err, forensics.ErrEmpty)
	if empty {
		end = time.Now().Truncate(time.Second)
	} else if err != nil {
		return nil, err
	}
	since, until, err := moment.Range(r.FormValue("since"), r.FormValue("until"), time.Now(), time.UTC)
	if err != nil {
		return nil, err
	}
	if r.FormValue("until") == "" {
		if until = end; !since.Before(end) {
			until = time.Now().Truncate(time.Second).Add(time.Second)
		}
	}
	if r.FormValue("since") == "" {
		if since, err = moment.Parse(cmp.Or(r.FormValue("last"), "1d"), until, time.UTC); since.Before(first) && first.Before(until) {
			since = first
		}
	}
	return map[string]any{"dashboards": all, "empty": empty, "since": since.UTC(), "until": until.UTC()}, err
}
