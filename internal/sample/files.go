package sample

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const conductorMachine = "148e21ea7d5089"

// Files returns the history as the sources' own tools write it, by file name.
func (h *History) Files() map[string][]byte {
	files := map[string][]byte{}
	add := func(name string, content []byte) { files[name] = append(files[name], content...) }
	for _, thread := range h.Threads {
		add("streams/arbe-thread-"+thread.ID+".json", JSON(thread.Entries))
	}
	for _, invocation := range h.Invocations {
		name := "wrangler.json"
		if !h.TailRestarted.IsZero() && !invocation.Start.Before(h.TailRestarted) {
			name = "wrangler-restarted.json"
		}
		add(name, indented(invocation.TailItem()))
	}
	for table, rows := range h.Tables {
		add("tables/"+table+".json", JSON(rows))
	}
	for _, line := range h.Conductor {
		add("conductor.json", indented(line.FlyRecord()))
	}
	for i, c := range h.Ledger {
		if i == 0 {
			add("usage_events.csv", []byte("id,created_at,seam,key_source,cost_usd,trace_id,model,input_tokens,output_tokens\n"))
		}
		add("usage_events.csv", fmt.Appendf(nil, "%s,%s,%s,%s,%s,%s,%s,%d,%d\n", c.ID, c.Time.Format("2006-01-02 15:04:05.999-07"),
			c.Seam, c.KeySource, c.Dollars(), c.Trace, c.Model, c.InputTokens, c.OutputTokens))
	}
	for _, charge := range h.PostHog {
		add("posthog.jsonl", JSON(charge.Generation()))
	}
	return files
}

// Write puts Files into dir.
func (h *History) Write(dir string) error {
	for name, content := range h.Files() {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
		if err := os.Chtimes(path, h.Captured, h.Captured); err != nil {
			return err
		}
	}
	if h.Tether == nil {
		return nil
	}
	return WriteTether(filepath.Join(dir, "tether.db"), TetherNew, h.Tether)
}

// TailItem is the invocation as `wrangler tail --format json` prints it.
func (i *Invocation) TailItem() Object {
	logs, exceptions := []Object{}, []Object{}
	for _, line := range i.Logs {
		logs = append(logs, Object{"message": []string{line.Message}, "level": line.Level, "timestamp": line.Time.UnixMilli()})
	}
	for _, line := range i.Exceptions {
		exceptions = append(exceptions, Object{"name": "Error", "message": line.Message, "timestamp": line.Time.UnixMilli()})
	}
	request := Object{"url": "https://app.example" + i.Path, "method": i.Method,
		"headers": Object{"cf-ray": i.Ray, "host": "app.example", "authorization": "REDACTED"}, "cf": Object{"colo": "AMS"}}
	return Object{"wallTime": i.Wall.Milliseconds(), "cpuTime": 4, "truncated": false, "outcome": i.Outcome, "scriptName": "www",
		"exceptions": exceptions, "logs": logs, "eventTimestamp": i.Start.UnixMilli(),
		"event": Object{"request": request, "response": Object{"status": i.Status}}}
}

// FlyRecord is a conductor line as `fly logs --json` prints it.
func (l Line) FlyRecord() Object {
	return Object{"level": l.Level, "instance": conductorMachine, "message": l.Message, "region": "ams",
		"timestamp": l.Time.Format(time.RFC3339Nano), "meta": Object{"Instance": conductorMachine, "Region": "ams"}}
}

// Generation is the charge as PostHog's batch export writes it.
func (c Charge) Generation() Object {
	return Object{"uuid": c.ID, "event": "$ai_generation", "distinct_id": "worker", "timestamp": c.Time.Format(time.RFC3339Nano),
		"properties": Object{"$ai_trace_id": c.Trace, "$ai_model": c.Model, "$ai_provider": "openrouter", "$ai_input_tokens": c.InputTokens,
			"$ai_output_tokens": c.OutputTokens, "$ai_total_cost_usd": c.Dollars(), "seam": c.Seam, "key_source": c.KeySource}}
}

// Dollars is the cost in decimal.
func (c Charge) Dollars() json.Number { return dollars(c.Micros) }

func dollars(micros int64) json.Number {
	return json.Number(fmt.Sprintf("%d.%06d", micros/1e6, micros%1e6))
}

// JSON returns value on one line.
func JSON(value any) []byte { return encode(value, "") }

func indented(value any) []byte { return encode(value, "    ") }

func encode(value any, indent string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		panic(err) // The values are this package's own.
	}
	return out.Bytes()
}
