package ingest

import (
	"sync"
	"time"

	"go.uber.org/zap"
)

// repeatWarning is how long the same warning stays out of the log.
const repeatWarning = 10 * time.Minute

// State is what a collector is doing.
type State string

// The states of a collector.
const (
	// Standby waits while another process follows the source.
	Standby State = "standby"
	// Starting has not yet heard from its source, or is still catching up.
	Starting State = "starting"
	Running  State = "running"
	// Retrying has failed, and has not heard from its source since.
	Retrying State = "retrying"
	// Finished has nothing left to collect.
	Finished State = "finished"
	Stopped  State = "stopped"
)

// Status is a snapshot of one collector. Counts are since the process began.
type Status struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// CaughtUp is when the source was last known to be read in full, and Lag the time since. Both are zero before that.
	CaughtUp time.Time     `json:"caught_up,omitzero"`
	Lag      time.Duration `json:"lag_ns"`
	// LastError is the latest failure or warning, with secrets masked. It stays after recovery.
	LastError   string    `json:"last_error,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
	Events      int64     `json:"events"`
	Rejects     int64     `json:"rejects"`
	Restarts    int64     `json:"restarts"`
}

// health keeps one collector's Status, and logs its changes.
type health struct {
	log  *zap.Logger
	mask func(string) string

	mu       sync.Mutex
	status   Status
	loggedAt time.Time
}

func (h *health) update(change func(*Status)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.status)
}

func (h *health) snapshot() Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	status := h.status
	if !status.CaughtUp.IsZero() && status.State != Finished {
		status.Lag = max(time.Since(status.CaughtUp), 0)
	}
	return status
}

func (h *health) caughtUp(t time.Time) {
	h.update(func(s *Status) {
		if s.State != Running {
			h.log.Info("collecting")
		}
		s.State = Running
		if t.After(s.CaughtUp) {
			s.CaughtUp = t
		}
	})
}

func (h *health) standBy() {
	h.update(func(s *Status) {
		if s.State != Standby {
			h.log.Info("standing by, since another process follows this source")
		}
		s.State, s.CaughtUp = Standby, time.Time{}
	})
}

func (h *health) warn(err error) {
	text := h.mask(err.Error())
	h.update(func(s *Status) {
		if text != s.LastError || time.Since(h.loggedAt) > repeatWarning {
			h.log.Warn("collecting in part", zap.String("error", text))
			h.loggedAt = time.Now()
		}
		s.LastError, s.LastErrorAt = text, time.Now()
	})
}

func (h *health) failed(err error, wait time.Duration) {
	text := h.mask(err.Error())
	h.log.Warn("collector failed", zap.String("error", text), zap.Duration("retry_in", wait))
	h.update(func(s *Status) {
		s.State, s.LastError, s.LastErrorAt = Retrying, text, time.Now()
		s.Restarts++
	})
}
