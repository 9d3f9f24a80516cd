package normalize

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// columns are the keys, as JSON, of the object that each row of a table becomes.
// Every reader of rows thus sees a JSON object, whatever form the table had.
type columns []string

func (c columns) add(name []byte) columns {
	// PostHog's own export puts "*." before the columns of an event.
	key := strings.TrimLeft(snake(string(name)), ".")
	if key == "" {
		key = "column_" + strconv.Itoa(len(c)+1)
	}
	return append(c, `"`+key+`":`)
}

func (c columns) appendKey(object []byte, i int) []byte {
	if i == 0 {
		return append(append(object, '{'), c[i]...)
	}
	return append(append(object, ','), c[i]...)
}

// appendCells starts an object whose values are the cells, or null where there are none.
func (c columns) appendCells(object []byte, cells [][]byte) []byte {
	for i := range c {
		if object = c.appendKey(object, i); i >= len(cells) || isNull(cells[i]) {
			object = append(object, "null"...)
		} else {
			object = appendQuoted(object, cells[i])
		}
	}
	return object
}

func isNull(cell []byte) bool { return len(cell) == 0 || isOneOf(cell, "NULL", `\N`, "<nil>") }

// parseRow closes and parses the object that was started for a row.
func (r *reader) parseRow(object []byte) value {
	object = append(object, '}')
	r.rowText = object
	row, _ := r.row.parse(object)
	return row
}

// table is the layout of a CSV file, or of a table drawn for a terminal.
type table struct {
	separator []byte
	// drawn tables pad their cells and never quote them. Bordered ones have a separator at each end.
	drawn, bordered bool
	columns         columns

	cells  [][]byte
	quoted *csv.Reader
	text   *bytes.Reader
}

var separators = [...]string{",", ";", "\t", "|", "│"}

// tableHeader reports whether a line names the columns of a known table, and if so begins that table.
func (r *reader) tableHeader(line []byte) bool {
	if len(line) > chunkBytes {
		return false
	}
	for _, separator := range separators {
		t := table{separator: []byte(separator)}
		t.bordered = (separator == "|" || separator == "│") && hasPrefix(bytes.TrimSpace(line), separator)
		t.drawn = t.bordered || separator == "|" && bytes.Contains(line, []byte(" | "))
		if err := t.split(line); err != nil || len(t.cells) < 2 {
			continue
		}
		for _, name := range t.cells {
			t.columns = t.columns.add(name)
		}
		header := r.parseRow(t.columns.appendCells(r.rowText[:0], nil))
		source := r.sourceOf(header)
		if (source == Ledger || source == PostHog || source == Postgres) && r.accepts(source) {
			r.dropTitle()
			r.table, r.form = t, formTable
			r.recognise(source)
			r.checkHeader(header)
			return true
		}
	}
	return false
}

// checkHeader stops at what would make every row unreadable, or an empty table misleading.
func (r *reader) checkHeader(header value) {
	names := r.names.ledger
	switch r.source {
	case Postgres:
		if r.tableOf(header) == secretTable {
			r.refuseSecrets()
		}
		return
	case PostHog:
		names = r.names.posthog
	}
	if !names.has(header, columnTime) {
		r.fail(fmt.Sprintf("this %s export has no column for the time", r.source), headerRemedy[r.source])
	}
	if !names.has(header, columnTrace) && !header.has("properties") {
		r.coverage.unjoinable = true
	}
}

var errTooManyCells = errors.New("the row has over 4 million values")

// split fills t.cells, which last until the next call.
func (t *table) split(row []byte) error {
	t.cells = t.cells[:0]
	if len(row) > maxJSONValues && bytes.Count(row, t.separator) > maxJSONValues {
		return errTooManyCells
	}
	if t.bordered {
		row = bytes.TrimSuffix(bytes.TrimPrefix(bytes.TrimSpace(row), t.separator), t.separator)
	}
	if !t.drawn && bytes.IndexByte(row, '"') >= 0 {
		// A quote in the middle of a cell is ordinary text.
		if err := t.splitQuoted(row); !errors.Is(err, csv.ErrBareQuote) {
			return err
		}
	}
	for more := true; more; {
		var cell []byte
		cell, row, more = bytes.Cut(row, t.separator)
		t.cells = append(t.cells, bytes.TrimSpace(cell))
	}
	return nil
}

func (t *table) splitQuoted(row []byte) error {
	if t.quoted == nil {
		t.text = bytes.NewReader(nil)
		t.quoted = csv.NewReader(t.text)
		t.quoted.Comma, t.quoted.FieldsPerRecord, t.quoted.ReuseRecord = bytes.Runes(t.separator)[0], -1, true
		t.quoted.TrimLeadingSpace = t.quoted.Comma != '\t'
	}
	t.text.Reset(bytes.TrimRight(row, " "))
	cells, err := t.quoted.Read()
	if err != nil {
		// The reader may still hold the rest of the row.
		t.quoted = nil
		return err
	}
	for _, cell := range cells {
		t.cells = append(t.cells, bytes.TrimSpace([]byte(cell)))
	}
	if bytes.IndexByte(row, '\n') >= 0 {
		t.quoted = nil
	}
	return nil
}

// tableFooter is what psql prints under a table.
var tableFooter = regexp.MustCompile(`^\s*(\(\d+ rows?\)|Time: [\d.,]+ ms.*)\s*$`)

// tableRow reads the row whose first line ends at end, and returns where the row ends.
func (r *reader) tableRow(end int) int {
	t := &r.table
	row := stripANSI(trimLineEnd(r.buf.unread()[:end]))
	if !slices.ContainsFunc(row, isAlnum) || !slices.ContainsFunc(row, isDigit) && r.tableHeader(row) {
		return end
	}
	err := t.split(row)
	if errors.Is(err, errTooManyCells) {
		r.rejectRecord(err.Error(), row)
		return end
	} else if err != nil {
		longer := r.closingLineEnd(end)
		row = trimLineEnd(r.buf.unread()[:longer])
		if err = t.split(row); err == nil && len(t.cells) == len(t.columns) {
			end = longer
		} else {
			r.rejectRecord("a quoted cell is not closed where it should be", trimLineEnd(r.buf.unread()[:end]))
			return end
		}
	}
	for len(t.cells) > len(t.columns) && len(t.cells[len(t.cells)-1]) == 0 {
		t.cells = t.cells[:len(t.cells)-1]
	}
	switch {
	case len(t.cells) == len(t.columns):
		r.record(r.parseRow(t.columns.appendCells(r.rowText[:0], t.cells)))
	case !tableFooter.Match(row) && !r.tableHeader(row):
		r.rejectRecord(fmt.Sprintf("the row has %d cells for %d columns", len(t.cells), len(t.columns)), row)
	}
	return end
}

// closingLineEnd finds the end of the line that closes a quote left open before end.
func (r *reader) closingLineEnd(end int) int {
	quotes := bytes.Count(r.buf.unread()[:end], []byte{'"'})
	for quotes%2 == 1 {
		next, whole := r.buf.lineEnd(end)
		if !whole || next == end {
			break
		}
		quotes += bytes.Count(r.buf.unread()[end:next], []byte{'"'})
		end = next
	}
	return end
}
