package normalize

import (
	"bytes"
	"strings"
)

// sandboxLog is the place reached in a sandbox's plain-text log.
type sandboxLog struct {
	// time is the last that a line stated, and observed stands in until one does.
	time, observed int64
	previous       ID
	lines          uint32
}

// sandboxLine identifies a line with no time by the lines that lead up to it,
// which stay the same as the log grows.
func (r *reader) sandboxLine(line, plain []byte) {
	if len(bytes.TrimSpace(plain)) == 0 {
		return
	}
	r.tally.Records++
	r.startRecord()
	log := &r.sandbox
	e := r.newEvent(Sandbox, kindLog, line)
	e.Message, e.Ordinal = plain, log.lines
	e.Thread = r.keep(strings.TrimPrefix(r.in.Thread, streamPrefix))
	id := r.identify("sandbox").text(e.Thread).text(plain)

	at, problem := moment{}, notATime
	if s, _, ok := parseStamp(bytes.TrimPrefix(plain, []byte("["))); ok {
		at, problem = r.resolve(s)
	}
	switch problem {
	case "":
		log.time, e.ID = at.millis, r.repeats.distinguish(id.sum())
	case ambiguousDate:
		r.fail("the date in "+quoted(plain)+" "+problem, dateOrderRemedy)
	default:
		e.ID = id.text(log.previous[:]).sum()
	}
	if e.Time = log.time; e.Time == 0 {
		if log.observed == 0 {
			log.observed = r.observed()
		}
		e.Time, e.Flags = log.observed, Untimed
	}
	log.previous = e.ID
	log.lines++
	r.emitComposed(e)
}
