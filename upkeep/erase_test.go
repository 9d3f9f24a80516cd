package upkeep_test

import (
	"strings"
	"testing"
	"time"

	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/normalize"
	"rallylog/upkeep"
)

// The ids and words that tests erase.
const (
	thread = "aaaaaaaa-0000-4000-8000-00000000000a"
	person = "bbbbbbbb-0000-4000-8000-00000000000b"
	house  = "cccccccc-0000-4000-8000-00000000000c"
	trace  = "dddddddd-0000-4000-8000-00000000000d"
	secret = "zebrafish"
)

// confide adds a rally with a word in every kind of record, linked in every way.
func confide(h *sample.History, t *sample.Thread, trace, word string) {
	h.After(time.Minute)
	h.Post().Log("[dispatch.gate] bot=marco verdict=yes why=" + word).Warn("by time " + word)
	t.After(20*time.Millisecond).Chat(person, "chat "+word).Signal("started", trace).After(time.Second)
	h.Invoke("GET", "/a").Log("[dispatch.turn] bot=marco trace_id=" + trace + " why=" + word).Throw("by trace " + word)
	h.Invoke("GET", "/api/threads/"+t.ID+"/entries").Log("by thread " + word)
	h.Conduct("error", "[run] thread_id="+t.ID+" why="+word)
	t.Tool("marco", "read_file", "result "+word, true).Reply("marco", "reply "+word)
	h.Charge(sample.InBoth, trace, "reply", 123_456)
	t.Signal("failed", trace, "error", "error "+word)
	h.After(time.Minute)
}

// crowd is a history of others, and a thread of house in which a person confides a secret.
func crowd() (*sample.History, *sample.Thread) {
	h, _ := sample.Generate(1, 30)
	t := h.Thread(thread)
	confide(h, t, trace, secret)
	h.Threads[0].Add("", sample.Object{"type": "signal.thread.child_finished", "childThreadId": thread})
	h.Play(h.Threads[1], sample.Mention, sample.InBoth)
	h.Tables = map[string][]sample.Object{
		"threads": {{"id": thread, "name": "name " + secret, "house_id": house}, {"id": h.Threads[0].ID, "name": "another"}},
		"houses":  {{"id": house, "name": "Wombat Inc"}},
		"agents":  {{"id": person, "name": "Grace Quokka", "kind": "human"}, {"id": "marco", "name": "marco", "kind": "bot"}},
	}
	return h, t
}

const (
	money        = "SELECT toDate(ts) AS day, source, model, count(), sum(cost_usd), sum(input_tokens) FROM charges GROUP BY ALL"
	otherRallies = "SELECT * FROM rallies WHERE thread_id != '" + thread + "'"
	otherFaults  = "SELECT ts, kind, rally_id FROM findings WHERE thread_id != '" + thread + "'"
)

func TestAnErasedThreadIsGoneForGood(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	h, private := crowd()
	s.History(h).History(largeChunk(thread, secret)).File("arbe-thread-"+thread+".json", `{"ts":1,"payload":{"type":"chat","text":"`+secret+`"}}`, normalize.Input{})
	s.exec("ALTER TABLE stored_events MATERIALIZE INDEX by_word SETTINGS mutations_sync = 2")
	s.exec("CREATE TABLE derived_later ENGINE = MergeTree ORDER BY thread_id AS SELECT thread_id, prompt FROM rallies")
	totals, rallies, faults := s.Rows(money), s.Rows(otherRallies), s.Rows(otherFaults)
	s.holds(thread, trace, secret)

	s.queue(h)
	s.erase(upkeep.Subjects{Threads: []string{thread}})
	s.lacks(thread, trace, secret)
	s.Expect(money, totals...).Expect("SELECT * FROM rallies", rallies...).Expect("SELECT ts, kind, rally_id FROM findings", faults...)
	after := viewsOf(s.Store)
	storetest.SameRows(t, "after an import of the same", viewsOf(s.History(h)), after)

	// Its later lines and charges come first, and only its stream shows whose they are.
	const laterTrace, laterSecret = "eeeeeeee-0000-4000-8000-00000000000e", "axolotl"
	confide(h, private, laterTrace, laterSecret)
	logs := *h
	logs.Threads = nil
	totals = s.History(&logs).Rows(money)
	s.holds(laterTrace, laterSecret)
	s.History(h).Expect(money, totals...).Expect("SELECT * FROM rallies", rallies...)
	storetest.SameRows(t, "what came later", inTables(s.Store, thread, laterTrace, laterSecret), nil)
}

