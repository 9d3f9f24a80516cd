package normalize

import "bytes"

const generationEvent = "$ai_generation"

// posthogEvent reads an event from a batch export, a webhook, or a row of a query or CSV file.
func (r *reader) posthogEvent(v value) {
	e := r.newEvent(PostHog, kindCharge, v.json())
	if wrapped := v.get("event"); wrapped.kind() == jsonObject {
		v = wrapped
	}
	properties, ok := r.objectIn(v.get("properties"))
	if !ok {
		r.reject("properties is not a JSON object", e.Raw)
		return
	}
	names := &r.names.posthog
	var row chargeRow
	row.gather(names, v)
	own := row
	row.gather(names, properties)
	// A property may share its name with the event's own id or time.
	row.values[columnID], row.values[columnTime] = own.values[columnID], own.values[columnTime]

	if !v.has("properties") && !row.has(columnTrace) {
		e.Flags = Unjoinable
		r.note("the PostHog export has no trace column, so its charges cannot be joined to rallies; select uuid, event, timestamp and properties")
	}
	name := v.get("event").text()
	isCharge := string(name) == generationEvent || len(name) == 0 && row.has(columnCost)
	if !isCharge && len(name) == 0 {
		r.reject("the event has no name", e.Raw)
		return
	}
	if !r.describeRow(e, &row, names) || isCharge && !r.describeCharge(e, &row, names) {
		return
	}
	if !isCharge {
		r.describeOtherEvent(e, name, v, properties)
	}
	r.emitRow(e, &row)
}

// describeOtherEvent keeps an event's own properties, and leaves PostHog's, which start with $, in raw.
func (r *reader) describeOtherEvent(e *Event, name []byte, event, properties value) {
	e.Message = name
	spelled := r.join(r.keep("posthog"), ".", name)
	for i, c := range spelled {
		if c == ' ' {
			spelled[i] = '_'
		}
	}
	if e.Kind = r.kinds.get(spelled, kindName); e.Kind == "" || hasSecret(name) {
		e.Kind = "posthog.event"
	}
	for key, v := range properties.members() {
		if !hasPrefix(key, "$") {
			r.addFound(e, key, v.text())
		}
	}
	for column, v := range event.members() {
		if key, ok := bytes.CutPrefix(column, []byte("properties.")); ok && !hasPrefix(key, "$") {
			r.addFound(e, key, v.text())
		}
	}
}

// objectIn returns an object that may have been exported as a string of JSON. An absent one is no fault.
func (r *reader) objectIn(v value) (object value, ok bool) {
	if v.kind() == jsonString {
		text := v.text()
		if len(text) == 0 {
			return value{}, true
		}
		if v, ok = r.nested.parse(text); !ok {
			return value{}, false
		}
	}
	return v, v.kind() == jsonObject || v.kind() <= jsonNull
}
