package streams

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"rallylog/ingest"
	"rallylog/normalize"
)

const (
	// settleTime is how far past its last entry a thread is vouched for. By then
	// every outcome is decided, so idle checks need cause no spans or checkpoints.
	settleTime = 5 * time.Minute
	// unwatched is how long a stream must go unread before it could have been
	// recreated and have outgrown its old offset.
	unwatched = 10 * time.Second
)

// cursor is a thread's checkpoint. Times are in Unix milliseconds.
type cursor struct {
	// Offset is empty at the start of a stream.
	Offset string `msgpack:"o"`
	// Count is the number of entries before Offset, in this stream and any it replaced.
	Count uint64 `msgpack:"n"`
	// First is the first entry of this stream, and Base the Count before it.
	First normalize.ID `msgpack:"f"`
	Base  uint64       `msgpack:"b"`
	// Since and Last are the times of the thread's first and latest entries.
	Since   int64 `msgpack:"s"`
	Last    int64 `msgpack:"l"`
	Vouched int64 `msgpack:"v"`
	// Gone records that a 410 has been reported, and nothing read since.
	Gone bool `msgpack:"g"`
}

// reader moves along one thread's stream. One goroutine uses it at a time.
type reader struct {
	thread     string
	cursor     cursor
	liveCursor string
	caughtUp   time.Time
	coverage   *ingest.Coverage
}

// outcome is what one request found.
type outcome struct {
	// entries is set if there were any, and fresh if they came after a catch-up in this run.
	entries, fresh bool
	// more asks for another request at once.
	more bool
	// open means that the stream exists and may grow.
	open bool
	// missing means a 404.
	missing bool
	err     error
}

func (r *reader) advance(ctx context.Context, s *server, env *ingest.Env, live bool) outcome {
	a, err := s.read(ctx, request{r.thread, cmp.Or(r.cursor.Offset, offsetStart), live, r.liveCursor})
	switch ingest.Refused(err).Status {
	case http.StatusNotFound:
		// Not created yet, or deleted. Whatever appears under this name is read from its start.
		r.cursor.Offset = ""
		return outcome{missing: true}
	case http.StatusGone:
		return r.gone(env)
	}
	if err != nil {
		return outcome{err: err}
	}
	recreated, err := r.recreated(ctx, s, env, a, live)
	if err != nil {
		return outcome{err: err}
	}
	if recreated {
		r.cursor.Offset = ""
		return outcome{more: true}
	}

	o := outcome{entries: a.entries != nil, open: !a.closed, more: !a.upToDate && a.next != r.cursor.Offset}
	o.fresh = o.entries && !r.caughtUp.IsZero()
	if o.entries {
		if o.err = r.emit(env, a.entries); o.err != nil {
			return o
		}
	}
	// An empty stream is asked for its start again, since it may yet be replaced.
	if o.entries || o.more || r.cursor.Offset != "" {
		r.cursor.Offset = a.next
	}
	r.cursor.Gone, r.liveCursor = false, a.cursor
	if a.upToDate {
		r.caughtUp = a.asOf
		o.err = r.vouch(o.entries)
	}
	return o
}

// gone reports the gap, and goes back to whatever retention has left.
func (r *reader) gone(env *ingest.Env) outcome {
	c := &r.cursor
	if !c.Gone {
		now := time.Now().UnixMilli()
		since := min(cmp.Or(max(c.Last, c.Vouched, r.caughtUp.UnixMilli(), 0), now), now)
		gap := normalize.Span{Source: normalize.Stream, Thread: r.thread, Since: since, Until: now, How: "gone", Gap: true}
		if err := env.Out.Span(gap); err != nil {
			return outcome{err: err}
		}
	}
	more := c.Offset != ""
	c.Offset, c.Gone = "", true
	return outcome{more: more}
}

// recreated tells whether a is from another stream than the cursor is. A
// smaller offset shows it. So does a first entry later than all that were read.
func (r *reader) recreated(ctx context.Context, s *server, env *ingest.Env, a answer, live bool) (bool, error) {
	c := r.cursor
	if a.next < c.Offset {
		return true, nil
	}
	if a.entries == nil || c.Offset == "" || live || time.Since(r.caughtUp) < unwatched {
		return false, nil
	}
	entry, err := s.firstEntry(ctx, r.thread)
	if entry == nil || err != nil {
		// Retention may refuse the start of a stream that can still be followed.
		if ingest.Refused(err).Status == http.StatusGone {
			err = nil
		}
		return false, err
	}
	var later bool
	see := func(e *normalize.Event) { later = e.ID != c.First && e.Time > c.Last }
	_, err = env.Read(bytes.NewReader(entry), r.input(), ingest.Tap{Sink: ingest.Discard, See: see})
	return later, ignoreUnreadable(err)
}

func (r *reader) input() normalize.Input {
	return normalize.Input{Name: "thread " + r.thread, Source: normalize.Stream, Thread: r.thread, FirstPosition: r.cursor.Count + 1}
}

func (r *reader) emit(env *ingest.Env, entries []byte) error {
	c, now := r.cursor, time.Now().UnixMilli()
	atStart := c.Offset == "" || c.First == normalize.ID{}
	var rewound uint64
	see := func(e *normalize.Event) {
		if atStart {
			if e.ID == c.First {
				// The same stream again, after a passing 404: its entries keep their positions.
				rewound = c.Count - c.Base
			} else {
				c.First, c.Base = e.ID, c.Count
			}
			atStart = false
		}
		if e.Position > rewound {
			e.Position -= rewound
		}
		c.Since, c.Last = cmp.Or(c.Since, min(e.Time, now)), max(c.Last, min(e.Time, now))
	}
	tally, err := env.Read(bytes.NewReader(entries), r.input(), ingest.Tap{Sink: env.Out, See: see})
	if err != nil {
		return err
	}
	c.Count = r.cursor.Count - rewound + uint64(tally.Records)
	r.cursor = c
	return nil
}

func (r *reader) vouch(grew bool) error {
	c := &r.cursor
	if c.Since == 0 || !grew && c.Vouched >= c.Last+settleTime.Milliseconds() {
		return nil
	}
	err := r.coverage.Extend(time.UnixMilli(c.Since), r.caughtUp)
	c.Vouched = max(c.Vouched, r.coverage.Reported())
	return err
}

func ignoreUnreadable(err error) error {
	if _, unreadable := errors.AsType[*normalize.InputError](err); unreadable {
		return nil
	}
	return err
}
