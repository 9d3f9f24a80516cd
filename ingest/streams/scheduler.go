package streams

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"rallylog/ingest"
	"rallylog/normalize"
)

const (
	// pollPause lets a busy thread's entries gather, so that one request brings several.
	pollPause = 100 * time.Millisecond
	// shortestCheck separates the requests to a thread that has no long poll, or one that returns at once.
	shortestCheck = 500 * time.Millisecond
	// longPause is the shortest between checks that may end up to a second early.
	longPause = 10 * time.Second
	// hotFor is how long after an entry a thread comes before the other active ones.
	hotFor = 10 * time.Second
	// maxCheckers bounds the requests that are not long polls.
	maxCheckers = 16
	// maxFailures in a row mean that the server is at fault, not a thread.
	maxFailures = 8
	// throttlePause follows a 429 that has no Retry-After.
	throttlePause = 2 * time.Second
	tickEvery     = 250 * time.Millisecond
)

type result struct {
	thread *thread
	outcome
	asked time.Time
}

// scheduler decides which thread is read when. Its state belongs to the goroutine in run.
type scheduler struct {
	*Collector
	env     *ingest.Env
	cursors *ingest.Marks[cursor]

	threads map[string]*thread
	// A queue may hold threads that have since left it: their phase tells.
	queues   [waiting][]*thread
	budget   *rate.Limiter
	checkers slots
	pollers  slots

	answered    bool
	failures    int
	pausedUntil time.Time
	// missing counts the 404s that came before any other answer, which sets found.
	missing int
	found   bool

	results chan result
	alarms  chan alarm
	workers sync.WaitGroup
}

type slots struct{ used, limit int }

func newScheduler(c *Collector, env *ingest.Env, cursors *ingest.Marks[cursor]) *scheduler {
	checkers := min(maxCheckers, int(c.cfg.Connections)/2)
	perSecond := int(cmp.Or(c.cfg.ChecksPerSecond, DefaultChecksPerSecond))
	return &scheduler{
		Collector: c, env: env, cursors: cursors,
		threads:  map[string]*thread{},
		budget:   rate.NewLimiter(rate.Limit(perSecond), perSecond),
		checkers: slots{limit: checkers},
		pollers:  slots{limit: int(c.cfg.Connections) - checkers},
		results:  make(chan result, c.cfg.Connections),
		alarms:   make(chan alarm),
	}
}

func (s *scheduler) run(ctx context.Context) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer func() {
		stop()
		err = cmp.Or(s.windDown(), err)
	}()
	s.resume()
	listings := make(chan []string)
	if s.directory != nil {
		s.workers.Go(func() { s.keepListing(ctx, listings) })
	}
	ticks := time.NewTicker(tickEvery)
	defer ticks.Stop()
	for err == nil {
		s.dispatch(ctx)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case r := <-s.results:
			err = s.finish(ctx, r)
		case a := <-s.alarms:
			if a.thread.phase == waiting {
				s.enqueue(a.thread, a.queue)
			}
		case ids := <-listings:
			s.answered = s.answered || len(ids)+len(s.threads) == 0
			for _, id := range ids {
				s.follow(id)
			}
		case <-s.hinted:
			s.wake(s.takeHints())
		case <-ticks.C:
			s.reportLag()
		}
	}
	return err
}

func (s *scheduler) windDown() (err error) {
	s.workers.Wait()
	for _, t := range s.threads {
		if t.timer != nil {
			t.timer.Stop()
		}
		err = cmp.Or(err, t.reader.coverage.Report())
	}
	return err
}

// resume queues the threads that are known already, the latest first.
func (s *scheduler) resume() {
	ids := slices.Clone(s.cfg.Threads)
	last := map[string]int64{}
	for id, c := range s.cursors.All() {
		last[id] = c.Last
		if s.directory != nil {
			ids = append(ids, id)
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(last[b], last[a]) })
	for _, id := range ids {
		s.follow(id)
	}
}

func (s *scheduler) keepListing(ctx context.Context, listings chan<- []string) {
	defer s.directory.Close()
	for pause := time.Duration(0); ingest.Sleep(ctx, pause) == nil; {
		var ids []string
		err := ingest.Guard(func() (err error) {
			ids, err = s.directory.Threads(ctx)
			return err
		})
		if err != nil && ctx.Err() == nil {
			s.env.Warn(fmt.Errorf("list threads: %w", err))
		}
		pause = max(s.cfg.DiscoverEvery.Or(DefaultDiscoverEvery), ingest.Refused(err).RetryAfter)
		if err == nil || len(ids) > 0 {
			select {
			case listings <- ids:
			case <-ctx.Done():
			}
		}
	}
}

// follow takes up a thread, unless it is known or its id could not be part of an address.
func (s *scheduler) follow(id string) {
	if s.threads[id] != nil || strings.Trim(id, ".") == "" {
		return
	}
	c := s.cursors.Get(id)
	coverage := ingest.NewCoverage(s.env.Out, normalize.Span{Source: normalize.Stream, Thread: id})
	t := &thread{reader: reader{thread: id, cursor: c, coverage: coverage}, heard: time.UnixMilli(c.Last)}
	s.threads[id] = t
	switch {
	case c == cursor{}:
		t.interest = time.Now()
		s.enqueue(t, backlog)
	case s.active(t):
		s.enqueue(t, urgent)
	default:
		s.enqueue(t, routine)
	}
}

