package pack

import "rallylog/normalize"

// writerBytes is about how much a Writer puts in a pack.
const writerBytes = 4 << 20

// Writer is a normalize.Sink that hands on encoded packs, which last only for the call.
type Writer struct {
	Take    func(data []byte) error
	builder Builder
	data    []byte
}

// Event adds a copy of e.
func (w *Writer) Event(e *normalize.Event) error {
	w.builder.AddEvent(e)
	return w.flushAbove(writerBytes)
}

// Reject adds a copy of r.
func (w *Writer) Reject(r *normalize.Reject) error {
	w.builder.AddReject(r)
	return w.flushAbove(writerBytes)
}

// Span adds s.
func (w *Writer) Span(s normalize.Span) error {
	w.builder.AddSpan(s)
	return w.flushAbove(writerBytes)
}

// Flush hands on what is left.
func (w *Writer) Flush() error { return w.flushAbove(0) }

func (w *Writer) flushAbove(size int) (err error) {
	if w.builder.Size() <= size {
		return nil
	}
	if w.data, err = w.builder.Seal(w.data[:0]); err != nil {
		return err
	}
	return w.Take(w.data)
}
