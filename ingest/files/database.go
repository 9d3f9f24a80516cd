package files

import (
	"context"
	"sync/atomic"

	"rallylog/ingest/tether"
	"rallylog/normalize"
)

// isDatabase reports whether a file is to be opened by its path, instead of read as a stream of bytes.
func isDatabase(f File, source normalize.Source) bool {
	return source == normalize.Tether || source == "" && f.Path != Stdin && tether.IsSQLite(f.Path)
}

func importDatabase(ctx context.Context, f File, out normalize.Sink, progress *atomic.Int64) (normalize.Tally, error) {
	if isPipe(f) {
		return normalize.Tally{}, normalize.ErrSQLiteStream
	}
	defer progress.Add(f.Size)
	return tether.Import(ctx, f.Path, out)
}

// withoutSidecars leaves out a database's -wal and the like, which are read with it.
func withoutSidecars(files []File) (kept []File) {
	listed := map[string]bool{}
	for _, f := range files {
		listed[f.Path] = true
	}
	for _, f := range files {
		if !listed[tether.DatabaseOf(f.Path)] {
			kept = append(kept, f)
		}
	}
	return kept
}
