package follow

import (
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rallylog/ingest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
)

// folder is a folder of logs that are being followed.
type folder struct {
	*testing.T
	dir   string
	queue *testkit.Queue
}

func newFolder(t *testing.T) folder {
	t.Parallel()
	return folder{t, t.TempDir(), &testkit.Queue{}}
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f folder) open(name string) *os.File {
	file, err := os.OpenFile(f.path(name), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	f.must(err)
	f.Cleanup(func() { file.Close() })
	return file
}

func (f folder) write(name, text string) { fmt.Fprint(f.open(name), text) }

func (f folder) follow(glob string) testkit.Supervised {
	return testkit.Supervise(f, f.queue, New([]Config{{Paths: []string{f.path(glob)}}}))
}

// want takes the messages, in any order.
func (f folder) want(messages ...string) {
	f.Helper()
	var got []string
	for _, e := range f.queue.Await(f, len(messages)) {
		got = append(got, e.Message)
	}
	if slices.Sort(got); !slices.Equal(got, messages) || len(f.queue.Rejects()) > 0 {
		f.Errorf("got %q and the rejects %q, want %q", got, f.queue.Rejects(), messages)
	}
}

func line(message string) string {
	return "2026-06-03T14:05:09Z app[e286] ams [info]" + message + "\n"
}

func TestResumesInsideARecord(t *testing.T) {
	const row = "2026-06-03 14:05:09.12+00,reply,0.01,trace\n"
	at := time.Now()
	for name, text := range map[string]string{
		"text":          line("one") + line("two") + line("two") + line("three"),
		"indented JSON": testkit.Indented(testkit.TailItem("one", at)) + testkit.Indented(testkit.TailItem("two", at)),
		"an open array": "[" + testkit.FlyRecord("one", at) + "," + testkit.FlyRecord("two", at) + "," + testkit.FlyRecord("two", at) + "]",
		"CSV":           "created_at,seam,cost_usd,trace_id\n" + row + row + row,
	} {
		t.Run(name, func(t *testing.T) {
			f, whole := newFolder(t), &testkit.Queue{}
			_, err := normalize.Read(strings.NewReader(text), normalize.Input{}, whole)
			f.must(err)
			cut := len(text) * 7 / 10
			for _, part := range []string{text[:cut], text[cut:], ""} {
				f.write("log", part)
				running := f.follow("log")
				running.Await(t, ingest.Running)
				running.Stop()
			}
			if got := f.queue.Events(); !slices.Equal(got, whole.Events()) || len(f.queue.Rejects()) > 0 {
				t.Errorf("got %+v and the rejects %q, want %+v", got, f.queue.Rejects(), whole.Events())
			}
		})
	}
}

func TestRename(t *testing.T) {
	for _, glob := range []string{"app.log", "app.log*"} {
		t.Run(glob, func(t *testing.T) {
			f := newFolder(t)
			old := f.open("app.log")
			fmt.Fprint(old, line("a"))
			f.follow(glob)
			f.want("a")
			f.must(os.Rename(f.path("app.log"), f.path("app.log.1")))
			f.write("app.log", line("b"))
			f.want("a", "b")
			fmt.Fprint(old, line("c"))
			f.want("a", "b", "c")
		})
	}
}

func TestRenameWhileStopped(t *testing.T) {
	f := newFolder(t)
	f.write("app.log", line("a"))
	running := f.follow("app.log*")
	running.Await(t, ingest.Running)
	running.Stop()
	f.write("app.log", line("b"))
	f.must(os.Rename(f.path("app.log"), f.path("app.log.1")))
	f.write("app.log", line("c")+line("d"))
	f.follow("app.log*").Await(t, ingest.Running)
	f.want("a", "b", "c", "d")
}

func TestCopyTruncateThatOutgrowsTheOffset(t *testing.T) {
	f := newFolder(t)
	f.write("app.log", line("a"))
	f.follow("app.log*").Await(t, ingest.Running)
	f.must(os.WriteFile(f.path("app.log.1"), []byte(line("a")+line("b")), 0o600))
	f.must(os.WriteFile(f.path("app.log"), []byte(line("c")+line("d")), 0o600))
	f.want("a", "b", "c", "d")
}

func TestAnArchiveIsReadOnceAndABadFileStopsNothing(t *testing.T) {
	f := newFolder(t)
	packed := gzip.NewWriter(f.open("app.log.2.gz"))
	fmt.Fprint(packed, line("a"))
	f.must(packed.Close())
	f.must(os.Chtimes(f.path("app.log.2.gz"), time.Time{}, time.Now().Add(-time.Hour)))
	f.write("app.log.ids", `[{"type":"text","text":"rendered"}]`)
	running := f.follow("app.log*")
	if got := running.AwaitError(t); !strings.Contains(got, "app.log.ids") {
		t.Errorf("the warning is %q", got)
	}
	f.want("a")
	f.must(os.Rename(f.path("app.log.2.gz"), f.path("app.log.3.gz")))
	f.write("app.log", line("b"))
	f.want("a", "b")
}

func TestAThreadIsCompleteOnlyUpToTheFilesLastChange(t *testing.T) {
	f := newFolder(t)
	changed := time.Now().Add(-30 * time.Minute)
	f.write("arbe-thread-t1.jsonl", testkit.Chat("a", changed.Add(-time.Minute))+"\n")
	f.must(os.Chtimes(f.path("arbe-thread-t1.jsonl"), changed, changed))
	running := f.follow("*")
	running.Await(t, ingest.Running)
	running.Stop()
	if spans := f.queue.Spans(normalize.Stream); len(spans) != 1 || spans[0].Thread != "t1" || spans[0].Until != changed.UnixMilli() {
		t.Errorf("spans are %+v", spans)
	}
}

func TestMoreFilesThanCanBeOpen(t *testing.T) {
	f := newFolder(t)
	for i := range maxOpen + 20 {
		path := f.path(fmt.Sprint(i, ".log"))
		f.must(os.WriteFile(path, []byte(line(fmt.Sprint(i))), 0o600))
		f.must(os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)))
	}
	f.follow("*")
	f.queue.Await(t, maxOpen+20)
}

func TestCoverageThatACheckpointRanAheadOfIsReportedAgain(t *testing.T) {
	f := newFolder(t)
	lines := 0
	add := func() {
		lines++
		f.write("app.log", strings.Replace(line("a"), "14:05", fmt.Sprintf("14:%02d", lines), 1))
		f.queue.Await(t, lines)
	}
	// A slow machine may report before the stop, and then it takes another try.
	reports := 0
	for held := false; !held; held = f.queue.SpanReports() > reports {
		running := f.follow("*")
		add()
		testkit.Eventually(t, "a span", func() bool { return f.queue.SpanReports() > reports })
		add()
		reports = f.queue.SpanReports()
		running.Stop()
	}

	// Had the run been killed, its last report would not have come.
	reports = f.queue.SpanReports()
	f.follow("*")
	testkit.Eventually(t, "the span to come again", func() bool { return f.queue.SpanReports() > reports })
}
