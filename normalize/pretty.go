package normalize

import (
	"bytes"
	"regexp"
)

// pretty is the invocation being read from wrangler's pretty form. Nothing
// marks its end, so it is given out when the next begins or the input is idle.
// If more of it comes after an idle, it is given out again with the same IDs
// and a higher Detail.
type pretty struct {
	// open is set while further lines belong to the entries.
	open bool
	// inv has no start if the input began with an exception, as stderr alone does.
	inv     invocation
	id      ID
	entries []prettyEntry
	// size is in bytes and textLines in lines; sentLines and sentEvents are those already given out.
	size, textLines, sentLines, sentEvents int
	// blanks are empty lines, which count only if the entry goes on after them.
	blanks int
	// expires is the time in the tail's banner, until it has been used.
	expires int64
	// likelyZone is the banner's best guess, where it left several.
	likelyZone string
	// observed dates exceptions that follow no invocation.
	observed int64
}

// prettyEntry is a log line or exception, with the lines that continue it.
type prettyEntry struct {
	raw []byte
	// level is nil for an exception.
	level []byte
	// textAt is where the message starts in raw, once that is stripped of colour.
	textAt int
}

var (
	// A header has its outcome before or after its time, by the kind of trigger.
	outcomeThenTime = regexp.MustCompile(`^(\S.*) - ([A-Za-z][A-Za-z ]*) @ (\d[^@]*)$`)
	timeThenOutcome = regexp.MustCompile(`^(\S.*) @ (\d[^@]*) - ([A-Za-z][A-Za-z ]*)$`)
	prettyLog       = regexp.MustCompile(`^\s*\((log|info|warn|error|debug|trace)\)(?: |$)`)
	prettyError     = regexp.MustCompile(`^(?:✘|X) \[ERROR\] +`)
	exceptionName   = regexp.MustCompile(`^([\w$.]+):(?: |$)`)
)

var prettyOutcomes = map[string]string{
	"Ok": "ok", "Canceled": "canceled", "Exception Thrown": "exception", "Unknown": "unknown",
	"Exceeded CPU Limit": "exceededCpu", "Exceeded Memory Limit": "exceededMemory",
}

var prettyTriggers = [...]struct{ prefix, name string }{
	{`"`, "cron"}, {"Alarm", "alarm"}, {"Queue ", "queue"}, {"Email ", "email"}, {"Tailing ", "tail"}, {"Unknown Event", "unknown"},
}

// prettyLine reports whether a line was part of wrangler's pretty form.
func (r *reader) prettyLine(line, plain []byte) bool {
	p := &r.pretty
	if match := prettyLog.FindSubmatch(plain); match != nil && p.open && p.inv.start != 0 {
		r.addEntry(line, prettyEntry{level: bytes.Clone(match[1]), textAt: len(match[0])})
		return true
	}
	if r.prettyHeader(plain) || r.prettyNotice(plain) {
		return true
	}
	if prefix := prettyError.Find(plain); prefix != nil {
		// What names no exception is wrangler's own error.
		if r.form == formJSON || !exceptionName.Match(plain[len(prefix):]) {
			r.closePretty()
			return false
		}
		if !p.open {
			r.recognise(Wrangler)
			r.tally.Records++
			p.open = true
		}
		r.addEntry(line, prettyEntry{textAt: len(prefix)})
		return true
	}
	return r.continueEntry(line, plain)
}

func (r *reader) addEntry(line []byte, entry prettyEntry) {
	p := &r.pretty
	entry.raw = bytes.Clone(line)
	p.entries, p.blanks = append(p.entries, entry), 0
	r.grewBy(line)
}

func (r *reader) continueEntry(line, plain []byte) bool {
	p := &r.pretty
	if len(p.entries) == 0 {
		return false
	}
	if len(bytes.TrimSpace(plain)) == 0 {
		p.blanks++
		return true
	}
	last := &p.entries[len(p.entries)-1]
	// Wrangler indents every line of an exception.
	if last.level == nil && !isSpace(plain[0]) {
		r.closePretty()
		return false
	}
	last.raw = append(append(last.raw, bytes.Repeat([]byte{'\n'}, min(p.blanks, 100)+1)...), line...)
	p.blanks = 0
	r.grewBy(line)
	return true
}

func (r *reader) grewBy(line []byte) {
	// Each line is charged for the event that it may become.
	const overhead = 512
	p := &r.pretty
	p.textLines++
	if p.size += len(line) + overhead; p.size > MaxRecordBytes {
		r.closePretty()
	}
}

