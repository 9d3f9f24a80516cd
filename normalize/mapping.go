package normalize

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mapping holds every name that is assumed of arbe. Each list is in order of
// preference. Start from DefaultMapping, and call Compile after changing it.
type Mapping struct {
	// Dotted paths from the root of a stream entry.
	EntryThread      []string `toml:"entry_thread"`
	EntryTrace       []string `toml:"entry_trace"`
	EntryMessage     []string `toml:"entry_message"`
	EntryText        []string `toml:"entry_text"`
	EntryStatus      []string `toml:"entry_status"`
	EntryReason      []string `toml:"entry_reason"`
	EntryError       []string `toml:"entry_error"`
	EntryChildThread []string `toml:"entry_child_thread"`

	// Tags of worker log lines, without brackets.
	GateTags []string `toml:"gate_tags"`
	TurnTags []string `toml:"turn_tags"`
	// GatePattern, if set, is a regular expression tried on each gate line. Its
	// named groups, such as verdict, bot, trace and thread, replace the line's keys.
	GatePattern string `toml:"gate_pattern"`
	// Values that a verdict may take, in any case.
	Yes []string `toml:"yes"`
	No  []string `toml:"no"`

	// Keys of log lines. A key matches in camelCase too.
	LogTrace   []string `toml:"log_trace"`
	LogThread  []string `toml:"log_thread"`
	LogAgent   []string `toml:"log_agent"`
	LogBot     []string `toml:"log_bot"`
	LogVerdict []string `toml:"log_verdict"`
	LogTools   []string `toml:"log_tools"`
	LogRounds  []string `toml:"log_rounds"`
	LogCalls   []string `toml:"log_calls"`

	Ledger  ChargeFields `toml:"ledger"`
	PostHog ChargeFields `toml:"posthog"`

	// Heartbeat is the column of wf_conductors that holds the last beat.
	Heartbeat []string `toml:"heartbeat"`
	// RunThread is the key in a workflow run's params that names its thread.
	RunThread []string `toml:"run_thread"`

	compiled *lookups
}

// ChargeFields names the columns, or PostHog properties, of a charge.
type ChargeFields struct {
	ID              []string `toml:"id"`
	Time            []string `toml:"time"`
	Cost            []string `toml:"cost"`
	Trace           []string `toml:"trace"`
	Thread          []string `toml:"thread"`
	Agent           []string `toml:"agent"`
	House           []string `toml:"house"`
	Seam            []string `toml:"seam"`
	KeySource       []string `toml:"key_source"`
	Model           []string `toml:"model"`
	Provider        []string `toml:"provider"`
	InputTokens     []string `toml:"input_tokens"`
	OutputTokens    []string `toml:"output_tokens"`
	CacheReadTokens []string `toml:"cache_read_tokens"`
}

// DefaultMapping returns the assumed names, compiled. The caller may change it.
func DefaultMapping() *Mapping {
	names := strings.Fields
	m := &Mapping{
		EntryThread:      names("threadId thread_id"),
		EntryTrace:       names("payload.traceId payload.trace_id traceId trace_id"),
		EntryMessage:     names("payload.message payload"),
		EntryText:        names("payload.text payload.delta payload.chunk.delta payload.event.delta payload.summary"),
		EntryStatus:      names("payload.status payload.to"),
		EntryReason:      names("payload.reason"),
		EntryError:       names("payload.error.message payload.error payload.errorMessage"),
		EntryChildThread: names("payload.childThreadId payload.child_thread_id"),

		GateTags: names(kindGate),
		TurnTags: names(kindTurn),
		Yes:      names("yes true"),
		No:       names("no false"),

		LogTrace:   names("trace_id trace"),
		LogThread:  names("thread_id thread"),
		LogAgent:   names("agent_id"),
		LogBot:     names("bot agent"),
		LogVerdict: names("verdict decision"),
		LogTools:   names("tools"),
		LogRounds:  names("rounds"),
		LogCalls:   names("calls"),

		Ledger: ChargeFields{
			ID:              names("id"),
			Time:            names("created_at"),
			Cost:            names("cost_usd"),
			Trace:           names("trace_id"),
			Thread:          names("thread_id"),
			Agent:           names("agent_id"),
			House:           names("house_id"),
			Seam:            names("seam"),
			KeySource:       names("key_source"),
			Model:           names("model"),
			Provider:        names("provider"),
			InputTokens:     names("input_tokens"),
			OutputTokens:    names("output_tokens"),
			CacheReadTokens: names("cache_read_tokens"),
		},
		PostHog: ChargeFields{
			ID:              names("uuid id"),
			Time:            names("timestamp"),
			Cost:            names("$ai_total_cost_usd"),
			Trace:           names("$ai_trace_id trace_id"),
			Thread:          names("thread_id"),
			Agent:           names("agent_id"),
			House:           names("house_id"),
			Seam:            names("seam"),
			KeySource:       names("key_source"),
			Model:           names("$ai_model"),
			Provider:        names("$ai_provider"),
			InputTokens:     names("$ai_input_tokens"),
			OutputTokens:    names("$ai_output_tokens"),
			CacheReadTokens: names("$ai_cache_read_input_tokens"),
		},

		Heartbeat: names("heartbeat_at last_heartbeat_at last_heartbeat last_beat_at beat_at last_seen_at updated_at"),
		RunThread: names("thread_id threadId"),
	}
	m.compiled = m.lookups(nil)
	return m
}

