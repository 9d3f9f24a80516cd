package upkeep_test

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/normalize"
	"rallylog/upkeep"
)

func opened(t *testing.T, data []byte) (*upkeep.Backup, error) {
	path := filepath.Join(t.TempDir(), "backup.zip")
	storetest.Must(t, os.WriteFile(path, data, 0o600))
	backup, err := upkeep.OpenBackup(path)
	if err == nil {
		t.Cleanup(backup.Close)
	}
	return backup, err
}

func backupOf(t *testing.T, s *storetest.Store) *upkeep.Backup {
	var data bytes.Buffer
	_, err := s.Backup(t.Context(), &data, t.TempDir())
	storetest.Must(t, err)
	backup, err := opened(t, data.Bytes())
	storetest.Must(t, err)
	return backup
}

func restored(t *testing.T, s *storetest.Store) *storetest.Store {
	copied := storetest.New(t)
	storetest.Must(t, copied.Restore(t.Context(), backupOf(t, s)))
	return copied
}

func checkpoints(t *testing.T, s *storetest.Store) map[string][]byte {
	queue, err := s.Queue(t.Context())
	storetest.Must(t, err)
	defer queue.Close()
	all, err := queue.Checkpoints(t.Context())
	storetest.Must(t, err)
	return all
}

func TestMovingToAServerKeepsEverything(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	h, _ := crowd()
	s.History(h).File("usage.csv", "created_at,cost_usd\nnever,1\n", normalize.Input{})
	s.tether(func(t *sample.Tether) { t.Start(sample.TetherTask{ID: "ses_1"}).Write("a", "b").RunOutOfSteps() })
	s.erase(upkeep.Subjects{Threads: []string{thread}})
	s.retain(upkeep.Retention{AllDays: 30_000})
	h.Play(h.Thread("queued"), sample.Ambient, sample.InBoth)
	s.queue(h)
	queue, err := s.Queue(t.Context())
	storetest.Must(t, err)
	defer queue.Close()
	storetest.Must(t, queue.Save(t.Context(), "streams/07", []byte("offset 42")))
	backup := backupOf(t, s.Store)

	server := storetest.Open(t, pipeline.Options{DataDir: storetest.Dir(t), ClickHouseURL: storetest.NewServer(t, nil).WriterURL()})
	storetest.Must(t, server.Restore(t.Context(), backup))
	original := viewsOf(s.Store)
	storetest.SameRows(t, "the views", viewsOf(server), original)
	server.Expect("SELECT count() FROM rallies WHERE thread_id = 'queued'", "1").Expect("SELECT argMax(all_days, set_at) FROM upkeep_retention", "30000")
	if got := checkpoints(t, server); len(got) != 1 || string(got["streams/07"]) != "offset 42" {
		t.Errorf("checkpoints: %q", got)
	}
	storetest.SameRows(t, "what was erased", inTables(server.History(h), thread, secret), nil)
	if err := server.Restore(t.Context(), backup); err == nil || !strings.Contains(err.Error(), "has data already") {
		t.Errorf("a second restore: %v", err)
	}
}

// rezipped returns a backup with each file's content changed, and without those that come out empty.
func rezipped(t *testing.T, data []byte, change func(name, content string) string) []byte {
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	storetest.Must(t, err)
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, file := range reader.File {
		from, err := file.Open()
		storetest.Must(t, err)
		content, err := io.ReadAll(from)
		storetest.Must(t, err)
		if changed := change(file.Name, string(content)); changed != "" {
			to, _ := writer.Create(file.Name)
			_, _ = io.WriteString(to, changed)
		}
	}
	storetest.Must(t, writer.Close())
	return out.Bytes()
}

func TestADamagedOrNewerBackupIsRefused(t *testing.T) {
	whole, err := os.ReadFile("testdata/backup-1.zip")
	storetest.Must(t, err)
	flipped := bytes.Clone(whole)
	flipped[len(flipped)/3] ^= 1
	replacing := func(old, fresh string) []byte {
		return rezipped(t, whole, func(_, content string) string { return strings.Replace(content, old, fresh, 1) })
	}
	without := func(prefix string) []byte {
		return rezipped(t, whole, func(name, content string) string {
			if strings.HasPrefix(name, prefix) {
				return ""
			}
			return content
		})
	}
	for name, c := range map[string]struct {
		data      []byte
		complaint string
	}{
		"empty": {nil, "damaged"}, "cut": {whole[:len(whole)-30], "damaged"}, "a flipped bit": {flipped, "damaged"},
		"no pack": {without("packs/"), "damaged"}, "no manifest": {without("manifest"), "damaged"},
		"format":    {replacing(`"format":1`, `"format":2,"events":{}`), "newer rallylog"},
		"migration": {replacing(`"migration":`, `"migration":99`), "newer rallylog"},
	} {
		if _, err := opened(t, c.data); err == nil || !strings.Contains(err.Error(), c.complaint) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
