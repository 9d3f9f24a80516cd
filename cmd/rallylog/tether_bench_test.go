package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
)

// playMillionTurns plays one session of 20 turns, and has SQLite copy it 50,000 times, a minute apart.
func playMillionTurns(t *sample.Tether) {
	var lines []string
	for i := range 10 {
		lines = append(lines, fmt.Sprintf("    total += price(items[%d], currency)", i))
	}
	s := t.Start(sample.TetherTask{ID: "ses_00000000", Skill: "coder", Gates: []string{"pytest -q"}})
	for _, path := range []string{"cart.py", "test_cart.py"} {
		s.View(path, lines...).Write(path, strings.Join(lines, "\n")).Call("bash pytest -q "+path, "", "ok", "12 passed in 0.31s")
	}
	s.FailGate("pytest -q", 1, "1 failed, 11 passed").View("cart.py", lines...).Write("cart.py", strings.Join(lines[1:], "\n")).Done("The totals add up.")
	const copies = "WITH RECURSIVE copies(n, sid) AS (SELECT 0, '' UNION ALL SELECT n + 1, printf('ses_%08x', (n + 1) * 2654435761 % 4294967296) FROM copies WHERE n < 49999) "
	t.Exec(copies + `INSERT INTO sessions SELECT sid, parent_id, status, model, skill, tools_json, sandbox_json, goal, result, step_count, max_steps, peak_tokens,
		total_prompt_tokens, total_completion_tokens, pid, created_at + 60 * n, updated_at + 60 * n FROM copies CROSS JOIN sessions WHERE n > 0`)
	t.Exec(copies + `INSERT INTO turns SELECT NULL, sid, step, role, content, tool_cmd, tool_stdin, obs_id, prompt_tokens, completion_tokens, duration_ms,
		event_type, created_at + 60 * n, thinking FROM copies CROSS JOIN turns WHERE n > 0`)
	t.Exec(copies + "INSERT INTO observations SELECT id, sid, step, cmd, raw_output, summary, char_len FROM copies CROSS JOIN observations WHERE n > 0")
}

// BenchmarkImportTether sets a store of a million turns beside about as many events of arbe's sources.
func BenchmarkImportTether(b *testing.B) {
	for name, write := range map[string]func(folder string) error{
		"tether": func(folder string) error {
			return sample.WriteTether(filepath.Join(folder, "tether.db"), sample.TetherNew, playMillionTurns)
		},
		"arbe": func(folder string) error {
			history, _ := sample.Generate(1, 65_000)
			return history.Write(folder)
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.StopTimer()
			folder, events := b.TempDir(), 0
			storetest.Must(b, write(folder))
			for range b.N {
				u := userOf(b)
				u.expect("SELECT count() FROM events", "0") // This starts the services.
				b.StartTimer()
				u.run(0, "import", folder)
				b.StopTimer()
				loaded, err := strconv.Atoi(u.sql("SELECT count() FROM events"))
				storetest.Must(b, err)
				events += loaded
			}
			b.ReportMetric(float64(events)/b.Elapsed().Seconds(), "events/s")
		})
	}
}
