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
	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

// Parquet is a format that Print takes beside output.Formats.
const Parquet = "parquet"

// Desk is safe for concurrent use.
type Desk struct {
	forensics.Investigator
	Own library.Folder

	store  *pipeline.Store
	reader *clickhouse.Client
}

// Open connects as a reader.
func Open(ctx context.Context, store *pipeline.Store, own library.Folder) (*Desk, error) {
	reader, err := store.Reader(ctx)
	if err != nil {
		return nil, err
	}
	d := &Desk{Own: own, store: store, reader: reader}
	d.Investigator = forensics.New(reader, d.defineFindings)
	return d, nil
}

// Close leaves the store open.
func (d *Desk) Close() { d.reader.Close() }

// Apart opens another desk on the same store, whose statements cannot affect this one's connections.
func (d *Desk) Apart(ctx context.Context) (*Desk, error) { return Open(ctx, d.store, d.Own) }

// Search also leaves the text index ready for the next one.
func (d *Desk) Search(ctx context.Context, search forensics.Search) ([]forensics.Event, error) {
	hits, err := d.Investigator.Search(ctx, search)
	if err != nil {
		return nil, err
	}
	return hits, d.store.IndexText(ctx)
}

// prepare returns the statement to run, and the values of the parameters, with whole ids for their prefixes.
func (d *Desk) prepare(ctx context.Context, q Question) (statement string, params clickhouse.Params, err error) {
	if params, err = q.bind(); err != nil {
		return "", nil, err
	}
	for _, kind := range forensics.IDKinds {
		if prefix, ok := params[kind].(string); ok {
			if params[kind], err = d.Complete(ctx, kind, prefix); err != nil {
				return "", nil, err
			}
		}
	}
	thread, _ := params["thread"].(string)
	if unfolded, scope, ok := queries.Unfolded(q.Query.SQL, thread); ok {
		findings, err := d.FindingsIn(ctx, scope, params)
		return findings.Replace(unfolded), params, err
	}
	if strings.Contains(q.Query.SQL, "findings") {
		err = d.defineFindings(ctx)
	}
	return q.Query.SQL, params, err
}

// Grid returns at most that many rows of the answer to a question.
func (d *Desk) Grid(ctx context.Context, q Question, most int) (output.Grid, error) {
	statement, params, err := d.prepare(ctx, q)
	if err != nil {
		return output.Grid{}, err
	}
	rows, err := d.reader.Query(ctx, statement, params)
	if err != nil {
		return output.Grid{}, err
	}
	return output.ReadGrid(rows, most)
}

// Print writes the answer to a question.
func (d *Desk) Print(ctx context.Context, w io.Writer, format string, q Question) error {
	statement, params, err := d.prepare(ctx, q)
	if err != nil {
		return err
	}
	if format != Parquet {
		rows, err := d.reader.Query(ctx, statement, params)
		if err != nil {
			return err
		}
		return output.Rows(w, format, rows)
	}
	exporter, err := d.store.Exporter(ctx)
	if err != nil {
		return err
	}
	defer exporter.Close()
	return exporter.Export(ctx, w, "Parquet", statement, params)
}
