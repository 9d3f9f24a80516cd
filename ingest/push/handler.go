package push

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"rallylog/ingest"
	"rallylog/normalize"
)

const (
	challenge = `Bearer realm="rallylog"`
	// maxRequests bounds the memory that deliveries in progress hold.
	maxRequests = 128
	// readTimeout is how long a sender may pause.
	readTimeout  = 30 * time.Second
	flushTimeout = 30 * time.Second
	retrySeconds = "5"
)

type handler struct {
	env      *ingest.Env
	token    [sha256.Size]byte
	maxBytes int64
	slots    chan struct{}
	coverage *coverage
}

func newHandler(cfg Config, env *ingest.Env) *handler {
	return &handler{
		env:      env,
		token:    sha256.Sum256([]byte(cfg.Token)),
		maxBytes: int64(cfg.MaxMiB) << 20,
		slots:    make(chan struct{}, maxRequests),
		coverage: &coverage{out: env.Out, flows: map[normalize.Source]*flow{}},
	}
}

// receipt is the body of a 200.
type receipt struct {
	Records int64 `json:"records"`
	Rejects int64 `json:"rejects"`
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !h.authorized(r) {
		w.Header().Set("WWW-Authenticate", challenge)
		http.Error(w, "send the header Authorization: Bearer <RALLYLOG_PUSH_TOKEN>", http.StatusUnauthorized)
		return
	}
	tally, status, err := h.receive(w, r)
	if err == nil {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(receipt{tally.Records, tally.Rejects})
		return
	}
	// Not every sender tries again, so what was refused may be lost.
	h.coverage.interrupt()
	h.env.Warn(fmt.Errorf("answered %d: %w", status, err))
	message := string(normalize.Mask([]byte(err.Error())))
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", retrySeconds)
		message = "rallylog cannot take this now; send it again"
	}
	http.Error(w, message, status)
}

// authorized compares hashes, so that the time taken tells nothing of the token's length either.
func (h *handler) authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		// fly-log-shipper sends a password.
		_, token, _ = r.BasicAuth()
	}
	given := sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(given[:], h.token[:]) == 1
}

func (h *handler) receive(w http.ResponseWriter, r *http.Request) (tally normalize.Tally, status int, err error) {
	if err := h.env.Out.Congested(); err != nil {
		return tally, http.StatusServiceUnavailable, err
	}
	select {
	case h.slots <- struct{}{}:
		defer func() { <-h.slots }()
	default:
		return tally, http.StatusTooManyRequests, fmt.Errorf("more than %d deliveries at once", maxRequests)
	}

	newest := newestTimes{}
	tally, err = h.read(w, r, ingest.Tap{Sink: h.env.Out, See: newest.see})
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return tally, http.StatusRequestEntityTooLarge,
			fmt.Errorf("the body is over %d MiB: send smaller batches, or raise max_mib under [push]", h.maxBytes>>20)
	}
	if errors.Is(err, normalize.ErrBomb) {
		return tally, http.StatusRequestEntityTooLarge, err
	}
	if _, unreadable := errors.AsType[*normalize.InputError](err); unreadable || errors.Is(err, errBody) {
		return tally, http.StatusBadRequest, err
	}
	if err == nil {
		ctx, cancel := context.WithTimeout(r.Context(), flushTimeout)
		defer cancel()
		err = h.env.Out.Flush(ctx)
	}
	if err == nil {
		err = h.coverage.delivered(newest, time.Now())
	}
	return tally, http.StatusServiceUnavailable, err
}

var errBody = errors.New("cannot read the body")

func (h *handler) read(w http.ResponseWriter, r *http.Request, sink normalize.Sink) (normalize.Tally, error) {
	plain, err := normalize.Decompress(patient{http.MaxBytesReader(w, r.Body, h.maxBytes), http.NewResponseController(w)})
	if err != nil {
		return normalize.Tally{}, fmt.Errorf("%w: %w", errBody, err)
	}
	defer plain.Close()
	body := &watched{Reader: http.MaxBytesReader(w, plain, h.maxBytes)}
	tally, err := h.env.Read(body, normalize.Input{Name: "push"}, sink)
	if body.err != nil {
		err = fmt.Errorf("%w: %w", errBody, body.err)
	}
	return tally, err
}

// patient lets a body take any time, as long as it keeps coming.
type patient struct {
	io.Reader
	connection *http.ResponseController
}

func (p patient) Read(buf []byte) (int, error) {
	_ = p.connection.SetReadDeadline(time.Now().Add(readTimeout))
	return p.Reader.Read(buf)
}

// watched keeps a read error, which tells the sender's fault from the queue's.
type watched struct {
	io.Reader
	err error
}

func (w *watched) Read(buf []byte) (int, error) {
	n, err := w.Reader.Read(buf)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}
