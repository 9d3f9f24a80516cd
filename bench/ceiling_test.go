package bench

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rallylog/bench/meter"
)

const eventsTable = "stored_events"

// ceilingSettings are those of the loader's inserts that bear on speed.
var ceilingSettings = url.Values{
	"query":        {"INSERT INTO " + eventsTable + " FORMAT Native"},
	"async_insert": {"0"}, "optimize_on_insert": {"0"}, "deduplicate_insert": {"disable"},
	"min_insert_block_size_rows": {"65536"}, "min_insert_block_size_bytes": {"134217728"},
	"exclude_materialize_skip_indexes_on_insert": {"by_word"},
}

// loadCeiling has ClickHouse insert the finished rows of our events table, from its own binary format, and derive nothing.
func loadCeiling(b *testing.B, h history, dir string) meter.Reading {
	definition, files := exportEvents(b, h)
	defer os.RemoveAll(filepath.Dir(files[0]))
	m := startMeter(dir)
	e := openEngine(b, dir)
	defer e.stop()
	e.createDatabase()
	e.exec(definition)
	address := e.url(maps.Clone(ceilingSettings))
	postFiles(b, files, func(string) string { return address })
	reading := m.Stop()
	e.expect("SELECT count() FROM "+eventsTable, h.Events)
	return reading
}

// exportEvents writes a file for each half of a day.
func exportEvents(b *testing.B, h history) (definition string, files []string) {
	e := storeIn(b, rallylog.loaded(b, h)).open(b)
	defer e.stop()
	for _, day := range h.days {
		for _, hours := range []string{"< 12", ">= 12"} {
			query := fmt.Sprintf("SELECT * FROM %s WHERE toDate(ts) = '%s' AND toHour(ts) %s FORMAT Native", eventsTable, day.Date, hours)
			rows, _, err := post(e.url(url.Values{}), strings.NewReader(query))
			must(b, err)
			files = append(files, inWork(b, "native", fmt.Sprint(len(files))))
			must(b, os.WriteFile(files[len(files)-1], []byte(rows), 0o600))
		}
	}
	return e.exec("SHOW CREATE TABLE " + eventsTable + " FORMAT TSVRaw"), files
}
