package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"rallylog/derive"
	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
)

// scatterSink deals events out to several packs at random. Coverage goes in the last.
type scatterSink struct {
	packs  []packSink
	random *rand.Rand
}

func (s scatterSink) pick() *packSink                  { return &s.packs[s.random.IntN(len(s.packs))] }
func (s scatterSink) Event(e *normalize.Event) error   { return s.pick().Event(e) }
func (s scatterSink) Reject(r *normalize.Reject) error { return s.pick().Reject(r) }
func (s scatterSink) Span(span normalize.Span) error   { return s.packs[len(s.packs)-1].Span(span) }

func (s *packSink) sealed(t *testing.T) []byte {
	data, err := s.Seal(nil)
	storetest.Must(t, err)
	return data
}

func loadPack(t *testing.T, client *clickhouse.Client, round uint64, data []byte) {
	p, err := pack.Decode(data)
	storetest.Must(t, err)
	load := client.NewLoad(t.Context(), round)
	load.Add(p)
	storetest.Must(t, load.Finish())
}

func allowWrites(context.Context) error { return nil }

// settleHurried goes on as a loader does whose queue has emptied.
func settleHurried(ctx context.Context, r *derive.Refresher, mayWrite func(context.Context) error) (err error) {
	for r.Behind() && err == nil {
		if time.Sleep(10 * time.Millisecond); !r.Trailing() {
			err = r.Continue(ctx, mayWrite)
		}
	}
	return err
}

func TestHurriedRoundsComeToTheSameViewsAsOneImport(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			e := newEmbedded(t)
			e.Expect("SELECT count() FROM events", "0")
			h, _ := sample.Generate(seed, 60)
			sink := scatterSink{make([]packSink, 14), rand.New(rand.NewPCG(seed, 0))}
			read(t, h, sink)
			var queue [][]byte
			for i := range sink.packs {
				queue = append(queue, sink.packs[i].sealed(t))
			}

			client, crash := e.writer(), errors.New("crash")
			// Each loader gets further before it crashes, and only settled packs leave the queue.
			for attempt := 1; len(queue) > 0; attempt++ {
				var left atomic.Int64
				left.Store(int64(attempt*15 + sink.random.IntN(15)))
				mayWrite := func(context.Context) error {
					if left.Add(-1) < 0 {
						return crash
					}
					return nil
				}
				r, err := derive.Resume(t.Context(), client, zap.NewNop())
				storetest.Must(t, err)
				var rounds []uint64
				for i := 0; i < len(queue) && err == nil; i++ {
					rounds = append(rounds, r.Round())
					loadPack(t, client, r.Round(), queue[i])
					err = r.Hurry(t.Context(), 0, mayWrite)
				}
				if err == nil {
					err = settleHurried(t.Context(), r, mayWrite)
				}
				if r.Close(); err != nil && !errors.Is(err, crash) {
					t.Fatal(err)
				}
				for _, round := range rounds {
					if round <= r.Settled() {
						queue = queue[1:]
					}
				}
			}
			whole := storetest.New(t).History(h)
			for _, view := range []string{"rallies", "gate_verdicts", "spend", "charges", "coverage"} {
				e.Expect("SELECT * FROM "+view, whole.Rows("SELECT * FROM "+view)...)
			}
		})
	}
}

func TestAHurriedRallyDoesNotCallItsMissingChargesZero(t *testing.T) {
	e := newEmbedded(t)
	h, played := sample.Generate(5, 40)
	logs := *h
	logs.Threads = nil
	e.History(&logs)

	var sink packSink
	read(t, &sample.History{Threads: h.Threads}, &sink)
	client := e.writer()
	r, err := derive.Resume(t.Context(), client, zap.NewNop())
	storetest.Must(t, err)
	defer r.Close()
	round := r.Round()
	loadPack(t, client, round, sink.sealed(t))
	// The trailing lanes have a context of their own, which shows in its Done.
	release := make(chan struct{})
	holdTrailing := func(ctx context.Context) error {
		if ctx.Done() != t.Context().Done() {
			<-release
		}
		return nil
	}
	storetest.Must(t, r.Hurry(t.Context(), 0, holdTrailing))
	e.Expect("SELECT count(), count(cost_usd), count(gate_yes), count(gate_no) FROM rallies", fmt.Sprint(len(played), "|0|0|0"))
	if r.Settled() >= round {
		t.Error("the round was settled before its charges were derived")
	}
	close(release)
	storetest.Must(t, settleHurried(t.Context(), r, allowWrites))
	e.Expect(totals, totalsOf(played))
}

func TestALoaderWhoseTrailingLaneFailsKeepsThePacksAndGivesUp(t *testing.T) {
	e := newEmbedded(t)
	e.Expect("SELECT count() FROM events", "0")
	e.exec("DETACH TABLE derived_repeats SYNC")
	intake, err := e.Intake(t.Context(), time.Second)
	storetest.Must(t, err)
	_, err = normalize.Read(strings.NewReader(testkit.FlyRecord("a line", time.Now())), normalize.Input{}, intake)
	storetest.Must(t, err)
	if err := intake.Settle(t.Context()); err == nil || !strings.Contains(err.Error(), "derived_repeats") {
		t.Errorf("got %v", err)
	}
	if backlog, err := intake.Bus.Backlog(t.Context()); err != nil || backlog.Packs == 0 {
		t.Errorf("%d packs are queued: %v", backlog.Packs, err)
	}
	intake.Close()
	e.exec("ATTACH TABLE derived_repeats")
	storetest.Must(t, e.Settle(t.Context()))
	e.Expect("SELECT message FROM timeline", "a line")
}
