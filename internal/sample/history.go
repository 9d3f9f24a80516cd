// Package sample makes synthetic histories of the platform, for the demo, the
// tests and the benchmarks, and writes them as the files that operators bring.
package sample

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// Start is when a history begins.
var Start = time.Date(2026, 6, 3, 9, 0, 0, 0, time.UTC)

// Object is a JSON object.
type Object = map[string]any

// History is what the five sources would hold. Its methods record things as
// happening at Now, which moves only when it is told to.
type History struct {
	Now time.Time

	Threads     []*Thread
	Invocations []*Invocation
	Conductor   []Line
	Ledger      []Charge
	PostHog     []Charge
	// Tables are the rows of arbe's tables, by name.
	Tables map[string][]Object
	// Captured, if set, is the files' modification time.
	Captured time.Time
	// TailRestarted, if set, is when a second capture of the worker's logs began.
	TailRestarted time.Time
	// Tether, if set, plays the sessions of a Tether store that Write puts beside the files.
	Tether func(*Tether)

	random *rand.Rand
}

// Thread is a stream.
type Thread struct {
	ID      string
	Entries []Entry
	history *History
}

// Entry is a stream entry, as JSON has it.
type Entry struct {
	ID      string `json:"id"`
	Time    int64  `json:"ts"`
	Author  string `json:"authorId,omitempty"`
	Payload Object `json:"payload"`
}

// Invocation is a request to the worker.
type Invocation struct {
	Ray, Method, Path, Outcome string
	Status                     int
	Start                      time.Time
	Wall                       time.Duration
	Logs, Exceptions           []Line
	history                    *History
}

// Line is a log line or an exception.
type Line struct {
	Time           time.Time
	Level, Message string
}

// Charge is a ledger row or a PostHog generation.
type Charge struct {
	ID, Trace, Seam, KeySource, Model string
	Time                              time.Time
	InputTokens, OutputTokens         int
	// Micros is the cost in millionths of a dollar.
	Micros int64
}

// New returns an empty history. The same seed and calls give the same history.
func New(seed uint64) *History {
	return &History{Now: Start, random: rand.New(rand.NewPCG(seed, 0))}
}

// After moves the clock on.
func (h *History) After(d time.Duration) *History {
	h.Now = h.Now.Add(d)
	return h
}

// NewID returns a UUID.
func (h *History) NewID() string {
	a, b := h.random.Uint64(), h.random.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1))
}

// Thread adds a thread.
func (h *History) Thread(id string) *Thread {
	h.Threads = append(h.Threads, &Thread{ID: id, history: h})
	return h.Threads[len(h.Threads)-1]
}

// After moves the history's clock on.
func (t *Thread) After(d time.Duration) *Thread {
	t.history.After(d)
	return t
}

// Add appends an entry with a new id.
func (t *Thread) Add(author string, payload Object) *Thread {
	t.Entries = append(t.Entries, Entry{t.history.NewID(), t.history.Now.UnixMilli(), author, payload})
	return t
}

// Named gives the last entry an id.
func (t *Thread) Named(id string) *Thread {
	t.Entries[len(t.Entries)-1].ID = id
	return t
}

// Chat appends a message.
func (t *Thread) Chat(author, text string) *Thread {
	return t.Add(author, Object{"type": "chat", "text": text})
}

// Signal appends signal.dispatch.NAME, with further fields given as key and value in turn.
func (t *Thread) Signal(name, trace string, fields ...string) *Thread {
	payload := Object{"type": "signal.dispatch." + name}
	if trace != "" {
		payload["traceId"] = trace
	}
	for i := 0; i < len(fields); i += 2 {
		payload[fields[i]] = fields[i+1]
	}
	return t.Add("", payload)
}

// Assistant appends a pi.assistant whose price-table cost is micros.
func (t *Thread) Assistant(bot, stopReason string, micros int64, content ...Object) *Thread {
	usage := Object{"input": 900, "output": 120, "cacheRead": 0, "cost": Object{"total": dollars(micros)}}
	return t.Add(bot, Object{"type": "pi.assistant", "message": Object{"role": "assistant", "content": content,
		"provider": "openrouter", "model": replyModel, "usage": usage, "stopReason": stopReason}})
}

