package wrangler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"rallylog/ingest"
	"rallylog/ingest/internal/process"
	"rallylog/normalize"
)

const (
	socketOpened = "rallylog: socket opened"
	socketClosed = "rallylog: socket closed"
)

// socketWatcher is loaded into Node ahead of wrangler, which in JSON mode says
// nothing when its WebSocket opens or closes. It also turns on TCP keep-alive,
// since a Pages tail sends no pings and would never notice a dead peer.
const socketWatcher = `import channels from "node:diagnostics_channel";
channels.subscribe("http.client.request.start", ({request}) => request.once("upgrade", (_, socket) => {
  socket.setKeepAlive(true, 10000);
  console.error("` + socketOpened + `");
  socket.once("close", () => console.error("` + socketClosed + `"));
}));`

var errTailEnded = errors.New("the tail's connection was closed")

// environment adds socketWatcher to env, and turns off the banner, its update check, debug lines and metrics.
func environment(env []string) []string {
	const name = "NODE_OPTIONS="
	options := name
	for _, variable := range env {
		if strings.HasPrefix(variable, name) {
			options = variable + " "
		}
	}
	options += "--import=data:text/javascript," + url.PathEscape(socketWatcher)
	return slices.Concat(env, []string{options, "WRANGLER_HIDE_BANNER=true", "WRANGLER_LOG=log", "WRANGLER_SEND_METRICS=false"})
}

// tail is one run of wrangler.
type tail struct {
	deployment string
	// began has no monotonic reading, so that time spent suspended counts toward the tail's age.
	began time.Time
	feed  process.Feed
	stop  context.CancelFunc
	// opened and closed are in Unix milliseconds, and 0 until then. Without
	// socketWatcher, the first item shows that the socket is open.
	opened, closed atomic.Int64
	// err is set before done is closed.
	err  error
	done chan struct{}
}

func (c *Collector) startTail(ctx context.Context, env *ingest.Env, sink normalize.Sink, deployment string) *tail {
	t := &tail{deployment: deployment, began: time.Now().Round(0), done: make(chan struct{})}
	ctx, t.stop = context.WithCancel(ctx)
	open := func() { t.opened.CompareAndSwap(0, time.Now().UnixMilli()) }
	program := c.tailCommand(deployment)
	program.Notice = func(line string) bool {
		switch line {
		case socketOpened:
			open()
		case socketClosed:
			t.closed.Store(time.Now().UnixMilli())
		default:
			return false
		}
		return true
	}
	go func() {
		defer close(t.done)
		defer t.stop()
		in := normalize.Input{Name: c.Name(), Source: normalize.Wrangler}
		t.err = t.feed.Run(ctx, program, env, in, ingest.Tap{Sink: sink, See: func(*normalize.Event) { open() }})
		if t.err == nil {
			t.err = errTailEnded
		} else if t.opened.Load() == 0 {
			t.err = fmt.Errorf("%w; %s", t.err, advice)
		}
	}()
	return t
}

// failure returns why the tail is of no more use, or nil.
func (t *tail) failure() error {
	select {
	case <-t.done:
		return t.err
	default:
	}
	if closed := t.closed.Load(); closed != 0 && time.Since(time.UnixMilli(closed)) > time.Second {
		return errTailEnded
	}
	if time.Since(t.began) > trustedFor {
		return errors.New("the tail is about to expire, and no other has connected to replace it")
	}
	return nil
}

// connected returns the time for which the tail has been delivering. Both ends are zero before it connects.
func (t *tail) connected() stretch {
	opened := t.opened.Load()
	if opened == 0 {
		return stretch{}
	}
	until := earlier(t.feed.Drained(), t.began.Add(trustedFor))
	if closed := t.closed.Load(); closed != 0 {
		until = earlier(until, time.UnixMilli(closed))
	}
	return stretch{time.UnixMilli(opened), until}
}

// probe runs a tail until it connects.
func probe(ctx context.Context, program process.Program) error {
	connected := errors.New("connected")
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	program.Notice = func(line string) bool {
		if line == socketOpened {
			stop(connected)
		}
		return false
	}
	err := program.Run(ctx, func(stdout io.Reader) error {
		_, err := io.Copy(io.Discard, stdout)
		return err
	})
	switch {
	case errors.Is(err, connected):
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("wrangler did not connect in time")
	case err == nil:
		return errTailEnded
	}
	return err
}
