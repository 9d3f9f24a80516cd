package streams

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"rallylog/ingest"
)

const (
	offsetStart = "-1"
	offsetNow   = "now"

	// answerTimeout is well above any server's long-poll timeout.
	answerTimeout = 2 * time.Minute
	readTimeout   = 10 * time.Minute
	pingAfter     = 30 * time.Second
)

// server speaks the protocol, to the stream server or to arbe's proxy.
type server struct {
	client *http.Client
	// A stream's address is before, the thread's id, and after.
	before, after string
	live          string
	token         string
	// missing is the setting that has to be given first, if any.
	missing error
	// address and credential name the settings that an error points to.
	address, credential string
}

func newServer(cfg Config) *server {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxConnsPerHost = int(cfg.Connections)
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = int(cfg.Connections), int(cfg.Connections)
	transport.ResponseHeaderTimeout = answerTimeout
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: pingAfter}
	s := &server{client: &http.Client{Transport: transport, Timeout: readTimeout}}
	if cfg.Proxy {
		s.before, s.after, s.live, s.token = threadsURL(cfg)+"/", "/stream", "1", cfg.ArbeToken
		s.address, s.credential = "`arbe_url`", "ARBE_TOKEN"
		return s
	}
	s.before = strings.TrimRight(cfg.URL, "/") + "/" + cmp.Or(cfg.Prefix, DefaultPrefix)
	s.live, s.token = "long-poll", cfg.Secret
	s.address, s.credential = "DURABLE_STREAMS_URL (or `url`) and `prefix`", "DURABLE_STREAMS_SECRET"
	if cfg.URL == "" {
		s.missing = errors.New("set DURABLE_STREAMS_URL, or `url` under [streams]")
	}
	return s
}

type request struct {
	thread, offset string
	// live asks the server to wait for entries, and cursor is what it said last time.
	live   bool
	cursor string
}

type answer struct {
	entries          []byte
	next, cursor     string
	upToDate, closed bool
	// asOf is a time at which the stream held no more than this, if upToDate.
	asOf time.Time
}

func (s *server) open(ctx context.Context, r request) (*http.Response, error) {
	query := url.Values{"offset": {r.offset}}
	if r.live {
		query.Set("live", s.live)
		if r.cursor != "" {
			query.Set("cursor", r.cursor)
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.before+url.PathEscape(r.thread)+s.after+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	if !r.live {
		// A cached answer would claim that the thread is complete.
		req.Header.Set("Cache-Control", "no-cache")
	}
	resp, err := ingest.Send(s.client, req, s.token)
	if err == nil {
		return resp, nil
	}
	switch ingest.Refused(err).Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		err = fmt.Errorf("%w; check %s", err, s.credential)
	case http.StatusTooManyRequests:
		err = fmt.Errorf("%w; if this goes on, lower `connections` or `checks_per_second`", err)
	case 0, http.StatusNotFound:
		err = fmt.Errorf("%w; check %s", err, s.address)
	}
	return nil, fmt.Errorf("read thread %s: %w", r.thread, err)
}

// read takes the whole answer before any of it is used: an offset belongs to
// all of it, so moving past one that was cut short would lose entries.
func (s *server) read(ctx context.Context, r request) (answer, error) {
	asked := time.Now()
	resp, err := s.open(ctx, r)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	a := answer{
		next:     resp.Header.Get("Stream-Next-Offset"),
		cursor:   resp.Header.Get("Stream-Cursor"),
		closed:   resp.Header.Get("Stream-Closed") == "true",
		upToDate: resp.Header.Get("Stream-Up-To-Date") != "" || resp.StatusCode == http.StatusNoContent,
		asOf:     asked,
	}
	// A long poll speaks for the moment at which it ended, less the time on the way.
	if ended := time.Now().Add(-time.Second); r.live && ended.After(asked) {
		a.asOf = ended
	}
	if resp.StatusCode == http.StatusNoContent {
		a.next = cmp.Or(a.next, r.offset)
	}
	if a.next == "" {
		return a, fmt.Errorf("read thread %s: the answer has no Stream-Next-Offset header; check %s", r.thread, s.address)
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return a, fmt.Errorf("read thread %s: %w", r.thread, err)
	}
	if body = bytes.TrimSpace(body); len(body) > 0 && string(body) != "[]" {
		a.entries = body
	}
	if bytes.HasPrefix(a.entries, []byte("[")) && !json.Valid(a.entries) {
		return a, fmt.Errorf("read thread %s: the answer is damaged or cut short", r.thread)
	}
	return a, nil
}

// firstEntry returns the stream's first entry, if it has one, and hangs up on the rest.
func (s *server) firstEntry(ctx context.Context, thread string) (json.RawMessage, error) {
	resp, err := s.open(ctx, request{thread: thread, offset: offsetStart})
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var entry json.RawMessage
	decoder := json.NewDecoder(resp.Body)
	token, err := decoder.Token()
	if token == json.Delim('[') && decoder.More() {
		err = decoder.Decode(&entry)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("read the start of thread %s: %w", thread, err)
	}
	return entry, nil
}
