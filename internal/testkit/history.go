package testkit

import (
	"time"

	"rallylog/internal/sample"
)

// Retime moves a history that began at sample.Start, evenly, so that it lasts from since to until.
func Retime(h *sample.History, since, until time.Time) {
	scale := float64(until.Sub(since)) / float64(h.Now.Sub(sample.Start))
	scaled := func(d time.Duration) time.Duration { return time.Duration(float64(d) * scale) }
	moved := func(at time.Time) time.Time {
		return since.Add(scaled(at.Sub(sample.Start))).UTC().Truncate(time.Millisecond)
	}
	moveLines := func(lines []sample.Line) {
		for i := range lines {
			lines[i].Time = moved(lines[i].Time)
		}
	}
	for _, thread := range h.Threads {
		for i, entry := range thread.Entries {
			thread.Entries[i].Time = moved(time.UnixMilli(entry.Time)).UnixMilli()
		}
	}
	for _, invocation := range h.Invocations {
		invocation.Start, invocation.Wall = moved(invocation.Start), scaled(invocation.Wall)
		moveLines(invocation.Logs)
		moveLines(invocation.Exceptions)
	}
	moveLines(h.Conductor)
	for _, charges := range [][]sample.Charge{h.Ledger, h.PostHog} {
		for i := range charges {
			charges[i].Time = moved(charges[i].Time)
		}
	}
	h.Now = moved(h.Now)
}

// AppendEntries adds entries to a thread's stream, in one request.
func (s *Streams) AppendEntries(thread string, entries ...sample.Entry) {
	s.t.Helper()
	encoded := make([]string, len(entries))
	for i, entry := range entries {
		encoded[i] = string(sample.JSON(entry))
	}
	s.Append(thread, encoded...)
}

// InsertThreads adds rows to threads, unless they are there.
func (p *Postgres) InsertThreads(threads ...*sample.Thread) {
	p.t.Helper()
	ids := make([]string, len(threads))
	for i, thread := range threads {
		ids[i] = thread.ID
	}
	p.Exec(`INSERT INTO threads (id) SELECT unnest($1::text[]) ON CONFLICT DO NOTHING`, ids)
}

// InsertCharges adds rows to usage_events.
func (p *Postgres) InsertCharges(charges ...sample.Charge) {
	p.t.Helper()
	rows := make([]sample.Object, len(charges))
	for i, c := range charges {
		rows[i] = sample.Object{"id": c.ID, "created_at": c.Time, "seam": c.Seam, "key_source": c.KeySource, "cost_usd": c.Dollars(),
			"trace_id": c.Trace, "model": c.Model, "input_tokens": c.InputTokens, "output_tokens": c.OutputTokens}
	}
	p.Exec(`INSERT INTO usage_events SELECT * FROM json_populate_recordset(NULL::usage_events, $1::text::json)`, string(sample.JSON(rows)))
}
