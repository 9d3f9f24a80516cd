package normalize

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// identity gathers the parts of an ID. Stored IDs depend on these bytes: a
// change here makes every record that is read again a new one.
type identity struct{ parts *[]byte }

// identify starts an ID. Only one can be in the making at a time.
func (r *reader) identify(domain string) identity {
	r.identity = r.identity[:0]
	return identity{&r.identity}.word(domain)
}

func (id identity) text(part []byte) identity {
	*id.parts = append(binary.AppendUvarint(*id.parts, uint64(len(part))), part...)
	return id
}

func (id identity) word(part string) identity {
	*id.parts = append(binary.AppendUvarint(*id.parts, uint64(len(part))), part...)
	return id
}

func (id identity) number(part int64) identity {
	*id.parts = binary.AppendVarint(*id.parts, part)
	return id
}

func (id identity) sum() ID { return xxh3.Hash128(*id.parts).Bytes() }

// child is the ID of the nth thing of some sort that belongs to parent.
func child(parent ID, sort byte, n int) ID {
	var parts [len(parent) + 5]byte
	copy(parts[:], parent[:])
	parts[len(parent)] = sort
	binary.LittleEndian.PutUint32(parts[len(parent)+1:], uint32(n))
	return xxh3.Hash128(parts[:]).Bytes()
}

// repeatWindow is the least number of distinct records within which identical ones are told apart.
const repeatWindow = 1 << 17

// repeats numbers the records that have no id and look alike, in bounded memory.
type repeats struct{ recent, older map[ID]uint32 }

// distinguish returns a different ID each time that it is given the same one.
func (p *repeats) distinguish(meaning ID) ID {
	if p.recent == nil || len(p.recent) >= repeatWindow {
		p.older, p.recent = p.recent, map[ID]uint32{}
	}
	seen := max(p.recent[meaning], p.older[meaning])
	p.recent[meaning] = seen + 1
	return child(meaning, '#', int(seen))
}
