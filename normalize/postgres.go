package normalize

import (
	"bytes"
	"slices"
	"strings"
	"time"
)

const (
	threadsTable    = "threads"
	agentsTable     = "agents"
	conductorsTable = "wf_conductors"
	runsTable       = "workflow_runs"
	// secretTable stands for any table that must never be read.
	secretTable = "secrets"

	promptColumn = "system_prompt"
)

var tableNames = []string{threadsTable, agentsTable, "houses", "environments", "sandboxes", conductorsTable, runsTable, secretTable, "api_keys"}

// snapshot is what is known of an export of one of arbe's tables.
type snapshot struct {
	// named is the table that the input's name gives, if any.
	named string
	// time is when the rows were observed.
	time int64
}

// tableNamed reads names such as threads.csv, public.threads, threads_rows.csv and absurd.t_default.
func tableNamed(name string) string {
	stem := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(baseName(name)), "public."), "absurd.")
	if strings.HasPrefix(stem, "t_") {
		return runsTable
	}
	for _, table := range tableNames {
		rest, ok := strings.CutPrefix(stem, table)
		if rest = strings.TrimLeft(strings.TrimPrefix(rest, "_rows"), "-_ (0123456789)"); ok && (rest == "" || rest[0] == '.') {
			if table == "api_keys" {
				return secretTable
			}
			return table
		}
	}
	return ""
}

// tableOf tells a row's table by the input's name, else by its columns.
func (r *reader) tableOf(row value) string {
	hasAny := func(columns ...string) bool { return slices.ContainsFunc(columns, row.has) }
	switch {
	case row.has("task_id") && (row.has("task_name") || r.snapshot.named == runsTable):
		return runsTable
	case r.snapshot.named == conductorsTable && row.kind() == jsonObject && (row.has("id") || hasAny(r.names.heartbeat...)):
		return conductorsTable
	case !row.has("id"):
		return ""
	case hasAny("key_hash", "api_key", "secret", "decrypted_secret", "encrypted_value", "ciphertext", "vault_secret_id") && r.snapshot.named == "":
		return secretTable
	case r.snapshot.named != "":
		return r.snapshot.named
	case row.has("provider_ref"):
		return "sandboxes"
	case row.has("status") && hasAny("sandbox_id", "parent_thread_id"):
		return threadsTable
	case row.has(promptColumn) || row.has("kind") && row.has("name") && row.has("model"):
		return agentsTable
	case hasAny("heartbeat_at", "last_heartbeat_at", "last_heartbeat"):
		return conductorsTable
	}
	return ""
}

func (r *reader) refuseSecrets() {
	r.fail("this looks like an export of secrets or api_keys, which is never read", "leave it out of the import")
}

func (r *reader) snapshotRow(row value) {
	table := r.tableOf(row)
	if table == secretTable {
		r.refuseSecrets()
		return
	}
	raw := r.rowWithoutPrompt(row)
	if table == "" && r.snapshot.named == "" {
		r.refuse("the columns do not show which table this is",
			"name the file after its table: threads, agents, houses, environments, sandboxes, wf_conductors or workflow_runs", raw)
		return
	}
	id := row.get("id").text()
	switch table {
	case runsTable:
		id = firstOf(row.get("task_id").text(), id)
	case conductorsTable:
		id = firstOf(id, row.get("conductor_id").text(), row.get("instance").text(), row.get("name").text(), r.keep("conductor"))
	}
	if len(id) == 0 || table == "" {
		r.reject("the row has no id", raw)
		return
	}

	if r.snapshot.time == 0 {
		r.snapshot.time = r.observed()
	}
	e := r.newEvent(Postgres, table, raw)
	e.Time, e.Message = r.snapshot.time, firstOf(row.get("name").text(), row.get("task_name").text())
	e.add("id", id)
	r.addColumns(e, row)
	switch table {
	case threadsTable:
		e.Thread = id
	case agentsTable:
		e.Agent = id
	case runsTable:
		params, _ := r.objectIn(row.get("params"))
		e.Thread = firstOf(r.names.runThread.find(params).text(), e.attr("thread_id"))
		e.set("thread_id", e.Thread)
	case conductorsTable:
		if beat, problem := r.parseTime(e.attr(r.names.heartbeat...)); problem == "" {
			e.set("beat_ms", r.keepNumber(beat.millis))
		}
	}

	slices.SortFunc(e.Attrs, func(a, b Attr) int { return strings.Compare(a.Key, b.Key) })
	content := r.identify("postgres").word(table).number(e.Time)
	for _, attr := range e.Attrs {
		content.word(attr.Key).text(attr.Value)
	}
	e.ID = content.sum()
	r.emitComposed(e)
}

// addColumns adds the scalar columns. A CSV file writes the others as text that starts with a bracket.
func (r *reader) addColumns(e *Event, row value) {
	for name, v := range row.members() {
		key, text := r.keys.get(name, attrKey), v.text()
		if key == promptColumn {
			continue
		}
		if hasPrefix(text, "{") || hasPrefix(text, "[") {
			if _, isJSON := r.nested.parse(text); isJSON {
				continue
			}
		}
		if strings.HasSuffix(key, "_at") && len(text) > 0 {
			switch at, problem := r.parseTime(text); problem {
			case "":
				text = r.keep(time.UnixMilli(at.millis).UTC().Format(time.RFC3339Nano))
			case ambiguousDate:
				r.fail(key+" "+quoted(text)+" "+problem, dateOrderRemedy)
			}
		}
		r.addFound(e, name, text)
	}
}

func (r *reader) rowWithoutPrompt(row value) []byte {
	from := len(r.arena)
	r.arena = append(r.arena, '{')
	for name, v := range row.members() {
		if r.keys.get(name, attrKey) == promptColumn {
			continue
		}
		if len(r.arena) > from+1 {
			r.arena = append(r.arena, ',')
		}
		r.arena = v.appendCompact(append(appendQuoted(r.arena, name), ':'))
	}
	r.arena = append(r.arena, '}')
	return since(r.arena, from)
}

// withoutPrompt cuts an unreadable record short of where a system prompt may be.
func (r *reader) withoutPrompt(raw []byte) []byte {
	if r.source != Postgres && r.source != "" {
		return raw
	}
	if slices.Contains(r.table.columns, `"`+promptColumn+`":`) || slices.Contains(r.list.columns, `"`+promptColumn+`":`) {
		return nil
	}
	before, _, _ := bytes.Cut(raw, []byte(`"`+promptColumn+`"`))
	return before
}
