package sample

import (
	"bufio"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// EventsPerDay is the pace of a busy history, whatever its size.
	EventsPerDay = 200_000

	day = 24 * time.Hour
	// busyThreads take turns, so that each rests for minutes between its rallies.
	busyThreads = 96
	// weeklongThreads of those last for a week. The others last for about 20 rallies.
	weeklongThreads = 8
)

// BusySources name the files of each day of a busy history, as SOURCE.jsonl.
var BusySources = []string{"stream", "wrangler", "conductor", "ledger", "posthog"}

// Day is what one day's folder of a busy history holds, and what the views must say of it.
type Day struct {
	Date string
	// Sizes are by source.
	Sizes    map[string]Size
	Outcomes map[string]int
	Micros   int64
	// Rally, with its Thread and Trace, is one from the middle of the day that used a tool.
	Rally, Thread, Trace string
}

// Size counts records. A worker's invocation is one line, and an event more for each thing that it logged.
type Size struct{ Events, Lines, Bytes int64 }

// Add counts other too.
func (s *Size) Add(other Size) {
	*s = Size{s.Events + other.Events, s.Lines + other.Lines, s.Bytes + other.Bytes}
}

// Total is the size of those sources over days.
func Total(days []Day, sources ...string) (total Size) {
	for _, d := range days {
		for _, source := range sources {
			total.Add(d.Sizes[source])
		}
	}
	return total
}

// WriteBusy writes a history of about that many events, with records as long and as varied as real ones,
// as a folder of JSON lines for each day. It holds one rally in memory at a time.
func WriteBusy(dir string, seed uint64, events int) ([]Day, error) {
	days := make([]Day, (events+EventsPerDay-1)/EventsPerDay)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range days {
		group.Go(func() (err error) {
			days[i], err = writeBusyDay(dir, seed, i, min(EventsPerDay, events-i*EventsPerDay))
			return err
		})
	}
	return days, group.Wait()
}

// busyDay is one being written.
type busyDay struct {
	Day
	*History
	*detailer
	midnight time.Time
	files    map[string]*bufio.Writer
	events   int
}

func writeBusyDay(dir string, seed uint64, number, events int) (_ Day, err error) {
	midnight := Start.Truncate(day).AddDate(0, 0, number)
	b := busyDay{Date: midnight.Format(time.DateOnly), Sizes: map[string]Size{}, Outcomes: map[string]int{},
		History: &History{random: rand.New(rand.NewPCG(seed, uint64(1+number)))}, detailer: newDetailer(seed),
		midnight: midnight, files: map[string]*bufio.Writer{}}
	b.Rand = b.random // The clients are the same every day, but not what they say.
	if err := os.MkdirAll(filepath.Join(dir, b.Date), 0o700); err != nil {
		return Day{}, err
	}
	for _, source := range BusySources {
		file, failure := os.Create(filepath.Join(dir, b.Date, source+".jsonl"))
		if failure != nil {
			return Day{}, failure
		}
		b.files[source] = bufio.NewWriterSize(file, 1<<20)
		captured := midnight.Add(day + time.Hour)
		defer func() {
			err = errors.Join(err, b.files[source].Flush(), file.Close(), os.Chtimes(file.Name(), captured, captured))
		}()
	}
	b.play(New(seed<<16+uint64(number/7)), events)
	return b.Day, nil
}

// play takes the ids of the weeklong threads from week.
func (b *busyDay) play(week *History, events int) {
	var threads [busyThreads]struct {
		id, model string
		client    *client
	}
	swept := b.midnight
	for i, last := 0, false; !last; i++ {
		last = b.events >= events
		slot := &threads[i%busyThreads]
		if weeklong := i%busyThreads < weeklongThreads; slot.id == "" || !weeklong && b.IntN(20) == 0 {
			ids := b.History
			if weeklong {
				ids = week
			}
			slot.id, slot.model, slot.client = ids.NewID(), pick(ids, replyModels), &b.clients[b.rank(clients)]
		}
		plot, sides := pick(b.History, plotOdds), pick(b.History, sideOdds)
		if i == 0 || last {
			plot, sides = Mention, InBoth // Both money sources cover the whole day.
		}
		// Noon is three times as busy as midnight.
		share := float64(b.events) / EventsPerDay
		share += math.Sin(2*math.Pi*share) / (4 * math.Pi)
		b.Now = b.midnight.Add(time.Duration(share*float64(day-2*time.Minute)) + randomDuration(b.random, time.Second))
		b.Sweep(swept, b.Now)
		swept = swept.Add(time.Duration(len(b.Conductor)) * sweepInterval)

		thread := &Thread{ID: slot.id, history: b.History}
		rally := b.Play(thread, plot, sides)
		b.Outcomes[rally.Outcome]++
		b.Micros += rally.Micros
		if b.events < events/2 && rally.ToolCalls > 0 && sides == InBoth {
			b.Rally, b.Day.Thread, b.Trace = rally.ID, rally.Thread, b.Ledger[0].Trace
		}
		b.drain(thread, slot.client, slot.model)
	}
}

// drain writes and forgets what has been played.
func (b *busyDay) drain(thread *Thread, from *client, model string) {
	for _, e := range thread.Entries {
		b.entry(&e, from, model)
		record := Object{"id": e.ID, "ts": e.Time, "threadId": thread.ID, "payload": e.Payload}
		if e.Author != "" {
			record["authorId"] = e.Author
		}
		b.record("stream", record, 1)
	}
	for _, invocation := range b.Invocations {
		b.record("wrangler", b.tailItem(invocation, from), 1+len(invocation.Logs)+len(invocation.Exceptions))
	}
	for _, line := range b.Conductor {
		b.record("conductor", line.FlyRecord(), 1)
	}
	for _, charge := range b.Ledger {
		b.record("ledger", ledgerRow(price(charge, model), thread.ID, from), 1)
	}
	for _, charge := range b.PostHog {
		b.record("posthog", b.generation(price(charge, model), from), 1)
	}
	b.Invocations, b.Conductor, b.Ledger, b.PostHog = nil, nil, nil, nil
}

func (b *busyDay) record(source string, record Object, events int) {
	file, size := b.files[source], b.Sizes[source]
	written, _ := file.Write(append(appendJSON(file.AvailableBuffer(), record), '\n')) // Flush reports a failure.
	size.Add(Size{int64(events), 1, int64(written)})
	b.Sizes[source], b.events = size, b.events+events
}

func randomDuration(random *rand.Rand, below time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(below))).Truncate(time.Millisecond)
}
