package sample_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/normalize"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func writeBusy(t *testing.T, seed uint64) (sample.Day, map[string][]byte) {
	dir, files := t.TempDir(), map[string][]byte{}
	days, err := sample.WriteBusy(dir, seed, 8000)
	storetest.Must(t, err)
	for _, source := range sample.BusySources {
		files[source], err = os.ReadFile(filepath.Join(dir, days[0].Date, source+".jsonl"))
		storetest.Must(t, err)
	}
	return days[0], files
}

func TestBusyHistoryFollowsItsSeed(t *testing.T) {
	_, first := writeBusy(t, 1)
	if _, again := writeBusy(t, 1); !reflect.DeepEqual(first, again) {
		t.Error("one seed gave two histories")
	}
	if _, other := writeBusy(t, 2); reflect.DeepEqual(first, other) {
		t.Error("two seeds gave one history")
	}
}

func TestBusyHistoryImportsAsItsDaySays(t *testing.T) {
	day, files := writeBusy(t, 1)
	total := sample.Total([]sample.Day{day}, sample.BusySources...)
	if each := total.Bytes / total.Events; each < 450 || each > 700 {
		t.Errorf("an event has %d bytes", each)
	}
	var sources, outcomes []string
	for source, size := range day.Sizes {
		sources = append(sources, fmt.Sprint(source, "|", size.Events))
	}
	for outcome, count := range day.Outcomes {
		outcomes = append(outcomes, fmt.Sprint(outcome, "|", count))
	}
	storetest.New(t).Import(files, normalize.Input{}).
		Expect("SELECT reason FROM rejects").
		Expect("SELECT source, count() FROM events GROUP BY source", sources...).
		Expect("SELECT outcome, count() FROM rallies GROUP BY outcome", outcomes...).
		Expect("SELECT toInt64(sum(cost_usd) * 1000000) FROM charges", fmt.Sprint(day.Micros)).
		Expect("SELECT thread_id, trace_ids[1] FROM rallies WHERE rally_id = '"+day.Rally+"'", day.Thread+"|"+day.Trace)
}
