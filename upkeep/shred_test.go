package upkeep_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"io"
	"sync"
	"testing"

	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
	"rallylog/normalize"
	"rallylog/upkeep"
)

// largeChunk is a history with one entry that no NATS message can hold, and which ends in word.
func largeChunk(thread, word string) *sample.History {
	noise := make([]byte, 7<<20)
	_, _ = rand.Read(noise)
	h := sample.New(2)
	h.Thread(thread).Add("marco", sample.Object{"type": "pi.chunk", "data": base64.StdEncoding.EncodeToString(noise) + word})
	return h
}

// holdUp returns once a publisher has set h aside in the object store. The message that would name it waits for finish.
func (s store) holdUp(h *sample.History) (finish func()) {
	dir, err := services.Open(s.path, io.Discard)
	storetest.Must(s.t, err)
	s.t.Cleanup(func() { dir.Close() })
	reached, reach := context.WithCancel(s.t.Context())
	released, release := context.WithCancel(s.t.Context())
	link := testkit.NewLinkTo(s.t, dir.Dialer(services.NATS), func() func(bool, []byte) bool {
		return func(fromClient bool, piece []byte) bool {
			if fromClient && bytes.Contains(piece, []byte("Rallylog-Object")) {
				reach()
				<-released.Done()
			}
			return true
		}
	})
	queue, err := storetest.Open(s.t, pipeline.Options{DataDir: s.path, NATSURL: "nats://" + dir.NATS + "@" + link.Address}).Queue(s.t.Context())
	storetest.Must(s.t, err)
	s.t.Cleanup(queue.Close)
	publisher := queue.NewPublisher(s.t.Context(), 0)
	var reading sync.WaitGroup
	reading.Go(func() {
		for name, content := range h.Files() {
			_, _ = normalize.Read(bytes.NewReader(content), normalize.Input{Name: name, Modified: storetest.LongAfter}, publisher)
		}
	})
	<-reached.Done()
	return func() {
		release()
		reading.Wait()
		storetest.Must(s.t, publisher.Flush(s.t.Context()))
	}
}

func TestErasingShredsALargePackThatWasNeverQueuedAndLosesNoneOnItsWay(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	h, _ := crowd()
	s.History(h)
	const bystander = "ffffffff-0000-4000-8000-00000000000f"
	s.holdUp(largeChunk(thread, "axolotl"))
	finish := s.holdUp(largeChunk(bystander, "wombat"))
	if len(s.inFiles("axolotl")) == 0 {
		t.Fatal("the pack that was set aside is in no file")
	}

	s.erase(upkeep.Subjects{Threads: []string{thread}})
	s.lacks(thread, "axolotl")
	finish()
	storetest.Must(t, s.Settle(t.Context()))
	s.Expect("SELECT count() FROM events WHERE thread_id = '"+bystander+"' AND position(raw, 'wombat') > 9000000", "1").Expect("SELECT count() FROM rejects", "0")
}
