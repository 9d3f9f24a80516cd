package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

// tether returns a store in the user's folder that is being written.
func (u *user) tether(name string) *sample.Tether {
	db, err := sample.CreateTether(filepath.Join(u.folder, u.write(name, "")), sample.TetherNew)
	storetest.Must(u.t, err)
	u.t.Cleanup(func() { storetest.Must(u.t, db.Close()) })
	return db
}

func TestFollowingTetherEndsAsAnImportDoes(t *testing.T) {
	live, later := newUser(t), userOf(t)
	db := live.tether(".tether/tether.db")
	live.write("rallylog.toml", fmt.Sprintf("listen = %q\n[tether]\npaths = ['.tether/*']\nevery = '20ms'\n", testkit.FreeAddress(t)))
	sees := func(query, want string) { live.await(want, func() string { return live.sql(query) }) }
	run := live.startRun()

	root := db.Start(sample.TetherTask{ID: "root", Pipeline: "notes", Stages: []string{"draft", "check"}})
	draft := db.Start(sample.TetherTask{ID: "draft", Parent: "root", Gates: []string{"lint"}}).Ask("lookup x", "")
	sees("SELECT event_type FROM tether_steps", "ok")
	draft.Judge("tool_error")
	sees("SELECT event_type FROM tether_steps", "tool_error")

	// A call is corrected while nobody follows, and then the store is written as it is read.
	draft.Ask("web x", "")
	sees("SELECT count() FROM tether_steps", "2")
	run.stop()
	draft.Judge("syntax_error")
	run = live.startRun()
	for i := range 100 {
		draft.Write("notes.md", fmt.Sprintf("a%d\nb%[1]d\n", i)).FailGate("lint", 1, "untidy")
		time.Sleep(5 * time.Millisecond)
	}
	root.EndStage("draft", draft.Done("Drafted."))
	check := db.Start(sample.TetherTask{ID: "check", Parent: "root"}).View("notes.md", "a").Stop("FAILED", "Worker error: no model")
	sees("SELECT status FROM tether_history WHERE session_id = 'check'", "FAILED")
	root.EndStage("check", check.Resume("again").Done("Checked.")).Stop("COMPLETED", "Checked.")
	sees("SELECT status FROM tether_sessions WHERE is_pipeline", "COMPLETED")
	run.stop()

	later.run(0, "import", filepath.Join(live.folder, ".tether"))
	for _, view := range []string{"tether_sessions", "tether_steps", "tether_stages", "tether_gate_verdicts", "findings",
		"events WHERE kind != 'session.status'", "timeline WHERE kind != 'session.status'", "tether_history WHERE status != 'FAILED'"} {
		query := "SELECT * FROM " + view + " ORDER BY ALL"
		if want := later.sql(query); want == "" {
			t.Errorf("%s is empty", view)
		} else {
			live.expect(query, want)
		}
	}
	live.expect("SELECT event_type FROM tether_steps WHERE command = 'web x'", "syntax_error")
	out, _ := live.run(0, "diagnose", "check")
	mentions(t, out, "Earlier   FAILED at step 1: Worker error: no model", "Status    COMPLETED")
}

func TestTetherForensics(t *testing.T) {
	u := newUser(t)
	_, said := u.run(0, "demo")
	mentions(t, said, "tether")
	out, _ := u.run(2, "diagnose", sample.DemoSession[:8])
	mentions(t, out, "release-notes", "(stage draft) FAILED", "Likely: ses_d7af7203 wrote NOTES.md again", "edit replace --lines", "step 3 (gate_fail) calls: done")
	out, _ = u.run(0, "diagnose", "ses_9a7be202", "--format", "json")
	mentions(t, out, `"completed"`, "No known symptom")
	out, _ = u.run(0, "trace", sample.DemoSession)
	mentions(t, out, "ses_d7af7203 starts: Draft the notes")
	omits(t, out, "no collected stream")
	out, _ = u.run(0, "search", "--source", "tether", "bugs", "--format", "jsonl")
	mentions(t, out, "Two bugs are fixed", sample.DemoSession)
	_, said = u.run(1, "diagnose", "ses_nothing")
	mentions(t, said, "no Tether session")
	_, said = u.run(1, "diagnose", sample.DemoSession, "--at", "1h")
	mentions(t, said, "--at is for threads")

	// Two stores have the same id, and one has text that would drive a terminal.
	u.tether("a.db").Start(sample.TetherTask{ID: "twin", Goal: "\x1b[2Jwipe"}).View("\x1b]0;title\a", "\x1b[31m").RunOutOfSteps()
	u.tether("b.db").Start(sample.TetherTask{ID: "twin", Goal: "other"})
	u.run(0, "import", "a.db", "b.db")
	key := u.sql("SELECT session_key FROM tether_sessions WHERE session_id = 'twin' AND steps = 1")
	_, said = u.run(1, "diagnose", "twin")
	mentions(t, said, "more than one session", key)
	out, _ = u.run(3, "diagnose", key, "--full")
	mentions(t, out, "wipe", "Raise `max_steps`")
	omits(t, out, "\x1b", "\a", "other")

	tail := u.start(u.command("tail", "--trace", "ses_late"))
	u.tether("c.db").Start(sample.TetherTask{ID: "ses_late", Goal: "a late arrival"})
	u.run(0, "import", "c.db")
	testkit.Eventually(t, "tail to show it", func() bool { return strings.Contains(tail.String(), "a late arrival") })
}

func TestImportSaysWhyASQLiteFileCannotBeRead(t *testing.T) {
	u := newUser(t)
	u.tether("foreign.db").Exec("DROP TABLE turns")
	u.tether("good.db").Start(sample.TetherTask{ID: "s"})
	_, said := u.run(1, "import", ".")
	mentions(t, said, "Could not read 1 file", "foreign.db: this SQLite file is not a Tether store")
	u.expect("SELECT session_id FROM tether_sessions", "s")

	file, err := os.Open(filepath.Join(u.folder, "good.db"))
	storetest.Must(t, err)
	defer file.Close()
	piped := u.command("import", "-")
	piped.Stdin = file
	answer, _ := piped.CombinedOutput()
	mentions(t, string(answer), "a SQLite file can only be read in place")
}
