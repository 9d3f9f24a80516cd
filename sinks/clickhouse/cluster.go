package clickhouse

import "context"

// Change runs an ALTER TABLE, DELETE FROM, TRUNCATE TABLE, OPTIMIZE TABLE or CREATE OR REPLACE VIEW
// wherever its table really is.
func (c *Client) Change(ctx context.Context, statement string, params Params) error {
	return c.Exec(ctx, statement, params)
}
