package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"rallylog/bench/meter"
	"rallylog/internal/services"
)

// engine is the embedded ClickHouse of a data directory, over HTTP.
type engine struct {
	*services.Dir
	b             *testing.B
	data, address string
	// stop ends the directory's services, as the end of the benchmark does.
	stop func()
}

// openEngine starts the engine if it is not running, and keeps it up.
func openEngine(b *testing.B, data string) *engine {
	dir, err := services.Open(data, io.Discard)
	must(b, err)
	e := &engine{Dir: dir, b: b, data: data, stop: sync.OnceFunc(func() {
		dir.Close()
		must(b, services.Stop(context.Background(), data))
	})}
	b.Cleanup(e.stop)
	e.address = e.listening(services.ClickHouseHTTP)
	return e
}

func (e *engine) listening(port services.Port) string {
	address, err := e.Address(e.b.Context(), port)
	must(e.b, err)
	return address
}

// in returns the same engine for a part of the benchmark.
func (e *engine) in(b *testing.B) *engine {
	part := *e
	part.b = b
	return &part
}

// url logs in as the writer, unless settings say otherwise.
func (e *engine) url(settings url.Values) string {
	for key, value := range map[string]string{"user": services.WriterUser, "password": e.Writer, "database": services.Database} {
		if !settings.Has(key) {
			settings.Set(key, value)
		}
	}
	return "http://" + e.address + "/?" + settings.Encode()
}

func (e *engine) createDatabase() {
	_, _, err := post(e.url(url.Values{"database": {"default"}}), strings.NewReader("CREATE DATABASE "+services.Database))
	must(e.b, err)
}

// exec runs a statement as the writer.
func (e *engine) exec(statement string) string {
	e.b.Helper()
	answer, _, err := post(e.url(url.Values{}), strings.NewReader(statement))
	must(e.b, err)
	return strings.TrimSpace(answer)
}

// ask runs a query as the analyst, and returns its tab-separated rows, and its time and the rows that it read.
func (e *engine) ask(query string, params map[string]any) (string, figure) {
	e.b.Helper()
	settings := url.Values{"user": {services.AnalystUser}, "password": {e.Analyst}, "wait_end_of_query": {"1"}}
	for name, value := range params {
		settings.Set("param_"+name, fmt.Sprint(value))
	}
	began := time.Now()
	answer, header, err := post(e.url(settings), strings.NewReader(query))
	must(e.b, err)
	took := time.Since(began)
	var summary struct {
		Rows float64 `json:"read_rows,string"`
	}
	must(e.b, json.Unmarshal([]byte(header.Get("X-ClickHouse-Summary")), &summary))
	return strings.TrimSpace(answer), figure{"wall": took.Seconds(), "rows": summary.Rows}
}

func (e *engine) expect(query string, want any) {
	e.b.Helper()
	answer, _ := e.ask(query, nil)
	expect(e.b, query, answer, want)
}

// awaitQuiet gives background merges the time to end.
func (e *engine) awaitQuiet() {
	const glance = 500 * time.Millisecond
	for deadline := time.Now().Add(*settle); time.Now().Before(deadline); {
		m := meter.Start()
		m.WatchServices(e.data)
		time.Sleep(glance)
		if m.Stop().CPU < glance/4 {
			return
		}
	}
	e.b.Log("the engine is still merging: raise -settle for fair figures")
}

// mergedBytes is the size of every table, indexes included, once each partition is one part.
func (e *engine) mergedBytes() int64 {
	const parts = " FROM system.parts WHERE active AND database = currentDatabase()"
	for table := range strings.FieldsSeq(e.exec("SELECT DISTINCT table" + parts)) {
		e.exec("OPTIMIZE TABLE " + table + " FINAL SETTINGS optimize_throw_if_noop = 1")
	}
	e.b.Log("\n" + e.exec("SELECT table, formatReadableDecimalSize(sum(bytes_on_disk))"+parts+" GROUP BY table ORDER BY sum(bytes_on_disk) DESC LIMIT 8"))
	bytes, err := strconv.ParseInt(e.exec("SELECT sum(bytes_on_disk)"+parts), 10, 64)
	must(e.b, err)
	return bytes
}
