package normalize

import (
	"errors"
	"time"
)

// ErrIdle is returned, with no bytes, by a reader that has nothing to give for
// now. Read then emits all that it was holding back, and reads on.
var ErrIdle = errors.New("input is idle")

// Input says what the bytes cannot say about themselves. The zero value is usable.
type Input struct {
	// Name is the file, stream or endpoint. It labels rejects, and may name a thread.
	Name string
	// Source, if set, is not guessed from the content.
	Source Source
	// Thread owns the entries and sandbox lines that name no thread.
	Thread string
	// Zone applies to times that state none.
	Zone *time.Location
	// DateOrder settles dates such as 03/06/2026: "dmy" or "mdy".
	DateOrder string
	// Mapping overrides arbe's assumed field names. Nil means the defaults.
	Mapping *Mapping

	// Modified is a file's modification time. It is zero for a pipe.
	Modified time.Time
	// CoversSince and CoversUntil, if set, replace the span of the records.
	CoversSince, CoversUntil time.Time
	// Live means that the caller reports coverage itself. Read still reports
	// the gaps that the content shows.
	Live bool
	// FirstPosition is the stream position of the first entry, from 1, or 0 if unknown.
	FirstPosition uint64
}

// Tally counts what one input held.
type Tally struct {
	// Records counts the input's own records, readable or not.
	Records int64
	Events  map[Source]int64
	Rejects int64
	// Since and Until are the earliest and latest event times, in Unix milliseconds.
	Since, Until int64
	// Notes tell the user what this input cannot give, and how to get it.
	Notes []string
}
