// Package bench measures the built program on a synthetic history, beside other
// tools, and prints the figures as Markdown. See README.md.
package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"rallylog/internal/services"
	"rallylog/internal/storetest"
)

var (
	work      = flag.String("dir", filepath.Join(os.TempDir(), "rallylog-bench"), "the `folder` that keeps histories, programs, stores and figures between runs")
	events    = flag.Int("events", 1_000_000, "how many events the history has")
	wayEvents = flag.Int("way-events", 300_000, "how many events each of the other ways in loads")
	program   = flag.String("program", "", "measure this `rallylog`, and build none")
	settle    = flag.Duration("settle", time.Minute, "how long to wait, at most, for background merges before queries are timed")
)

var must = storetest.Must

func TestMain(m *testing.M) {
	services.HostIfAsked()
	code := m.Run()
	if len(measured) > 0 {
		fmt.Print(report(measured), targets(loadFigures()))
	}
	os.Exit(code)
}

// BenchmarkGenerate only writes the history, as any other would if it were missing.
func BenchmarkGenerate(b *testing.B) {
	historyOf(b, *events)
	b.SkipNow()
}

// BenchmarkImport leaves each tool's store for the benchmarks that follow.
func BenchmarkImport(b *testing.B) {
	for _, t := range tools() {
		b.Run(t.name, func(b *testing.B) {
			h := historyOf(b, *events)
			warm(b, h.dir)
			record(b, *events, func() figure { return figureOf(t.reload(b, h)) })
		})
	}
}

func BenchmarkIn(b *testing.B) {
	for _, w := range waysIn() {
		b.Run(w.name, w.measure)
	}
}

func BenchmarkOut(b *testing.B) {
	b.Run("stopped", timeStoppedQuery)
	open := shared(b, openReading)
	b.Run("command", func(b *testing.B) { open().timeCommands(b) })
	b.Run("sql", func(b *testing.B) { open().timeSQL(b) })
	b.Run("saved", func(b *testing.B) { open().timeSaved(b) })
	b.Run("page", func(b *testing.B) { open().timePages(b) })
}

func BenchmarkByDay(b *testing.B) {
	b.Run("rallylog", func(b *testing.B) { openReading(b).timeByDay(b) })
	b.Run("collector", timeCollectorByDay)
}

// BenchmarkDisk comes last, so that no query gains by its forced merges.
func BenchmarkDisk(b *testing.B) {
	for _, t := range tools() {
		b.Run(t.name, func(b *testing.B) {
			dir := t.loaded(b, historyOf(b, *events))
			record(b, *events, sync.OnceValue(func() figure { return figure{"bytes": float64(t.mergedBytes(b, dir))} }))
		})
	}
}

// shared opens something for b's parts when the first of them that is selected asks.
func shared[T any](b *testing.B, open func(*testing.B) T) func() T {
	return sync.OnceValue(func() T { return open(b) })
}

func inWork(b *testing.B, names ...string) string {
	path, err := filepath.Abs(filepath.Join(*work, filepath.Join(names...)))
	must(b, err)
	must(b, os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

// remake has fill make a new, empty folder into one that is kept.
func remake(b *testing.B, dir string, fill func()) {
	must(b, os.RemoveAll(dir+".done"))
	must(b, services.Stop(b.Context(), dir))
	must(b, os.RemoveAll(dir))
	must(b, os.Mkdir(dir, 0o700))
	fill()
	must(b, os.WriteFile(dir+".done", nil, 0o600))
}

// kept is remake, unless an earlier run has finished it.
func kept(b *testing.B, dir string, fill func()) string {
	if _, err := os.Stat(dir + ".done"); err != nil {
		remake(b, dir, fill)
	}
	return dir
}

func run(b *testing.B, command *exec.Cmd) {
	b.Helper()
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%.2000s", command, err, output)
	}
}

// await has more patience than a test has, and looks seldom enough to cost little.
func await(b *testing.B, what string, done func() bool) {
	b.Helper()
	for deadline := time.Now().Add(time.Hour); !done(); time.Sleep(40 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("gave up waiting for %s", what)
		}
	}
}

func expect(b *testing.B, what, got string, want any) {
	b.Helper()
	if got != fmt.Sprint(want) {
		b.Fatalf("%s: got\n%.1000s\nand not\n%.1000s", what, got, fmt.Sprint(want))
	}
}
