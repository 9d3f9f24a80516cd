package queries_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/normalize"
	"rallylog/queries"
)

// scene is a history into which faults are planted, each beside a near miss.
type scene struct {
	*sample.History
	// tables are rows of arbe's tables, as a collector saw them come.
	tables []observation
	spans  []normalize.Span
}

type observation struct {
	table string
	at    time.Time
	row   sample.Object
}

func (s *scene) at(d time.Duration) *scene {
	s.Now = sample.Start.Add(d)
	return s
}

func (s *scene) see(table string, row sample.Object) {
	s.tables = append(s.tables, observation{table, s.Now, row})
}

func (s *scene) cover(source normalize.Source, since, until time.Duration) {
	s.spans = append(s.spans, normalize.Span{Source: source, How: "live", Since: sample.Start.Add(since).UnixMilli(), Until: sample.Start.Add(until).UnixMilli()})
}

// begin opens a rally in a thread of its own, with a trace of the same name.
func (s *scene) begin(id string) *sample.Thread {
	return s.at(0).Thread(id).Chat("ann", "hi").Signal("started", id)
}

func (s *scene) load(store *storetest.Store) {
	store.History(s.History).Feed(func(sink normalize.Sink) error {
		for _, seen := range s.tables {
			input := normalize.Input{Name: seen.table, Source: normalize.Postgres, Modified: seen.at}
			if _, err := normalize.Read(strings.NewReader(string(sample.JSON(seen.row))), input, sink); err != nil {
				return err
			}
		}
		for _, span := range s.spans {
			if err := sink.Span(span); err != nil {
				return err
			}
		}
		return nil
	})
}

// A finding is its kind, its thread, and the seconds from the start to its ts and ended_at.
const findingRows = `WITH toDateTime64('2026-06-03 09:00:00', 3, 'UTC') AS start
	SELECT kind, thread_id, dateDiff('second', start, ts), dateDiff('second', start, ended_at), summary,
		advice != '' AND (kind = 'coverage_gap' OR (notEmpty(evidence) AND hasAll((SELECT groupArray(event_id) FROM events), evidence)))
	FROM findings`

