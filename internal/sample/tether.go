package sample

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // The driver.
)

// TetherVersion is a generation of Tether's schema and behaviour.
type TetherVersion string

// The new generation records thinking, tells a broken gate from a failed one,
// and hands back a session that is out of steps.
const (
	TetherOld TetherVersion = "0.1"
	TetherNew TetherVersion = "0.3"
)

const tetherSchema = `
CREATE TABLE sessions (id TEXT PRIMARY KEY, parent_id TEXT, status TEXT, model TEXT, skill TEXT, tools_json TEXT, sandbox_json TEXT,
	goal TEXT, result TEXT, step_count INTEGER DEFAULT 0, max_steps INTEGER, peak_tokens INTEGER DEFAULT 0, total_prompt_tokens INTEGER DEFAULT 0,
	total_completion_tokens INTEGER DEFAULT 0, pid INTEGER, created_at REAL, updated_at REAL);
CREATE TABLE turns (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, step INTEGER, role TEXT, content TEXT, tool_cmd TEXT, tool_stdin TEXT,
	obs_id TEXT, prompt_tokens INTEGER DEFAULT 0, completion_tokens INTEGER DEFAULT 0, duration_ms INTEGER DEFAULT 0, event_type TEXT DEFAULT 'ok', created_at REAL);
CREATE TABLE observations (id TEXT, session_id TEXT, step INTEGER, cmd TEXT, raw_output TEXT, summary TEXT, char_len INTEGER, PRIMARY KEY (session_id, id));`

// The tokens of a step, unless it says otherwise.
const (
	TetherPromptTokens     = 1000
	TetherCompletionTokens = 50
)

// Tether writes a synthetic store with the inserts and updates that Tether
// makes, in the same order. Each turn and status takes a second.
type Tether struct {
	Now     time.Time
	Version TetherVersion

	db  *sql.DB
	err error
}

// CreateTether replaces any store at path with an empty one.
func CreateTether(path string, version TetherVersion) (*Tether, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	const options = "_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)&_pragma=synchronous(off)"
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	t := &Tether{Now: Start, Version: version, db: db}
	t.Exec(tetherSchema)
	if version == TetherNew {
		t.Exec("ALTER TABLE turns ADD COLUMN thinking TEXT")
	}
	return t, nil
}

// WriteTether makes a store of what play does.
func WriteTether(path string, version TetherVersion, play func(*Tether)) error {
	t, err := CreateTether(path, version)
	if err != nil {
		return err
	}
	play(t)
	return t.Close()
}

// Exec runs a statement, and returns the id of the row last inserted. Close reports its failure.
func (t *Tether) Exec(statement string, args ...any) (id int64) {
	result, err := t.db.Exec(statement, args...)
	if err == nil {
		id, err = result.LastInsertId()
	}
	t.err = cmp.Or(t.err, err)
	return id
}

// Close returns the first failure of any write.
func (t *Tether) Close() error { return cmp.Or(t.err, t.db.Close()) }

func (t *Tether) tick() float64 {
	t.Now = t.Now.Add(time.Second)
	return float64(t.Now.UnixMicro()) / 1e6
}

// TetherTask is what a session is started with. All but ID is optional.
type TetherTask struct {
	ID, Parent, Goal, Model, Skill string
	Gates                          []string
	// Pipeline and Stages make it the root of a pipeline.
	Pipeline string
	Stages   []string
}

// Start adds a running session, which has the tools edit, bash and lookup.
func (t *Tether) Start(task TetherTask) *TetherSession {
	sandbox := Object{"verify_commands": task.Gates}
	if task.Pipeline != "" {
		var stages []Object
		for _, id := range task.Stages {
			stages = append(stages, Object{"id": id})
		}
		sandbox["pipeline"] = Object{"name": task.Pipeline, "stages": stages}
	}
	t.Exec(`INSERT INTO sessions (id, parent_id, status, model, skill, tools_json, sandbox_json, goal, max_steps, created_at, updated_at)
		VALUES (?1, nullif(?2, ''), 'RUNNING', ?3, nullif(?4, ''), '["edit", "bash", "lookup"]', ?5, ?6, 15, ?7, ?7)`,
		task.ID, task.Parent, cmp.Or(task.Model, "ollama/small"), task.Skill, strings.TrimSpace(string(JSON(sandbox))), cmp.Or(task.Goal, "Write the report"), t.tick())
	return &TetherSession{store: t, id: task.ID}
}

// TetherSession adds steps to one session.
type TetherSession struct {
	store                          *Tether
	id, status, result             string
	step                           int
	promptTokens, completionTokens int
	// call is the id of its last assistant turn.
	call int64
}

func (s *TetherSession) spend(prompt, completion int) {
	s.step, s.promptTokens, s.completionTokens = s.step+1, s.promptTokens+prompt, s.completionTokens+completion
	s.store.Exec("UPDATE sessions SET step_count = ?, total_prompt_tokens = ?, total_completion_tokens = ?, updated_at = ? WHERE id = ?",
		s.step, s.promptTokens, s.completionTokens, float64(s.store.Now.UnixMicro())/1e6, s.id)
}

func (s *TetherSession) generate(content, command, stdin, eventType string, tokens int) {
	s.spend(TetherPromptTokens, tokens)
	s.call = s.store.Exec(`INSERT INTO turns (session_id, step, role, content, tool_cmd, tool_stdin, prompt_tokens, completion_tokens, duration_ms, event_type, created_at)
		VALUES (?, ?, 'assistant', ?, nullif(?, ''), nullif(?, ''), ?, ?, 900, ?, ?)`, s.id, s.step, content, command, stdin, TetherPromptTokens, tokens, eventType, s.store.tick())
}

