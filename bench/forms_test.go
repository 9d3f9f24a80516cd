package bench

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"rallylog/internal/sample"
)

const (
	// scarcity is how much longer a history must be, for one source alone to have about enough events.
	scarcity = 6
	// batchBytes is Logpush's smallest batch.
	batchBytes = 5 << 20
	// tinyLines makes 50,000 files of 300,000 entries.
	tinyLines = 6
)

// form is a way to write the records of some sources as files.
type form struct {
	name    string
	sources []string
	// add writes one record, given as a line of JSON.
	add func(f *folder, line []byte)
	// finish, if set, has the last word on each file.
	finish func(content []byte) []byte
}

var (
	stream, wrangler, ledger, posthog = []string{"stream"}, []string{"wrangler"}, []string{"ledger"}, []string{"posthog"}

	dailyFiles   = form{"daily_files", sample.BusySources, asDailyFiles, nil}
	oneFile      = form{"one_huge_file", sample.BusySources, asOneFile, nil}
	batches      = form{"batches", sample.BusySources, asBatches, nil}
	threadArrays = form{"stream_arrays", stream, asThreadArrays, closeArray}
	ledgerCSV    = form{"ledger_csv", ledger, asTable(ledgerColumns, csvRow), nil}

	forms = []form{
		dailyFiles, oneFile,
		{"tiny_files", stream, asTinyFiles, nil},
		{"gzip", sample.BusySources, asDailyFiles, gzipped},
		{"zstd", sample.BusySources, asDailyFiles, func(content []byte) []byte { return zstd.EncodeTo(nil, content) }},
		{"stream_lines", stream, asDailyFiles, nil},
		threadArrays,
		{"wrangler_lines", wrangler, asDailyFiles, nil},
		{"wrangler_json", wrangler, asIndented, nil},
		{"wrangler_pretty", wrangler, asPretty, nil},
		{"logpush", wrangler, asLogpush, nil},
		{"fly_json", wrangler, asFly(func(l sample.Line) []byte { return indented(sample.JSON(l.FlyRecord())) }), nil},
		{"fly_text", wrangler, asFly(flyText), nil},
		{"ledger_lines", ledger, asDailyFiles, nil},
		ledgerCSV,
		{"ledger_psql", ledger, asTable(ledgerColumns, psqlRow), nil},
		{"posthog_lines", posthog, asDailyFiles, nil},
		{"posthog_csv", posthog, asTable([]string{"uuid", "event", "timestamp", "properties"}, csvRow), nil},
	}

	ledgerColumns = strings.Fields("id created_at seam key_source cost_usd trace_id thread_id house_id model input_tokens output_tokens")
)

// folder is files being written. Its Bytes are counted before compression.
type folder struct {
	sample.Size
	b     *testing.B
	files map[string][]byte
	// daily names the day and source of the record in hand.
	daily, source string
}

// written returns the folder with about -way-events events in this form, and their size.
func (f form) written(b *testing.B) (dir string, size sample.Size) {
	dir = inWork(b, "forms", f.name+"-"+short(*wayEvents))
	kept(b, dir, func() {
		out := f.convert(b)
		for name, content := range out.files {
			if f.finish != nil {
				content = f.finish(content)
			}
			must(b, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		}
		must(b, os.WriteFile(dir+".json", sample.JSON(out.Size), 0o600))
	})
	text, err := os.ReadFile(dir + ".json")
	must(b, err)
	must(b, json.Unmarshal(text, &size))
	return dir, size
}

func (f form) convert(b *testing.B) *folder {
	events := *wayEvents
	if len(f.sources) == 1 {
		events *= scarcity
	}
	out := &folder{b: b, files: map[string][]byte{}}
	for _, path := range historyOf(b, events).files(f.sources...) {
		out.source = strings.TrimSuffix(filepath.Base(path), ".jsonl")
		out.daily = filepath.Base(filepath.Dir(path)) + "-" + out.source
		text, err := os.ReadFile(path)
		must(b, err)
		for line := range bytes.Lines(text) {
			if out.Events >= int64(*wayEvents) {
				return out
			}
			f.add(out, line)
			out.Lines++
		}
	}
	return out
}

func (f *folder) write(name string, events int, content []byte) {
	f.files[name] = append(f.files[name], content...)
	f.Add(sample.Size{Events: int64(events), Bytes: int64(len(content))})
}

// eventsIn counts those of a line of the source in hand.
func (f *folder) eventsIn(line []byte) int {
	if f.source != "wrangler" {
		return 1
	}
	item := decode[tailItem](f, line)
	return 1 + len(item.Logs) + len(item.Exceptions)
}

func decode[T any](f *folder, line []byte) (record T) {
	must(f.b, json.Unmarshal(line, &record))
	return record
}

func asDailyFiles(f *folder, line []byte) { f.write(f.daily, f.eventsIn(line), line) }

func asOneFile(f *folder, line []byte) { f.write("all", f.eventsIn(line), line) }

func asBatches(f *folder, line []byte) {
	f.write(fmt.Sprintf("%06d-%s", f.Bytes/batchBytes, f.source), f.eventsIn(line), line)
}

func asTinyFiles(f *folder, line []byte) { f.write(fmt.Sprint(f.Lines/tinyLines), 1, line) }

func gzipped(content []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write(content) // A buffer takes all.
	writer.Close()
	return out.Bytes()
}

const threadPrefix = "arbe-thread-"

func asThreadArrays(f *folder, line []byte) {
	f.write(threadPrefix+decode[struct{ ThreadID string }](f, line).ThreadID+".json", 1, append([]byte{','}, bytes.TrimSpace(line)...))
}

func closeArray(content []byte) []byte { return fmt.Appendf(nil, "[%s]", content[1:]) }

func threadOfFile(path string) string {
	return strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), threadPrefix), ".json")
}

