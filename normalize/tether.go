package normalize

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"
)

// Tether is a row of the SQLite store of the agent harness Tether.
const Tether Source = "tether"

// SQLiteMagic opens every SQLite file.
const SQLiteMagic = "SQLite format 3\x00"

// ErrSQLiteStream is the answer to a database that comes as a stream of bytes.
var ErrSQLiteStream = &InputError{
	Cause:  "a SQLite file can only be read in place, as a Tether store",
	Remedy: "give `rallylog import` its path, unpacked and with no other --source, or name it under [tether]",
}

// A turn's row may carry these two columns of the observation that it names.
const (
	ObservedCommand = "observation_cmd"
	ObservedOutput  = "observation_output"
)

// TetherReader turns the rows of one Tether store into events. Its methods
// return the failure of the sink, and reject a row that they cannot read.
type TetherReader struct {
	reader
	sessions map[string]*tetherSession
}

// tetherSession is what a session's turns and children need to know of it.
type tetherSession struct {
	id, parentID string
	// key tells it from a session of another store that has the same id.
	key  []byte
	root *tetherSession
}

// NewTetherReader takes every row of the sessions table, and emits nothing yet.
func NewTetherReader(name string, sessions []Row, out Sink) *TetherReader {
	t := &TetherReader{sessions: make(map[string]*tetherSession, len(sessions))}
	t.in, t.out, t.source, t.tally.Events = Input{Name: name}, out, Tether, map[Source]int64{}
	t.kinds, t.rejects.recognised = nameCache{}, true
	for _, row := range sessions {
		t.learn(row)
	}
	return t
}

// Tally counts what was emitted so far.
func (t *TetherReader) Tally() Tally { return t.tally }

// learn keys a session by the columns that Tether never changes, so that every copy of a store agrees.
func (t *TetherReader) learn(row Row) *tetherSession {
	created, _ := row.Micros("created_at")
	origin := t.identify("tether").number(created).word(row.Text("goal")).sum()
	s := &tetherSession{id: string(clean([]byte(row.Text("id")))), parentID: row.Text("parent_id")}
	s.key = hex.AppendEncode([]byte(s.id+"@"), origin[:4])
	t.sessions[row.Text("id")] = s
	return s
}

// session makes one up for an id that has no row, so that its turns are kept.
func (t *TetherReader) session(id string) *tetherSession {
	if s := t.sessions[id]; s != nil {
		return s
	}
	return t.learn(Row{[]string{"id"}, []any{id}})
}

func (t *TetherReader) rootOf(s *tetherSession) *tetherSession {
	if s.root == nil {
		s.root = s // This ends a cycle of parents.
		if s.parentID != "" {
			s.root = t.rootOf(t.session(s.parentID))
		}
	}
	return s.root
}

// begin starts a row's event and returns the row as cleaned, or rejects it and returns no event.
func (t *TetherReader) begin(kind string, row Row, sessionColumn, timeColumn string) (*Event, Row) {
	t.tally.Records++
	t.startRecord()
	id := row.Text(sessionColumn)
	micros, timed := row.Micros(timeColumn)
	row, raw := t.cleanRow(row)
	switch {
	case id == "":
		t.rejectAt(int(row.Int("id")), "the row has no "+sessionColumn, raw)
		return nil, row
	case !timed:
		t.rejectAt(int(row.Int("id")), timeColumn+" is not a time in Unix seconds", raw)
		return nil, row
	}
	s := t.session(id)
	e := t.newEvent(Tether, kind, raw)
	e.Time, e.Agent, e.Trace = micros/1000, t.keep(s.id), t.keep(t.rootOf(s).id)
	e.ID = t.identify(kind).text(s.key).number(row.Int("id")).number(micros).sum()
	e.add("session_key", s.key)
	return e, row
}

func (t *TetherReader) addColumnsOf(e *Event, row Row, columns ...string) {
	for _, column := range columns {
		if n, isInt := row.Value(column).(int64); isInt {
			e.add(column, t.keepNumber(n))
		} else {
			e.add(column, t.keep(row.Text(column)))
		}
	}
}

// Created emits the part of a session's row that never changes.
func (t *TetherReader) Created(row Row) error {
	if e, row := t.begin("session.created", row.only("id", "parent_id", "goal", "created_at"), "id", "created_at"); e != nil {
		e.Message = t.keep(row.Text("goal"))
		t.emitComposed(e)
	}
	return t.err
}