func TestAnErasedAgentLeavesItsRalliesAsTheyWere(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	h, _ := crowd()
	h.Tables["agents"] = append(h.Tables["agents"], sample.Object{"id": "bot-7", "name": "Numbat", "kind": "bot"})
	h.Post().Log("[dispatch.gate] bot=numbat verdict=yes why=pangolin")
	h.Threads[2].Chat("ada", "hello").Signal("started", "t7").Reply("bot-7", "pangolin").Signal("completed", "t7")
	h.Charge(sample.InBoth, "t7", "reply", 5)
	s.History(h).File("posthog.json", `{"uuid":"p","event":"$ai_generation","timestamp":"2026-06-03T10:00:00Z","distinct_id":"`+person+
		`","properties":{"$ai_total_cost_usd":1,"$ai_input":"pangolin"}}`, normalize.Input{})
	s.tether(func(t *sample.Tether) {
		t.Start(sample.TetherTask{ID: "ses_gone", Goal: "pangolin"}).Write("a", "pangolin").Done("pangolin")
		t.Start(sample.TetherTask{ID: "ses_child", Parent: "ses_gone"}).Done("pangolin")
		t.Start(sample.TetherTask{ID: "ses_kept"}).Done("fine")
	})
	const figures = "SELECT rally_id, outcome, replies, gate_yes, cost_usd FROM rallies"
	gone := []string{person, "Quokka", "chat " + secret, "bot-7", "umbat", "pangolin", "ses_gone"}
	totals, rallies, faults := s.Rows(money), s.Rows(figures), s.Rows(otherFaults)
	s.holds(gone...)

	s.erase(upkeep.Subjects{Agents: []string{person, "bot-7", "ses_gone"}})
	s.lacks(gone...)
	s.History(h).Expect(money, totals...).Expect(figures, rallies...).Expect(otherFaults, faults...).
		Expect("SELECT session_id FROM tether_sessions", "ses_kept").
		Expect("SELECT message FROM events WHERE kind = 'pi.assistant' AND message LIKE 'reply %'", "reply "+secret)
	storetest.SameRows(t, "after an import of the same", inTables(s.Store, gone...), nil)
}

func TestAnErasedHouseTakesItsThreadsOnEveryShard(t *testing.T) {
	t.Parallel()
	url, _ := storetest.Shards(t)
	s := storetest.Open(t, pipeline.Options{DataDir: storetest.Dir(t), ClickHouseURL: url})
	h, _ := crowd()
	// Only a charge says whose this thread is.
	const unlisted, laterThread = "unlisted-thread", "later-thread"
	confide(h, h.Thread(unlisted), "t8", secret)
	s.History(h).File("usage.csv", "id,created_at,cost_usd,trace_id,house_id\nu,2026-06-03T10:00:00Z,2,t8,"+house+"\n", normalize.Input{})
	totals := s.Rows(money)
	rallies := s.Rows(otherRallies + " AND thread_id != '" + unlisted + "'")

	_, err := s.Erase(t.Context(), upkeep.Subjects{Houses: []string{house}})
	storetest.Must(t, err)
	gone := []string{house, "Wombat", thread, unlisted, laterThread, secret}
	storetest.SameRows(t, "the house", inTables(s, gone...), nil)
	s.Expect(money, totals...)

	confide(h, h.Thread(laterThread), "t9", secret)
	h.Tables["threads"] = append(h.Tables["threads"], sample.Object{"id": laterThread, "house_id": house})
	s.History(h).Expect("SELECT * FROM rallies", rallies...)
	storetest.SameRows(t, "its later thread", inTables(s, gone...), nil)
}

func TestAnErasureThatFailsHalfWayIsFinishedByTheNextCommand(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	h, _ := crowd()
	totals, rallies := s.History(h).Rows(money), s.Rows(otherRallies)
	s.exec("RENAME TABLE derived_spend TO away") // By the time that it is missed, the rest has been deleted.
	_, err := s.Erase(t.Context(), upkeep.Subjects{Threads: []string{thread}})
	if err == nil || !strings.Contains(err.Error(), "derived_spend") {
		t.Fatalf("got %v", err)
	}
	s.exec("RENAME TABLE away TO derived_spend")
	s.Expect(money, totals...).Expect("SELECT * FROM rallies", rallies...)
	storetest.SameRows(t, "the thread", inTables(s.History(h), thread, trace, secret), nil)
}
