package normalize

import (
	"bytes"
	"regexp"
	"strings"
)

const streamPrefix = "arbe-thread-"

// thread is what an input has shown of one stream.
type thread struct {
	id   string
	text []byte
	// key is the id as IDs have it.
	key []byte
	extent
	// ordinal is the place of the last entry in the run of those at lastTime.
	lastTime   int64
	ordinal    uint32
	leadingRun bool
}

type threads struct {
	all  []*thread
	byID map[string]*thread
	// fallback owns the entries that name no thread.
	fallback *thread
}

// threadOf returns the thread that an entry names, else the input's, else nil.
func (r *reader) threadOf(id []byte) *thread {
	ts := &r.threads
	if len(id) == 0 {
		if ts.fallback == nil {
			named := strings.TrimPrefix(r.in.Thread, streamPrefix)
			if named == "" {
				named = threadNamed(r.in.Name)
			}
			if named != "" {
				ts.fallback = r.threadOf([]byte(named))
			}
		}
		return ts.fallback
	}
	if t := ts.byID[string(id)]; t != nil {
		return t
	}
	if ts.byID == nil {
		ts.byID = map[string]*thread{}
	}
	t := &thread{id: string(clean(id)), key: bytes.Clone(cleanForID(id))}
	t.text = []byte(t.id)
	ts.byID[string(id)], ts.all = t, append(ts.all, t)
	return t
}

const uuidShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

func findUUID(text string) string {
search:
	for ; len(text) >= len(uuidShape); text = text[1:] {
		for i := range len(uuidShape) {
			if dash := uuidShape[i] == '-'; dash && text[i] != '-' || !dash && !isHex(text[i]) {
				continue search
			}
		}
		return strings.ToLower(text[:len(uuidShape)])
	}
	return ""
}

// copySuffix is what people and file managers add to the name of a part or copy.
var copySuffix = regexp.MustCompile(`(?i)([-_](copy|part)[-_]?\d*)*([. (?].*)?$`)

