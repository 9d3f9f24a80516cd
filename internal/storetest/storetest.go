// Package storetest gives a test a store of its own, on the real embedded NATS and ClickHouse.
package storetest

import (
	"bytes"
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"rallylog/internal/moment"
	"rallylog/internal/output"
	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/internal/services"
	"rallylog/normalize"
	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

// LongAfter is a file's modification time by which every rally of a sample history has fallen due.
var LongAfter = sample.Start.AddDate(0, 6, 0)

// Main is a TestMain that lets the test binary host the services.
func Main(m *testing.M) {
	services.HostIfAsked()
	os.Exit(m.Run())
}

// Dir returns a data directory whose services are stopped when the test ends.
func Dir(t testing.TB) string {
	dir := t.TempDir()
	t.Cleanup(func() { Must(t, services.Stop(context.Background(), dir)) })
	return dir
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Store fails its test on any error.
type Store struct {
	*pipeline.Store
	t testing.TB
}

// New returns an empty store.
func New(t testing.TB) *Store { return Open(t, pipeline.Options{DataDir: Dir(t)}) }

// Open returns the store that options name.
func Open(t testing.TB, options pipeline.Options) *Store {
	options.Notices, options.Log = t.Output(), zaptest.NewLogger(t, zaptest.Level(zap.WarnLevel))
	store, err := pipeline.Open(options)
	Must(t, err)
	t.Cleanup(store.Close)
	return &Store{store, t}
}

// In returns the same store for a subtest.
func (s *Store) In(t testing.TB) *Store { return &Store{s.Store, t} }

// Feed returns once the views show what write gave to the sink.
func (s *Store) Feed(write func(normalize.Sink) error) *Store {
	s.t.Helper()
	intake, err := s.Intake(s.t.Context(), 5*time.Second)
	Must(s.t, err)
	defer intake.Close()
	Must(s.t, write(intake))
	Must(s.t, intake.Settle(s.t.Context()))
	return s
}

// Import loads files, given by name, as one import. They were modified LongAfter unless input says otherwise.
func (s *Store) Import(files map[string][]byte, input normalize.Input) *Store {
	s.t.Helper()
	if input.Modified.IsZero() {
		input.Modified = LongAfter
	}
	return s.Feed(func(sink normalize.Sink) error {
		for _, input.Name = range slices.Sorted(maps.Keys(files)) {
			if _, err := normalize.Read(bytes.NewReader(files[input.Name]), input, sink); err != nil {
				return err
			}
		}
		return nil
	})
}

// File imports one file.
func (s *Store) File(name, content string, input normalize.Input) *Store {
	s.t.Helper()
	return s.Import(map[string][]byte{name: []byte(content)}, input)
}

// History imports all of h.
func (s *Store) History(h *sample.History) *Store {
	s.t.Helper()
	return s.Import(h.Files(), normalize.Input{})
}

var markdownEscape = regexp.MustCompile(`\\(.)`)

// Rows returns a query's rows, each as its values joined by "|". Since and until
// default to all time, and params are names and values in turn.
func (s *Store) Rows(sql string, params ...string) []string {
	s.t.Helper()
	query := queries.Parse("the query", sql)
	given := map[string]string{}
	for name, at := range map[string]time.Time{"since": moment.Earliest, "until": moment.Latest} {
		if query.Param(name) != nil {
			given[name] = at.Format(time.DateTime)
		}
	}
	for i := 0; i < len(params); i += 2 {
		given[params[i]] = params[i+1]
	}
	bound, err := query.Bind(given)
	Must(s.t, err)
	client, err := s.Reader(s.t.Context())
	Must(s.t, err)
	defer client.Close()
	rows, err := client.Query(s.t.Context(), sql, clickhouse.Params(bound))
	Must(s.t, err)
	var table strings.Builder
	Must(s.t, output.Rows(&table, "markdown", rows))
	lines := strings.Split(strings.TrimSuffix(table.String(), "\n"), "\n")[2:]
	for i, line := range lines {
		lines[i] = markdownEscape.ReplaceAllString(strings.ReplaceAll(line[2:len(line)-2], " | ", "|"), "$1")
	}
	return lines
}

// Expect checks that a query gives these Rows, in any order.
func (s *Store) Expect(sql string, want ...string) *Store {
	s.t.Helper()
	SameRows(s.t, sql, s.Rows(sql), want)
	return s
}

// SameRows reports the first few rows that only one side has.
func SameRows(t testing.TB, what string, got, want []string) {
	t.Helper()
	surplus := map[string]int{}
	for _, row := range got {
		surplus[row]++
	}
	for _, row := range want {
		surplus[row]--
	}
	var differences []string
	for _, row := range slices.Sorted(maps.Keys(surplus)) {
		if surplus[row] > 0 {
			differences = append(differences, "unexpected "+row)
		} else if surplus[row] < 0 {
			differences = append(differences, "missing    "+row)
		}
	}
	if len(differences) > 0 {
		t.Errorf("%s: %d differences:\n%s", what, len(differences), strings.Join(differences[:min(20, len(differences))], "\n"))
	}
}
