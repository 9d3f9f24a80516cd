package pipeline_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"rallylog/derive"
	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// embedded is a store with a way round the pipeline, to break things.
type embedded struct {
	*storetest.Store
	path string
	dir  *services.Dir
	t    *testing.T
}

func newEmbedded(t *testing.T) embedded {
	t.Parallel()
	path := storetest.Dir(t)
	dir, err := services.Open(path, io.Discard)
	storetest.Must(t, err)
	t.Cleanup(dir.Close)
	return embedded{storetest.Open(t, pipeline.Options{DataDir: path}), path, dir, t}
}

func (e embedded) address(port services.Port) string {
	address, err := e.dir.Address(e.t.Context(), port)
	storetest.Must(e.t, err)
	return address
}

func (e embedded) url(scheme, address string) string {
	return fmt.Sprintf("%s://%s:%s@%s/%s", scheme, services.WriterUser, e.dir.Writer, address, services.Database)
}

func (e embedded) writer() *clickhouse.Client {
	client, err := clickhouse.OpenWriter(e.t.Context(), clickhouse.Config{URL: e.url("clickhouse", e.address(services.ClickHouseNative))})
	storetest.Must(e.t, err)
	e.t.Cleanup(client.Close)
	return client
}

func (e embedded) exec(statement string) {
	storetest.Must(e.t, e.writer().Exec(e.t.Context(), statement, nil))
}

func (e embedded) publish(data []byte) {
	conn, err := nats.Connect(e.address(services.NATS), nats.Token(e.dir.NATS))
	storetest.Must(e.t, err)
	defer conn.Close()
	_, err = conn.Request("rallylog_"+e.dir.StoreID, data, time.Minute)
	storetest.Must(e.t, err)
}

func (e embedded) kill(service string) {
	storetest.Must(e.t, syscall.Kill(testkit.ServicePID(e.t, e.path, service), syscall.SIGKILL))
}

func read(t *testing.T, h *sample.History, sink normalize.Sink) {
	for name, content := range h.Files() {
		_, err := normalize.Read(bytes.NewReader(content), normalize.Input{Name: name, Modified: storetest.LongAfter}, sink)
		storetest.Must(t, err)
	}
}

const totals = "SELECT count(), sum(replies), sum(gate_yes), toInt64(sum(cost_usd) * 1000000) FROM rallies"

func totalsOf(played []sample.Expected) string {
	var replies, yes, micros int64
	for _, r := range played {
		replies, yes, micros = replies+int64(r.Replies), yes+int64(r.GateYes), micros+r.Micros
	}
	return fmt.Sprintf("%d|%d|%d|%d", len(played), replies, yes, micros)
}

func TestPacksStayQueuedUntilTheViewsShowThem(t *testing.T) {
	e := newEmbedded(t)
	e.Expect("SELECT count() FROM rallies", "0")
	e.exec("RENAME TABLE derived_rallies TO away")
	h, played := sample.Generate(1, 50)
	intake, err := e.Intake(t.Context(), time.Second)
	storetest.Must(t, err)
	read(t, h, intake)
	if err := intake.Settle(t.Context()); err == nil || !strings.Contains(err.Error(), "stays queued") {
		t.Fatalf("got %v", err)
	}
	intake.Close()
	e.exec("RENAME TABLE away TO derived_rallies")
	e.Expect(totals, totalsOf(played))
}

func TestNothingIsLostWhenAServiceIsKilled(t *testing.T) {
	for _, service := range []string{"clickhouse", "nats"} {
		t.Run(service, func(t *testing.T) {
			e := newEmbedded(t)
			h, played := sample.Generate(2, 1500)
			intake, err := e.Intake(t.Context(), 2*time.Minute)
			storetest.Must(t, err)
			defer intake.Close()
			read(t, h, intake)
			storetest.Must(t, intake.Flush(t.Context()))
			e.kill(service)
			storetest.Must(t, intake.Settle(t.Context()))
			e.kill(service)
			time.Sleep(200 * time.Millisecond)
			e.Expect(totals, totalsOf(played))
		})
	}
}

// packSink builds one pack, for loading without the queue.
type packSink struct{ pack.Builder }

func (s *packSink) Event(e *normalize.Event) error   { s.AddEvent(e); return nil }
func (s *packSink) Reject(r *normalize.Reject) error { s.AddReject(r); return nil }
func (s *packSink) Span(span normalize.Span) error   { s.AddSpan(span); return nil }

