package normalize

import "bytes"

// tailKeys are the keys of a trace item, which Logpush spells in its own way.
type tailKeys struct {
	start, event, outcome, script, wall, cpu     string
	request, method, url, response, status       string
	logs, exceptions, level, message, name, time string
	// detail prefers the form that keeps the request's headers.
	detail uint8
}

var (
	wranglerKeys = tailKeys{
		"eventTimestamp", "event", "outcome", "scriptName", "wallTime", "cpuTime",
		"request", "method", "url", "response", "status",
		"logs", "exceptions", "level", "message", "name", "timestamp", 1,
	}
	logpushKeys = tailKeys{
		"EventTimestampMs", "Event", "Outcome", "ScriptName", "WallTimeMs", "CPUTimeMs",
		"Request", "Method", "URL", "Response", "Status",
		"Logs", "Exceptions", "Level", "Message", "Name", "TimestampMs", 0,
	}
)

func isLogpush(v value) bool {
	return v.has("EventTimestampMs") || v.has("Logs") || v.has("Outcome") || v.has("ScriptName") || v.has("Exceptions")
}

// triggers tells a trigger by a key that only its event has. The value there describes it.
var triggers = [...]struct{ key, name string }{
	{"request", "fetch"}, {"Request", "fetch"}, {"cron", "cron"}, {"Cron", "cron"}, {"queue", "queue"},
	{"mailFrom", "email"}, {"rpcMethod", "rpc"}, {"consumedEvents", "tail"},
	{"getWebSocketEvent", "websocket"}, {"scheduledTime", "alarm"},
}

func (r *reader) triggerOf(item, event value) (name string, summary []byte) {
	for _, trigger := range triggers {
		if v := event.get(trigger.key); v.exists() {
			return trigger.name, v.text()
		}
	}
	switch name = r.keys.get(item.get("EventType").text(), attrKey); name {
	case "":
		return "unknown", nil
	case "scheduled":
		return "cron", nil
	}
	return name, nil
}

// tailItem reads one invocation from wrangler's JSON, a Tail Worker or Logpush.
func (r *reader) tailItem(item value) {
	keys := &wranglerKeys
	if !item.has(keys.start) && isLogpush(item) {
		keys = &logpushKeys
	}
	raw, event := item.json(), item.get(keys.event)
	if notice := event.get("type").text(); isOneOf(notice, "overload", "overload-stop") {
		r.tailNotice(item, string(notice) == "overload")
		return
	}
	logs, exceptions := item.get(keys.logs), item.get(keys.exceptions)
	if logs.length()+exceptions.length() > maxInvocationLines {
		r.reject("the invocation has over 100,000 lines", raw)
		return
	}
	start, ok := r.timeOf(keys.start, firstOf(item.get(keys.start).text(),
		logs.firstItem().get(keys.time).text(), exceptions.firstItem().get(keys.time).text()), raw)
	if !ok {
		return
	}

	request := event.get(keys.request)
	ray, _, _ := bytes.Cut(firstOf(request.get("headers").get("cf-ray").text(), event.get("RayID").text()), []byte("-"))
	inv := invocation{
		start: start.millis, raw: raw, detail: keys.detail, ray: statedID(ray),
		method: request.get(keys.method).text(), url: request.get(keys.url).text(),
		status:  r.wholeNumber(event.get(keys.response).get(keys.status).text()),
		outcome: item.get(keys.outcome).text(), script: item.get(keys.script).text(),
		wall: r.decimal(item.get(keys.wall).text()), cpu: r.decimal(item.get(keys.cpu).text()),
		truncated: item.get("truncated").isTrue(),
	}
	inv.trigger, inv.summary = r.triggerOf(item, event)
	for log := range logs.items() {
		inv.truncated = inv.truncated || keys == &logpushKeys && hasPrefix(log.get(keys.message).firstItem().text(), sizeLimitNotice)
	}

	r.beginInvocation(&inv)
	for log := range logs.items() {
		e := r.addLog(log.get(keys.level).text(), r.consoleText(log.get(keys.message)), log.json())
		e.Time = r.optionalTime(log.get(keys.time))
	}
	for exception := range exceptions.items() {
		e := r.addException(exception.get(keys.name).text(), exception.get(keys.message).display(), exception.json())
		e.Time = r.optionalTime(exception.get(keys.time))
	}
	r.identifyLines(&inv, logs.length())
	r.completeInvocation(&inv)
	for i := range r.lines {
		r.emitComposed(&r.lines[i])
	}
	r.coverInvocation(&inv)
}

// optionalTime is 0 for a time that is absent or unreadable.
func (r *reader) optionalTime(v value) int64 {
	at, _ := r.parseTime(v.text())
	return at.millis
}

// identifyLines counts logs and exceptions apart, since a Logpush job may leave out either.
func (r *reader) identifyLines(inv *invocation, logs int) {
	var id ID
	if len(inv.ray) > 0 {
		id = r.identify("ray").text(inv.ray).number(inv.start).sum()
	} else {
		meaning := r.identify("invocation").number(inv.start).word(inv.trigger).text(inv.method).text(inv.url).text(inv.outcome)
		for i := 1; i < len(r.lines); i++ {
			meaning.number(r.lines[i].Time).text(r.lines[i].Message)
		}
		id = r.repeats.distinguish(meaning.sum())
	}
	r.lines[0].ID = id
	for i := 1; i < len(r.lines); i++ {
		if i <= logs {
			r.lines[i].ID = child(id, 'l', i)
		} else {
			r.lines[i].ID = child(id, 'x', i-logs)
		}
	}
}

// consoleText joins the arguments of a console call.
func (r *reader) consoleText(arguments value) []byte {
	if arguments.kind() != jsonArray {
		return arguments.display()
	}
	from, first := len(r.arena), true
	for argument := range arguments.items() {
		if !first {
			r.arena = append(r.arena, ' ')
		}
		if first = false; argument.kind() == jsonString {
			r.arena = append(r.arena, argument.text()...)
		} else {
			r.arena = argument.appendCompact(r.arena)
		}
	}
	return since(r.arena, from)
}

// tailNotice dates a sampling notice that has no time by the invocation before it.
func (r *reader) tailNotice(item value, began bool) {
	e := r.newEvent(Wrangler, kindSampling, item.json())
	e.Message = item.get("event").get("message").text()
	if e.Time = r.optionalTime(item.get("eventTimestamp")); e.Time == 0 {
		e.Time, e.Flags = r.coverage.latest, Untimed
	}
	e.ID = r.repeats.distinguish(r.identify(kindSampling).number(e.Time).text(item.get("event").get("type").text()).sum())
	if e.Time == 0 {
		e.Time = r.observed()
	}
	r.samplingNotice(e, began)
}
