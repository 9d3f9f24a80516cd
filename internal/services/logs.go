package services

import (
	"errors"
	"os"
	"path/filepath"
)

// ClearLogs empties the services' logs, in which an error may quote a record.
func (d *Dir) ClearLogs() (err error) {
	for _, s := range []*service{d.nats, d.clickhouse} {
		entries, _ := os.ReadDir(s.dir) // A service that never ran has no folder.
		for _, entry := range entries {
			if isLog, _ := filepath.Match("*log*", entry.Name()); isLog && entry.Type().IsRegular() {
				err = errors.Join(err, os.Truncate(filepath.Join(s.dir, entry.Name()), 0))
			}
		}
	}
	return err
}
