package pack

import (
	"encoding/binary"
	"fmt"
)

// Table is the layout of a Block, and the ClickHouse table that it is loaded into.
type Table struct {
	Name    string
	Columns []Column
}

// Column has a ClickHouse name and type.
type Column struct{ Name, Type string }

const (
	textType  = "String"
	idType    = "UUID"
	timeType  = "DateTime64(3, 'UTC')"
	attrsType = "Map(String, String)"
)

var fixedWidths = map[string]int{idType: 16, timeType: 8, "UInt64": 8, "UInt32": 4, "UInt8": 1}

// The layouts of version 1, in the order in which Builder writes them.
var (
	EventTable = Table{"incoming", []Column{
		{"event_id", idType}, {"ts", timeType}, {"source", textType}, {"kind", textType}, {"level", textType},
		{"trace_id", textType}, {"thread_id", textType}, {"agent_id", textType}, {"message", textType}, {"raw", textType},
		{"entry_id", textType}, {"position", "UInt64"}, {"ordinal", "UInt32"}, {"invocation_id", idType},
		{"invoked_at", timeType}, {"flags", "UInt8"}, {"detail", "UInt8"}, {"attrs", attrsType},
	}}
	RejectTable = Table{"stored_rejects", []Column{
		{"reject_id", idType}, {"ts", timeType}, {"source", textType}, {"origin", textType}, {"reason", textType}, {"raw", textType},
	}}
	SpanTable = Table{"stored_spans", []Column{
		{"source", textType}, {"thread_id", textType}, {"since", timeType}, {"until", timeType},
		{"how", textType}, {"gap", "UInt8"}, {"anonymous", "UInt8"},
	}}
)

// check matters because the columns go to the server as they are: one of the
// wrong length would fail every insert that it is part of.
func (t Table) check(block Block) error {
	if block.Rows == 0 {
		return nil
	}
	if len(block.Columns) != len(t.Columns) {
		return fmt.Errorf("%s has %d columns, not %d", t.Name, len(block.Columns), len(t.Columns))
	}
	for i, column := range t.Columns {
		if !holds(block.Columns[i], column.Type, block.Rows) {
			return fmt.Errorf("%s.%s does not hold %d rows", t.Name, column.Name, block.Rows)
		}
	}
	return nil
}

func holds(data []byte, columnType string, rows int) bool {
	if rows < 0 || rows > len(data) {
		return false
	}
	switch columnType {
	case textType:
		return holdsTexts(data, uint64(rows))
	case attrsType:
		if len(data) < 8*rows {
			return false
		}
		var pairs uint64
		for row := range rows {
			end := binary.LittleEndian.Uint64(data[8*row:])
			if end < pairs || end > uint64(len(data)) {
				return false
			}
			pairs = end
		}
		return holdsTexts(data[8*rows:], 2*pairs)
	default:
		return len(data) == rows*fixedWidths[columnType]
	}
}

func holdsTexts(data []byte, count uint64) bool {
	for range count {
		length, width := binary.Uvarint(data)
		if width <= 0 || length > uint64(len(data)-width) {
			return false
		}
		data = data[width+int(length):]
	}
	return len(data) == 0
}
