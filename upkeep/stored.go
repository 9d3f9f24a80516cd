package upkeep

import (
	"context"

	"rallylog/normalize"
	"rallylog/sinks/clickhouse"
)

// selection is some of the stored events, as SQL.
type selection struct {
	// chosen may use only ts and event_id, and among any column.
	chosen, among, order string
	params               clickhouse.Params
}

const everything = "true"

// readEvents gives out stored events as they were loaded. Each lasts only for the call.
func (k *Keeper) readEvents(ctx context.Context, s selection, use func(*normalize.Event) error) error {
	var e normalize.Event
	var id, invocation []byte
	var source, trace, thread, agent, message, raw, entry string
	var flags uint8
	var keys, values []string
	text := statement("events", "$CHOSEN", s.chosen, "$AMONG", s.among, "$ORDER", s.order)
	return k.each(ctx, text, s.params, func() error {
		e.ID, e.Invocation, e.Source, e.Flags = normalize.ID(id), normalize.ID(invocation), normalize.Source(source), normalize.Flags(flags)
		e.Trace, e.Thread, e.Agent, e.Message, e.Raw, e.EntryID = []byte(trace), []byte(thread), []byte(agent), []byte(message), []byte(raw), []byte(entry)
		e.Attrs = make([]normalize.Attr, len(keys))
		for i, key := range keys {
			e.Attrs[i] = normalize.Attr{Key: key, Value: []byte(values[i])}
		}
		return use(&e)
	}, &id, &e.Time, &source, &e.Kind, &e.Level, &trace, &thread, &agent, &message, &raw, &entry,
		&e.Position, &e.Ordinal, &invocation, &e.InvokedAt, &flags, &e.Detail, &keys, &values)
}

func (k *Keeper) readRejects(ctx context.Context, use func(*normalize.Reject) error) error {
	var r normalize.Reject
	var id []byte
	var source, raw string
	return k.each(ctx, statement("rejects"), nil, func() error {
		r.ID, r.Source, r.Raw = normalize.ID(id), normalize.Source(source), []byte(raw)
		return use(&r)
	}, &id, &r.Time, &source, &r.Origin, &r.Reason, &raw)
}

func (k *Keeper) readSpans(ctx context.Context, chosen string, params clickhouse.Params, use func(normalize.Span) error) error {
	var s normalize.Span
	var source string
	return k.each(ctx, statement("spans", "$CHOSEN", chosen), params, func() error {
		s.Source = normalize.Source(source)
		return use(s)
	}, &source, &s.Thread, &s.Since, &s.Until, &s.How, &s.Gap, &s.Anonymous)
}

// sink is a normalize.Sink that ignores what it has no function for.
type sink struct {
	event  func(*normalize.Event)
	reject func(*normalize.Reject)
	span   func(normalize.Span)
}

func give[T any](use func(T), record T) error {
	if use != nil {
		use(record)
	}
	return nil
}

func (s sink) Event(e *normalize.Event) error   { return give(s.event, e) }
func (s sink) Reject(r *normalize.Reject) error { return give(s.reject, r) }
func (s sink) Span(span normalize.Span) error   { return give(s.span, span) }

func attr(e *normalize.Event, key string) []byte {
	for _, a := range e.Attrs {
		if a.Key == key {
			return a.Value
		}
	}
	return nil
}