var statusLevels = map[string]string{"FAILED": levelError, "WAITING_INPUT": levelWarn}

// Status emits a session's row as it stands. Each state is an event of its
// own, since a resumed session overwrites how it ended.
func (t *TetherReader) Status(row Row) error {
	id, result := row.Text("id"), cleanForID([]byte(row.Text("result")))
	e, row := t.begin("session.status", row, "id", "updated_at")
	if e == nil {
		return t.err
	}
	s, status := t.session(id), row.Text("status")
	e.ID = t.identify("status").text(e.ID[:]).word(status).text(result).sum()
	e.Level, e.Message = cmp.Or(statusLevels[status], levelInfo), t.keep(row.Text("result"))
	e.Ordinal = ^uint32(0) // After the turns of the same millisecond.
	updated, _ := row.Micros("updated_at")
	e.add("updated_us", t.keepNumber(updated))
	e.add("root_key", t.rootOf(s).key)
	if s.parentID != "" {
		e.add("parent_key", t.session(s.parentID).key)
	}
	t.addColumnsOf(e, row, "status", "model", "skill", "parent_id", "step_count", "max_steps")
	tools, _ := t.nested.parse(t.keep(row.Text("tools_json")))
	e.add("tools", t.keepList(tools, value.text))
	sandbox, _ := t.nested.parse(t.keep(row.Text("sandbox_json")))
	e.add("gates", t.keepList(sandbox.get("verify_commands"), value.text))
	if pipeline := sandbox.get("pipeline"); pipeline.exists() && string(pipeline.json()) != "null" {
		e.add("pipeline", firstOf(pipeline.get("name").text(), pipeline.text(), t.keep("pipeline")))
		e.add("stages", t.keepList(pipeline.get("stages"), func(stage value) []byte { return stage.get("id").text() }))
	}
	t.emitComposed(e)
	return t.err
}

// keepList gives each item of a JSON list one line.
func (t *TetherReader) keepList(list value, name func(value) []byte) []byte {
	var lines []string
	for item := range list.items() {
		lines = append(lines, strings.ReplaceAll(string(name(item)), "\n", " "))
	}
	return t.keep(strings.Join(lines, "\n"))
}

var calmEventTypes = []string{"", "ok", "completed"}

// Turn emits a row of the turns table.
func (t *TetherReader) Turn(row Row) error {
	role := row.Text("role")
	if role == "tool" && strings.HasPrefix(row.Text("tool_cmd"), "stage ") {
		role = "stage"
	}
	kind := t.kinds.get([]byte(role), func(role string) string { return "turn." + kindName(string(clean([]byte(role)))) })
	e, row := t.begin(kind, row, "session_id", "created_at")
	if e == nil {
		return t.err
	}
	e.Position, e.Ordinal = uint64(row.Int("id")), uint32(row.Int("id"))
	eventType := row.Text("event_type")
	if !slices.Contains(calmEventTypes, eventType) {
		e.Level = levelWarn
	}
	// Tether inserts a call as ok, and corrects that once it has run.
	if eventType != "" && eventType != "ok" {
		e.Detail = 1
	}
	t.addColumnsOf(e, row, "step", "duration_ms")
	if role == "assistant" {
		t.describeCall(e, row)
	} else {
		e.Message = t.keep(cmp.Or(row.Text(ObservedOutput), row.Text("content")))
		t.addColumnsOf(e, row, "tool_cmd")
		if gate, isGate := strings.CutPrefix(row.Text(ObservedCommand), "verify: "); isGate {
			e.add("gate", t.keep(gate))
		}
	}
	t.deliver(e)
	t.count(e)
	return t.err
}

// describeCall makes the message the model's words, its command and its stdin, each from a new line.
func (t *TetherReader) describeCall(e *Event, row Row) {
	from, stdin := len(t.arena), row.Text("tool_stdin")
	for _, part := range [...]string{row.Text("content"), row.Text("tool_cmd"), stdin} {
		if part != "" && len(t.arena) > from {
			t.arena = append(t.arena, '\n')
		}
		t.arena = append(t.arena, part...)
	}
	e.Message = since(t.arena, from)
	t.addColumnsOf(e, row, "event_type", "tool_cmd", "prompt_tokens", "completion_tokens")
	if stdin != "" {
		e.add("stdin_bytes", t.keepNumber(int64(len(stdin))))
	}
	if thinking := row.Text("thinking"); thinking != "" {
		e.add("thinking_bytes", t.keepNumber(int64(len(thinking))))
	}
}
