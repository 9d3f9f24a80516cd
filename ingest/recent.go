package ingest

import (
	"slices"
	"sync"

	"rallylog/normalize"
)

// Recent is a Sink that drops the events it has lately passed on, for sources
// that replay. The views would ignore the repeats anyway: this spares the queue.
type Recent struct {
	normalize.Sink

	mu    sync.Mutex
	limit int
	order []normalize.ID
	known map[normalize.ID]struct{}
}

// NewRecent remembers up to limit events, beginning with ids.
func NewRecent(sink normalize.Sink, limit int, ids []normalize.ID) *Recent {
	r := &Recent{Sink: sink, limit: limit, known: map[normalize.ID]struct{}{}}
	for _, id := range ids {
		r.remember(id)
	}
	return r
}

// Event passes e on, unless it is a repeat.
func (r *Recent) Event(e *normalize.Event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, repeat := r.known[e.ID]; repeat {
		return nil
	}
	if err := r.Sink.Event(e); err != nil {
		return err
	}
	r.remember(e.ID)
	return nil
}

// IDs returns what is remembered, oldest first.
func (r *Recent) IDs() []normalize.ID {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.order)
}

func (r *Recent) remember(id normalize.ID) {
	r.known[id] = struct{}{}
	r.order = append(r.order, id)
	if len(r.order) > r.limit {
		delete(r.known, r.order[0])
		r.order = r.order[1:]
	}
}