func (s *scheduler) wake(hints map[string]bool) {
	for id, isUrgent := range hints {
		if s.directory != nil {
			s.follow(id)
		}
		t := s.threads[id]
		switch {
		case t == nil || t.phase == polling || t.phase == urgent:
		case t.phase == checking:
			t.woken = true
		case isUrgent:
			t.interest = time.Now()
			s.enqueue(t, urgent)
		case t.phase != backlog:
			s.enqueue(t, backlog)
		}
	}
}

func (s *scheduler) active(t *thread) bool {
	return time.Since(t.heard) < s.cfg.ActiveFor.Or(DefaultActiveFor)
}

func (s *scheduler) dispatch(ctx context.Context) {
	if time.Now().Before(s.pausedUntil) {
		return
	}
	for queue := range waiting {
		for s.checkers.used < s.checkers.limit && s.head(queue) != nil && (queue != routine || s.budget.Allow()) {
			s.request(ctx, s.head(queue), checking, 0)
		}
	}
}

func (s *scheduler) slots(p phase) *slots {
	if p == polling {
		return &s.pollers
	}
	return &s.checkers
}

func (s *scheduler) request(ctx context.Context, t *thread, as phase, pause time.Duration) {
	t.phase, t.woken = as, false
	s.slots(as).used++
	s.workers.Go(func() {
		if pause > 0 && ingest.Sleep(ctx, pause) != nil {
			return
		}
		r := result{thread: t, asked: time.Now()}
		r.err = ingest.Guard(func() error {
			r.outcome = t.reader.advance(ctx, s.server, s.env, as == polling)
			return r.err
		})
		s.cursors.Set(t.reader.thread, t.reader.cursor)
		s.results <- r
	})
}

func (s *scheduler) finish(ctx context.Context, r result) error {
	t := r.thread
	s.slots(t.phase).used--
	if r.err != nil {
		return s.fail(ctx, t, r.err)
	}
	s.answered, s.failures, t.failing = true, 0, false
	s.noteMissing(r.missing)
	if r.entries {
		t.heard, t.interest = time.UnixMilli(t.reader.cursor.Last), time.Time{}
	}
	if r.fresh {
		t.heard = time.Now()
	}

	// A quarter of the long polls is kept for the threads that are busy right now.
	hot, limit := time.Since(t.heard) < hotFor, s.pollers.limit
	if !hot {
		limit -= limit / 4
	}
	switch {
	case r.more:
		s.enqueue(t, urgent)
	case r.open && s.active(t) && s.pollers.used < limit && time.Now().After(s.pausedUntil):
		pause := pollPause
		if !r.entries && t.phase == polling {
			pause = shortestCheck - time.Since(r.asked)
		}
		s.request(ctx, t, polling, pause)
	case hot || t.woken:
		s.enqueueAfter(ctx, t, urgent, shortestCheck)
	default:
		s.enqueueAfter(ctx, t, routine, s.checkPause(t))
	}
	return nil
}

// noteMissing warns of a wrong address, which to the protocol looks like streams that do not exist yet.
func (s *scheduler) noteMissing(missing bool) {
	if s.found = s.found || !missing; s.found {
		return
	}
	if s.missing++; s.missing == checkedThreads {
		s.env.Warn(fmt.Errorf("no thread has a stream; check %s", s.server.address))
	}
}

// checkPause grows with the thread's silence, and has jitter so that checks spread out.
// A long one ends on a whole second, since waking the process costs more than a check.
func (s *scheduler) checkPause(t *thread) time.Duration {
	quiet := min(time.Since(t.heard), time.Since(t.interest))
	pause := min(max(quiet/4, shortestCheck), s.cfg.IdleCheck.Or(DefaultIdleCheck))
	if pause -= rand.N(pause/4 + 1); pause < longPause {
		return pause
	}
	return time.Until(time.Now().Add(pause).Truncate(time.Second))
}

// fail keeps one thread's fault from the rest, and leaves a fault of the server to the supervisor.
func (s *scheduler) fail(ctx context.Context, t *thread, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	switch refusal := ingest.Refused(err); refusal.Status {
	case http.StatusUnauthorized:
		return err
	case http.StatusTooManyRequests:
		s.pausedUntil = time.Now().Add(cmp.Or(refusal.RetryAfter, throttlePause))
		s.enqueue(t, urgent)
	default:
		// Through the proxy, some threads may be forbidden for good.
		if refusal.Status != http.StatusForbidden || !s.cfg.Proxy {
			s.failures++
		}
		if s.failures >= maxFailures {
			return err
		}
		if !t.failing {
			t.failing, t.interest = true, time.Now()
		}
		queue := routine
		if s.active(t) {
			queue = urgent
		}
		s.enqueueAfter(ctx, t, queue, max(s.checkPause(t), refusal.RetryAfter))
	}
	s.env.Warn(err)
	return nil
}

// reportLag takes the longest wait in any queue for the lag.
func (s *scheduler) reportLag() {
	if !s.answered || s.failures > 0 {
		return
	}
	oldest := time.Now()
	for queue := range waiting {
		if t := s.head(queue); t != nil && t.queuedAt.Before(oldest) {
			oldest = t.queuedAt
		}
	}
	s.env.CaughtUp(oldest)
}