// threadNamed finds the thread in the name of a stream, or of its file or folder.
func threadNamed(name string) string {
	file := baseName(name)
	for _, element := range [...]string{file, baseName(strings.TrimRight(name[:len(name)-len(file)], `/\`))} {
		_, id, prefixed := strings.Cut(element, streamPrefix)
		if uuid := findUUID(id); uuid != "" {
			return uuid
		}
		if prefixed {
			return copySuffix.ReplaceAllString(id, "")
		}
		if uuid := findUUID(element); uuid != "" && element == file {
			return uuid
		}
	}
	return ""
}

func (r *reader) streamEntry(v value) {
	raw, paths := v.json(), &r.names.entry
	id, kindText := v.get("id").text(), v.get("payload").get("type").text()
	if len(id) == 0 {
		r.reject("the entry has no id", raw)
		return
	}
	at, ok := r.timeOf("ts", v.get("ts").text(), raw)
	if !ok {
		return
	}
	if len(kindText) == 0 {
		r.reject("the entry has no payload.type", raw)
		return
	}
	t := r.threadOf(paths.thread.find(v).text())
	if t == nil {
		r.refuse("stream entries do not name their thread",
			"pass --thread ID, or name the file "+streamPrefix+"ID.json", raw)
		return
	}

	e := r.newEvent(Stream, r.kinds.get(kindText, kindName), raw)
	if e.Kind == "" {
		e.Kind = "unknown"
	}
	e.ID = r.identify("stream").text(t.key).text(id).sum()
	e.Time, e.EntryID, e.Thread = at.millis, id, t.text
	e.Agent, e.Trace = v.get("authorId").text(), paths.trace.find(v).text()
	r.place(e, t, v.get("seq").text())
	switch e.Kind {
	case "chat", "pi.chunk":
		e.Message = paths.text.find(v).text()
	case "pi.assistant":
		r.describeAssistant(e, paths.message.find(v))
	case "pi.tool_result":
		r.describeToolResult(e, paths.message.find(v))
	default:
		r.describeSignal(e, v)
	}
	e.add("child_thread_id", paths.childThread.find(v).text())
	r.emit(e)
	t.include(e.Time, e.Time)
}

// place says where in its stream an entry stands, and how well that is known.
func (r *reader) place(e *Event, t *thread, seq []byte) {
	if e.Time == t.lastTime {
		t.ordinal++
	} else {
		t.leadingRun, t.lastTime, t.ordinal = t.lastTime == 0, e.Time, 0
	}
	if e.Ordinal, e.Detail = t.ordinal, 1; t.leadingRun {
		e.Flags, e.Detail = LeadingRun, 0
	}
	if r.in.FirstPosition > 0 {
		e.Position, e.Detail = r.in.FirstPosition+uint64(r.tally.Records-1), 3
	} else if seq = r.wholeNumber(seq); len(seq) > 0 {
		e.Position, e.Detail = uint64(digitsValue(seq))+1, 2
	}
}

func (r *reader) describeAssistant(e *Event, message value) {
	content, usage := message.get("content"), message.get("usage")
	stop, failure := message.get("stopReason").text(), message.get("errorMessage").text()
	if e.Message = r.contentText(content); len(e.Message) == 0 {
		e.Message = failure
	}
	if string(stop) == "error" || string(stop) == "aborted" {
		e.Level = levelError
	}
	e.add("stop_reason", stop)
	e.add("error", failure)
	e.add("model", message.get("model").text())
	e.add("provider", message.get("provider").text())
	e.add("input_tokens", r.wholeNumber(usage.get("input").text()))
	e.add("output_tokens", r.wholeNumber(usage.get("output").text()))
	e.add("cache_read_tokens", r.wholeNumber(usage.get("cacheRead").text()))
	// A router with no fixed price reports a negative cost.
	if cost := usage.get("cost").get("total").text(); !hasPrefix(cost, "-") {
		e.add("estimated_usd", r.decimal(cost))
	}
	e.add("tools", r.joinBlocks(content, "toolCall", "name", ','))
}

func (r *reader) describeToolResult(e *Event, message value) {
	e.Message = r.contentText(message.get("content"))
	e.add("tool", message.get("toolName").text())
	e.add("tool_call_id", message.get("toolCallId").text())
	if failed := message.get("isError"); failed.isTrue() {
		e.Level = levelError
		e.add("is_error", failed.text())
	}
}

func (r *reader) describeSignal(e *Event, entry value) {
	paths := &r.names.entry
	reason, status := paths.reason.find(entry).display(), paths.status.find(entry).text()
	failure := paths.err.find(entry).display()
	e.add("reason", reason)
	e.add("status", status)
	e.add("error", failure)
	e.Message = firstOf(failure, reason, paths.text.find(entry).text(), status)
	if strings.HasSuffix(e.Kind, "failed") || strings.HasSuffix(e.Kind, "orphaned") || string(status) == "failed" {
		e.Level = levelError
	}
}

// contentText is the text of a message, without its images, thinking or tool calls.
func (r *reader) contentText(content value) []byte {
	if content.kind() == jsonString {
		return content.text()
	}
	return r.joinBlocks(content, "text", "text", '\n')
}

func (r *reader) joinBlocks(content value, blockType, field string, separator byte) (joined []byte) {
	from := -1
	for block := range content.items() {
		if string(block.get("type").text()) != blockType {
			continue
		}
		text := block.get(field).text()
		if len(joined) == 0 {
			joined = text
			continue
		}
		if from < 0 {
			from, r.arena = len(r.arena), append(r.arena, joined...)
		}
		r.arena = append(append(r.arena, separator), text...)
		joined = since(r.arena, from)
	}
	return joined
}

func firstOf(texts ...[]byte) []byte {
	for _, text := range texts {
		if len(text) > 0 {
			return text
		}
	}
	return nil
}
