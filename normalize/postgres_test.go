package normalize

import (
	"strings"
	"testing"
)

func TestPostgresTables(t *testing.T) {
	for _, c := range []struct {
		name, text, kind, thread, agent string
		attrs                           attrs
	}{
		{"x.csv", "id,status,sandbox_id,deleted_at\nt1,idle,,2026-06-03 16:05:09.12+02\n", "threads", "t1", "",
			attrs{"id": "t1", "status": "idle", "deleted_at": "2026-06-03T14:05:09.12Z"}},
		{"threads", `{"id":"t1","cost_usd":2,"tags":["a"]}`, "threads", "t1", "", attrs{"id": "t1", "cost_usd": "2"}},
		{"x.json", `[{"id":"a1","name":"polo","system_prompt":"PRIVATE","kind":"bot"}]`, "agents", "", "a1", attrs{"id": "a1", "name": "polo", "kind": "bot"}},
		{"agents_rows (1).csv", "id,System Prompt\na1,\"PRIVATE\nPRIVATE\"\n", "agents", "", "a1", attrs{"id": "a1"}},
		{"public.houses.csv", "id,name\nh1,home\n", "houses", "", "", attrs{"id": "h1", "name": "home"}},
		{"x.txt", " id | provider_ref\n----+---\n s1 | box\n", "sandboxes", "", "", attrs{"id": "s1", "provider_ref": "box"}},
		{"wf_conductors", `{"id":"c1","heartbeat_at":"2026-06-03T14:05:09Z"}`, "wf_conductors", "", "",
			attrs{"id": "c1", "heartbeat_at": "2026-06-03T14:05:09Z", "beat_ms": "1780495509000"}},
		{"absurd.t_default.csv", "task_id,state,params\nr1,pending,\"{\"\"threadId\"\": \"\"t1\"\"}\"\n", "workflow_runs", "t1", "",
			attrs{"id": "r1", "task_id": "r1", "state": "pending", "thread_id": "t1"}},
	} {
		out := read(t, c.text, Input{Name: c.name})
		got := only(t, out.events)
		equal(t, c.name, []any{got.Source, got.Kind, got.Thread, got.Agent, got.Time, got.Attrs},
			[]any{Postgres, c.kind, c.thread, c.agent, modified.UnixMilli(), c.attrs})
		equal(t, "spans", out.spans, nil)
		equal(t, "the prompt is in raw", strings.Contains(got.Raw, "PRIVATE"), false)
	}
}

func TestRejectsLeaveOutSystemPrompts(t *testing.T) {
	for _, text := range []string{
		"id,system_prompt\na1,x\na2,PRIVATE,extra\n",
		`{"id":"a1"}` + "\n" + `{"id":"a2","system_prompt":"PRIVATE`,
		`{"id":"a1"}` + "\n" + `{"system_prompt":"PRIVATE"}`,
	} {
		reject := only(t, readLoosely(t, text, Input{Name: "agents"}).rejects)
		equal(t, text, strings.Contains(string(reject.Raw), "PRIVATE"), false)
	}
}

func TestTableNamed(t *testing.T) {
	for name, want := range map[string]string{
		"a/Threads.CSV": "threads", "threads-2026-06-03.json.gz": "threads", "api_keys.json": secretTable,
		"threads_by_cost.csv": "", "usage_events.csv": "", "": "",
	} {
		equal(t, name, tableNamed(name), want)
	}
}
