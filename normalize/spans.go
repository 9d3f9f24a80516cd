package normalize

import "time"

// unjoinableLedger is the source of the span of a ledger export with no traces. It
// is no coverage: it only keeps a PostHog export like it from counting as well.
const unjoinableLedger Source = "unjoinable ledger"

// extent is the time from the earliest to the latest of some records.
type extent struct {
	since, until int64
	// sent is the last span given out for it.
	sent Span
}

func (x *extent) include(since, until int64) {
	if x.until == 0 || since < x.since {
		x.since = since
	}
	x.until = max(x.until, until)
}

// capture is the records of one source that all have ids, or all have none.
type capture struct {
	source    Source
	anonymous bool
	extent
}

// coverage is what an input has shown of the time that it covers.
type coverage struct {
	captures []capture
	// unjoinable is set by an export that can vouch for no trace.
	unjoinable bool
	// sampling is the gap that began with an overload and has not ended.
	sampling extent
	// latest is the time of the latest worker invocation.
	latest   int64
	lastSent time.Time
}

// cover extends its source's coverage to an event that was given out.
func (r *reader) cover(e *Event) {
	switch {
	case e.Flags&Unjoinable == 0:
		r.captureOf(e.Source, e.Flags&Anonymous != 0).include(e.Time, endOf(e))
		return
	case e.Source == Ledger:
		r.captureOf(unjoinableLedger, true).include(e.Time, endOf(e))
	}
	r.coverage.unjoinable = true
}

// endOf is the latest moment that an event's time may stand for.
func endOf(e *Event) int64 {
	if e.Flags&Coarse != 0 {
		return e.Time + 999
	}
	return e.Time
}

func (r *reader) captureOf(source Source, anonymous bool) *capture {
	c := &r.coverage
	for i := range c.captures {
		if c.captures[i].source == source && c.captures[i].anonymous == anonymous {
			return &c.captures[i]
		}
	}
	c.captures = append(c.captures, capture{source: source, anonymous: anonymous})
	return &c.captures[len(c.captures)-1]
}

func (r *reader) spansDue(idle bool) bool {
	now := time.Now()
	if r.coverage.lastSent.IsZero() {
		r.coverage.lastSent = now
	}
	if !idle && now.Sub(r.coverage.lastSent) < time.Second {
		return false
	}
	r.coverage.lastSent = now
	return true
}

// emitSpans gives out the spans that have changed.
func (r *reader) emitSpans() {
	r.emitSampling(r.coverage.latest)
	if r.in.Live {
		return
	}
	r.coverEmptyInput()
	for i := range r.coverage.captures {
		c := &r.coverage.captures[i]
		span := Span{Source: c.source, Since: c.since, Until: c.until, Anonymous: c.anonymous}
		if !r.in.CoversSince.IsZero() && !r.cut {
			span.Since, span.How = r.in.CoversSince.UnixMilli(), "covers"
		}
		r.emitCovered(&c.extent, span)
	}
	for _, t := range r.threads.all {
		span := Span{Source: Stream, Thread: t.id, Since: t.since, Until: t.until}
		if !r.cut {
			span.Until = max(t.until, r.observed())
		}
		r.emitCovered(&t.extent, span)
	}
}

// coverEmptyInput lets the caller vouch that a source had nothing to say.
func (r *reader) coverEmptyInput() {
	stated := !r.in.CoversSince.IsZero() && !r.in.CoversUntil.IsZero()
	if !stated || r.buf.end == nil || r.cut || r.tally.Records > 0 || r.coverage.unjoinable {
		return
	}
	switch r.source {
	case Wrangler, Conductor, Ledger, PostHog:
		r.captureOf(r.source, false)
	case Stream:
		if t := r.threadOf(nil); t != nil {
			t.include(r.in.CoversSince.UnixMilli(), r.in.CoversSince.UnixMilli())
		}
	}
}

// emitCovered completes a span from what the caller stated. An input that was
// cut covers only the records that it still holds.
func (r *reader) emitCovered(x *extent, span Span) {
	switch {
	case !r.in.CoversUntil.IsZero() && !r.cut:
		span.Until, span.How = r.in.CoversUntil.UnixMilli(), "covers"
	case span.How != "":
	case r.isPipe():
		span.How = "pipe"
	default:
		span.How = "file"
	}
	if span != x.sent && span.Since <= span.Until {
		x.sent = span
		r.emitSpan(span)
	}
}

func (r *reader) emitSpan(span Span) {
	if r.err == nil {
		r.err = r.out.Span(span)
	}
}

// sampled opens or closes the gap in which a tail drops invocations.
func (r *reader) sampled(notice *Event, began bool) {
	gap := &r.coverage.sampling
	switch {
	case began && gap.since == 0:
		*gap = extent{since: notice.Time, until: endOf(notice), sent: Span{Anonymous: notice.Flags&Anonymous != 0}}
		r.emitSampling(0)
	case !began:
		r.emitSampling(endOf(notice))
		*gap = extent{}
	}
}

func (r *reader) emitSampling(until int64) {
	gap := &r.coverage.sampling
	if gap.since == 0 {
		return
	}
	gap.until = max(gap.until, until)
	span := Span{Source: Wrangler, Since: gap.since, Until: gap.until, How: "sampling", Gap: true, Anonymous: gap.sent.Anonymous}
	if span != gap.sent {
		gap.sent = span
		r.emitSpan(span)
	}
}
