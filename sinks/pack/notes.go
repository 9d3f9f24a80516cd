package pack

import "rallylog/normalize"

// The layouts in which a rewrite of the store notes its work. They never cross NATS.
var (
	NoteTable = Table{"upkeep_staged", []Column{{"kind", textType}, {"data", textType}}}
	KeyTable  = Table{"upkeep_events", []Column{{"ts", timeType}, {"event_id", idType}, {"kind", textType}}}
)

// AddNote appends a row of NoteTable.
func (b *Block) AddNote(kind string, data []byte) {
	w := b.addRow(NoteTable)
	w.string(kind)
	w.bytes(data)
}

// AddKey appends a row of KeyTable.
func (b *Block) AddKey(time int64, id normalize.ID, kind string) {
	w := b.addRow(KeyTable)
	w.uint64(uint64(time))
	w.id(id)
	w.string(kind)
}
