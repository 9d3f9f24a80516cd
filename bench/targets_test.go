package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// target is met by a value on goal's side of must.
type target struct {
	what       string
	must, goal float64
	spell      func(float64) string
	// measure returns the value, or one that is not finite, and what it is of.
	measure func(all []entry) (value float64, of string)
}

var allTargets = []target{
	{"Import, times as fast as VictoriaLogs", 1, 2, times, ratio("Import/victorialogs", "wall", "Import/rallylog", "wall")},
	{"Import, times as fast as the Collector", 5, 7, times, ratio("Import/collector", "wall", "Import/rallylog", "wall")},
	{"Peak memory of all our processes, against the Collector's alone", 1, 0.5, times, ratio("Import/rallylog", "peak", "Import/collector", "peak collector")},
	{"Peak memory, against that at a million events", 1.25, 1.1, times, growth(func(e entry) float64 { return e.Figure["peak"] })},
	{"Disk, against the Collector's", 0.5, none, times, ratio("Disk/rallylog", "bytes", "Disk/collector", "bytes")},
	{"Disk, against VictoriaLogs's", none, 1.25, times, ratio("Disk/rallylog", "bytes", "Disk/victorialogs", "bytes")},
	{"Time per event, against that at a million events", 1.5, 1.1, times, growth(func(e entry) float64 { return e.Figure["wall"] / float64(e.Events) })},
	{"One rally, trace or thread, as SQL", 0.1, 0.02, seconds, slowest("Out/sql/rally", "Out/sql/trace", "Out/sql/thread")},
	{"One rally, trace or thread, as a command", 0.1, 0.02, seconds, slowest("Out/command/rally", "Out/command/trace", "Out/command/thread")},
	{"Any saved query over one day, as a command", 0.3, 0.05, seconds, slowest("Out/saved/")},
	{"An analyst's own filter on a day of `rallies` or `spend`", 0.3, 0.05, seconds, slowest("Out/sql/day_")},
	{"Spend by day, times as fast as SQL on the Collector's table", 10, 50, times, ratio("ByDay/collector/spend", "wall", "ByDay/rallylog/spend", "wall")},
	{"Outcomes by day, likewise", 10, 50, times, ratio("ByDay/collector/outcomes", "wall", "ByDay/rallylog/outcomes", "wall")},
	{"Any way in, per byte, against the fastest", 1.0 / 3, 0.5, times, slowestWayIn},
	{"A small `query`, with the services stopped", 1, 0.4, seconds, slowest("Out/stopped")},
	{"A small `query`, with them running", 0.15, 0.05, seconds, slowest("Out/command/query")},
}

// none stands for a bound that is not set, and for a value that was not measured.
var none = math.NaN()

func times(ratio float64) string { return fmt.Sprintf("%.3gx", ratio) }

// targets fills in each from the largest history on which it was measured.
func targets(all []entry) string {
	var text strings.Builder
	oldest := slices.MinFunc(all, func(a, b entry) int { return a.At.Compare(b.At) }).At
	text.WriteString(heading("Targets, from the figures since "+oldest.Format("2006-01-02 15:04"), "| Must reach | Goal | Measured | Of | Met"))
	for _, t := range allTargets {
		value, of := t.measure(all)
		spell := func(v float64) string {
			if math.IsNaN(v) {
				return ""
			}
			return t.spell(v)
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s | %s |\n", t.what, spell(t.must), spell(t.goal), spell(value), of, t.met(value))
	}
	return text.String()
}

func (t target) met(value float64) string {
	reaches := func(bound float64) bool { return value <= bound }
	if t.goal > t.must {
		reaches = func(bound float64) bool { return value >= bound }
	}
	switch {
	case math.IsNaN(value):
		return "not measured"
	case reaches(t.goal):
		return "goal"
	case reaches(t.must):
		return "must"
	}
	return "no"
}

// largest returns those with these prefixes, from the largest history that has any.
func largest(all []entry, prefixes ...string) []entry {
	all = named(all, prefixes...)
	return sized(all, slices.Max(append(sizes(all), 0)))
}

func ratio(top, topMeasure, bottom, bottomMeasure string) func([]entry) (float64, string) {
	return func(all []entry) (float64, string) {
		for _, events := range slices.Backward(sizes(all)) {
			if a, b := named(sized(all, events), top), named(sized(all, events), bottom); len(a) > 0 && len(b) > 0 {
				return a[0].Figure[topMeasure] / b[0].Figure[bottomMeasure], short(events)
			}
		}
		return none, ""
	}
}

func growth(measure func(entry) float64) func([]entry) (float64, string) {
	return func(all []entry) (float64, string) {
		small, large := named(sized(all, 1_000_000), "Import/rallylog"), largest(all, "Import/rallylog")
		if len(small) == 0 || large[0].Events == small[0].Events {
			return none, ""
		}
		return measure(large[0]) / measure(small[0]), short(large[0].Events)
	}
}

func slowest(prefixes ...string) func([]entry) (float64, string) {
	return func(all []entry) (float64, string) {
		worst := most(largest(all, prefixes...), func(f figure) float64 { return f["wall"] })
		if worst.Name == "" {
			return none, ""
		}
		return worst.Figure["wall"], describe(worst)
	}
}

func slowestWayIn(all []entry) (float64, string) {
	ways := largest(all, "In/")
	if len(ways) < 2 {
		return none, ""
	}
	worst, best := most(ways, func(f figure) float64 { return -pace(f) }), most(ways, pace)
	return pace(worst.Figure) / pace(best.Figure), describe(worst)
}

func describe(e entry) string {
	return e.Name[strings.LastIndexByte(e.Name, '/')+1:] + ", " + short(e.Events)
}
