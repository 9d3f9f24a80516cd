package streams

import (
	"context"
	"time"
)

// phase is where a thread is. The first three are queues, in order of precedence.
type phase uint8

const (
	urgent phase = iota
	routine
	backlog
	waiting
	checking
	polling
)

type thread struct {
	// reader belongs to the request's goroutine while the phase is checking or polling.
	reader reader

	phase    phase
	queuedAt time.Time
	timer    *time.Timer
	// heard is the latest entry's time or arrival. interest is the latest other
	// reason to expect one. woken is a hint that came during a check.
	heard, interest time.Time
	woken, failing  bool
}

type alarm struct {
	thread *thread
	queue  phase
}

func (s *scheduler) enqueue(t *thread, queue phase) {
	if t.timer != nil {
		t.timer.Stop()
	}
	t.phase, t.queuedAt = queue, time.Now()
	s.queues[queue] = append(s.queues[queue], t)
}

func (s *scheduler) enqueueAfter(ctx context.Context, t *thread, queue phase, wait time.Duration) {
	t.phase = waiting
	t.timer = time.AfterFunc(wait, func() {
		select {
		case s.alarms <- alarm{t, queue}:
		case <-ctx.Done():
		}
	})
}

// head returns the first thread that is still in a queue, or nil.
func (s *scheduler) head(queue phase) *thread {
	for ; len(s.queues[queue]) > 0; s.queues[queue] = s.queues[queue][1:] {
		if t := s.queues[queue][0]; t.phase == queue {
			return t
		}
	}
	return nil
}
