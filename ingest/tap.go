package ingest

import "rallylog/normalize"

// Tap is a Sink that shows each event to See before it passes it on.
type Tap struct {
	normalize.Sink
	See func(*normalize.Event)
}

// Event implements normalize.Sink.
func (t Tap) Event(e *normalize.Event) error {
	t.See(e)
	return t.Sink.Event(e)
}

// Discard is a Sink that keeps nothing.
var Discard normalize.Sink = discard{}

type discard struct{}

func (discard) Event(*normalize.Event) error   { return nil }
func (discard) Reject(*normalize.Reject) error { return nil }
func (discard) Span(normalize.Span) error      { return nil }