func TestARoundCutShortAtEveryWriteIsRepaired(t *testing.T) {
	e := newEmbedded(t)
	h, played := sample.Generate(3, 100)
	// First the threads lack their chats, so that the rest moves every line and charge to another rally.
	partial := *h
	partial.Threads = nil
	for _, thread := range h.Threads {
		partial.Threads = append(partial.Threads, &sample.Thread{ID: thread.ID, Entries: thread.Entries[len(thread.Entries)/2:]})
	}
	e.History(&partial)

	var sink packSink
	read(t, h, &sink)
	client, crash := e.writer(), errors.New("crash")
	for allowed := 0; ; allowed++ {
		refresher, err := derive.Resume(t.Context(), client, zap.NewNop())
		storetest.Must(t, err)
		if allowed == 0 {
			loadPack(t, client, refresher.Round(), sink.sealed(t))
		}
		writes := make(chan struct{}, allowed)
		err = refresher.Refresh(t.Context(), 0, func(context.Context) error {
			select {
			case writes <- struct{}{}:
				return nil
			default:
				return crash
			}
		})
		if refresher.Close(); !errors.Is(err, crash) {
			storetest.Must(t, err)
			break
		}
	}
	e.Expect(totals, totalsOf(played))
	whole := storetest.New(t).History(h)
	for _, view := range []string{"rallies", "gate_verdicts", "spend", "charges"} {
		e.Expect("SELECT * FROM "+view, whole.Rows("SELECT * FROM "+view)...)
	}
}

func TestADamagedPackBlocksNothing(t *testing.T) {
	e := newEmbedded(t)
	e.Expect("SELECT count() FROM rejects", "0")
	e.publish([]byte{pack.Version, 9, 9, 9})
	h, played := sample.Generate(4, 10)
	e.History(h).Expect(totals, totalsOf(played)).Expect("SELECT hex(base64Decode(raw)) FROM rejects", fmt.Sprintf("%02X090909", pack.Version))
}

func TestDataFromANewerReleaseIsLeftAlone(t *testing.T) {
	for name, plant := range map[string]func(embedded){
		"pack":   func(e embedded) { e.publish([]byte{pack.Version + 1}) },
		"tables": func(e embedded) { e.exec("INSERT INTO schema_history (migration) SELECT 999") },
	} {
		t.Run(name, func(t *testing.T) {
			e := newEmbedded(t)
			e.Expect("SELECT count() FROM events", "0")
			plant(e)
			if _, err := e.Reader(t.Context()); err == nil || !strings.Contains(err.Error(), "newer rallylog") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestEveryTableSyncs(t *testing.T) {
	newEmbedded(t).Expect(`SELECT count() > 20, countIf(NOT match(engine_full, 'fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1'))
		FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree'`, "1|0")
}

func TestAnImportMaySpanHundredsOfMonths(t *testing.T) {
	h := sample.New(1)
	for range 150 {
		h.After(31*24*time.Hour).Conduct("info", "[reconcile] emitted=0 checked=0")
	}
	newEmbedded(t).History(h).Expect("SELECT count() FROM timeline", "150")
}

// hugeResult is a tool result that no NATS message can hold.
func hugeResult(h *sample.History, size int) string {
	noise := make([]byte, size)
	_, _ = rand.Read(noise)
	image := base64.StdEncoding.EncodeToString(noise)
	h.Thread("huge").Add("marco", sample.Object{"type": "pi.tool_result", "message": sample.Object{"content": []sample.Object{{"type": "image", "data": image}}}})
	return strconv.Itoa(len(image))
}

func TestARoundTakesEveryPackThatWaits(t *testing.T) {
	const packs = 60
	e := newEmbedded(t).Expect("SELECT count() FROM events", "0")
	intake, err := e.Intake(t.Context(), pipeline.Patience)
	storetest.Must(t, err)
	defer intake.Close()
	storetest.Must(t, intake.Settle(t.Context()))
	for i := range packs {
		_, err := normalize.Read(strings.NewReader(testkit.FlyRecord(fmt.Sprint("line ", i), time.Now())), normalize.Input{}, intake)
		storetest.Must(t, errors.Join(err, intake.Flush(t.Context())))
	}
	storetest.Must(t, intake.Settle(t.Context()))
	e.Expect(fmt.Sprintf("SELECT count(), uniqExact(round) < %d FROM stored_events", packs/2), fmt.Sprint(packs, "|1"))
}

// An insert fills several tables, and a kill may come between any two.
func TestAnInsertThatReachedOnlySomeTablesIsMadeWhole(t *testing.T) {
	h, _ := sample.Generate(4, 30)
	clean := newEmbedded(t)
	clean.History(h)
	for _, fill := range []string{"fill_events", "fill_entries", "fill_chats", "fill_lines", "fill_mentions", "fill_charges"} {
		t.Run(fill, func(t *testing.T) {
			e := newEmbedded(t)
			e.Expect("SELECT count() FROM events", "0")
			e.exec("DETACH TABLE " + fill + " SYNC")
			e.History(h)
			e.exec("ATTACH TABLE " + fill)
			e.History(h)
			for _, view := range []string{"rallies", "gate_verdicts", "spend", "timeline"} {
				e.Expect("SELECT * FROM "+view, clean.In(t).Rows("SELECT * FROM "+view)...)
			}
		})
	}
}

func TestEveryMigrationCanBeRepeated(t *testing.T) {
	e := newEmbedded(t)
	h, played := sample.Generate(4, 10)
	e.History(h).Expect(totals, totalsOf(played))
	e.exec("TRUNCATE TABLE schema_history")
	e.Expect(totals, totalsOf(played)).Expect("SELECT max(migration) FROM schema_history", fmt.Sprint(clickhouse.Version()))
}
