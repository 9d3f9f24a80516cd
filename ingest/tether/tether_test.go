package tether_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rallylog/ingest"
	"rallylog/ingest/tether"
	"rallylog/internal/sample"
	"rallylog/internal/testkit"
	"rallylog/normalize"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writing returns a store that its writer still has open, so that its rows are all in the WAL.
func writing(t *testing.T, path string) *sample.Tether {
	db, err := sample.CreateTether(path, sample.TetherNew)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func oneStep(goal string) func(*sample.Tether) {
	return func(db *sample.Tether) { db.Start(sample.TetherTask{ID: "s", Goal: goal}).Done("The end of " + goal) }
}

func messages(q *testkit.Queue) (all []string) {
	for _, e := range q.Events() {
		all = append(all, e.Message)
	}
	return all
}

func imported(t *testing.T, path string) *testkit.Queue {
	q := new(testkit.Queue)
	_, err := tether.Import(t.Context(), path, q)
	must(t, err)
	return q
}

func TestImportSeesTheWALAndLeavesNoTrace(t *testing.T) {
	want := []string{"it", "done\nThe end of it", "[COMPLETED] The end of it", "The end of it"}
	live := filepath.Join(t.TempDir(), "odd ?#% name.db")
	oneStep("it")(writing(t, live))
	if content, err := os.ReadFile(live); err != nil || bytes.Contains(content, []byte("The end")) {
		t.Fatalf("the rows are not only in the WAL: %v", err)
	}
	if got := messages(imported(t, live)); !slices.Equal(got, want) {
		t.Errorf("from the WAL: %q", got)
	}

	closed := filepath.Join(t.TempDir(), "tether.db")
	must(t, sample.WriteTether(closed, sample.TetherOld, oneStep("it")))
	before, _ := os.ReadFile(closed)
	got := messages(imported(t, closed))
	after, _ := os.ReadFile(closed)
	if beside, _ := filepath.Glob(closed + "?*"); !slices.Equal(got, want) || len(beside) > 0 || !bytes.Equal(before, after) {
		t.Errorf("from a closed store: %q, leaving %v", got, beside)
	}
}

func TestBadFilesGetAClearError(t *testing.T) {
	cut := func(size func(whole int64) int64) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			must(t, sample.WriteTether(path, sample.TetherNew, oneStep(strings.Repeat("long ", 9000))))
			info, err := os.Stat(path)
			must(t, err)
			must(t, os.Truncate(path, size(info.Size())))
		}
	}
	locked := func(statement string) func(*testing.T, string) {
		return func(t *testing.T, path string) { writing(t, path).Exec(statement) }
	}
	for name, c := range map[string]struct {
		make func(*testing.T, string)
		want string
	}{
		"cut in the header":  {cut(func(int64) int64 { return 40 }), "is truncated; copy"},
		"cut within a page":  {cut(func(whole int64) int64 { return whole - 10 }), "is truncated; copy"},
		"cut between pages":  {cut(func(whole int64) int64 { return whole - 4096 }), "truncated or damaged; copy"},
		"locked in WAL mode": {locked("PRAGMA locking_mode = exclusive; BEGIN EXCLUSIVE"), "has locked the SQLite file; close"},
		"locked, no WAL":     {locked("PRAGMA journal_mode = delete; BEGIN EXCLUSIVE"), "has locked the SQLite file; close"},
		"foreign": {func(t *testing.T, path string) {
			writing(t, path).Exec("DROP TABLE sessions; CREATE TABLE sessions (id, cookie)")
		}, "not a Tether store: it has no column sessions.status; name"},
		"text":    {func(t *testing.T, path string) { must(t, os.WriteFile(path, []byte("hello"), 0o600)) }, "not a SQLite file; name"},
		"missing": {func(*testing.T, string) {}, "no such file or directory; name"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, q := filepath.Join(t.TempDir(), "tether.db"), new(testkit.Queue)
			c.make(t, path)
			if _, err := tether.Import(t.Context(), path, q); err == nil || !strings.Contains(err.Error(), c.want) || len(q.Events()) > 0 {
				t.Errorf("got %v, after %d events", err, len(q.Events()))
			}
		})
	}
}

