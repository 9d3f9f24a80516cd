package normalize

import (
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Row is a row of a database. A value is nil, an int64, a float64, a string or a []byte.
type Row struct {
	Columns []string
	Values  []any
}

// Value returns nil for a column that the row lacks.
func (row Row) Value(column string) any {
	if at := slices.Index(row.Columns, column); at >= 0 {
		return row.Values[at]
	}
	return nil
}

// Text returns a column as text, which is empty for NULL.
func (row Row) Text(column string) string { return cellText(row.Value(column)) }

// Int returns 0 for a column that holds no integer.
func (row Row) Int(column string) int64 {
	n, _ := row.Value(column).(int64)
	return n
}

func cellText(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []byte:
		return string(v)
	}
	return ""
}

// Micros reads a column of Unix seconds. It is not ok if that is no time that can be stored.
func (row Row) Micros(column string) (micros int64, ok bool) {
	const year2200 = 7_258_118_400
	seconds, isReal := row.Value(column).(float64)
	if !isReal {
		seconds = float64(row.Int(column))
	}
	return int64(math.Round(seconds * 1e6)), seconds > 0 && seconds < year2200
}

// only returns the row with just these columns.
func (row Row) only(columns ...string) Row {
	part := Row{Columns: columns}
	for _, column := range columns {
		part.Values = append(part.Values, row.Value(column))
	}
	return part
}

// cleanRow returns the row fit to store, and as a JSON object without its NULLs.
func (r *reader) cleanRow(row Row) (Row, []byte) {
	raw := r.rowJSON(row)
	if utf8.Valid(raw) && !hasSecret(raw) {
		return row, raw
	}
	row.Values = slices.Clone(row.Values)
	for i, value := range row.Values {
		switch value.(type) {
		case string, []byte:
			row.Values[i] = string(clean([]byte(cellText(value))))
		}
	}
	return row, clean(r.rowJSON(row))
}

func (r *reader) rowJSON(row Row) []byte {
	out := r.rowText[:0]
	out = append(out, '{')
	for i, value := range row.Values {
		if value == nil {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(appendQuoted(out, []byte(row.Columns[i])), ':')
		if n, isInt := value.(int64); isInt {
			out = strconv.AppendInt(out, n, 10)
		} else if f, isReal := value.(float64); isReal && !math.IsInf(f, 0) {
			out = strconv.AppendFloat(out, f, 'f', -1, 64)
		} else {
			out = appendQuoted(out, []byte(cellText(value)))
		}
	}
	out = append(out, '}')
	r.rowText = out
	return out
}
