package forensics

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"rallylog/sinks/clickhouse"
)

// Event is a row of the transcript view.
type Event struct {
	Time     time.Time         `ch:"ts"`
	ID       string            `ch:"event_id"`
	Source   string            `ch:"source"`
	Kind     string            `ch:"kind"`
	Level    string            `ch:"level"`
	Thread   string            `ch:"thread_id"`
	Rally    string            `ch:"rally_id"`
	Trace    string            `ch:"trace_id"`
	Link     string            `ch:"link"`
	Position uint32            `ch:"position"`
	Author   string            `ch:"author"`
	Message  string            `ch:"message"`
	Attrs    map[string]string `ch:"attrs"`
}

// candidate is the link of a line that may belong to a rally, or to another.
const candidate = "candidate"

func (in Investigator) events(ctx context.Context, query string, params clickhouse.Params) (events []Event, err error) {
	err = in.client.Select(ctx, &events, sql(query), params)
	return events, err
}

// fetch is events as a task for together.
func (in Investigator) fetch(into *[]Event, query string, params clickhouse.Params) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		*into, err = in.events(ctx, query, params)
		return err
	}
}

// merged returns the events of two queries in order: at one time, a stream's come first.
func merged(some, more []Event) []Event {
	rank := func(e Event) string {
		if e.Source == "stream" {
			return ""
		}
		return e.Source
	}
	return slices.SortedStableFunc(slices.Values(append(some, more...)), func(a, b Event) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Position, b.Position), cmp.Compare(a.ID, b.ID))
	})
}

// Record returns an event as it came, with secrets masked.
func (in Investigator) Record(ctx context.Context, id string, at time.Time) (raw string, err error) {
	err = in.client.Scan(ctx, sql("record"), clickhouse.Params{"id": id, "ts": at}, &raw)
	return raw, err
}

// Text says what happened. It holds log text as it came, so escape it for wherever it goes.
func (e Event) Text() string {
	a, author := e.Attrs, short(e.Author)
	switch {
	case e.isTethers():
		return e.tetherText()
	case e.Source == "postgres":
		return words(e.Kind, "row:", a["name"], a["task_name"], a["status"], a["state"], unless(a["row_gone"] == "", "deleted"))
	case e.Kind == "chat":
		return author + ": " + e.Message
	case e.Kind == "pi.assistant" && a["stop_reason"] == "toolUse":
		return words(author, "calls", a["tools"], unless(e.Message == "", "("+e.Message+")"))
	case e.Kind == "pi.assistant" && (a["stop_reason"] == "error" || a["stop_reason"] == "aborted"):
		return words(author, "ends in", a["stop_reason"]+":", cmp.Or(a["error"], e.Message))
	case e.Kind == "pi.assistant":
		return author + " replies: " + e.Message
	case e.Kind == "pi.tool_result" && a["is_error"] == "true":
		return a["tool"] + " fails: " + e.Message
	case e.Kind == "pi.tool_result":
		return a["tool"] + " returns: " + e.Message
	case strings.HasPrefix(e.Kind, "signal."):
		name := strings.NewReplacer(".", " ", "_", " ").Replace(strings.TrimPrefix(e.Kind, "signal."))
		detail := cmp.Or(a["error"], a["reason"], a["status"], e.Message)
		return words(name+unless(detail == "", ": "+detail), unless(e.Trace == "", "(trace "+short(e.Trace)+")"))
	case e.Kind == "dispatch.gate" && a["verdict"] != "unknown":
		return words("the gate says", strings.ToUpper(a["verdict"]), unless(a["bot"] == "", "to "+a["bot"]))
	case e.Kind == "charge":
		price := cmp.Or(unless(a["cost_usd"] == "", "$"+a["cost_usd"]), "no price")
		return words(price, unless(a["seam"] == "", "for a "+a["seam"]), unless(a["model"] == "", "by "+a["model"]))
	case e.Kind == "invocation" && a["path"] != "":
		return words(a["method"], a["path"], a["status"], a["outcome"])
	case e.Source == "stream" || e.Message == "":
		return words(e.Kind, e.Message)
	}
	return e.Message
}

// Speech returns an event's part in the conversation. Voice is chat, reply, tool, run or fault, or empty for an event that has none.
func (e Event) Speech() (voice, author, text string) {
	switch stop := e.Attrs["stop_reason"]; {
	case e.isTethers():
		return e.tetherSpeech()
	case e.Source != "stream":
	case e.Kind == "chat":
		return "chat", short(e.Author), e.Message
	case e.Kind == "pi.chunk":
		return "run", "run", e.Message
	case e.Kind == "pi.tool_result":
		return "tool", e.Attrs["tool"] + unless(e.Attrs["is_error"] != "true", " fails"), e.Message
	case e.Kind == "pi.assistant" && stop != "error" && stop != "aborted" && (stop != "toolUse" || e.Message != ""):
		return "reply", short(e.Author), e.Message
	case e.Kind == "pi.assistant" && stop != "toolUse", e.Kind == "signal.dispatch.failed", e.Kind == "signal.dispatch.skipped" && e.Attrs["reason"] != "debounced":
		voice = "fault"
	}
	return voice, "", e.Text()
}

// words joins those that are not empty.
func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func unless(skip bool, text string) string {
	if skip {
		return ""
	}
	return text
}

// short cuts a UUID to a prefix that the commands take in its place.
func short(id string) string {
	if len(id) == 36 && strings.Count(id, "-") == 4 && id[8] == '-' {
		return id[:8]
	}
	return id
}
