package sample

import (
	"maps"
	"math"
	"slices"
	"time"
)

// DemoThread is the demo's thread whose last rally lost its terminal signal.
const DemoThread = "7e1ea5ed-4c1a-4b6e-a9d2-5f0c3b8e7a41"

const (
	demoLength = 32 * time.Hour
	demoGap    = 2 * time.Minute
)

var (
	calmPlots   = slices.Concat(slices.Repeat([]Plot{Mention, Mention, Mention, Ambient, Ambient, GateRefuses}, 6), []Plot{NoTargets, Detached})
	threadNames = []string{"Deploys", "On call", "Flaky tests", "Database", "Support inbox", "Roadmap", "Docs", "Billing job"}
	houses      = []Object{{"id": "house-1", "name": "Platform"}, {"id": "house-2", "name": "Product"}}
)

// window is a stretch of the demo, as times since Start.
type window struct{ since, until time.Duration }

func (w window) holds(at time.Time) bool { return at.Sub(Start) >= w.since && at.Sub(Start) < w.until }

var (
	ledgerDown  = window{25 * time.Hour, 25*time.Hour + 40*time.Minute}
	outOfCredit = window{27*time.Hour + 10*time.Minute, 27*time.Hour + 24*time.Minute}
	frozen      = window{28*time.Hour + 30*time.Minute, 28*time.Hour + 34*time.Minute}
	tailExpired = window{30 * time.Hour, 30*time.Hour + 45*time.Minute}
	runWaiting  = window{29*time.Hour + 5*time.Minute + 30*time.Second, demoLength}
)

// Demo is the history that `rallylog demo` imports: a calm day, and then one with several incidents.
func Demo() *History {
	h := New(1)
	h.Tables = map[string][]Object{"houses": houses, "sandboxes": {{"id": "box-1", "environment_id": "staging-old", "status": "running"}}}
	for _, bot := range Bots {
		h.Tables["agents"] = append(h.Tables["agents"], Object{"id": bot, "name": bot, "kind": "bot"})
	}
	var threads []*Thread
	for _, name := range threadNames {
		threads = append(threads, h.listedThread(h.NewID(), name, nil))
	}
	for i := 0; h.Now.Sub(Start) < demoLength; i++ {
		plot, sides := pick(h, calmPlots), InBoth
		if h.Now = Start.Add(time.Duration(i) * demoGap); i == 0 || h.Now.Sub(Start) >= demoLength {
			plot = Mention // Both money sources cover the whole history.
		} else if outOfCredit.holds(h.Now) {
			plot = ProviderFails
		} else if ledgerDown.holds(h.Now) {
			sides = InPostHog
		} else if hoursFromNoon := math.Abs(float64(h.Now.Hour() - 12)); h.random.Float64() < hoursFromNoon/13 {
			continue
		}
		h.Play(threads[i%len(threads)], plot, sides)
	}
	h.Captured = h.Now.Add(5 * time.Minute)

	h.at(26*time.Hour + time.Minute).playLoop(h.listedThread(h.NewID(), "Naming things", nil))
	h.at(runWaiting.since - 40*time.Second).playCutShort(h.listedThread(DemoThread, "Release checklist", nil))
	h.at(31*time.Hour + time.Minute).playStaleSandbox(h.listedThread(h.NewID(), "Staging", Object{"environment_id": "staging", "sandbox_id": "box-1"}))
	h.playConductor()
	h.Invocations = slices.DeleteFunc(h.Invocations, func(i *Invocation) bool { return tailExpired.holds(i.Start) })
	h.TailRestarted = Start.Add(tailExpired.until)
	h.Tether = playTetherDemo
	return h
}

func (h *History) at(d time.Duration) *History {
	h.Now = Start.Add(d)
	return h
}

// listedThread adds a thread, and its row in the threads table.
func (h *History) listedThread(id, name string, columns Object) *Thread {
	row := Object{"id": id, "name": name, "house_id": houses[len(h.Threads)%len(houses)]["id"], "status": "idle"}
	maps.Copy(row, columns)
	h.Tables["threads"] = append(h.Tables["threads"], row)
	return h.Thread(id)
}

// open starts a rally whose log lines name their trace.
func (h *History) open(thread *Thread, prompt string) *rally {
	r := &rally{History: h, thread: thread, invocation: h.Post(), trace: h.NewID(), sides: InBoth}
	r.ids = "trace=" + r.trace
	r.wait(20, 150).Chat("on-call", prompt)
	r.signal("started")
	return r
}

// playLoop has two bots answer one another up to the depth cap.
func (h *History) playLoop(thread *Thread) {
	r := h.open(thread, "What should we call the new queue?")
	for depth := range 8 {
		r.gate(Bots[depth%2], "yes")
		r.answer(Bots[depth%2], 0, []string{"I would call it intake. What do you think?", "Inbox is plainer. Would you agree?"}[depth%2])
	}
	r.signal("completed")
}

// playCutShort outlasts the time that Cloudflare gives to waitUntil.
func (h *History) playCutShort(thread *Thread) {
	r := h.open(thread, "Run the release checklist for 2.4")
	r.gate("polo", "no")
	r.gate("marco", "yes")
	r.call(11200*time.Millisecond, "marco", "run_command", "412 tests passed in 11.2s", false)
	r.call(12600*time.Millisecond, "marco", "run_command", "migration 0042 applied to staging", false)
	r.answer("marco", 2, "Tests pass and the migration is on staging. 2.4 is ready to tag.")
	r.Now = r.invocation.Start.Add(30 * time.Second)
	r.invocation.Warn("waitUntil() tasks did not complete within the allowed time after invocation end and have been cancelled.")
}

// playStaleSandbox sends commands to a sandbox of the thread's old environment.
func (h *History) playStaleSandbox(thread *Thread) {
	r := h.open(thread, "@triage is the staging database back?")
	for range 3 {
		r.call(time.Second, "triage", "run_command", "psql: could not translate host name \"db.staging-old\"", true)
	}
	r.answer("triage", 3, "I cannot reach the database from this sandbox.")
	r.signal("completed")
}

func (h *History) playConductor() {
	for h.at(0); h.Now.Sub(Start) < demoLength; h.After(sweepInterval) {
		if h.Now.Sub(Start) == frozen.until {
			h.Conduct("warn", "[loop] event loop frozen for ~240s")
		}
		if runWaiting.holds(h.Now) {
			h.Conduct("info", "[reconcile] emitted=0 checked=1")
		} else if !frozen.holds(h.Now) {
			h.Conduct("info", "[reconcile] emitted=0 checked=0")
		}
	}
}
