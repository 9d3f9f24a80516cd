package main

import (
	"os"
	"testing"

	"rallylog/internal/storetest"
)

func TestCompletions(t *testing.T) {
	u := newUser(t)
	u.write("own/queries/mine.sql", "-- title: My own\nSELECT {bot:String}, {since:DateTime}")
	complete := func(words ...string) string {
		offered, _ := u.run(0, append([]string{"__completeNoDesc"}, words...)...)
		return offered
	}
	// The last line tells the shell to offer no files (4), and to add no space (2).
	equal(t, complete("import", "--date-order", ""), "dmy\nmdy\n:4\n")
	mentions(t, complete("sql", "--format", ""), "csv\n", "parquet\n")
	omits(t, complete("status", "--format", ""), "parquet")
	mentions(t, complete("query", "--library", "own", ""), "mine\n", "recent_rallies\n")
	equal(t, complete("query", "recent_rallies", ""), ":4\n")
	equal(t, complete("query", "--library", "own", "mine", "--param", ""), "bot=\n:6\n")
	equal(t, complete("query", "--library", "missing", ""), ":4\n")

	made, err := os.ReadDir(u.data)
	storetest.Must(t, err)
	if len(made) > 0 {
		t.Errorf("completing made %v in the data directory", made)
	}
}
