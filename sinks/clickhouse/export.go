package clickhouse

import (
	"context"
	"errors"
	"io"

	chgo "github.com/ClickHouse/clickhouse-go/v2"
)

// Export writes a statement's result in one of the server's own formats.
func (c *Client) Export(ctx context.Context, w io.Writer, format, statement string, params Params) error {
	if c.options.Protocol != chgo.HTTP {
		return errors.New(format + " comes only over HTTP: give --clickhouse an http:// or https:// URL")
	}
	result, err := c.conn.QueryFormat(ctx, format, statement, params.arguments(statement)...)
	if err != nil {
		return plain(err)
	}
	defer result.Close()
	_, err = io.Copy(w, result)
	return plain(err)
}
