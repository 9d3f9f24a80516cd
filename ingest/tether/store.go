package tether

import (
	"context"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"rallylog/normalize"
)

const (
	// lockWaitMillis is how long a read waits for a lock. Tether's own writes never hold one up.
	lockWaitMillis = 2000
	headerBytes    = 100

	copyRemedy = "copy the store again with `sqlite3 tether.db \".backup copy.db\"`"
	pathRemedy = "name the file that Tether writes: .tether/tether.db, or $TETHER_DB"
)

// neededColumns are those that every version of Tether has, and that no event can do without.
var neededColumns = []struct {
	table   string
	columns []string
}{
	{"sessions", []string{"id", "status", "goal", "created_at", "updated_at"}},
	{"turns", []string{"id", "session_id", "step", "role", "content", "created_at"}},
}

// store is one read-only snapshot of a Tether store. Its faults are *normalize.InputError.
type store struct {
	conn driver.Conn
	path string
	// unlocked is the file as it was opened, if that was without SQLite's locks.
	unlocked os.FileInfo
	// selectTurns lacks only its WHERE.
	selectTurns string
}

func fault(cause, remedy string) error { return &normalize.InputError{Cause: cause, Remedy: remedy} }

func open(path string) (*store, error) {
	// SQLite keeps the WAL beside the file itself, not beside a link to it.
	path, err := filepath.EvalSymlinks(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fault(err.Error(), pathRemedy)
	}
	info, inWALMode, err := inspect(path)
	if err != nil {
		return nil, err
	}
	s := &store{path: path}
	options := fmt.Sprintf("mode=ro&_pragma=busy_timeout(%d)", lockWaitMillis)
	// With no WAL, nobody has the store open. To take locks, SQLite would
	// leave two files beside it, and fail in a read-only folder.
	if _, err := os.Stat(path + "-wal"); inWALMode && err != nil {
		s.unlocked, options = info, options+"&immutable=1"
	}
	if s.conn, err = new(sqlite.Driver).Open((&url.URL{Scheme: "file", Path: path, RawQuery: options}).String()); err != nil {
		return nil, explain(err)
	}
	if err := s.begin(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// inspect reads the header, since SQLite takes a last page that is cut short to end in zeros.
func inspect(path string) (info os.FileInfo, inWALMode bool, err error) {
	if info, err = os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false, fault("this is not a regular file", pathRemedy)
	}
	header, err := readHeader(path)
	switch {
	case err != nil:
		return nil, false, fault(err.Error(), "rallylog needs to read the store, and its -wal and -shm files")
	case !strings.HasPrefix(string(header), normalize.SQLiteMagic):
		return nil, false, fault("this is not a SQLite file", pathRemedy)
	case len(header) < headerBytes || info.Size()%pageSize(header) != 0:
		return nil, false, fault("the SQLite file is truncated", copyRemedy)
	}
	return info, header[18] == 2, nil
}

func pageSize(header []byte) int64 {
	if size := binary.BigEndian.Uint16(header[16:]); size > 1 {
		return int64(size)
	}
	return 1 << 16
}

func readHeader(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, headerBytes))
}

// begin takes the snapshot, and finds out which columns it has.
func (s *store) begin() error {
	if _, err := s.conn.(driver.ExecerContext).ExecContext(context.Background(), "BEGIN", nil); err != nil {
		return explain(err)
	}
	has := map[string]bool{}
	err := s.each(`SELECT t.name || '.' || c.name AS name FROM sqlite_master t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name IN ('sessions', 'turns', 'observations')`, func(row normalize.Row) error {
		has[row.Text("name")] = true
		return nil
	})
	if err != nil {
		return err
	}
	for _, needed := range neededColumns {
		for _, column := range needed.columns {
			if name := needed.table + "." + column; !has[name] {
				return fault("this SQLite file is not a Tether store: it has no column "+name, pathRemedy)
			}
		}
	}
	s.selectTurns = "SELECT t.* FROM turns t"
	if has["turns.obs_id"] && has["observations.cmd"] && has["observations.raw_output"] {
		// An observation has no time of its own, and mostly repeats the turn that names it.
		s.selectTurns = fmt.Sprintf(`SELECT t.*, o.cmd AS %s, nullif(o.raw_output, t.content) AS %s
			FROM turns t LEFT JOIN observations o ON o.session_id = t.session_id AND o.id = t.obs_id`, normalize.ObservedCommand, normalize.ObservedOutput)
	}
	return nil
}

// each lends visit every row of a query, and returns its error as it is.
func (s *store) each(query string, visit func(normalize.Row) error) error {
	rows, err := s.conn.(driver.QueryerContext).QueryContext(context.Background(), query, nil)
	if err != nil {
		return explain(err)
	}
	defer rows.Close()
	values := make([]driver.Value, len(rows.Columns()))
	row := normalize.Row{Columns: rows.Columns(), Values: make([]any, len(values))}
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return explain(err)
		}
		for i, value := range values {
			row.Values[i] = value
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

func (s *store) sessions() (all []normalize.Row, err error) {
	err = s.each("SELECT * FROM sessions", func(row normalize.Row) error {
		all = append(all, normalize.Row{Columns: row.Columns, Values: slices.Clone(row.Values)})
		return nil
	})
	return all, err
}

func (s *store) turn(id int64, visit func(normalize.Row) error) error {
	return s.each(fmt.Sprintf("%s WHERE t.id = %d", s.selectTurns, id), visit)
}

func (s *store) turnsAfter(id int64, visit func(normalize.Row) error) error {
	return s.each(fmt.Sprintf("%s WHERE t.id > %d ORDER BY t.id", s.selectTurns, id), visit)
}

// confirm fails if what was read may not have been one snapshot.
func (s *store) confirm() error {
	if s.unlocked == nil {
		return nil
	}
	if now, err := os.Stat(s.path); err != nil || !now.ModTime().Equal(s.unlocked.ModTime()) || now.Size() != s.unlocked.Size() {
		return fault("the store changed while it was being read", "read it again")
	}
	return nil
}

func (s *store) close() { s.conn.Close() }

func explain(err error) error {
	code := 0
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code = failure.Code() & 0xff
	}
	switch code {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED:
		return fault("another program has locked the SQLite file", "close that program, or try again when it has finished")
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return fault("the SQLite file is truncated or damaged", copyRemedy)
	}
	return fault("SQLite cannot read the file: "+err.Error(), "check that it and its -wal and -shm files are readable, or "+copyRemedy)
}
