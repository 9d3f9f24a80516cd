// Package desk answers questions from a store and a library, in the same way
// for every interface.
package desk

import (
	"context"
	"io"
	"strings"

	"rallylog/forensics"
	"rallylog/internal/library"
	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/sinks/clickhouse"
)

// Parquet is a format that Print takes beside output.Formats.
const Parquet = "parquet"

// Desk is safe for concurrent use.
type Desk struct {
	forensics.Investigator
	Library library.Library

	store  *pipeline.Store
	reader *clickhouse.Client
}

// Open connects as a reader.
func Open(ctx context.Context, store *pipeline.Store, own library.Library) (*Desk, error) {
	reader, err := store.Reader(ctx)
	if err != nil {
		return nil, err
	}
	d := &Desk{Library: own, store: store, reader: reader}
	d.Investigator = forensics.New(reader, d.defineFindings)
	return d, nil
}

// Close leaves the store open.
func (d *Desk) Close() { d.reader.Close() }

// defineFindings has the findings view include the library's kinds.
func (d *Desk) defineFindings(ctx context.Context) error {
	kinds, hasFolder, err := d.Library.Kinds()
	if err != nil || !hasFolder && d.store.Shared() {
		return err // Someone else's kinds stay, for a reader who has none.
	}
	return d.store.DefineFindings(ctx, d.reader, kinds)
}

// Search also leaves the text index ready for the next one.
func (d *Desk) Search(ctx context.Context, search forensics.Search) ([]forensics.Event, error) {
	hits, err := d.Investigator.Search(ctx, search)
	if err != nil {
		return nil, err
	}
	return hits, d.store.IndexText(ctx)
}

// prepare returns the values of a question's parameters, with whole ids for their prefixes.
func (d *Desk) prepare(ctx context.Context, q Question) (clickhouse.Params, error) {
	params, err := q.bind()
	if err != nil {
		return nil, err
	}
	for _, kind := range forensics.IDKinds {
		if prefix, ok := params[kind].(string); ok {
			if params[kind], err = d.Complete(ctx, kind, prefix); err != nil {
				return nil, err
			}
		}
	}
	if strings.Contains(q.Query.SQL, "findings") {
		err = d.defineFindings(ctx)
	}
	return params, err
}

// Rows runs a question.
func (d *Desk) Rows(ctx context.Context, q Question) (clickhouse.Rows, error) {
	params, err := d.prepare(ctx, q)
	if err != nil {
		return nil, err
	}
	return d.reader.Query(ctx, q.Query.SQL, params)
}

// Print writes the answer to a question.
func (d *Desk) Print(ctx context.Context, w io.Writer, format string, q Question) error {
	if format != Parquet {
		rows, err := d.Rows(ctx, q)
		if err != nil {
			return err
		}
		return output.Rows(w, format, rows)
	}
	params, err := d.prepare(ctx, q)
	if err != nil {
		return err
	}
	exporter, err := d.store.Exporter(ctx)
	if err != nil {
		return err
	}
	defer exporter.Close()
	return exporter.Export(ctx, w, "Parquet", q.Query.SQL, params)
}
