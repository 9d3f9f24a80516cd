// Package pack is the format in which events cross NATS: a version byte, then
// msgpack in an S2 block, of which Snappy is a subset. The msgpack holds whole columns,
// each already laid out as ClickHouse's native format wants it, so that loading touches no row.
package pack

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/vmihailenco/msgpack/v5"
)

// Version is the first byte of every pack that this release writes.
const Version = 2

// maxDecodedSize is far above any pack, which is one record past a few megabytes at most.
const maxDecodedSize = 1 << 30

// ErrNewer means that a later release wrote the pack, so it must be left for one.
var ErrNewer = errors.New("the queue holds data from a newer rallylog: upgrade this one")

// Pack is a batch of records.
type Pack struct {
	Events  Block `msgpack:"events"`
	Rejects Block `msgpack:"rejects"`
	Spans   Block `msgpack:"spans"`
}

// Block is some rows of a Table.
type Block struct {
	Rows    int      `msgpack:"rows"`
	Columns [][]byte `msgpack:"columns"`
}

var (
	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	packs   = sync.Pool{New: func() any { return new(Pack) }}
)

func (p *Pack) encode(dst []byte) ([]byte, error) {
	plain := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(plain)
	plain.Reset()
	if err := msgpack.NewEncoder(plain).Encode(p); err != nil {
		return nil, err
	}
	dst = slices.Grow(append(dst, Version), s2.MaxEncodedLen(plain.Len()))
	compressed := s2.EncodeSnappy(dst[len(dst):cap(dst)], plain.Bytes())
	return dst[:len(dst)+len(compressed)], nil
}

// Decode returns the pack in data, with every column checked against its row count.
func Decode(data []byte) (*Pack, error) {
	switch {
	case len(data) == 0 || data[0] == 0:
		return nil, errors.New("not a pack")
	case data[0] > Version:
		return nil, fmt.Errorf("%w (pack version %d)", ErrNewer, data[0])
	}
	size, err := s2.DecodedLen(data[1:])
	if err != nil || size > maxDecodedSize {
		return nil, s2.ErrCorrupt
	}
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	buffer.Grow(size)
	plain, err := s2.Decode(buffer.AvailableBuffer(), data[1:])
	if err != nil {
		return nil, err
	}
	p := packs.Get().(*Pack)
	p.Events.Rows, p.Rejects.Rows, p.Spans.Rows = 0, 0, 0
	if err := msgpack.Unmarshal(plain, p); err != nil {
		return nil, err
	}
	if err := errors.Join(EventTable.check(p.Events), RejectTable.check(p.Rejects), SpanTable.check(p.Spans)); err != nil {
		return nil, err
	}
	return p, nil
}

// Release lets Decode reuse the pack's memory.
func (p *Pack) Release() { packs.Put(p) }

// Clone returns a block that outlives its pack.
func (b Block) Clone() Block {
	clone := Block{Rows: b.Rows}
	for _, column := range b.Columns {
		clone.Columns = append(clone.Columns, slices.Clone(column))
	}
	return clone
}

// Padding returns an empty pack of at least that size.
func Padding(size int) ([]byte, error) {
	noise := make([]byte, size)
	_, _ = rand.Read(noise)
	plain, err := msgpack.Marshal(map[string][]byte{"padding": noise})
	return append([]byte{Version}, s2.EncodeSnappy(nil, plain)...), err
}
