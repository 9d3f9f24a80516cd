package follow

import (
	"cmp"
	"time"

	"rallylog/ingest"
	"rallylog/normalize"
)

// sink takes what one file holds.
type sink struct {
	normalize.Sink
	// muted drops the records that an earlier run has emitted.
	muted    bool
	modified time.Time
	// coverage is keyed by a span with no times.
	coverage map[normalize.Span]*ingest.Coverage
}

func (s *sink) Event(e *normalize.Event) error {
	if s.muted {
		return nil
	}
	return s.Sink.Event(e)
}

func (s *sink) Reject(r *normalize.Reject) error {
	if s.muted {
		return nil
	}
	return s.Sink.Reject(r)
}

// Span vouches for no more than an import of the file would, since its writer may have died.
func (s *sink) Span(span normalize.Span) error {
	if span.Gap {
		return s.Sink.Span(span)
	}
	until := span.Until
	if span.Source == normalize.Stream {
		until = min(until, s.modified.UnixMilli())
	}
	like := normalize.Span{Source: span.Source, Thread: span.Thread, Anonymous: span.Anonymous}
	if s.coverage[like] == nil {
		s.coverage[like] = ingest.NewCoverage(s.Sink, like)
	}
	return s.coverage[like].Extend(time.UnixMilli(span.Since), time.UnixMilli(until))
}

func (s *sink) report() (err error) {
	for _, coverage := range s.coverage {
		err = cmp.Or(err, coverage.Report())
	}
	return err
}

func (s *sink) holdsBack() bool {
	for _, coverage := range s.coverage {
		if coverage.HoldsBack() {
			return true
		}
	}
	return false
}