// tailItem is the part of a worker's invocation that its other forms have.
type tailItem struct {
	EventTimestamp, WallTime, CPUTime int64
	Outcome, ScriptName               string
	Event                             struct {
		Request struct {
			Method, URL string
			Headers     struct {
				Ray string `json:"cf-ray"`
			}
		}
		Response struct{ Status int }
	}
	Logs []struct {
		Level     string
		Message   []string
		Timestamp int64
	}
	Exceptions []json.RawMessage
}

func indented(line []byte) []byte {
	var out bytes.Buffer
	_ = json.Indent(&out, line, "", "    ") // The line is the generator's own.
	return out.Bytes()
}

func asIndented(f *folder, line []byte) { f.write(f.daily, f.eventsIn(line), indented(line)) }

func asPretty(f *folder, line []byte) {
	item := decode[tailItem](f, line)
	request, start := item.Event.Request, time.UnixMilli(item.EventTimestamp).UTC()
	f.write(f.daily, 1, fmt.Appendf(nil, "%s %s - Ok @ %s\n", request.Method, request.URL, start.Format(time.DateTime)))
	for _, log := range item.Logs {
		f.write(f.daily, 1, fmt.Appendf(nil, "  (%s) %s\n", log.Level, log.Message[0]))
	}
}

func asLogpush(f *folder, line []byte) {
	item, logs := decode[tailItem](f, line), []sample.Object{}
	for _, log := range item.Logs {
		logs = append(logs, sample.Object{"Level": log.Level, "Message": log.Message, "TimestampMs": log.Timestamp})
	}
	request := item.Event.Request
	f.write(f.daily, 1+len(logs), sample.JSON(sample.Object{"EventTimestampMs": item.EventTimestamp, "EventType": "fetch", "Logs": logs,
		"Outcome": item.Outcome, "ScriptName": item.ScriptName, "WallTimeMs": item.WallTime, "CPUTimeMs": item.CPUTime,
		"Event": sample.Object{"RayID": request.Headers.Ray, "Request": sample.Object{"URL": request.URL, "Method": request.Method}, "Response": item.Event.Response}}))
}

// asFly has the conductor say what the worker did, since it says too little of its own.
func asFly(spell func(sample.Line) []byte) func(*folder, []byte) {
	return func(f *folder, line []byte) {
		for _, log := range decode[tailItem](f, line).Logs {
			message := fmt.Sprintf("[run]%s step=%d", strings.SplitN(log.Message[0], "]", 2)[1], f.Events)
			f.write(f.daily, 1, spell(sample.Line{Time: time.UnixMilli(log.Timestamp).UTC(), Level: "info", Message: message}))
		}
	}
}

func flyText(l sample.Line) []byte {
	return fmt.Appendf(nil, "\x1b[2m%s\x1b[0m app[148e21ea7d5089] \x1b[32mams\x1b[0m [\x1b[34m%s\x1b[0m]%s\n", l.Time.Format(time.RFC3339), l.Level, l.Message)
}

// asTable writes one file, under a header.
func asTable(columns []string, row func(cells []string, header bool) []byte) func(*folder, []byte) {
	return func(f *folder, line []byte) {
		if f.Lines == 0 {
			f.write(f.source, 0, row(columns, true))
		}
		record, cells := decode[map[string]json.RawMessage](f, line), make([]string, len(columns))
		for i, column := range columns {
			cells[i] = strings.Trim(string(record[column]), `"`)
		}
		f.write(f.source, 1, row(cells, false))
	}
}

func csvRow(cells []string, _ bool) []byte {
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll([][]string{cells}) // A buffer takes all.
	return out.Bytes()
}

// psqlWidths are those of ledgerColumns.
var psqlWidths = []int{36, 24, 5, 10, 8, 36, 36, 36, 27, 12, 13}

func psqlRow(cells []string, header bool) []byte {
	padded, rules := make([]string, len(cells)), make([]string, len(cells))
	for i, cell := range cells {
		padded[i], rules[i] = fmt.Sprintf(" %-*s ", psqlWidths[i], cell), strings.Repeat("-", psqlWidths[i]+2)
	}
	row := strings.Join(padded, "|") + "\n"
	if header {
		row += strings.Join(rules, "+") + "\n"
	}
	return []byte(row)
}