var plantings = []struct {
	name  string
	plant func(*scene)
	// want is every finding, each with the start of its summary.
	want []string
}{
	{"a healthy history", func(s *scene) {
		thread := s.Thread("t")
		for i := range 40 {
			s.After(2*minute).Play(thread, []sample.Plot{sample.Mention, sample.Ambient, sample.GateRefuses, sample.NoTargets, sample.Detached}[i%5], sample.InBoth)
		}
		s.Sweep(sample.Start, s.Now)
	}, nil},

	{"failures", func(s *scene) {
		for id, reason := range map[string]string{"billing": "402 credit balance is too low", "quota": "429 Too Many Requests", "auth": "401 No auth credentials", "other": "socket 14029 closed"} {
			s.begin(id).Signal("failed", id, "error", reason)
		}
		s.begin("recovered").Assistant("marco", "error", 1).Reply("marco", "x").Signal("completed", "recovered")
		s.Thread("orphan").Chunk("x").Add("", sample.Object{"type": "signal.thread.pi_session_orphaned"})
		s.Thread("run").Chunk("x").Reply("scribe", "x").Status("completed")
	}, []string{
		"dispatch_failed|billing|0|NULL|The dispatch failed (billing): 402", "dispatch_failed|quota|0|NULL|The dispatch failed (quota)",
		"dispatch_failed|auth|0|NULL|The dispatch failed (auth)", "dispatch_failed|other|0|NULL|The dispatch failed (other)",
		"run_orphaned|orphan|0|NULL|"}},

	{"skips", func(s *scene) {
		skip := func(id, author, reason string) {
			s.Thread(id).Chat(author, "hi").Signal("skipped", id, "reason", reason)
		}
		skip("no_key", "ann", "no_api_key")
		s.begin("one_key").Reply("marco", "x").Signal("skipped", "one_key", "reason", "no_api_key").Signal("completed", "one_key")
		skip("no_bots", "ann", "no_targets")
		skip("person", "ann", "debounced")
		skip("replier", "marco", "debounced")
		skip("listed_bot", "polo", "debounced")
		s.see("agents", sample.Object{"id": "polo", "name": "Polo", "kind": "bot"})
		s.begin("odd").Reply("eve", "x").Signal("completed", "odd")
		skip("listed_person", "eve", "debounced")
		s.see("agents", sample.Object{"id": "eve", "name": "Eve", "kind": "human"})
	}, []string{"no_api_key|no_key|0|NULL|No bot", "no_api_key|one_key|0|NULL|One bot", "debounced_human|person|0|NULL|", "debounced_human|listed_person|0|NULL|"}},

	{"silences", func(s *scene) {
		s.begin("lost").After(second).Reply("marco", "x")
		s.begin("late").After(second).Reply("marco", "x").After(5*minute).Signal("completed", "late")
		s.begin("in_time").Reply("marco", "x").After(59*second).Signal("completed", "in_time")
		s.begin("stuck")
		s.begin("slow").After(90*second).Reply("marco", "x").Signal("completed", "slow")
		s.begin("thinking").After(89*second).Reply("marco", "x").Signal("completed", "thinking")
		s.begin("tidied").Reply("marco", "x").Signal("completed", "tidied").After(5*minute).Add("", sample.Object{"type": "pi.compaction"})
	}, []string{"lost_terminal|lost|1|NULL|A bot replied, but the dispatch's terminal signal never came",
		"lost_terminal|late|1|301|A bot replied, but the dispatch's terminal signal came 5 minutes late", "stalled|stuck|0|NULL|", "stalled|slow|0|90|"}},

	{"loops", func(s *scene) {
		for id, bots := range map[string]string{"capped": "abababab", "deep": "abababa", "wide": "abcdefgh"} {
			thread := s.begin(id)
			for _, bot := range bots {
				thread.Reply(string(bot), "x")
			}
			thread.Signal("completed", id)
		}
		for id, results := range map[string]string{"failing": "+---+", "still": "---", "flaky": "--+--"} {
			thread := s.begin(id)
			for _, result := range results {
				thread.After(second).Tool("a", "grep", "no such file", result == '-').Tool("a", "ls", "", false)
			}
			thread.Reply("a", "x").Signal("completed", id)
		}
	}, []string{"depth_cap|capped|0|NULL|", "tool_failing|failing|2|5|grep failed 3 times in a row: no such file", "tool_failing|still|1|NULL|"}},

	{"mentions with no table", func(s *scene) {
		s.Thread("ignored").Chat("ann", "@Marco are you there?").Signal("skipped", "t1", "reason", "no_targets")
		s.Thread("address").Chat("ann", "write to ann@marco.example about @types/node").Signal("skipped", "t2", "reason", "filtered")
		s.Thread("answered").Chat("ann", "@marco hi").Signal("started", "t3").Reply("m", "x").Signal("completed", "t3")
	}, []string{"mention_unanswered|ignored|0|NULL|No reply from @marco"}},

	{"mentions with the table", func(s *scene) {
		s.see("agents", sample.Object{"id": "m", "name": "Marco", "kind": "bot"})
		s.see("agents", sample.Object{"id": "p", "name": "Polo", "kind": "bot"})
		s.see("agents", sample.Object{"id": "b", "name": "Bob", "kind": "human"})
		s.Thread("one_of_two").Chat("ann", "@marco and @polo, hi").Signal("started", "t1").Reply("m", "x").Signal("completed", "t1")
		s.Thread("to_a_person").Chat("ann", "@bob hi").Signal("skipped", "t2", "reason", "filtered")
	}, []string{"mention_unanswered|one_of_two|0|NULL|No reply from @polo (ok)"}},

	{"threads", func(s *scene) {
		s.cover(normalize.Postgres, 0, 60*minute)
		thread := func(at time.Duration, id, status, environment, sandbox string) {
			s.at(at).see("threads", sample.Object{"id": id, "status": status, "environment_id": environment, "sandbox_id": sandbox, "updated": at})
		}
		for _, id := range []string{"stuck", "repaired", "prompt"} {
			s.begin(id).After(10*second).Reply("marco", "x").Signal("completed", id)
			thread(0, id, "running", "", "")
		}
		thread(5*minute, "stuck", "running", "", "")
		thread(10*minute, "repaired", "idle", "", "")
		thread(40*second, "prompt", "idle", "", "")
		s.at(0).see("sandboxes", sample.Object{"id": "box", "environment_id": "old"})
		thread(0, "moved", "idle", "old", "box")
		thread(minute, "moved", "idle", "new", "box")
		thread(2*minute, "moved", "open", "new", "box")
		thread(3*minute, "moved", "open", "new", "")
		thread(0, "stayed", "idle", "old", "box")
	}, []string{"thread_stuck_running|stuck|10|NULL|", "thread_stuck_running|repaired|10|600|", "stale_sandbox_pointer|moved|60|180|"}},

	{"writes", func(s *scene) {
		thread := s.Thread("t")
		for i := range 4 {
			s.at(time.Duration(i) * minute).Post()
			answered(thread, fmt.Sprint(i), fmt.Sprint(i))
		}
		s.at(10 * minute).Post()
		s.at(70 * minute).Post().Log("[usage] thread=t")
		s.at(71 * minute).Post().Log("[usage] thread=t").Status = 403
		s.at(72 * minute).Post().Log("[usage] thread=uncollected")
		s.at(73 * minute).Post().Log("[usage] thread=t")
		thread.After(second).Add("", sample.Object{"type": "signal.house.renamed"})
		s.at(74 * minute).Post()
	}, []string{"write_lost||600|NULL|", "write_lost|t|4200|NULL|"}},

	{"money", func(s *scene) {
		for i, sides := range map[string]sample.Sides{"both": sample.InBoth, "only_ledger": sample.InLedger, "only_posthog": sample.InPostHog, "neither": 0, "apart": sample.InBoth} {
			answered(s.at(0).Thread(i), i, i)
			s.Charge(sides, i, "reply", 1000)
		}
		s.Charge(sample.InLedger, "apart", "reply", 11)
		s.Charge(sample.InLedger, "both", "reply", 10)
		answered(s.at(-minute).Thread("uncovered"), "r", "uncovered")
		s.cover(normalize.Ledger, 0, minute)
		s.cover(normalize.PostHog, 0, minute)
	}, []string{"posthog_missing|only_ledger|0|NULL|The ledger has $0.001", "ledger_missing|only_posthog|0|NULL|", "unmetered|neither|0|NULL|", "spend_mismatch|apart|0|NULL|"}},

	{"the ledger stops", func(s *scene) {
		for i, recorded := range "+-----+----+" {
			answered(s.at(time.Duration(i)*2*minute).Thread(fmt.Sprint(i)), "r", fmt.Sprint(i))
			if recorded == '+' {
				s.Charge(sample.InLedger, fmt.Sprint(i), "reply", 1000)
			}
		}
	}, []string{"ledger_stopped||120|720|The ledger recorded nothing for 5 traces"}},

	{"the ledger never resumes", func(s *scene) {
		s.cover(normalize.Ledger, 0, 20*minute)
		for i := range 7 {
			answered(s.at(time.Duration(i)*2*minute).Thread(fmt.Sprint(i)), "r", fmt.Sprint(i))
			if i == 0 {
				s.Charge(sample.InLedger, "0", "reply", 1000)
			}
		}
	}, []string{"ledger_stopped||120|NULL|The ledger recorded nothing for 6 traces"}},

	{"spend jumps after a rest", func(s *scene) {
		thread := s.Thread("t")
		for i, cents := range []int64{20, 20, 20, 100} {
			answered(thread.After(sample.Start.AddDate(0, 0, 3*i).Sub(s.Now)), fmt.Sprint(i), fmt.Sprint(i))
			s.Charge(sample.InBoth, fmt.Sprint(i), "reply", cents*10_000)
		}
		s.see("threads", sample.Object{"id": "t", "house_id": "h1"})
	}, []string{"spend_jump|t|777601|781200|The thread spent $1", "spend_jump||777601|781200|The house h1"}},

	// Each hour has a thread of its own and costs a cent less, so the median tells which hours were read.
	{"a house's spend jumps after a weekend", func(s *scene) {
		for i := range 31 {
			id, at, cents := fmt.Sprint("t", i), sample.Start.Add(time.Duration(i/10*24+i%10)*time.Hour), int64(40-i)
			if i == 30 {
				at, cents = sample.Start.AddDate(0, 0, 5), 200
			}
			answered(s.Thread(id).After(at.Sub(s.Now)), id, id)
			s.Charge(sample.InBoth, id, "reply", cents*10_000)
			s.see("threads", sample.Object{"id": id, "house_id": "h1"})
		}
	}, []string{"spend_jump||432001|435600|The house h1 spent $2 in an hour, against its usual $0.22"}},

	{"spend jumps", func(s *scene) {
		for id, hours := range map[string][]int64{"jump": {20, 20, 20, 100}, "rise": {20, 20, 20, 99}, "pennies": {1, 1, 1, 40}, "young": {20, 20, 900}} {
			thread := s.Thread(id)
			for hour, cents := range hours {
				answered(thread.After(sample.Start.Add(time.Duration(hour)*time.Hour).Sub(s.Now)), fmt.Sprint(hour), fmt.Sprint(id, hour))
				s.Charge(sample.InBoth, fmt.Sprint(id, hour), "reply", cents*10_000)
			}
		}
		s.see("threads", sample.Object{"id": "jump", "house_id": "h1"})
	}, []string{"spend_jump|jump|10801|14400|The thread spent $1 in an hour, against its usual $0.2", "spend_jump||10801|14400|The house h1"}},

	{"a wrong trace field", func(s *scene) {
		thread := s.Thread("t")
		for i := range 12 {
			answered(thread.After(minute), fmt.Sprint(i), fmt.Sprint("trace", i))
			s.Charge(sample.InPostHog, fmt.Sprint("trace", i), "reply", 1000)
			s.Charge(sample.InLedger, fmt.Sprint("request", i), "reply", 1000)
		}
	}, []string{"field_mapping||60|NULL|Almost no trace matches between the ledger and PostHog, or the streams and the ledger"}},

	{"a wrong trace field for days", func(s *scene) {
		for i := range 30 {
			s.at(time.Duration(i/10)*24*time.Hour + time.Duration(i%10)*minute)
			s.Charge(sample.InPostHog, fmt.Sprint("trace", i), "reply", 1000)
			s.Charge(sample.InLedger, fmt.Sprint(map[bool]string{true: "request", false: "trace"}[i < 20], i), "reply", 1000)
		}
	}, []string{"field_mapping||0|86940|Almost no trace matches between the ledger and PostHog"}},

	{"the conductor's log", func(s *scene) {
		s.at(10*minute).Conduct("warn", "[loop] event loop frozen for ~240s")
		s.After(second).Conduct("info", "[loop] started")
		s.at(20*minute).Conduct("error", "[reconcile] failed: Query read timeout")
		s.After(30*second).Conduct("error", "claim failed: EAUTHTIMEOUT")
		s.After(30*second).Conduct("info", "[reconcile] emitted=0 checked=0")
		s.After(30*second).Conduct("warn", "a step timed out")
		for i := range 12 {
			s.at(30*minute+time.Duration(i)*30*second).Conduct("info", fmt.Sprintf("[reconcile] emitted=%d checked=1", i/11))
		}
		s.at(31*minute).Thread("during").Chat("ann", "hi").Signal("started", "t1").Reply("marco", "x")
		s.at(25*minute).Thread("before").Chat("ann", "hi").Signal("started", "t2").Reply("marco", "x")
	}, []string{"conductor_frozen||360|600|The conductor was frozen for 4 minutes", "postgres_connection_dead||1200|1260|",
		"run_asleep|during|1860|2130|", "lost_terminal|during|1860|NULL|", "lost_terminal|before|1500|NULL|"}},

	{"the conductor's tables", func(s *scene) {
		s.cover(normalize.Postgres, 0, 20*minute)
		s.cover(normalize.Postgres, 30*minute, 31*minute)
		s.see("wf_conductors", sample.Object{"id": "retired", "heartbeat_at": sample.Start.Add(-time.Hour)})
		for _, at := range []time.Duration{0, 90 * second, 19 * minute, 30 * minute} {
			s.at(at).see("wf_conductors", sample.Object{"id": "c", "heartbeat_at": s.Now})
		}
		run := func(at time.Duration, id, state string) {
			s.at(at).see("workflow_runs", sample.Object{"task_id": id, "task_name": "digest", "state": state, "enqueue_at": sample.Start, "params": sample.Object{"thread_id": id}})
		}
		run(10*second, "waited", "pending")
		run(5*minute, "waited", "completed")
		run(10*second, "claimed", "pending")
		run(minute, "claimed", "completed")
		for _, id := range []string{"asleep", "woken", "awaits_person"} {
			s.begin(id).After(minute).Reply("marco", "x").Signal("completed", id)
		}
		run(0, "asleep", "sleeping")
		run(0, "woken", "sleeping")
		run(70*second, "woken", "completed")
		run(0, "awaits_person", "running")
		run(70*second, "awaits_person", "sleeping")
	}, []string{"conductor_down||180|1140|", "run_unclaimed|waited|0|300|", "run_asleep|asleep|60|NULL|", "coverage_gap||1200|1800|postgres has a gap"}},

	{"the worker", func(s *scene) {
		s.at(0).Thread("t").Chat("ann", "hi").Signal("skipped", "t1", "reason", "no_targets")
		invoke := func() *sample.Invocation { return s.After(second).Invoke("GET", "/") }
		invoke().Log("[usage] trace=t1").Throw("boom")
		invoke().Outcome = "exceededCpu"
		invoke().Outcome = "exceededMemory"
		invoke().Outcome = "canceled"
		invoke().Warn("waitUntil() tasks did not complete within the allowed time after invocation end and have been cancelled.")
		invoke().Warn("waitUntil() is slow today")
		invoke().Log("[dispatch.gate] bot=marco it depends")
		invoke().Log("[dispatch.gate] bot=marco NO")
	}, []string{"worker_exception|t|1|NULL|The worker threw Error: boom", "worker_cpu_limit||2|NULL|", "worker_memory_limit||3|NULL|",
		"wait_until_cut||5|NULL|", "gate_unreadable||7|NULL|"}},

	{"collection", func(s *scene) {
		s.cover(normalize.Wrangler, 0, 10*minute)
		s.cover(normalize.Wrangler, 10*minute, 20*minute)
		s.cover(normalize.Wrangler, 25*minute, 60*minute)
		s.spans = append(s.spans, normalize.Span{Source: normalize.Wrangler, How: "sampling", Gap: true,
			Since: sample.Start.Add(minute).UnixMilli(), Until: sample.Start.Add(2 * minute).UnixMilli()})
		s.cover(normalize.Conductor, 0, 30*minute)
		s.cover(normalize.Ledger, 0, 55*minute)
	}, []string{"coverage_gap||60|120|wrangler has a gap in its coverage (sampling)", "coverage_gap||1200|1500|wrangler", "coverage_gap||1800|NULL|conductor"}},
}

