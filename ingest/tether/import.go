// Package tether reads the SQLite stores of the agent harness Tether, once or as they are written.
package tether

import (
	"context"
	"os"
	"strings"

	"rallylog/normalize"
)

// IsSQLite reports whether path is a regular file that starts as a SQLite database does.
func IsSQLite(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	header, _ := readHeader(path)
	return strings.HasPrefix(string(header), normalize.SQLiteMagic)
}

// DatabaseOf returns the database beside which SQLite keeps the file at path, or "".
func DatabaseOf(path string) string {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if database, found := strings.CutSuffix(path, suffix); found && IsSQLite(database) {
			return database
		}
	}
	return ""
}

// Import reads a whole store into out. Its errors are as those of normalize.Read.
func Import(ctx context.Context, path string, out normalize.Sink) (normalize.Tally, error) {
	p := pass{recall: func(string) mark { return mark{} }}
	return p.read(ctx, path, out)
}
