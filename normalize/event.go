// Package normalize turns the bytes of every source into events. It touches
// neither network nor disk, so files, pipes, pushes and polls share it.
package normalize

// Source names where a record came from.
type Source string

// The sources, as the views spell them.
const (
	Stream    Source = "stream"
	Wrangler  Source = "wrangler"
	Conductor Source = "conductor"
	Ledger    Source = "ledger"
	PostHog   Source = "posthog"
	Sandbox   Source = "sandbox"
	// Postgres is a row of one of arbe's other tables, such as threads or agents.
	Postgres Source = "postgres"
)

// ID is a 128-bit hash of what identifies a record, and of nothing else: the
// same record has the same ID in every file form and on every delivery.
type ID [16]byte

// Flags say what the form that a record arrived in could not tell.
type Flags uint8

// The SQL in queries/ and the migrations test these bits by number.
const (
	// Anonymous marks a form with no ids. It yields to a capture that has them.
	Anonymous Flags = 1 << iota
	// Unjoinable marks a charge from an export with no trace column.
	Unjoinable
	// Untimed marks a log line that has only its invocation's time.
	Untimed
	// Coarse marks a time that is known to the second only.
	Coarse
	// LeadingRun marks a stream entry that has the first time seen for its
	// thread in its input. The input may have begun inside that run of equal
	// times, so Ordinal is only a lower bound.
	LeadingRun
)

// Event is one record. All text is valid UTF-8, with secrets masked.
type Event struct {
	ID ID
	// Time is in Unix milliseconds.
	Time   int64
	Source Source
	Kind   string
	// Level is debug, info, warn or error.
	Level string

	Trace, Thread, Agent []byte
	Message              []byte
	Attrs                []Attr
	Raw                  []byte

	// EntryID is a stream entry's own id, which may come to name a rally.
	EntryID []byte
	// Position is an entry's place in its stream, from 1, or 0 if unknown.
	Position uint64
	// Ordinal orders the records of one thread, invocation or log that share a Time.
	Ordinal uint32

	// Invocation and InvokedAt are the ID and Time of the worker invocation
	// that this event is, or is part of.
	Invocation ID
	InvokedAt  int64

	Flags Flags
	// Detail ranks the forms of one record. The highest is kept, whichever arrives last.
	Detail uint8
}

// Attr is a named value taken from a record. Keys are unique within an event.
type Attr struct {
	Key   string
	Value []byte
}

// Reject is a record that could not be read.
type Reject struct {
	// ID is the same when the same input is read again.
	ID ID
	// Time is when it was read, in Unix milliseconds.
	Time   int64
	Source Source
	// Origin is the input and the line, as in "tail.json:17".
	Origin string
	Reason string
	Raw    []byte
}

// Span is a stretch of time that a capture covers or, if Gap is set, is known
// to have missed. A later Span that differs only in Until extends it.
type Span struct {
	Source Source
	// Thread is set for Stream only. The thread is complete up to Until.
	Thread string
	// Since and Until are inclusive, in Unix milliseconds.
	Since, Until int64
	// How is one word: file, covers, pipe or live; for a gap, its cause.
	How string
	Gap bool
	// Anonymous marks a capture whose records have no ids.
	Anonymous bool
}

// Sink takes what was read. Arguments, and the bytes that they point to, are
// valid only during the call. A Span must follow the events that it vouches for.
type Sink interface {
	Event(*Event) error
	Reject(*Reject) error
	Span(Span) error
}
