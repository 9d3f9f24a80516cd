package faults

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

const (
	slicesPerSource = 12
	slicesPerThread = 3
	tetherFile      = "tether.db"
	// feedTime is how long each share of the data takes to come.
	feedTime = 1200 * time.Millisecond
)

// piece is some data as it arrives: pushed if it has no file, and else added to that file.
type piece struct {
	file string
	data []byte
}

// cutHistory returns the demo's history in pieces. Growing files are cut anywhere, also inside a record.
func cutHistory(t *testing.T) (pieces []piece) {
	h := sample.Demo()
	for _, thread := range h.Threads {
		for i, entries := range slices.Collect(slices.Chunk(thread.Entries, len(thread.Entries)/slicesPerThread+1)) {
			pieces = append(pieces, piece{fmt.Sprintf("%d/arbe-thread-%s.json", i, thread.ID), sample.JSON(entries)})
		}
	}
	// No message of a NATS with default settings can hold this one.
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	large := sample.New(2).Thread("large").Tool("marco", "screenshot", base64.StdEncoding.EncodeToString(noise), false)
	pieces = append(pieces, piece{"0/arbe-thread-large.json", sample.JSON(large.Entries)})
	for lines := range slices.Chunk(h.Conductor, len(h.Conductor)/slicesPerSource+1) {
		var body []byte
		for _, line := range lines {
			body = append(body, sample.JSON(line.FlyRecord())...)
		}
		pieces = append(pieces, piece{data: body})
	}
	h.Threads, h.Conductor = nil, nil
	h.Tables = nil // A table cannot replay: each reading is a new sight of it.
	files := h.Files()
	files["posthog.jsonl"] = bytes.Replace(files["posthog.jsonl"], []byte("\n"), []byte("\n{\"uuid\": not JSON}\n"), 1)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for data := range slices.Chunk(files[name], len(files[name])/slicesPerSource+1) {
			pieces = append(pieces, piece{"growing/" + name, data})
		}
	}
	store := filepath.Join(t.TempDir(), tetherFile)
	storetest.Must(t, sample.WriteTether(store, sample.TetherNew, h.Tether))
	data, err := os.ReadFile(store)
	storetest.Must(t, err)
	return append(pieces, piece{tetherFile, data})
}

// shuffled keeps the order of each file's own pieces.
func shuffled(pieces []piece, random *rand.Rand) []piece {
	byFile := map[string][]piece{}
	for _, p := range pieces {
		byFile[p.file] = append(byFile[p.file], p)
	}
	mixed := make([]piece, len(pieces))
	for i, j := range random.Perm(len(pieces)) {
		file := pieces[j].file
		mixed[i], byFile[file] = byFile[file][0], byFile[file][1:]
	}
	return mixed
}

// feeder plays the sources: files in a folder, and a sender that tries until it is answered 200.
type feeder struct {
	t      *testing.T
	folder string
	// shares are the pieces still to come, as one share for each fault.
	shares  [][]piece
	feeding sync.WaitGroup
	// anyPush may be delivered at will, since it counts once.
	anyPush piece

	mu sync.Mutex
	// endpoints are tried in turn.
	endpoints    []string
	unsent, sent [][]byte
}

func newFeeder(t *testing.T, pieces []piece, shares int) *feeder {
	f := &feeder{t: t, folder: t.TempDir(), shares: slices.Collect(slices.Chunk(pieces, len(pieces)/shares+1))}
	f.anyPush = pieces[slices.IndexFunc(pieces, func(p piece) bool { return p.file == "" })]
	// Its collector would back off for long while it is missing.
	storetest.Must(t, f.deliver(pieces[slices.IndexFunc(pieces, func(p piece) bool { return p.file == tetherFile })]))
	var sender sync.WaitGroup
	sender.Go(func() {
		for t.Context().Err() == nil {
			if !f.sendOne() {
				time.Sleep(100 * time.Millisecond)
			}
		}
	})
	t.Cleanup(func() { f.feeding.Wait(); sender.Wait() })
	return f
}

// config has a run follow the feeder's sources, and take its pushes on an address of its own.
func (f *feeder) config(push string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endpoints = append(f.endpoints, push)
	return fmt.Sprintf("[push]\nlisten = %q\n[[files]]\npaths = [%q]\n[tether]\npaths = [%q]\n",
		push, filepath.Join(f.folder, "*", "*"), filepath.Join(f.folder, tetherFile))
}

// feed starts the next share, once the last has come.
func (f *feeder) feed() {
	f.feeding.Wait()
	share := f.shares[0]
	f.shares = f.shares[1:]
	f.feeding.Go(func() {
		for _, p := range share {
			if err := f.deliver(p); err != nil {
				f.t.Error(err)
			}
			time.Sleep(feedTime / time.Duration(len(share)))
		}
	})
}

func (f *feeder) deliver(p piece) error {
	if p.file == "" {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.unsent = append(f.unsent, p.data)
		return nil
	}
	path := filepath.Join(f.folder, p.file)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// A file that comes whole has a fixed time, since that says until when its thread is complete.
	target := filepath.Join(f.folder, "draft")
	if strings.HasPrefix(p.file, "growing/") {
		target = path
	}
	file, err := os.OpenFile(target, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(p.data); err != nil || target == path {
		return err
	}
	if err := os.Chtimes(target, storetest.LongAfter, storetest.LongAfter); err != nil {
		return err
	}
	return os.Rename(target, path)
}

func (f *feeder) sendOne() bool {
	f.mu.Lock()
	if len(f.unsent) == 0 || len(f.endpoints) == 0 {
		f.mu.Unlock()
		return false
	}
	body, endpoint := f.unsent[0], f.endpoints[0]
	f.endpoints = append(f.endpoints[1:], endpoint)
	f.mu.Unlock()
	if testkit.Push(endpoint, body) != http.StatusOK {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unsent, f.sent = f.unsent[1:], append(f.sent, body)
	return true
}

// sendAgain repeats every push that was accepted.
func (f *feeder) sendAgain() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unsent, f.sent = append(f.unsent, f.sent...), nil
}

func (f *feeder) allSent() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.unsent) == 0
}
