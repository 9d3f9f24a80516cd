package bench

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rallylog/bench/meter"
	"rallylog/internal/sample"
)

// figure is measures by name, in seconds, bytes or rows.
type figure map[string]float64

// entry is the medians of one benchmark, on a history of that many events.
type entry struct {
	Name   string
	Events int
	Runs   int
	At     time.Time
	Figure figure
}

// measured is what this run has measured, in order.
var measured []entry

func figureOf(reading meter.Reading) figure {
	f := figure{"wall": reading.Wall.Seconds(), "cpu": reading.CPU.Seconds(), "peak": float64(reading.Peak)}
	for name, used := range reading.Each {
		if used.Peak > 0 {
			f["cpu "+name], f["peak "+name] = used.CPU.Seconds(), float64(used.Peak)
		}
	}
	return f
}

// record measures as often as -benchtime says, and keeps the medians in place of any earlier ones.
func record(b *testing.B, events int, measure func() figure) {
	samples, e := map[string][]float64{}, entry{Name: strings.TrimPrefix(b.Name(), "Benchmark"), Events: events, Figure: figure{}}
	for b.Loop() {
		e.Runs++
		for name, value := range measure() {
			samples[name] = append(samples[name], value)
		}
	}
	for name, values := range samples {
		slices.Sort(values)
		e.Figure[name] = (values[len(values)/2] + values[(len(values)-1)/2]) / 2
	}
	b.ReportMetric(e.Figure["wall"]*1e9, "ns/op")
	e.At = time.Now()
	measured = append(measured, e)
	others := slices.DeleteFunc(loadFigures(), func(old entry) bool { return old.Name == e.Name && old.Events == events })
	must(b, os.WriteFile(figuresFile(), sample.JSON(append(others, e)), 0o600))
}

// recordWarm is record, for reading the history, after one run that does not count.
func recordWarm(b *testing.B, measure func() figure) {
	measure()
	record(b, *events, measure)
}

func timed(do func()) figure {
	began := time.Now()
	do()
	return figure{"wall": time.Since(began).Seconds()}
}

func figuresFile() string { return filepath.Join(*work, "figures.json") }

// loadFigures returns the latest of each figure that the work folder has seen.
func loadFigures() (all []entry) {
	if text, err := os.ReadFile(figuresFile()); err == nil && json.Unmarshal(text, &all) != nil {
		return nil
	}
	return all
}