func (r *reader) prettyHeader(line []byte) bool {
	if len(line) > chunkBytes || !bytes.Contains(line, []byte(" @ ")) {
		return false
	}
	line = bytes.Clone(bytes.TrimRight(line, " \t"))
	var what, outcome, when []byte
	if match := outcomeThenTime.FindSubmatch(line); match != nil {
		what, outcome, when = match[1], match[2], match[3]
	} else if match := timeThenOutcome.FindSubmatch(line); match != nil {
		what, when, outcome = match[1], match[2], match[3]
	}
	s, rest, ok := parseStamp(when)
	if !ok || len(rest) > 0 {
		return false
	}
	r.closePretty()
	r.recognise(Wrangler)
	r.form = formPretty
	r.tally.Records++
	start, ok := r.localTime(s, when, line)
	if !ok {
		return true
	}

	inv := invocation{start: start, raw: line, outcome: outcome, trigger: "rpc", summary: what, flags: Anonymous | Coarse}
	if name, ok := prettyOutcomes[string(outcome)]; ok {
		inv.outcome = []byte(name)
	}
	if method, url, ok := bytes.Cut(what, []byte(" ")); ok && runOf(method, isUpper) == len(method) {
		inv.trigger, inv.method, inv.url = "fetch", method, url
	}
	for _, trigger := range prettyTriggers {
		if rest, ok := bytes.CutPrefix(what, []byte(trigger.prefix)); ok {
			inv.trigger, inv.summary = trigger.name, bytes.TrimSuffix(rest, []byte(`"`))
		}
	}
	p := &r.pretty
	p.open, p.inv, p.textLines = true, inv, 1
	p.id = r.repeats.distinguish(r.identify("pretty").number(start).text(what).text(outcome).sum())
	return true
}

// prettyNotice reads a sampling notice, which has the time of the invocation before it.
func (r *reader) prettyNotice(line []byte) bool {
	began := hasPrefix(line, "Tail is currently in sampling mode")
	if !began && !hasPrefix(line, "Tail has exited sampling mode") {
		return false
	}
	line = bytes.TrimSpace(line)
	r.closePretty()
	r.recognise(Wrangler)
	r.tally.Records++
	r.startRecord()
	e := r.newEvent(Wrangler, kindSampling, line)
	e.Message, e.Flags, e.Time = line, Anonymous|Coarse|Untimed, wholeSecond(r.coverage.latest)
	e.ID = r.repeats.distinguish(r.identify(kindSampling).number(e.Time).text(line).sum())
	if e.Time == 0 {
		e.Time = wholeSecond(r.observed())
	}
	r.samplingNotice(e, began)
	return true
}

func wholeSecond(millis int64) int64 { return millis - millis%1000 }

func (r *reader) closePretty() {
	if p := &r.pretty; p.open {
		r.flushPretty()
		*p = pretty{expires: p.expires}
	}
}

func (r *reader) flushPretty() {
	p := &r.pretty
	if p.textLines == p.sentLines {
		return
	}
	r.startRecord()
	inv, first := p.inv, 0
	inv.detail = uint8(min(p.textLines, 255))
	for _, entry := range p.entries {
		inv.truncated = inv.truncated || hasPrefix(entry.text(), sizeLimitNotice)
	}
	if inv.start == 0 {
		if p.observed == 0 {
			p.observed = wholeSecond(r.observed())
		}
		inv.start, inv.flags, first = p.observed, Anonymous|Coarse, 1
	}
	r.beginInvocation(&inv)
	r.lines[0].ID = p.id
	for i, entry := range p.entries {
		r.addPrettyEntry(entry, i+1)
	}
	r.completeInvocation(&inv)
	for i := first; i < len(r.lines); i++ {
		e := &r.lines[i]
		e.clean()
		if r.deliver(e); i >= p.sentEvents {
			r.count(e)
		}
	}
	if first == 0 {
		r.coverInvocation(&inv)
	}
	p.sentLines, p.sentEvents = p.textLines, len(r.lines)
}

func (entry prettyEntry) text() []byte {
	plain := bytes.TrimRight(stripANSI(entry.raw), " \t")
	return plain[min(entry.textAt, len(plain)):]
}

// addPrettyEntry identifies an entry by its first line, which no idle can split.
func (r *reader) addPrettyEntry(entry prettyEntry, index int) {
	text := entry.text()
	firstLine, _, _ := bytes.Cut(text, []byte{'\n'})
	var e *Event
	if entry.level != nil {
		e = r.addLog(entry.level, text, entry.raw)
	} else {
		name, message, _ := bytes.Cut(firstLine, []byte(":"))
		e = r.addException(name, bytes.TrimSpace(message), entry.raw)
	}
	e.ID = r.identify("pretty line").text(r.pretty.id[:]).number(int64(index)).text(bytes.TrimSpace(firstLine)).sum()
}
