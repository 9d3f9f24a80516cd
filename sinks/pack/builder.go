package pack

import (
	"encoding/binary"

	"rallylog/normalize"
)

// Builder fills a pack. The zero value is empty and ready.
type Builder struct {
	Pack
	// attrKeys and attrValues join the attrs column, after its offsets, when the pack is encoded.
	attrKeys, attrValues []byte
	attrCount            uint64
	size                 int
}

// rowWriter appends one value to each column of a block in turn.
type rowWriter struct {
	columns [][]byte
	next    int
}

func (b *Block) addRow(table Table) rowWriter {
	if b.Columns == nil {
		b.Columns = make([][]byte, len(table.Columns))
	}
	b.Rows++
	return rowWriter{columns: b.Columns}
}

func (w *rowWriter) column() *[]byte {
	w.next++
	return &w.columns[w.next-1]
}

func appendText[T string | []byte](column *[]byte, text T) {
	*column = append(binary.AppendUvarint(*column, uint64(len(text))), text...)
}

func (w *rowWriter) bytes(text []byte)  { appendText(w.column(), text) }
func (w *rowWriter) string(text string) { appendText(w.column(), text) }

func (w *rowWriter) id(id normalize.ID) {
	column := w.column()
	*column = append(*column, id[:]...)
}

func (w *rowWriter) uint64(n uint64) {
	column := w.column()
	*column = binary.LittleEndian.AppendUint64(*column, n)
}

func (w *rowWriter) uint32(n uint32) {
	column := w.column()
	*column = binary.LittleEndian.AppendUint32(*column, n)
}

func (w *rowWriter) uint8(n uint8) {
	column := w.column()
	*column = append(*column, n)
}

func (w *rowWriter) bool(set bool) {
	if set {
		w.uint8(1)
	} else {
		w.uint8(0)
	}
}

// rowOverhead is about what a row takes besides its long texts.
const rowOverhead = 100

// AddEvent copies e into the pack.
func (b *Builder) AddEvent(e *normalize.Event) {
	for _, attr := range e.Attrs {
		appendText(&b.attrKeys, attr.Key)
		appendText(&b.attrValues, attr.Value)
		b.size += len(attr.Key) + len(attr.Value) + 2
	}
	b.attrCount += uint64(len(e.Attrs))
	b.size += rowOverhead + len(e.Trace) + len(e.Thread) + len(e.Agent) + len(e.Message) + len(e.EntryID)

	w := b.Events.addRow(EventTable)
	w.id(e.ID)
	w.uint64(uint64(e.Time))
	w.string(string(e.Source))
	w.string(e.Kind)
	w.string(e.Level)
	w.bytes(e.Trace)
	w.bytes(e.Thread)
	w.bytes(e.Agent)
	w.bytes(e.Message)
	b.size += appendFolded(w.column(), e.Raw, e.Message)
	w.bytes(e.EntryID)
	w.uint64(e.Position)
	w.uint32(e.Ordinal)
	w.id(e.Invocation)
	w.uint64(uint64(e.InvokedAt))
	w.uint8(uint8(e.Flags))
	w.uint8(e.Detail)
	w.uint64(b.attrCount)
}

// AddReject copies r into the pack.
func (b *Builder) AddReject(r *normalize.Reject) {
	b.size += rowOverhead + len(r.Origin) + len(r.Reason) + len(r.Raw)
	w := b.Rejects.addRow(RejectTable)
	w.id(r.ID)
	w.uint64(uint64(r.Time))
	w.string(string(r.Source))
	w.string(r.Origin)
	w.string(r.Reason)
	w.bytes(r.Raw)
}

// AddSpan copies s into the pack.
func (b *Builder) AddSpan(s normalize.Span) {
	b.size += rowOverhead + len(s.Thread)
	w := b.Spans.addRow(SpanTable)
	w.string(string(s.Source))
	w.string(s.Thread)
	w.uint64(uint64(s.Since))
	w.uint64(uint64(s.Until))
	w.string(s.How)
	w.bool(s.Gap)
	w.bool(s.Anonymous)
}

// Size is about how many bytes the pack holds before compression.
func (b *Builder) Size() int { return b.size }

// Done returns the pack, to which nothing more can be added.
func (b *Builder) Done() *Pack {
	if b.Events.Rows > 0 {
		attrs := &b.Events.Columns[len(b.Events.Columns)-1]
		*attrs = append(append(*attrs, b.attrKeys...), b.attrValues...)
	}
	return &b.Pack
}

// Seal appends the encoded pack to dst, and empties the builder.
func (b *Builder) Seal(dst []byte) ([]byte, error) {
	dst, err := b.Done().encode(dst)
	for _, block := range []*Block{&b.Events, &b.Rejects, &b.Spans} {
		block.Rows = 0
		for i := range block.Columns {
			block.Columns[i] = block.Columns[i][:0]
		}
	}
	b.attrKeys, b.attrValues, b.attrCount, b.size = b.attrKeys[:0], b.attrValues[:0], 0, 0
	return dst, err
}
