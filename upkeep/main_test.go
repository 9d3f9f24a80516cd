package upkeep_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ClickHouse/ch-go/compress"
	"github.com/klauspost/compress/s2"

	"rallylog/ingest/tether"
	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/normalize"
	"rallylog/sinks/clickhouse"
	"rallylog/sinks/pack"
	"rallylog/upkeep"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// store is an embedded one whose files and tables a test can get at.
type store struct {
	*storetest.Store
	t    *testing.T
	path string
}

func newStore(t *testing.T) store { return storeAt(t, storetest.Dir(t)) }

func storeAt(t *testing.T, path string) store {
	return store{storetest.Open(t, pipeline.Options{DataDir: path}), t, path}
}

func (s store) exec(statement string) {
	s.t.Helper()
	dir, err := services.Open(s.path, io.Discard)
	storetest.Must(s.t, err)
	defer dir.Close()
	url := fmt.Sprintf("clickhouse://%s:%s@127.0.0.1/%s", services.WriterUser, dir.Writer, services.Database)
	client, err := clickhouse.OpenWriter(s.t.Context(), clickhouse.Config{URL: url, Dial: dir.Dialer(services.ClickHouseNative)})
	storetest.Must(s.t, err)
	defer client.Close()
	storetest.Must(s.t, client.Exec(s.t.Context(), statement, nil))
}

func (s store) tend(work func(*upkeep.Keeper) error) {
	s.t.Helper()
	storetest.Must(s.t, s.Tend(s.t.Context(), func(keeper *upkeep.Keeper, _ *pipeline.Intake) error { return work(keeper) }))
}

func (s store) erase(subjects upkeep.Subjects) {
	s.t.Helper()
	_, err := s.Erase(s.t.Context(), subjects)
	storetest.Must(s.t, err)
}

// queue leaves a history in the queue, with nobody to load it.
func (s store) queue(h *sample.History) {
	s.t.Helper()
	queue, err := s.Queue(s.t.Context())
	storetest.Must(s.t, err)
	defer queue.Close()
	publisher := queue.NewPublisher(s.t.Context(), pipeline.Patience)
	for name, content := range h.Files() {
		_, err := normalize.Read(bytes.NewReader(content), normalize.Input{Name: name, Modified: storetest.LongAfter}, publisher)
		storetest.Must(s.t, err)
	}
	storetest.Must(s.t, publisher.Flush(s.t.Context()))
}

func (s store) tether(play func(*sample.Tether)) {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), "tether.db")
	storetest.Must(s.t, sample.WriteTether(path, sample.TetherNew, play))
	s.Feed(func(sink normalize.Sink) error {
		_, err := tether.Import(s.t.Context(), path, sink)
		return err
	})
}

var views = strings.Fields("events timeline rallies gate_verdicts turns charges spend findings coverage rejects threads agents tool_results tether_sessions tether_steps")

// viewsOf returns every row of the views that users read.
func viewsOf(s *storetest.Store) (rows []string) {
	var selects []string
	for _, view := range views {
		selects = append(selects, fmt.Sprintf("SELECT '%s ' || toString(tuple(*)) FROM %[1]s", view))
	}
	return s.Rows(strings.Join(selects, " UNION ALL "))
}

// inTables returns the tables, whichever there are, in which each marker occurs.
func inTables(s *storetest.Store, markers ...string) (found []string) {
	var selects []string
	for _, table := range s.Rows("SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree'") {
		table = strings.TrimSuffix(table, "_local")
		selects = append(selects, fmt.Sprintf("SELECT DISTINCT marker || ' in %s' FROM (SELECT toString(tuple(*)) AS text FROM %[1]s) ARRAY JOIN ['%s'] AS marker WHERE position(text, marker) > 0",
			table, strings.Join(markers, "', '")))
	}
	return s.Rows(strings.Join(selects, " UNION ALL "))
}

// inFiles returns the files of the data directory in which each marker occurs, as it is or decompressed.
func (s store) inFiles(markers ...string) (found []string) {
	storetest.Must(s.t, filepath.WalkDir(s.path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // Parts come and go.
		}
		data, _ := os.ReadFile(path)
		text := slices.Concat(data, decompressed(data))
		if filepath.Ext(path) == ".blk" {
			text = append(text, unpacked(data)...)
		}
		for _, marker := range markers {
			if bytes.Contains(text, []byte(marker)) {
				found = append(found, marker+" in "+strings.TrimPrefix(path, s.path))
			}
		}
		return nil
	}))
	return found
}

// decompressed returns the blocks of one of ClickHouse's files. Those of a codec for numbers do not read.
func decompressed(file []byte) (text []byte) {
	const checksum, header = 16, 25
	for len(file) >= header {
		size := checksum + int(binary.LittleEndian.Uint32(file[checksum+1:]))
		if size < header || size > len(file) {
			break
		}
		plain, _ := io.ReadAll(compress.NewReader(bytes.NewReader(file[:size])))
		text, file = append(text, plain...), file[size:]
	}
	return text
}

// unpacked returns the packs in one of JetStream's files, decompressed.
func unpacked(block []byte) (text []byte) {
	const fixed, checksum, hasHeaders = 22, 8, 1 << 31
	for len(block) > fixed {
		length := binary.LittleEndian.Uint32(block)
		size := int(length &^ hasHeaders)
		start := fixed + int(binary.LittleEndian.Uint16(block[20:]))
		if size > len(block) || start+checksum > size {
			break
		}
		if length&hasHeaders != 0 {
			start += 4 + int(binary.LittleEndian.Uint32(block[start:]))
		}
		if start+1 < size-checksum && block[start] == pack.Version {
			plain, _ := s2.Decode(nil, block[start+1:size-checksum])
			text = append(text, plain...)
		}
		block = block[size:]
	}
	return text
}

// holds fails unless the search for markers can find each, so that its later silence means something.
func (s store) holds(markers ...string) {
	s.t.Helper()
	for where, found := range map[string][]string{"table": inTables(s.Store, markers...), "file": s.inFiles(markers...)} {
		for _, marker := range markers {
			if !slices.ContainsFunc(found, func(place string) bool { return strings.HasPrefix(place, marker+" in ") }) {
				s.t.Fatalf("%s is in no %s", marker, where)
			}
		}
	}
}

func (s store) lacks(markers ...string) {
	s.t.Helper()
	storetest.SameRows(s.t, "what should be gone", slices.Concat(inTables(s.Store, markers...), s.inFiles(markers...)), nil)
}
