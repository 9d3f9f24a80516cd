package tether

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"rallylog/normalize"
)

// mark is what has been emitted of one session or, under cursorKey, of the turns table.
type mark struct {
	// Created and Status are fingerprints of the session's row.
	Created, Status uint64
	// Turn is a turn to look at again, and TurnPrint its fingerprint: a session's
	// last call while Tether may still correct it, or the last turn of the table.
	Turn      int64
	TurnPrint uint64
}

// cursorKey is the id of no session.
const cursorKey = "\x00turns"

// progressColumns change at each step of a running session, and say nothing that its turns do not.
var progressColumns = []string{"updated_at", "step_count", "peak_tokens", "total_prompt_tokens", "total_completion_tokens", "pid"}

// pass emits what one snapshot of a store holds beyond the marks that it recalls.
type pass struct {
	recall func(sessionID string) mark
	// marks hold once the pass has succeeded.
	marks map[string]mark

	store  *store
	events *normalize.TetherReader
}

func (p *pass) read(ctx context.Context, path string, out normalize.Sink) (_ normalize.Tally, err error) {
	if p.store, err = open(path); err != nil {
		return normalize.Tally{}, err
	}
	defer p.store.close()
	sessions, err := p.store.sessions()
	if err != nil {
		return normalize.Tally{}, err
	}
	p.events, p.marks = normalize.NewTetherReader(path, sessions, out), map[string]mark{}
	err = p.emit(ctx, sessions)
	return p.events.Tally(), err
}

func (p *pass) emit(ctx context.Context, sessions []normalize.Row) error {
	for _, session := range sessions {
		if err := p.openSession(session); err != nil {
			return err
		}
	}
	if err := p.newTurns(ctx); err != nil {
		return err
	}
	// A status follows the turns that led to it, so no view shows an ending without them.
	for _, session := range sessions {
		if err := p.closeSession(session); err != nil {
			return err
		}
	}
	return p.store.confirm()
}

// openSession emits a session that is new, or else its last call if Tether has corrected that.
func (p *pass) openSession(row normalize.Row) error {
	id, created := row.Text("id"), fingerprint(row, "id", "created_at", "goal")
	m := p.recall(id)
	defer func() { p.marks[id] = m }()
	if m.Created != created {
		m = mark{Created: created}
		return p.events.Created(row)
	}
	if m.Turn == 0 {
		return nil
	}
	return p.store.turn(m.Turn, func(call normalize.Row) error {
		before := m.TurnPrint
		if m.TurnPrint = callPrint(call); m.TurnPrint == before {
			return nil
		}
		return p.events.Turn(call)
	})
}

func (p *pass) newTurns(ctx context.Context) error {
	// If the last turn is no longer the same, another store has taken this one's place.
	last, cursor := p.recall(cursorKey), mark{}
	err := p.store.turn(last.Turn, func(turn normalize.Row) error {
		if cursorAt(turn) == last {
			cursor = last
		}
		return nil
	})
	if err != nil {
		return err
	}
	defer func() { p.marks[cursorKey] = cursor }()
	return p.store.turnsAfter(cursor.Turn, func(turn normalize.Row) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		cursor = cursorAt(turn)
		if turn.Text("role") == "assistant" {
			id := turn.Text("session_id")
			m := p.marks[id]
			m.Turn, m.TurnPrint = cursor.Turn, callPrint(turn)
			p.marks[id] = m
		}
		return p.events.Turn(turn)
	})
}

// closeSession emits a session's status if that is news.
func (p *pass) closeSession(row normalize.Row) error {
	id, status := row.Text("id"), row.Text("status")
	m, columns := p.marks[id], row.Columns
	if status == "RUNNING" {
		columns = slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return slices.Contains(progressColumns, column) })
	} else if status != "PENDING" {
		m.Turn, m.TurnPrint = 0, 0 // Tether corrects a call before it stops the session.
	}
	before := m.Status
	m.Status = fingerprint(row, columns...)
	if p.marks[id] = m; m.Status == before {
		return nil
	}
	return p.events.Status(row)
}

func cursorAt(turn normalize.Row) mark {
	created, _ := turn.Micros("created_at")
	return mark{Turn: turn.Int("id"), TurnPrint: uint64(created) ^ xxh3.HashString(turn.Text("session_id"))}
}

func callPrint(turn normalize.Row) uint64 {
	return fingerprint(turn, "event_type", "duration_ms", "prompt_tokens", "completion_tokens", "thinking")
}

func fingerprint(row normalize.Row, columns ...string) (sum uint64) {
	for _, column := range columns {
		sum = xxh3.HashStringSeed(row.Text(column), sum)
	}
	return sum
}
