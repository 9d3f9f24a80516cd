package clickhouse

import (
	"context"
	"crypto/rand"
	"database/sql"

	chgo "github.com/ClickHouse/clickhouse-go/v2"
)

// Session runs statements one at a time, and they share temporary tables. It
// is on database/sql, since only that API of the driver can hold on to a connection.
type Session struct {
	db      *sql.DB
	conn    *sql.Conn
	queryID string
}

// Session opens one whose statements first stop any that is still running
// under the same name, such as one left behind by a killed process.
func (c *Client) Session(ctx context.Context, name string) (*Session, error) {
	options := c.options.with(chgo.Settings{"replace_running_query": 1}).driverOptions()
	if options.Settings["readonly"] == 1 {
		options.Settings["readonly"] = 2 // Level 1 has no temporary tables. A session runs no user's SQL.
	}
	if options.Protocol == chgo.HTTP {
		options.Settings["session_id"], options.Settings["session_timeout"] = rand.Text(), 3600
	}
	s := &Session{db: chgo.OpenDB(options), queryID: options.Auth.Database + "-" + name}
	var err error
	if s.conn, err = s.db.Conn(ctx); err == nil {
		err = s.Exec(ctx, "SELECT 1", nil)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Exec runs a statement that returns nothing.
func (s *Session) Exec(ctx context.Context, statement string, params Params) error {
	_, err := s.conn.ExecContext(chgo.Context(ctx, chgo.WithQueryID(s.queryID)), statement, params.arguments(statement)...)
	return plain(err)
}

// Scan reads the first row of a statement's result.
func (s *Session) Scan(ctx context.Context, statement string, params Params, into ...any) error {
	return plain(s.conn.QueryRowContext(ctx, statement, params.arguments(statement)...).Scan(into...))
}

// Close ends the session.
func (s *Session) Close() {
	if s.conn != nil {
		_ = s.conn.Close()
	}
	_ = s.db.Close()
}
