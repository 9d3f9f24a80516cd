package output

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	// sampleRows are held back to size the columns. Later rows stream.
	sampleRows = 1000
	// narrowest keeps ids whole, so that they can be copied.
	narrowest = 36
	// widestPadding keeps one huge value from padding every other row.
	widestPadding = 120
	gutter        = "  "
)

// table aligns columns. In a terminal it cuts long text to fit.
type table struct {
	out     *bufio.Writer
	columns []string
	limit   int
	held    [][]cell
	widths  []int
	numeric []bool
}

func (t *table) row(cells []cell) {
	shown := make([]cell, len(cells))
	for i, c := range cells {
		shown[i] = cell{c.class, Line(c.shown())}
	}
	if t.held = append(t.held, shown); t.widths != nil || len(t.held) == sampleRows {
		t.flush()
	}
}

func (t *table) flush() {
	if t.widths == nil && len(t.held) > 0 {
		t.start()
	}
	for _, cells := range t.held {
		t.print(cells)
	}
	t.held = t.held[:0]
}

func (t *table) end() {
	if t.widths == nil {
		t.start()
	}
	t.flush()
}

func (t *table) start() {
	header, rule := make([]cell, len(t.columns)), make([]cell, len(t.columns))
	t.widths, t.numeric = make([]int, len(t.columns)), make([]bool, len(t.columns))
	for i, column := range t.columns {
		header[i].text = Line(column)
		t.widths[i] = ansi.StringWidth(header[i].text)
		for _, cells := range t.held {
			t.widths[i] = max(t.widths[i], ansi.StringWidth(cells[i].text))
			t.numeric[i] = t.numeric[i] || cells[i].class == number
		}
	}
	t.fit()
	for i, width := range t.widths {
		rule[i].text = strings.Repeat("─", width)
	}
	t.print(header)
	t.print(rule)
}

func (t *table) fit() {
	total := len(gutter) * (len(t.widths) - 1)
	for i := range t.widths {
		t.widths[i] = min(t.widths[i], max(widestPadding, t.limit))
		total += t.widths[i]
	}
	for ; t.limit > 0 && total > t.limit && slices.Max(t.widths) > narrowest; total-- {
		t.widths[slices.Index(t.widths, slices.Max(t.widths))]--
	}
}

func (t *table) print(cells []cell) {
	var line strings.Builder
	for i, c := range cells {
		// One column alone is free to wrap, as SHOW CREATE needs.
		if t.limit > 0 && !t.numeric[i] && len(cells) > 1 {
			c.text = ansi.Truncate(c.text, max(t.widths[i], narrowest), "…")
		}
		padding := strings.Repeat(" ", max(0, t.widths[i]-ansi.StringWidth(c.text)))
		if t.numeric[i] {
			line.WriteString(padding + c.text + gutter)
		} else {
			line.WriteString(c.text + padding + gutter)
		}
	}
	fmt.Fprintln(t.out, strings.TrimRight(line.String(), " "))
}
