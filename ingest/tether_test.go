package ingest_test

import (
	"os"
	"path/filepath"
	"testing"

	"rallylog/ingest"
	"rallylog/ingest/tether"
	"rallylog/internal/sample"
)

func init() { sources["tether"] = tetherSource }

// The store is down when the link to its folder is gone, while Tether writes on.
func tetherSource(t *testing.T) source {
	folder, link := t.TempDir(), filepath.Join(t.TempDir(), "mounted")
	check(t, os.Symlink(folder, link))
	db, err := sample.CreateTether(filepath.Join(folder, "tether.db"), sample.TetherNew)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	session := db.Start(sample.TetherTask{ID: "ses_00000001"})
	return source{
		collector: func() ingest.Collector {
			return tether.New(tether.Config{Paths: []string{filepath.Join(link, "tether.db")}, Every: brisk})
		},
		add: func(text string) { session.Call("lookup", "", "ok", text) },
		setDown: func(down bool) {
			if down {
				check(t, os.Remove(link))
			} else {
				check(t, os.Symlink(folder, link))
			}
		},
		replays: true,
	}
}
