package forensics

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"rallylog/internal/output"
	"rallylog/normalize"
	"rallylog/sinks/clickhouse"
)

// Session is a session of Tether.
type Session struct {
	Key          string    `ch:"session_key"`
	ID           string    `ch:"session_id"`
	Trace        string    `ch:"trace_id"`
	StartedAt    time.Time `ch:"ts"`
	Status       string    `ch:"status"`
	Model        string    `ch:"model"`
	Skill        string    `ch:"skill"`
	Goal         string    `ch:"goal"`
	Result       string    `ch:"result"`
	Pipeline     string    `ch:"pipeline"`
	Stage        string    `ch:"stage"`
	Steps        uint32    `ch:"steps"`
	Tokens       *uint64   `ch:"tokens"`
	GateFailures uint32    `ch:"gate_failures"`
	// Earlier says how it had stopped each time that it was resumed.
	Earlier []string `ch:"earlier"`
}

// SessionDiagnosis is the state of a Tether session. Its events and findings include those of the sessions under it.
type SessionDiagnosis struct {
	Session
	Children []Session
	Events   []Event
	Findings []Finding
}

// DiagnoseSession judges the Tether session whose id or key starts with prefix.
func (in Investigator) DiagnoseSession(ctx context.Context, prefix string) (d SessionDiagnosis, err error) {
	key, err := in.Resolve(ctx, "session", prefix)
	if err != nil {
		return d, err
	}
	var family []Session
	if err := in.client.Select(ctx, &family, sql("session_family"), clickhouse.Params{"session": key}); err != nil || len(family) == 0 {
		return d, cmp.Or(err, fmt.Errorf("no session %s %w", key, ErrUnknown))
	}
	d.Session, d.Children = family[0], family[1:]
	var keys []string
	for _, session := range family {
		keys = append(keys, session.Key)
	}
	params := clickhouse.Params{"trace": d.Trace, "sessions": keys}
	if d.Events, err = in.events(ctx, "session_events", params); err != nil {
		return d, err
	}
	d.Findings, err = in.findings(ctx, "session_findings", about("", d.Trace), params)
	return d, err
}

// Outcome is the status in lower case, or stalled if Tether has handed the session back as stuck.
func (s Session) Outcome() string {
	if s.Status == "WAITING_INPUT" && strings.Contains(s.Result, "[STUCK") {
		return "stalled"
	}
	return strings.ToLower(s.Status)
}

// Advice is what to do next.
func (d SessionDiagnosis) Advice() []string {
	advice := adviceOf(d.Findings)
	switch {
	case d.Status == "WAITING_INPUT":
		return append(advice, "It waits for an answer, which `tether send` gives.")
	case len(advice) > 0:
		return advice
	case d.Status == "FAILED":
		return []string{"No known symptom matches. Read its result and its last steps, which --full shows whole."}
	case d.Status == "COMPLETED":
		return []string{"No known symptom matches."}
	}
	return []string{"It had not stopped when the store was last read. If its steps are old, check that its process is alive."}
}

// Print returns the diagnosis as text.
func (d SessionDiagnosis) Print(layout Layout) string {
	p := &page{Layout: layout}
	p.field("Session", d.ID+", started "+d.StartedAt.Format(output.TimeLayout)+unless(d.Trace == d.ID, ", under "+d.Trace))
	if d.Pipeline != "" {
		p.field("Pipeline", d.Pipeline+unless(d.Stage == "", ", stage "+d.Stage))
	}
	p.field("Goal", d.Goal)
	p.field("Status", d.describe())
	if d.Result != "" {
		p.field("Result", d.Result)
	}
	for _, stop := range d.Earlier {
		p.field("Earlier", stop)
	}
	for _, child := range d.Children {
		p.field("Child", words(child.ID, unless(child.Stage == "", "(stage "+child.Stage+")"), child.describe()))
	}
	Story{Events: d.Events}.printEvents(p)
	p.conclude(d.Findings, d.Advice())
	return p.String()
}

func (s Session) describe() string {
	if s.Steps == 0 {
		return s.Status
	}
	text := fmt.Sprintf("%s, after %s by %s", s.Status, output.Count(s.Steps, "step"), words(s.Model, unless(s.Skill == "", "as "+s.Skill)))
	if s.Tokens != nil {
		text += ", with " + output.Count(int64(*s.Tokens), "token")
	}
	return text + unless(s.GateFailures == 0, " and "+output.Count(s.GateFailures, "gate failure"))
}

func (e Event) isTethers() bool { return e.Source == string(normalize.Tether) }

// tetherText is Text for a row of a Tether store.
func (e Event) tetherText() string {
	a := e.Attrs
	step := words(e.Author, "step", a["step"])
	switch e.Kind {
	case "session.created":
		return e.Author + " starts: " + e.Message
	case "session.status":
		// A session that is resumed still has its last result.
		stale := slices.Contains([]string{"PENDING", "RUNNING"}, a["status"])
		return e.Author + " is " + a["status"] + unless(stale || e.Message == "", ": "+e.Message)
	case "turn.assistant":
		verb := "calls"
		if stdin, _ := strconv.Atoi(a["stdin_bytes"]); a["tool_cmd"] == "" || len(e.Message) > len(a["tool_cmd"])+1+stdin {
			verb = "says"
		}
		return words(step, unless(a["event_type"] == "ok" || a["event_type"] == "", "("+a["event_type"]+")"), verb+":", e.Message)
	case "turn.stage":
		return words(e.Author, "ends", a["tool_cmd"]+":", e.Message)
	case "turn.tool":
		return step + " gets: " + e.Message
	}
	return step + " is told: " + e.Message
}

// tetherSpeech is Speech for a row of a Tether store.
func (e Event) tetherSpeech() (voice, author, text string) {
	switch e.Kind {
	case "session.status":
		return unless(e.Attrs["status"] != "FAILED", "fault"), "", e.tetherText()
	case "turn.assistant":
		return "reply", words(e.Author, "step", e.Attrs["step"]), e.Message
	case "turn.tool", "turn.stage":
		return "tool", cmp.Or(e.Attrs["gate"], e.Attrs["tool_cmd"], "output"), e.Message
	}
	return "chat", e.Author, e.Message
}
