package files

import (
	"context"
	"io"
	"time"

	"rallylog/normalize"
)

const (
	firstIdle  = 150 * time.Millisecond
	laterIdles = time.Second
	// lastBytesWait is how long a read that is under way may take to finish once the context has ended.
	lastBytesWait = 20 * time.Millisecond
	pipeChunk     = 64 << 10
)

// Idling returns a reader that gives normalize.ErrIdle after 150 ms of silence
// from r, and every second after that. When ctx ends it gives what it has read,
// then io.EOF. A read of r may still be waiting then: close r to end it.
func Idling(ctx context.Context, r io.Reader) io.Reader {
	return &idling{ctx: ctx, from: r, chunk: make([]byte, pipeChunk), results: make(chan readResult, 1), patience: firstIdle}
}

type readResult struct {
	n   int
	err error
}

type idling struct {
	ctx  context.Context
	from io.Reader
	// chunk belongs to the reading goroutine while reading is set.
	chunk    []byte
	reading  bool
	results  chan readResult
	unread   []byte
	end      error
	patience time.Duration
}

func (r *idling) Read(p []byte) (int, error) {
	for len(r.unread) == 0 && r.end == nil {
		if !r.wait() {
			r.patience = laterIdles
			return 0, normalize.ErrIdle
		}
	}
	if len(r.unread) == 0 {
		return 0, r.end
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// wait reports whether anything happened before the patience ran out.
func (r *idling) wait() bool {
	if !r.reading {
		if r.ctx.Err() != nil {
			r.end = io.EOF
			return true
		}
		r.reading = true
		go func() {
			n, err := r.from.Read(r.chunk)
			r.results <- readResult{n, err}
		}()
	}
	select {
	case result := <-r.results:
		r.accept(result)
	case <-time.After(r.patience):
		return false
	case <-r.ctx.Done():
		select {
		case result := <-r.results:
			r.accept(result)
		case <-time.After(lastBytesWait):
		}
		r.end = io.EOF
	}
	return true
}

func (r *idling) accept(result readResult) {
	r.unread, r.end, r.reading, r.patience = r.chunk[:result.n], result.err, false, firstIdle
}
