package bench

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rallylog/internal/sample"
)

const seed = 1

// history is a generated one, in dir.
type history struct {
	dir  string
	days []sample.Day
	sample.Size
}

func historyOf(b *testing.B, events int) history {
	h := history{dir: inWork(b, short(events))}
	// An import skips a name that starts with a dot.
	index := filepath.Join(h.dir, ".days.json")
	text, err := os.ReadFile(index)
	if err != nil {
		days, err := sample.WriteBusy(h.dir, seed, events)
		must(b, err)
		text = sample.JSON(days)
		must(b, os.WriteFile(index, text, 0o600))
	}
	must(b, json.Unmarshal(text, &h.days))
	h.Size = sample.Total(h.days, sample.BusySources...)
	return h
}

// short spells a number of events, as 50k or 20m.
func short(events int) string {
	switch {
	case events%1e6 == 0:
		return fmt.Sprint(events/1e6, "m")
	case events%1e3 == 0:
		return fmt.Sprint(events/1e3, "k")
	}
	return fmt.Sprint(events)
}

// files are those of the sources, day by day.
func (h history) files(sources ...string) (paths []string) {
	for _, day := range h.days {
		for _, source := range sources {
			paths = append(paths, filepath.Join(h.dir, day.Date, source+".jsonl"))
		}
	}
	return paths
}

// spendByDay is the right answer, in millionths of a dollar, as tab-separated rows.
func (h history) spendByDay() string {
	var rows []string
	for _, day := range h.days {
		rows = append(rows, fmt.Sprint(day.Date, "\t", day.Micros))
	}
	return strings.Join(rows, "\n")
}

// outcomesByDay is the right answer, as tab-separated rows.
func (h history) outcomesByDay() string {
	var rows []string
	for _, day := range h.days {
		for _, outcome := range slices.Sorted(maps.Keys(day.Outcomes)) {
			rows = append(rows, fmt.Sprint(day.Date, "\t", outcome, "\t", day.Outcomes[outcome]))
		}
	}
	return strings.Join(rows, "\n")
}
