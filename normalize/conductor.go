package normalize

import "bytes"

// flyEntry is one line of the conductor's log, in any of Fly's forms.
type flyEntry struct {
	time                             int64
	instance, region, level, message []byte
	raw                              []byte
	detail                           uint8
}

// machineSecond numbers the lines that one machine logged within one second.
// It starts afresh when the second changes, so that the lines which fly replays
// at each start get the IDs that they had before.
type machineSecond struct {
	second int64
	lines  uint32
	seen   map[ID]int
}

// flyRecord reads the JSON of fly logs, or of Fly's NATS feed and its shipper.
func (r *reader) flyRecord(v value) {
	raw, fly := v.json(), v.get("fly")
	at, ok := r.timeOf("timestamp", v.get("timestamp").text(), raw)
	if !ok {
		return
	}
	if !v.has("message") {
		r.reject("the record has no message", raw)
		return
	}
	r.emitFly(flyEntry{
		time: at.millis, raw: raw, detail: 1, message: stripANSI(v.get("message").display()),
		instance: firstOf(v.get("instance").text(), fly.get("app").get("instance").text()),
		region:   firstOf(v.get("region").text(), fly.get("region").text()),
		level:    firstOf(v.get("level").text(), v.get("log").get("level").text()),
	})
}

// flyLine reads `<time> app[<instance>] <region> [<level>]<message>`, and reports whether the line had that shape.
func (r *reader) flyLine(line []byte) bool {
	s, rest, ok := parseStamp(skipFlyFields(bytes.TrimLeft(line, " ")))
	if !ok || !s.zoned {
		return false
	}
	provider, rest, _ := bytes.Cut(bytes.TrimLeft(rest, " "), []byte("["))
	instance, rest, _ := bytes.Cut(rest, []byte("]"))
	region, rest, _ := bytes.Cut(rest, []byte("["))
	level, message, ok := bytes.Cut(rest, []byte("]"))
	region = bytes.TrimSpace(region)
	for _, word := range [...][]byte{provider, instance, region, bytes.TrimSpace(level)} {
		ok = ok && runOf(word, isKeyByte) == len(word)
	}
	if !ok {
		return false
	}
	r.recognise(Conductor)
	r.form = formFly
	r.tally.Records++
	r.startRecord()
	at, problem := r.resolve(s)
	if problem != "" {
		r.reject("the line's time "+problem, line)
		return true
	}
	r.emitFly(flyEntry{time: at.millis, instance: instance, region: region, level: level, message: skipFlyFields(message), raw: line})
	return true
}

// skipFlyFields drops what fly prints from a line's meta, which is no part of its message.
func skipFlyFields(text []byte) []byte {
	for hasPrefix(text, "error.") || hasPrefix(text, "request.") || hasPrefix(text, "response.") {
		key := text[:runOf(text, isPairKeyByte)]
		if !hasPrefix(text[len(key):], "=") ||
			!isOneOf(key, "error.code", "error.message", "request.method", "request.url", "request.id", "response.status") {
			break
		}
		text = text[len(key)+1:]
		text = bytes.TrimLeft(text[valueSize(text, isSpace):], " ")
	}
	return text
}

func (r *reader) emitFly(line flyEntry) {
	e := r.newEvent(Conductor, kindLog, line.raw)
	e.Time, e.Flags, e.Detail = wholeSecond(line.time), Coarse, line.detail
	e.Level, e.Message = levelOf(bytes.TrimSpace(line.level)), bytes.TrimRight(line.message, " \t\r\n")
	r.describeLine(e)
	e.set("instance", line.instance)
	e.set("region", line.region)
	if _, after, ok := bytes.Cut(e.Message, []byte("event loop frozen for ")); ok {
		after = bytes.TrimPrefix(after, []byte("~"))
		if n := runOf(after, func(c byte) bool { return isDigit(c) || c == '.' }); hasPrefix(after[n:], "s") {
			e.set("frozen_s", r.decimal(after[:n]))
		}
	}

	m := r.machineAt(line.instance, e.Time)
	meaning := r.identify("conductor").number(e.Time).text(line.instance).text(bytes.TrimSpace(e.Message)).sum()
	e.ID, e.Ordinal = child(meaning, '#', m.seen[meaning]), m.lines
	m.seen[meaning]++
	m.lines++
	r.hideClients(r.event[:])
	r.emitComposed(e)
	r.cover(e)
}

func (r *reader) machineAt(instance []byte, second int64) *machineSecond {
	m := r.machines[string(instance)]
	if m == nil {
		if r.machines == nil || len(r.machines) >= maxCached {
			r.machines = map[string]*machineSecond{}
		}
		m = &machineSecond{seen: map[ID]int{}}
		r.machines[string(instance)] = m
	}
	if m.second != second || len(m.seen) >= repeatWindow {
		m.second, m.lines = second, 0
		clear(m.seen)
	}
	return m
}
