package sample

import (
	"slices"
	"time"
)

const (
	// activeThreads is how many threads take turns, so that each rests for minutes between its rallies.
	activeThreads = 24
	rallyGap      = 6 * time.Second
	sweepInterval = 30 * time.Second
)

var (
	plotOdds = slices.Concat(slices.Repeat([]Plot{Mention}, 18), slices.Repeat([]Plot{Ambient}, 12), slices.Repeat([]Plot{GateRefuses}, 6),
		[]Plot{NoTargets, NoAPIKey, ProviderFails, ProviderFails, LosesTerminal, Stalls, Detached})
	sideOdds = append(slices.Repeat([]Sides{InBoth}, 30), InLedger, InPostHog, 0)
)

// Generate plays that many rallies of every plot, about 16 events each, and
// returns what the views must say of them.
func Generate(seed uint64, rallies int) (*History, []Expected) {
	h := New(seed)
	threads := make([]*Thread, activeThreads)
	expected := make([]Expected, rallies)
	for i := range expected {
		slot := &threads[i%activeThreads]
		if *slot == nil || h.random.IntN(20) == 0 {
			*slot = h.Thread(h.NewID())
		}
		plot, sides := pick(h, plotOdds), pick(h, sideOdds)
		if i == 0 || i == rallies-1 {
			plot, sides = Mention, InBoth // Both money sources cover the whole history.
		}
		expected[i] = h.After(rallyGap).Play(*slot, plot, sides)
	}
	h.Sweep(Start, h.Now)
	return h, expected
}

// Sweep adds the lines of a healthy conductor.
func (h *History) Sweep(since, until time.Time) {
	for at := since; at.Before(until); at = at.Add(sweepInterval) {
		h.Conductor = append(h.Conductor, Line{at, "info", "[reconcile] emitted=0 checked=0"})
	}
}
