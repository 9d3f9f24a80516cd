// Package output prints rows, and keeps the text in them from acting as
// anything but text in a terminal, a spreadsheet or Markdown.
package output

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Formats are the names that New takes.
var Formats = []string{"table", "json", "jsonl", "csv", "markdown"}

// Printer streams rows in one format.
type Printer struct {
	out    *bufio.Writer
	format format
	cells  []cell
}

// format writes to a bufio.Writer, which remembers the first error.
type format interface {
	row([]cell)
	// flush writes the rows that were held back.
	flush()
	end()
}

// New starts a result with these columns.
func New(w io.Writer, formatName string, columns ...string) (*Printer, error) {
	p := &Printer{out: bufio.NewWriterSize(w, 64<<10)}
	switch formatName {
	case "table":
		p.format = &table{out: p.out, columns: columns, limit: TerminalWidth(w)}
	case "json", "jsonl":
		p.format = newJSON(p.out, columns, formatName == "json")
	case "csv":
		p.format = newCSV(p.out, columns, TerminalWidth(w) > 0)
	case "markdown":
		p.format = newMarkdown(p.out, columns)
	default:
		return nil, fmt.Errorf("the format %q is not one of %s", formatName, strings.Join(Formats, ", "))
	}
	return p, nil
}

// Row prints a value for each column.
func (p *Printer) Row(values ...any) error {
	p.cells = p.cells[:0]
	for _, value := range values {
		p.cells = append(p.cells, cellOf(value, TimeLayout))
	}
	return p.print(p.cells)
}

func (p *Printer) print(cells []cell) error {
	p.format.row(cells)
	_, err := p.out.Write(nil)
	return err
}

// Flush shows the rows so far.
func (p *Printer) Flush() error {
	p.format.flush()
	return p.out.Flush()
}

// Close ends the result.
func (p *Printer) Close() error {
	p.format.end()
	return p.out.Flush()
}

// Rows prints and closes a query's result.
func Rows(w io.Writer, formatName string, rows driver.Rows) error {
	defer rows.Close()
	p, err := New(w, formatName, rows.Columns()...)
	if err != nil {
		return err
	}
	if err := scan(rows, func(cells []cell) (bool, error) { return true, p.print(cells) }); err != nil {
		return err
	}
	return p.Close()
}

type jsonFormat struct {
	out     *bufio.Writer
	keys    [][]byte
	inArray bool
	rows    int
}

func newJSON(out *bufio.Writer, columns []string, inArray bool) *jsonFormat {
	f := &jsonFormat{out: out, inArray: inArray}
	for _, column := range columns {
		f.keys = append(f.keys, append(appendJSONString(nil, column), ':'))
	}
	return f
}

func (f *jsonFormat) row(cells []cell) {
	line := f.out.AvailableBuffer()
	if f.inArray && f.rows == 0 {
		line = append(line, "[\n"...)
	} else if f.inArray {
		line = append(line, ",\n"...)
	}
	line = append(line, '{')
	for i, c := range cells {
		if i > 0 {
			line = append(line, ',')
		}
		line = c.appendJSON(append(line, f.keys[i]...))
	}
	if line = append(line, '}'); !f.inArray {
		line = append(line, '\n')
	}
	_, _ = f.out.Write(line)
	f.rows++
}

func (f *jsonFormat) flush() {}

func (f *jsonFormat) end() {
	if f.inArray && f.rows == 0 {
		fmt.Fprintln(f.out, "[]")
	} else if f.inArray {
		fmt.Fprintln(f.out, "\n]")
	}
}

type csvFormat struct {
	out        *csv.Writer
	toTerminal bool
	fields     []string
}

func newCSV(out *bufio.Writer, columns []string, toTerminal bool) *csvFormat {
	f := &csvFormat{out: csv.NewWriter(out), toTerminal: toTerminal}
	f.row(textCells(columns))
	return f
}

func (f *csvFormat) row(cells []cell) {
	f.fields = f.fields[:0]
	for _, c := range cells {
		// A spreadsheet would run such text as a formula.
		if start := strings.TrimLeft(c.text, " \t\r\n"); c.class == text && start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
			c.text = "'" + c.text
		}
		if f.toTerminal {
			c.text = Lines(c.text)
		}
		f.fields = append(f.fields, c.text)
	}
	_ = f.out.Write(f.fields)
}

func (f *csvFormat) flush() { f.out.Flush() }
func (f *csvFormat) end()   { f.flush() }

type markdownFormat struct{ out *bufio.Writer }

func newMarkdown(out *bufio.Writer, columns []string) markdownFormat {
	f := markdownFormat{out}
	f.row(textCells(columns))
	fmt.Fprintln(out, strings.Repeat("|---", len(columns))+"|")
	return f
}

func (f markdownFormat) row(cells []cell) {
	for _, c := range cells {
		fmt.Fprint(f.out, "| ", Markdown(c.shown()), " ")
	}
	fmt.Fprintln(f.out, "|")
}

func (markdownFormat) flush() {}
func (markdownFormat) end()   {}

func textCells(texts []string) (cells []cell) {
	for _, t := range texts {
		cells = append(cells, cell{text, t})
	}
	return cells
}

// shown is the value for a person, who must be able to tell NULL from empty.
func (c cell) shown() string {
	if c.class == null {
		return "NULL"
	}
	return c.text
}
