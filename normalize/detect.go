package normalize

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
)

const (
	sourceList = "stream, wrangler, conductor, ledger, posthog, postgres or sandbox"

	bareRowsCause  = "the rows are bare arrays with no column names, as posthog-cli prints them"
	bareRowsRemedy = `run: posthog-cli exp query run --debug "SELECT uuid, event, timestamp, properties FROM events WHERE event = '$ai_generation' ORDER BY timestamp LIMIT 50000"`

	renderedCause  = "this is a thread as arbe shows it to a reader, with no entry ids or times"
	renderedRemedy = "run: arbe thread entries list THREAD --json"
)

// record reads one JSON object, as the source that it shows itself to be from.
func (r *reader) record(v value) {
	if r.err != nil {
		return
	}
	source := r.in.Source
	if source == "" && r.form == formTable {
		source = r.source // Every row has the keys of the header.
	} else if source == "" {
		source = r.sourceOf(v)
	}
	if (source == "" || source == Wrangler) && isLogpushProbe(v) {
		return
	}
	r.tally.Records++
	switch {
	case (source == "" || source == Stream) && r.in.FirstPosition == 0 && isContentBlock(v):
		r.refuse(renderedCause, renderedRemedy, v.json())
		return
	case source == "" && r.source == "":
		r.reject("a JSON value of no known kind", v.json())
		return
	case v.kind() != jsonObject:
		r.reject("not a JSON object", v.json())
		return
	case source != "":
		r.recognise(source)
	}
	r.startRecord()
	switch r.source {
	case Stream:
		r.streamEntry(v)
	case Wrangler:
		r.tailItem(v)
	case Conductor:
		r.flyRecord(v)
	case Ledger:
		r.ledgerRow(v)
	case PostHog:
		r.posthogEvent(v)
	case Postgres:
		r.snapshotRow(v)
	}
}

// sourceOf tells a record's source by its keys alone, so it serves for a table's header too.
func (r *reader) sourceOf(v value) Source {
	switch {
	case v.kind() != jsonObject:
		return ""
	case v.has("payload") && (v.has("ts") || v.get("payload").has("type")):
		return Stream
	case v.has("eventTimestamp") || v.has("outcome") && v.has("logs") || isLogpush(v):
		return Wrangler
	case v.has("timestamp") && v.has("message") && (v.has("instance") || v.has("fly")):
		return Conductor
	case v.has("event") && (v.has("properties") || v.has("uuid")), v.get("event").has("properties"):
		return PostHog
	}
	// A table that the caller or the file's name points to may have a cost of its own.
	named := r.in.Source == Postgres || r.snapshot.named != "" && r.in.Source == ""
	switch {
	case r.names.ledger.has(v, columnCost) && (!named || r.names.ledger.has(v, columnSeam)):
		return Ledger
	case r.names.posthog.has(v, columnCost), v.has("timestamp") && v.has("properties"):
		return PostHog
	case r.tableOf(v) != "":
		return Postgres
	}
	return ""
}

func isLogpushProbe(v value) bool {
	return v.kind() == jsonObject && v.doc.nodes[v.index].next == v.index+3 && isOneOf(v.get("content").text(), "tests", "test")
}

func isContentBlock(v value) bool {
	return v.has("type") && !v.has("payload") && !v.has("ts") && (v.has("text") || v.has("thinking") || v.has("arguments"))
}

var renderedEntry = regexp.MustCompile(`signal\.(dispatch|thread)\.|pi\.(assistant|tool_result|chunk)`)

// failUnknown explains an input in which nothing was recognised, from what it would have rejected.
func (r *reader) failUnknown(held []Reject) {
	first := held[0]
	isText := first.Reason == notARecord
	rendered := isText && (r.in.Source == Stream || r.in.Source == "" && threadNamed(r.in.Name) != "")
	for _, reject := range held {
		rendered = rendered || isText && reject.Reason == notARecord && renderedEntry.Match(reject.Raw) && !bytes.Contains(reject.Raw, []byte(`"payload"`))
	}
	switch {
	case hasPrefix(first.Raw, SQLiteMagic):
		r.fail(ErrSQLiteStream.Cause, ErrSQLiteStream.Remedy)
	case first.Reason == tooLarge || first.Reason == tooComplex:
		r.fail(first.Origin+": "+first.Reason, "split it, or leave it out")
	case bytes.IndexByte(first.Raw, 0) >= 0:
		r.fail("this is not text, or is UTF-16 with no byte order mark", "unpack it, or save it as UTF-8; gzip and zstd are read as they are")
	case isText && hasPrefix(first.Raw, "[") && json.Valid(first.Raw):
		r.fail(bareRowsCause, bareRowsRemedy)
	case r.in.Source == Ledger || r.in.Source == PostHog || r.in.Source == Postgres:
		r.fail(fmt.Sprintf("no header names the columns of a %s export", r.in.Source), headerRemedy[r.in.Source])
	case rendered:
		r.fail(renderedCause, renderedRemedy+" (for a sandbox's log, pass --source sandbox --thread ID)")
	case isText:
		r.fail("this is no known kind of log or export",
			"for a sandbox's log, pass --source sandbox --thread ID; a table needs a header, such as created_at,seam,cost_usd")
	default:
		r.fail(fmt.Sprintf("this is no known kind of log or export (%s: %s)", first.Origin, first.Reason),
			"name its source with --source: "+sourceList)
	}
}

var headerRemedy = map[Source]string{
	Ledger:   "it needs created_at and cost_usd, or the names set under [mapping.ledger]",
	PostHog:  "it needs timestamp, and properties or $ai_total_cost_usd, or the names set under [mapping.posthog]",
	Postgres: "it needs id, and a file named after its table, such as threads.csv",
}
