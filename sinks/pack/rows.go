package pack

import (
	"encoding/binary"
	"math"

	"rallylog/normalize"
)

// rowReader takes one value from each column of a checked block in turn.
type rowReader struct {
	columns [][]byte
	next    int
}

func (b Block) reader() rowReader { return rowReader{columns: append([][]byte(nil), b.Columns...)} }

func (r *rowReader) column() *[]byte {
	column := &r.columns[r.next]
	r.next = (r.next + 1) % len(r.columns)
	return column
}

func take(column *[]byte, size int) (value []byte) {
	value, *column = (*column)[:size:size], (*column)[size:]
	return value
}

func takeText(column *[]byte) []byte {
	size, width := binary.Uvarint(*column)
	return take(column, width+int(size))[width:]
}

func (r *rowReader) bytes() []byte    { return takeText(r.column()) }
func (r *rowReader) string() string   { return string(r.bytes()) }
func (r *rowReader) id() normalize.ID { return normalize.ID(take(r.column(), len(normalize.ID{}))) }
func (r *rowReader) uint64() uint64   { return binary.LittleEndian.Uint64(take(r.column(), 8)) }
func (r *rowReader) time() int64      { return int64(r.uint64()) }
func (r *rowReader) uint32() uint32   { return binary.LittleEndian.Uint32(take(r.column(), 4)) }
func (r *rowReader) uint8() uint8     { return take(r.column(), 1)[0] }

// Replay gives out the pack's events, then its rejects, then its spans.
func (p *Pack) Replay(out normalize.Sink) error {
	if err := p.replayEvents(out); err != nil {
		return err
	}
	r := p.Rejects.reader()
	for range p.Rejects.Rows {
		reject := normalize.Reject{ID: r.id(), Time: r.time(), Source: normalize.Source(r.string()), Origin: r.string(), Reason: r.string(), Raw: r.bytes()}
		if err := out.Reject(&reject); err != nil {
			return err
		}
	}
	r = p.Spans.reader()
	for range p.Spans.Rows {
		span := normalize.Span{Source: normalize.Source(r.string()), Thread: r.string(), Since: r.time(), Until: r.time(),
			How: r.string(), Gap: r.uint8() != 0, Anonymous: r.uint8() != 0}
		if err := out.Span(span); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pack) replayEvents(out normalize.Sink) error {
	rows := p.Events.Rows
	if rows == 0 {
		return nil
	}
	// The last column has each row's end, then every key, then every value.
	attrs := p.Events.Columns[len(p.Events.Columns)-1]
	keys, values := attrs[8*rows:], attrs[8*rows:]
	for range binary.LittleEndian.Uint64(attrs[8*(rows-1):]) {
		takeText(&values)
	}
	var e normalize.Event
	var taken uint64
	r := p.Events.reader()
	for range rows {
		e = normalize.Event{ID: r.id(), Time: r.time(), Source: normalize.Source(r.string()), Kind: r.string(), Level: r.string(),
			Trace: r.bytes(), Thread: r.bytes(), Agent: r.bytes(), Message: r.bytes(), Raw: r.bytes(), EntryID: r.bytes(),
			Position: r.uint64(), Ordinal: r.uint32(), Invocation: r.id(), InvokedAt: r.time(),
			Flags: normalize.Flags(r.uint8()), Detail: r.uint8(), Attrs: e.Attrs[:0]}
		e.Raw = unfold(e.Raw, e.Message)
		for end := r.uint64(); taken < end; taken++ {
			e.Attrs = append(e.Attrs, normalize.Attr{Key: string(takeText(&keys)), Value: takeText(&values)})
		}
		if err := out.Event(&e); err != nil {
			return err
		}
	}
	return nil
}

// Times returns the earliest and the latest time in one of a block's columns, without reading its rows.
func (t Table) Times(block Block, column string) (earliest, latest int64) {
	earliest, latest = math.MaxInt64, math.MinInt64
	for i, c := range t.Columns {
		if c.Name != column {
			continue
		}
		for row := range block.Rows {
			at := int64(binary.LittleEndian.Uint64(block.Columns[i][8*row:]))
			earliest, latest = min(earliest, at), max(latest, at)
		}
	}
	return earliest, latest
}
