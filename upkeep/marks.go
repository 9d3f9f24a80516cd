package upkeep

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"

	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
)

// markKind says what an erased id stands for.
type markKind uint16

// The bits follow markNames.
const (
	erasedThread markKind = 1 << iota
	erasedAgent
	erasedHouse
	erasedTrace
	// housedTrace was charged to an erased house, so whichever thread shows it is that house's.
	housedTrace
	// erasedHandle is the name by which log lines know an erased agent.
	erasedHandle
	// erasedInvocation served an erased thread, and quotingInvocation only has a line about an erased agent.
	erasedInvocation
	quotingInvocation
)

// markNames are stored, in upkeep_marks and in backups.
var markNames = []string{"thread", "agent", "house", "trace", "housed trace", "handle", "invocation", "quoting invocation"}

// chatMark has a time in Unix milliseconds, where the others have a digest.
const chatMark = "chat"

// Mark is a row of upkeep_marks.
type Mark struct {
	Kind string `ch:"kind" json:"kind"`
	Data string `ch:"data" json:"data"`
}

type digest [16]byte

func digestOf(id []byte) digest {
	sum := sha256.Sum256(id)
	return digest(sum[:len(digest{})])
}

// marks are what the store knows of its erasures.
type marks struct {
	ids map[digest]markKind
	// chats has the times of the erased chats, by their second.
	chats map[int64][]int64

	// fresh are not stored yet, and leads are what they were made from: stored events may have those.
	fresh []Mark
	leads pack.Block
	reach reach
}

// reach is the time within which the leads may have events.
type reach struct{ since, until int64 }

func (r *reach) include(since, until int64) {
	if *r == (reach{}) {
		r.since = since
	}
	r.since, r.until = min(r.since, since), max(r.until, until)
}

func (m *marks) none() bool { return len(m.ids) == 0 }

func (m *marks) has(id []byte, kinds markKind) bool {
	return len(id) > 0 && m.ids[digestOf(id)]&kinds != 0
}

func (m *marks) add(mark Mark) {
	if m.ids == nil {
		m.ids, m.chats = map[digest]markKind{}, map[int64][]int64{}
	}
	if mark.Kind == chatMark {
		at, _ := strconv.ParseInt(mark.Data, 10, 64)
		m.chats[at/1000] = append(m.chats[at/1000], at)
	} else if bit := slices.Index(markNames, mark.Kind); bit >= 0 {
		var d digest
		decoded, _ := hex.DecodeString(mark.Data)
		copy(d[:], decoded)
		m.ids[d] |= 1 << bit
	}
}

// nearby is how far, in milliseconds, the parts of a trace or an invocation are looked for from where it was learnt.
const nearby = 24 * 60 * 60 * 1000

// learn marks an id that was seen at some time, unless it is marked already.
func (m *marks) learn(kind markKind, id []byte, at int64) {
	if len(id) == 0 || m.has(id, kind) || bytes.HasPrefix(id, []byte(standInPrefix)) {
		return
	}
	d := digestOf(id)
	for bit, name := range markNames {
		if kind&(1<<bit) != 0 {
			m.note(Mark{name, hex.EncodeToString(d[:])}, at)
		}
	}
	m.leads.AddNote("lead", id)
	if kind&(erasedThread|erasedAgent|erasedHouse|erasedHandle) != 0 {
		m.reach.include(earliest, latest)
	}
}

func (m *marks) learnChat(at int64) {
	if !m.chatWithin(at, at) {
		mark := Mark{chatMark, strconv.FormatInt(at, 10)}
		m.note(mark, at)
		m.leads.AddNote(chatMark, []byte(mark.Data))
	}
}

func (m *marks) note(mark Mark, at int64) {
	m.add(mark)
	m.fresh = append(m.fresh, mark)
	m.reach.include(at-nearby, at+nearby)
}

func (m *marks) chatWithin(since, until int64) bool {
	for second := since / 1000; second <= until/1000; second++ {
		if slices.ContainsFunc(m.chats[second], func(at int64) bool { return since <= at && at <= until }) {
			return true
		}
	}
	return false
}

// markPrefix sets the marks apart from a job's other notes.
const markPrefix = "mark "

// takeFresh moves the marks that are not stored yet into a job's notes.
func (m *marks) takeFresh(notes *pack.Block) {
	for _, mark := range m.fresh {
		notes.AddNote(markPrefix+mark.Kind, []byte(mark.Data))
	}
	m.fresh, m.reach = nil, reach{}
}

// keepMarks stores the marks that a job has staged.
func (k *Keeper) keepMarks(ctx context.Context, job uint64) error {
	return k.client.Exec(ctx, statement("keep_marks", "$PREFIX", markPrefix), clickhouse.Params{"job": job})
}

func (k *Keeper) storedMarks(ctx context.Context) (stored []Mark, err error) {
	err = k.client.Select(ctx, &stored, "SELECT DISTINCT kind, data FROM upkeep_marks", nil)
	return stored, err
}

func (k *Keeper) loadMarks(ctx context.Context) error {
	stored, err := k.storedMarks(ctx)
	for _, mark := range stored {
		k.marks.add(mark)
	}
	return err
}