// Compile checks the mapping and puts its changes into effect. It must not run
// while a Read uses the mapping.
func (m *Mapping) Compile() error {
	var gate *regexp.Regexp
	if m.GatePattern != "" {
		var err error
		if gate, err = regexp.Compile(m.GatePattern); err != nil {
			return fmt.Errorf("gate_pattern: %w", err)
		}
		if !slices.ContainsFunc(gate.SubexpNames(), func(name string) bool { return name != "" }) {
			return fmt.Errorf("gate_pattern %q has no named group, such as (?P<verdict>yes|no)", m.GatePattern)
		}
	}
	m.compiled = m.lookups(gate)
	return nil
}

// lookups is a Mapping in the shapes that are quick to search.
type lookups struct {
	entry              entryPaths
	log                logKeys
	gateTags, turnTags []string
	gate               *regexp.Regexp
	yes, no            []string
	ledger, posthog    chargeColumns
	heartbeat          []string
	runThread          paths
}

type entryPaths struct {
	thread, trace, message, text, status, reason, err, childThread paths
}

type logKeys struct {
	trace, thread, agent, bot, verdict, tools, rounds, calls []string
}

var defaultLookups = sync.OnceValue(func() *lookups { return DefaultMapping().compiled })

func lookupsOf(m *Mapping) (*lookups, error) {
	if m == nil {
		return defaultLookups(), nil
	}
	if m.compiled != nil {
		return m.compiled, nil
	}
	private := *m
	err := private.Compile()
	return private.compiled, err
}

func (m *Mapping) lookups(gate *regexp.Regexp) *lookups {
	return &lookups{
		entry: entryPaths{
			thread: splitPaths(m.EntryThread), trace: splitPaths(m.EntryTrace),
			message: splitPaths(m.EntryMessage), text: splitPaths(m.EntryText),
			status: splitPaths(m.EntryStatus), reason: splitPaths(m.EntryReason),
			err: splitPaths(m.EntryError), childThread: splitPaths(m.EntryChildThread),
		},
		log: logKeys{
			trace: snakeAll(m.LogTrace), thread: snakeAll(m.LogThread), agent: snakeAll(m.LogAgent),
			bot: snakeAll(m.LogBot), verdict: snakeAll(m.LogVerdict),
			tools: snakeAll(m.LogTools), rounds: snakeAll(m.LogRounds), calls: snakeAll(m.LogCalls),
		},
		gateTags: slices.Clone(m.GateTags), turnTags: slices.Clone(m.TurnTags), gate: gate,
		yes: slices.Clone(m.Yes), no: slices.Clone(m.No),
		ledger: indexColumns(m.Ledger), posthog: indexColumns(m.PostHog),
		heartbeat: snakeAll(m.Heartbeat), runThread: splitPaths(m.RunThread),
	}
}
