package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// BenchmarkReport prints the latest of every figure that the work folder has seen, and measures nothing.
func BenchmarkReport(b *testing.B) {
	measured = loadFigures()
	b.SkipNow()
}

// section is a table with a row for each benchmark whose name has its prefix.
type section struct {
	prefix, title, header string
	cells                 func(f figure, all []entry) []string
}

var sections = []section{
	{"Import/", "Import", "Wall | CPU | Peak memory | Each process", func(f figure, _ []entry) []string {
		return []string{seconds(f["wall"]), seconds(f["cpu"]), megabytes(f["peak"]), eachProcess(f)}
	}},
	{"Disk/", "On disk, after merges", "Size", func(f figure, _ []entry) []string { return []string{megabytes(f["bytes"])} }},
	{"ByDay/", "By day, over all history", "Time | Rows read", timeAndRows},
	{"In/", "Ways in", "Input | Wall | CPU | Peak memory | Events a second | MB a second | Against the fastest", func(f figure, all []entry) []string {
		return []string{megabytes(f["bytes"]), seconds(f["wall"]), seconds(f["cpu"]), megabytes(f["peak"]), fmt.Sprintf("%.0f", f["events"]/f["wall"]),
			fmt.Sprintf("%.0f", pace(f)/1e6), fmt.Sprintf("%.2f", pace(f)/pace(most(all, pace).Figure))}
	}},
	{"Out/", "Ways out", "Time | Rows read", timeAndRows},
}

func report(entries []entry) string {
	var text strings.Builder
	for _, s := range sections {
		for _, events := range sizes(named(entries, s.prefix)) {
			rows := named(sized(entries, events), s.prefix)
			text.WriteString(heading(fmt.Sprintf("%s, %s events", s.title, short(events)), "| Runs | "+s.header))
			for _, e := range rows {
				fmt.Fprintf(&text, "| %s | %d | %s |\n", strings.TrimPrefix(e.Name, s.prefix), e.Runs, strings.Join(s.cells(e.Figure, rows), " | "))
			}
		}
	}
	return text.String()
}

func heading(title, header string) string {
	return fmt.Sprintf("\n### %s\n\n| %s |\n%s|\n", title, header, strings.Repeat("|---", strings.Count(header, "|")+1))
}

func timeAndRows(f figure, _ []entry) []string {
	if rows, counted := f["rows"]; counted {
		return []string{seconds(f["wall"]), fmt.Sprintf("%.0f", rows)}
	}
	return []string{seconds(f["wall"]), ""}
}

func eachProcess(f figure) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(f)) {
		if name, found := strings.CutPrefix(key, "cpu "); found {
			parts = append(parts, fmt.Sprintf("%s %s, %s", name, seconds(f[key]), megabytes(f["peak "+name])))
		}
	}
	return strings.Join(parts, "; ")
}

func seconds(s float64) string {
	if s < 1 {
		return fmt.Sprintf("%.0f ms", s*1000)
	}
	return fmt.Sprintf("%.1f s", s)
}

func megabytes(bytes float64) string { return fmt.Sprintf("%.0f MB", bytes/1e6) }

func pace(f figure) float64 { return f["bytes"] / f["wall"] }

func named(entries []entry, prefixes ...string) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(e.Name, prefix) })
	})
}

func sized(entries []entry, events int) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.Events != events })
}

// sizes are in rising order.
func sizes(entries []entry) (all []int) {
	for _, e := range entries {
		all = append(all, e.Events)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// most returns the entry with the highest score, or an empty one.
func most(entries []entry, score func(figure) float64) (best entry) {
	for i, e := range entries {
		if i == 0 || score(e.Figure) > score(best.Figure) {
			best = e
		}
	}
	return best
}