func TestFindings(t *testing.T) {
	planted := plantedInTether()
	for _, planting := range plantings {
		for _, want := range planting.want {
			planted = append(planted, strings.Split(want, "|")[0])
		}
		t.Run(planting.name, func(t *testing.T) {
			store, s := newStore(t), &scene{History: sample.New(1)}
			planting.plant(s)
			s.load(store)
			got := store.Rows(findingRows)
			for i, row := range got {
				at := slices.IndexFunc(planting.want, func(want string) bool { return strings.HasPrefix(row, want) })
				if at >= 0 && strings.HasSuffix(row, "|1") {
					got[i] = planting.want[at]
				}
			}
			storetest.SameRows(t, "findings", got, planting.want)
			checkScopes(t, store)
		})
	}
	for _, kind := range queries.Kinds() {
		if !slices.Contains(planted, kind.Name) {
			t.Errorf("no test plants %s", kind.Name)
		}
	}
}

func TestWorkflowRunsShowTheirLastState(t *testing.T) {
	store, s := newStore(t), &scene{History: sample.New(1)}
	for _, state := range []string{"pending", "running"} {
		s.After(minute)
		s.see("workflow_runs", sample.Object{"task_id": "r", "task_name": "digest", "state": state, "attempts": 1, "enqueue_at": sample.Start, "params": sample.Object{"thread_id": "t"}})
	}
	s.load(store)
	store.Expect("SELECT * FROM workflow_runs", "r|digest|running|1|2026-06-03T09:00:00.000Z|2026-06-03T09:02:00.000Z|t")
}

func TestASourceFallsSilentOnlyIfItIsFollowed(t *testing.T) {
	store, s := newStore(t), &scene{History: sample.New(1)}
	s.cover(normalize.Wrangler, 0, 10*minute)
	s.Charge(sample.InLedger, "t", "reply", 1)
	s.load(store)
	storetest.SameRows(t, "source_lag", store.Rows(queries.BuiltIn("source_lag").SQL, "until", "2026-06-03 09:45:00"),
		[]string{"wrangler|2026-06-03T09:10:00.000Z|35", "ledger|2026-06-03T09:00:00.000Z|NULL"})
}