func TestOddRowsAreKeptOrRejected(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tether.db")
	db := writing(t, path)
	db.Start(sample.TetherTask{ID: "a", Parent: "b"}).Call("lookup", "", "ok", "whole output")
	db.Start(sample.TetherTask{ID: "b", Parent: "a"})
	db.Exec(`UPDATE turns SET content = 'folded' WHERE role = 'tool';
		UPDATE sessions SET tools_json = '[', sandbox_json = NULL;
		ALTER TABLE turns ADD COLUMN mood;
		INSERT INTO turns (session_id, role, content, created_at, mood) VALUES
			('gone', 'oracle', CAST(x'61ff' AS TEXT), 1780477200, 'calm'), ('a', 'tool', 'timeless', 'noon', NULL), (NULL, 'tool', x'00ff', 1780477200, 9e999)`)
	q := imported(t, path)
	if got := messages(q); !slices.Contains(got, "whole output") || !slices.Contains(got, "a\uFFFD") || len(got) != 7 {
		t.Errorf("messages: %q", got)
	}
	var raws string
	for _, e := range q.Events() {
		if raws += e.Raw; !json.Valid([]byte(e.Raw)) {
			t.Errorf("not JSON: %s", e.Raw)
		}
	}
	if !strings.Contains(raws, `"mood":"calm"`) {
		t.Errorf("an unknown column is lost: %s", raws)
	}
	if rejects := strings.Join(q.Rejects(), "\n"); len(q.Rejects()) != 2 || !strings.Contains(rejects, "created_at is not a time") || !strings.Contains(rejects, "no session_id") {
		t.Errorf("rejects: %s", rejects)
	}
}

// allText keeps every text that it is given.
type allText struct{ strings.Builder }

func (a *allText) Event(e *normalize.Event) error {
	a.Write(slices.Concat([]byte(e.Kind), e.Trace, e.Agent, e.Message, e.Raw))
	for _, attr := range e.Attrs {
		a.Write(attr.Value)
	}
	return nil
}

func (a *allText) Reject(r *normalize.Reject) error { _, err := a.Write(r.Raw); return err }
func (*allText) Span(normalize.Span) error          { return nil }

func TestSecretsAreMaskedInEveryColumn(t *testing.T) {
	const secret, key = "0123456789abcdefghij", "sk-0123456789abcdefghij"
	path := filepath.Join(t.TempDir(), "tether.db")
	db := writing(t, path)
	db.Start(sample.TetherTask{ID: key, Parent: "x " + key, Goal: key, Model: key, Skill: key, Gates: []string{"curl\n" + key}, Pipeline: key, Stages: []string{key}}).
		Call("bash echo "+key, "a\n"+key, key, key).Muse(key, key, 1).FailGate(key, 1, key).Done(key)
	db.Exec("INSERT INTO turns (session_id, role, content, created_at) VALUES ('s', ?1, CAST(?1 AS BLOB), 1780477200), ('s', 'tool', ?1, NULL)", key)
	var stored allText
	_, err := tether.Import(t.Context(), path, &stored)
	must(t, err)
	if text := stored.String(); strings.Contains(text, secret) || !strings.Contains(text, "sk-[masked]") {
		t.Error(text)
	}
}

func TestCollectorFollowsAReplacedStoreBesideABadOne(t *testing.T) {
	folder, q := t.TempDir(), new(testkit.Queue)
	must(t, os.WriteFile(filepath.Join(folder, "notes.db"), []byte("hello"), 0o600))
	running := testkit.Supervise(t, q, tether.New(tether.Config{Paths: []string{filepath.Join(folder, "*")}, Every: ingest.Lasting(10 * time.Millisecond)}))
	for i, goal := range []string{"the first", "the second"} {
		staged := filepath.Join(t.TempDir(), "tether.db")
		must(t, sample.WriteTether(staged, sample.TetherNew, func(db *sample.Tether) {
			db.Now = db.Now.Add(time.Duration(i) * time.Hour)
			oneStep(goal)(db)
		}))
		must(t, os.Rename(staged, filepath.Join(folder, "tether.db")))
		if got := q.Await(t, 4*(i+1))[4*i+2].Message; got != "[COMPLETED] The end of "+goal {
			t.Errorf("got %q", got)
		}
	}
	if status := running.Await(t, ingest.Running); !strings.Contains(status.LastError, "notes.db: this is not a SQLite file") {
		t.Errorf("the warning is %q", status.LastError)
	}
}