// Reply appends a bot's finished message.
func (t *Thread) Reply(bot, text string) *Thread {
	return t.Assistant(bot, "stop", 1000, Object{"type": "text", "text": text})
}

// Tool appends a bot's call of a tool, and the result.
func (t *Thread) Tool(bot, name, result string, failed bool) *Thread {
	return t.slowTool(0, bot, name, result, failed)
}

func (t *Thread) slowTool(takes time.Duration, bot, name, result string, failed bool) *Thread {
	call := "call_" + t.history.NewID()[:8]
	t.Assistant(bot, "toolUse", 1000, Object{"type": "toolCall", "id": call, "name": name, "arguments": Object{}}).After(takes)
	return t.Add(bot, Object{"type": "pi.tool_result", "message": Object{"role": "toolResult", "toolCallId": call,
		"toolName": name, "content": []Object{{"type": "text", "text": result}}, "isError": failed}})
}

// Chunk appends a piece of a detached run's output.
func (t *Thread) Chunk(text string) *Thread {
	return t.Add("", Object{"type": "pi.chunk", "delta": text})
}

// Status appends a change of the thread's status.
func (t *Thread) Status(status string) *Thread {
	return t.Add("", Object{"type": "signal.thread.status_changed", "status": status})
}

// Invoke adds a request that succeeds.
func (h *History) Invoke(method, path string) *Invocation {
	h.Invocations = append(h.Invocations, &Invocation{Ray: fmt.Sprintf("%016x", h.random.Uint64()), Method: method, Path: path,
		Outcome: "ok", Status: 200, Start: h.Now, Wall: 100 * time.Millisecond, history: h})
	return h.Invocations[len(h.Invocations)-1]
}

// Post adds the request that writes a chat.
func (h *History) Post() *Invocation { return h.Invoke("POST", "/api/threads/REDACTED/entries") }

// Log adds a console line, made of words.
func (i *Invocation) Log(words ...string) *Invocation {
	i.Logs = append(i.Logs, i.line("log", strings.Join(strings.Fields(strings.Join(words, " ")), " ")))
	return i
}

// Warn adds a warning.
func (i *Invocation) Warn(message string) *Invocation {
	i.Logs = append(i.Logs, i.line("warn", message))
	return i
}

// Throw adds an uncaught exception.
func (i *Invocation) Throw(message string) *Invocation {
	i.Exceptions, i.Outcome = append(i.Exceptions, i.line("error", message)), "exception"
	return i
}

func (i *Invocation) line(level, message string) Line {
	i.Wall = max(i.Wall, i.history.Now.Sub(i.Start))
	return Line{i.history.Now, level, message}
}

// Conduct adds a line of the conductor's log.
func (h *History) Conduct(level, message string) {
	h.Conductor = append(h.Conductor, Line{h.Now, level, message})
}

// Sides says which of the money sources record a charge.
type Sides int

// The sides.
const (
	InLedger Sides = 1 << iota
	InPostHog
	InBoth = InLedger | InPostHog
)

const (
	gateModel  = "google/gemini-flash-lite"
	replyModel = "anthropic/claude-haiku-4.5"
)

// Charge records micros millionths of a dollar.
func (h *History) Charge(sides Sides, trace, seam string, micros int64) {
	charge := Charge{Trace: trace, Seam: seam, KeySource: "house", Model: replyModel, Time: h.Now, InputTokens: 900, OutputTokens: 120, Micros: micros}
	if seam == "gate" {
		charge.KeySource, charge.Model, charge.InputTokens, charge.OutputTokens = "worker", gateModel, 300, 1
	}
	if charge.ID = h.NewID(); sides&InLedger != 0 {
		h.Ledger = append(h.Ledger, charge)
	}
	if charge.ID = h.NewID(); sides&InPostHog != 0 {
		h.PostHog = append(h.PostHog, charge)
	}
}
