package tether_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"rallylog/ingest"
	"rallylog/ingest/tether"
	"rallylog/internal/sample"
	"rallylog/normalize"
)

func FuzzDamagedStore(f *testing.F) {
	path := filepath.Join(f.TempDir(), "tether.db")
	written := sample.WriteTether(path, sample.TetherNew, func(db *sample.Tether) {
		db.Start(sample.TetherTask{ID: "s", Parent: "root", Gates: []string{"lint"}}).Write("a", "b").Done("done")
	})
	whole, err := os.ReadFile(path)
	if err := errors.Join(written, err); err != nil {
		f.Fatal(err)
	}
	f.Add(uint32(16), []byte{0, 1})
	f.Add(uint32(8000), []byte("damage"))
	f.Fuzz(func(t *testing.T, at uint32, damage []byte) {
		store := append([]byte(nil), whole...)
		copy(store[int(at)%len(store):], damage)
		if err := os.WriteFile(path, store, 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := tether.Import(t.Context(), path, ingest.Discard)
		if _, explained := errors.AsType[*normalize.InputError](err); err != nil && !explained {
			t.Errorf("got %v", err)
		}
	})
}
