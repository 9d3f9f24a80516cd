package bench

import (
	"bytes"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rallylog/bench/meter"
	"rallylog/internal/services"
)

func collectorFile(b *testing.B, name string) string {
	text, err := os.ReadFile(filepath.Join("peers", "collector", name))
	must(b, err)
	return string(text)
}

func loadCollector(b *testing.B, h history, dir string) meter.Reading {
	program, config := peer(b, "collector", "."), filepath.Join(dir, "collector.yaml")
	m := startMeter(dir)
	e := openEngine(b, dir)
	defer e.stop()
	e.createDatabase()
	blanks := strings.NewReplacer("$HISTORY", h.dir, "$ENDPOINT", e.listening(services.ClickHouseNative), "$PASSWORD", e.Writer)
	must(b, os.WriteFile(config, []byte(blanks.Replace(collectorFile(b, "config.yaml"))), 0o600))
	c := startServer(b, exec.Command(program, "--config", config))
	m.Watch("collector", c.pid)
	c.await("the last row", func() bool {
		if log, _ := os.ReadFile(c.log); bytes.Contains(log, []byte("failed to emit")) {
			b.Fatalf("the Collector has dropped lines:\n%.2000s", log)
		}
		answer, _, _ := post(e.url(url.Values{}), strings.NewReader("SELECT count() FROM otel_logs")) // At first there is no table.
		rows, _ := strconv.ParseInt(strings.TrimSpace(answer), 10, 64)
		return rows >= h.Lines
	})
	reading := m.Stop()
	c.stop()
	e.expect("SELECT count() FROM otel_logs", h.Lines)
	return reading
}

func timeCollectorByDay(b *testing.B) {
	h := historyOf(b, *events)
	e := openEngine(b, collector.loaded(b, h))
	e.awaitQuiet()
	for _, query := range [][2]string{{"spend", h.spendByDay()}, {"outcomes", h.outcomesByDay()}} {
		b.Run(query[0], func(b *testing.B) {
			sql := collectorFile(b, query[0]+"_by_day.sql")
			recordWarm(b, func() figure {
				answer, cost := e.in(b).ask(sql, nil)
				expect(b, query[0], answer, query[1])
				return cost
			})
		})
	}
}
