package upkeep_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rallylog/internal/pipeline"
	"rallylog/internal/storetest"
	"rallylog/sinks/clickhouse"
	"rallylog/upkeep"
)

func unpackedDir(t *testing.T, name string) string {
	path := storetest.Dir(t)
	if said, err := exec.Command("tar", "-xzf", filepath.Join("testdata", name), "--no-same-owner", "-C", path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	return path
}

// expectFixture checks what every file in testdata holds.
func expectFixture(t *testing.T, s *storetest.Store) {
	s.Expect("SELECT rally_id, thread_name, outcome, replies, gate_yes, cost_usd, prompt, error FROM rallies",
		"e1|Staging|ok|1|1|0.25|Is the staging database back?|", "e5|Staging|failed|0|NULL|0.5|And the build box?|provider timed out").
		Expect("SELECT source, count() FROM timeline GROUP BY source", "stream|7", "wrangler|2", "ledger|1", "posthog|1", "postgres|1", "conductor|1").
		Expect("SELECT JSONExtractString(raw, 'payload', 'text') FROM events WHERE kind = 'chat'", "Is the staging database back?", "And the build box?").
		Expect("SELECT rally_id, bot, link FROM gate_verdicts", "e1|marco|time").
		Expect("SELECT kind, rally_id FROM findings", "dispatch_failed|e5").
		Expect("SELECT origin FROM rejects", "in/usage_events.csv:3").
		Expect("SELECT DISTINCT source FROM coverage WHERE source != 'posthog'", "stream", "wrangler", "ledger", "conductor")
	if got := fmt.Sprintf("%s", checkpoints(t, s)); !strings.Contains(got, "files/") || !strings.Contains(got, "conductor.json") {
		t.Errorf("checkpoints: %q", got)
	}
}

func TestEachReleasesDataDirectoryOpensWhole(t *testing.T) {
	for _, name := range []string{"data-3.tar.gz", "data-5.tar.gz", "data-6.tar.gz", "data-7.tar.gz"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectFixture(t, storeAt(t, unpackedDir(t, name)).Store)
		})
	}
}

func TestTheFirstBackupFormatRestores(t *testing.T) {
	t.Parallel()
	backup, err := upkeep.OpenBackup("testdata/backup-1.zip")
	storetest.Must(t, err)
	defer backup.Close()
	s := storetest.New(t)
	storetest.Must(t, s.Restore(t.Context(), backup))
	expectFixture(t, s)
}

func TestANewerDataDirectoryIsRefusedUntouched(t *testing.T) {
	path := unpackedDir(t, "data-3.tar.gz")
	storetest.Must(t, os.WriteFile(filepath.Join(path, "format"), fmt.Appendln(nil, clickhouse.Version()+1), 0o600))
	files := func() (list []string) {
		storetest.Must(t, filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
			about, err := entry.Info()
			content, _ := os.ReadFile(name)
			list = append(list, fmt.Sprint(name, about.Mode(), about.ModTime(), sha256.Sum256(content)))
			return err
		}))
		return list
	}
	before := files()
	for _, options := range []pipeline.Options{{DataDir: path}, {DataDir: path, ClickHouseURL: "clickhouse://unused.invalid"}} {
		if _, err := pipeline.Open(options); err == nil || !strings.Contains(err.Error(), "newer rallylog") {
			t.Errorf("got %v", err)
		}
	}
	storetest.SameRows(t, "the files", files(), before)
}
