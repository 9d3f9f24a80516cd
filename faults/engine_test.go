package faults

import (
	"flag"
	"path/filepath"
	"testing"

	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

var download = flag.Bool("download", false, "test a kill during the engine's download")

// TestAKillDuringTheEnginesDownload fetches the engine into an empty cache, by the real npm.
func TestAKillDuringTheEnginesDownload(t *testing.T) {
	if !*download {
		t.Skip("pass -download")
	}
	testkit.Program(t, "npm")
	cache := t.TempDir()
	sql := newProcess(t, "sql", []string{"XDG_CACHE_HOME=" + cache, "CHDB_LIB_PATH="},
		testkit.Build(t), "sql", "--data", storetest.Dir(t), "SELECT 40 + 2 + count() FROM events")
	found := func(pattern string) bool {
		paths, _ := filepath.Glob(filepath.Join(cache, "rallylog", "engine-*", pattern))
		return len(paths) > 0
	}

	// This leaves npm running beside the next one.
	sql.awaitSaying("first run only) .", func() { sql.start() })
	sql.kill()
	sql.start()
	await(t, "the unpacking", func() bool { sql.mustLive(); return found("partial*/libchdb.so") })
	sql.kill()
	if found("libchdb.so") {
		t.Fatal("the kill came too late to prove anything")
	}
	sql.awaitSaying("42", func() { sql.start() })
	if sql.exitCode() != 0 || found("partial*") {
		t.Error("the third try failed, or left the scraps of the others")
	}
}
