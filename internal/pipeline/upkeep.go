package pipeline

import (
	"context"
	"fmt"

	"github.com/zeebo/xxh3"

	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

// DefineFindings makes kinds the user's own kinds of finding, unless they are
// already. Each is first tried through reader, so only a working SELECT gets in.
func (s *Store) DefineFindings(ctx context.Context, reader *clickhouse.Client, kinds []queries.Kind) error {
	mark := ""
	if len(kinds) > 0 {
		mark = fmt.Sprintf("%016x", xxh3.HashString(queries.Union(kinds)))
	}
	var comment string
	err := reader.Scan(ctx, "SELECT any(comment) FROM system.tables WHERE database = currentDatabase() AND name = 'own_findings'", nil, &comment)
	if err != nil || comment == queries.OwnFindingsComment(mark) {
		return err
	}
	for _, kind := range kinds {
		if err := reader.Exec(ctx, kind.Trial(), nil); err != nil {
			return fmt.Errorf("findings/%s.sql, which must be a SELECT of at least ts and summary: %.600w", kind.Name, err)
		}
	}
	return s.asWriter(ctx, func(writer *clickhouse.Client) error {
		return writer.Change(ctx, queries.OwnFindingsView(kinds, mark), nil)
	})
}

// worthIndexing is how many rows take a search longer to read than the rest of its work.
const worthIndexing = 20_000

// IndexText starts building the text index where it lags. An outside server is left to its merges.
func (s *Store) IndexText(ctx context.Context) error {
	if s.Shared() {
		return nil
	}
	return s.asWriter(ctx, func(writer *clickhouse.Client) error { return writer.IndexText(ctx, worthIndexing) })
}

func (s *Store) asWriter(ctx context.Context, work func(*clickhouse.Client) error) error {
	writer, err := clickhouse.OpenWriter(ctx, s.writerConfig())
	if err != nil {
		return err
	}
	defer writer.Close()
	return work(writer)
}
