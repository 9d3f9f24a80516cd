package storetest

import (
	"path/filepath"

	"rallylog/ingest/tether"
	"rallylog/internal/sample"
	"rallylog/normalize"
)

// TetherFile imports the Tether store at path.
func (s *Store) TetherFile(path string) *Store {
	s.t.Helper()
	return s.Feed(func(sink normalize.Sink) error {
		_, err := tether.Import(s.t.Context(), path, sink)
		return err
	})
}

// Tether imports a new store of what play does.
func (s *Store) Tether(version sample.TetherVersion, play func(*sample.Tether)) *Store {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), "tether.db")
	Must(s.t, sample.WriteTether(path, version, play))
	return s.TetherFile(path)
}
