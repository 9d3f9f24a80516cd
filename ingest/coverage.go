package ingest

import (
	"time"

	"rallylog/normalize"
)

const (
	// Live is the How of every span that a collector vouches for.
	Live = "live"
	// spanEvery is the least time between two reports of a growing span.
	spanEvery = 3 * time.Second
	// spanLength is the length at which a span is left, and an adjoining one begun.
	spanLength = time.Hour
)

// Coverage reports the stretches of time that a source was collected. It only
// ever states the past, so a crash leaves a hole with nothing to clean up.
// It is not safe for concurrent use.
type Coverage struct {
	sink normalize.Sink
	// span is the newest piece of the stretch that began at since.
	span       normalize.Span
	since      int64
	reported   int64
	reportedAt time.Time
}

// NewCoverage returns a Coverage whose spans take their source, thread and anonymity from like.
func NewCoverage(sink normalize.Sink, like normalize.Span) *Coverage {
	like.How = Live
	return &Coverage{sink: sink, span: like}
}

// Extend states that all events from since to until are in the sink. A new
// since begins a new stretch. The report may wait for a later call, or for Report.
func (c *Coverage) Extend(since, until time.Time) error {
	if since.IsZero() || until.Before(since) {
		return nil
	}
	if start := since.UnixMilli(); start != c.since {
		if err := c.Report(); err != nil {
			return err
		}
		c.since, c.span.Since, c.span.Until, c.reported = start, start, start, 0
	}
	// A thread has one span, from its first entry.
	if c.span.Thread == "" && c.reported-c.span.Since >= spanLength.Milliseconds() {
		c.span.Since = c.reported
	}
	c.span.Until = max(c.span.Until, until.UnixMilli())
	if time.Since(c.reportedAt) < spanEvery {
		return nil
	}
	return c.Report()
}

// HoldsBack reports whether Report has something to emit.
func (c *Coverage) HoldsBack() bool { return c.span.Until > c.reported }

// Report emits what Extend has held back.
func (c *Coverage) Report() error {
	if !c.HoldsBack() {
		return nil
	}
	if err := c.sink.Span(c.span); err != nil {
		return err
	}
	c.reported, c.reportedAt = c.span.Until, time.Now()
	return nil
}

// Reported returns how far the current stretch has been emitted, in Unix milliseconds, or 0.
func (c *Coverage) Reported() int64 { return c.reported }
