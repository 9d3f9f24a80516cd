package push

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"rallylog/ingest"
	"rallylog/normalize"
)

// maxSilence is the longest pause between deliveries that still counts as a
// steady flow. A quiet sender cannot be told from a broken one.
const maxSilence = 10 * time.Minute

// lateness is how far behind its newest event a sender may still deliver.
// Other sources get no coverage from a push.
var lateness = map[normalize.Source]time.Duration{
	normalize.Wrangler:  2 * time.Minute,
	normalize.Conductor: time.Minute,
	normalize.PostHog:   5 * time.Minute,
}

// newestTimes is the latest event time of each source in one delivery.
type newestTimes map[normalize.Source]int64

func (n newestTimes) see(e *normalize.Event) { n[e.Source] = max(n[e.Source], e.Time) }

// coverage vouches for the time in which a source's deliveries kept coming, and none was refused.
type coverage struct {
	out         normalize.Sink
	interrupted atomic.Bool

	mu    sync.Mutex
	flows map[normalize.Source]*flow
}

type flow struct {
	since, last time.Time
	coverage    *ingest.Coverage
}

func (c *coverage) delivered(newest newestTimes, now time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.interrupted.Swap(false) {
		for _, f := range c.flows {
			f.last = time.Time{}
		}
	}
	for source, millis := range newest {
		late, covered := lateness[source]
		at := time.UnixMilli(min(millis, now.UnixMilli()))
		// An old file that someone posts says nothing about the present.
		if !covered || now.Sub(at) > maxSilence {
			continue
		}
		f := c.flows[source]
		if f == nil {
			f = &flow{coverage: ingest.NewCoverage(c.out, normalize.Span{Source: source})}
			c.flows[source] = f
		}
		if now.Sub(f.last) > maxSilence {
			f.since = now
		}
		f.last = now
		if err := f.coverage.Extend(f.since, at.Add(-late)); err != nil {
			return err
		}
	}
	return nil
}

// interrupt ends every flow. It takes no lock, which a blocked output may be holding.
func (c *coverage) interrupt() { c.interrupted.Store(true) }

// report emits what the flows have held back.
func (c *coverage) report() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range c.flows {
		err = errors.Join(err, f.coverage.Report())
	}
	return err
}