// reply adds a turn and, if observed names a command, the observation of it.
func (s *TetherSession) reply(role, content, observed string) *TetherSession {
	var observation any
	if observed != "" {
		observation = fmt.Sprint("obs_", s.step)
		s.store.Exec("INSERT INTO observations VALUES (?, ?, ?, ?, ?, 'folded', ?)", observation, s.id, s.step, observed, content, len(content))
	}
	s.store.Exec("INSERT INTO turns (session_id, step, role, content, obs_id, duration_ms, created_at) VALUES (?, ?, ?, ?, ?, 20, ?)",
		s.id, s.step, role, content, observation, s.store.tick())
	return s
}

// Ask adds a call that has not run yet.
func (s *TetherSession) Ask(command, stdin string) *TetherSession {
	s.generate("", command, stdin, "ok", TetherCompletionTokens)
	return s
}

// Judge corrects the event type of the last call.
func (s *TetherSession) Judge(eventType string) *TetherSession {
	s.store.Exec("UPDATE turns SET event_type = ? WHERE id = ?", eventType, s.call)
	return s
}

// Call adds a whole step.
func (s *TetherSession) Call(command, stdin, eventType, output string) *TetherSession {
	return s.Ask(command, stdin).Judge(eventType).reply("tool", output, command)
}

// Write adds an `edit write`.
func (s *TetherSession) Write(path, content string) *TetherSession {
	lines := strings.Count(strings.TrimSuffix(content, "\n"), "\n") + 1
	return s.Call("edit write "+path, content, "ok", fmt.Sprintf("Wrote %d chars (%d lines) to `%s`.", len(content), lines, path))
}

// View adds an `edit view`.
func (s *TetherSession) View(path string, lines ...string) *TetherSession {
	var output strings.Builder
	fmt.Fprintf(&output, "[%s lines 1-%d of %[2]d]", path, len(lines))
	for i, line := range lines {
		fmt.Fprintf(&output, "\n%4d: %s", i+1, line)
	}
	return s.Call("edit view "+path, "", "ok", output.String())
}

// Muse adds a step that calls nothing. Only the new schema keeps its thinking.
func (s *TetherSession) Muse(text, thinking string, tokens int) *TetherSession {
	s.generate(text, "", "", "nudge", tokens)
	if s.store.Version == TetherNew {
		s.store.Exec("UPDATE turns SET thinking = ? WHERE id = ?", thinking, s.call)
	}
	return s.reply("user", "Call a tool, or finish.", "")
}

// FailGate adds a `done` that a gate refuses.
func (s *TetherSession) FailGate(gate string, exit int, output string) *TetherSession {
	s.Ask("done", "Finished.")
	if s.store.Version == TetherNew && (exit == 124 || exit == 126 || exit == 127) {
		return s.Judge("gate_error").reply("tool", fmt.Sprintf("[VERIFICATION GATE BROKEN: `%s` (exit %d)] %s", gate, exit, output), "")
	}
	return s.Judge("gate_fail").reply("tool", fmt.Sprintf("[VERIFICATION GATE FAILED: `%s` (exit %d)]\n%s", gate, exit, output), "verify: "+gate)
}

// Done completes the session.
func (s *TetherSession) Done(result string) *TetherSession {
	return s.Ask("done", result).Judge("completed").reply("tool", "[COMPLETED] "+result, "").Stop("COMPLETED", result)
}

// RunOutOfSteps makes the last step the last allowed, and stops the session as its version does.
func (s *TetherSession) RunOutOfSteps() *TetherSession {
	s.store.Exec("UPDATE sessions SET max_steps = step_count WHERE id = ?", s.id)
	if s.store.Version == TetherNew {
		return s.Stop("WAITING_INPUT", fmt.Sprintf("[STUCK: out of steps (%d) without calling `done`.]", s.step))
	}
	return s.Stop("FAILED", fmt.Sprintf("Max steps (%d) reached without calling `done`.", s.step))
}

// Stop sets the session's status and result.
func (s *TetherSession) Stop(status, result string) *TetherSession {
	s.status, s.result = status, result
	s.store.Exec("UPDATE sessions SET status = ?, result = ?, updated_at = ? WHERE id = ?", status, result, s.store.tick(), s.id)
	return s
}

// Resume sets a stopped session running again. Its result stays until it next stops.
func (s *TetherSession) Resume(instruction string) *TetherSession {
	return s.Stop("RUNNING", s.result).reply("user", "[Follow-up instruction]: "+instruction, "")
}

// EndStage records in a pipeline's root how a stage ended, tokens and all. A stage that did not complete stops the root.
func (s *TetherSession) EndStage(name string, stage *TetherSession) *TetherSession {
	s.spend(stage.promptTokens, stage.completionTokens)
	s.store.Exec(`INSERT INTO turns (session_id, step, role, content, tool_cmd, prompt_tokens, completion_tokens, event_type, created_at)
		VALUES (?1, ?2, 'tool', ?3, ?4, ?5, ?6, iif(?3 = 'COMPLETED', 'completed', 'tool_error'), ?7)`,
		s.id, s.step, stage.status, fmt.Sprintf("stage %s (%s)", name, stage.id), stage.promptTokens, stage.completionTokens, s.store.tick())
	if stage.status == "COMPLETED" {
		return s
	}
	return s.Stop(stage.status, fmt.Sprintf("Stage `%s` (%s) stopped: %s", name, stage.id, stage.result))
}
