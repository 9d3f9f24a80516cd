package clickhouse

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"
	chgo "github.com/ClickHouse/clickhouse-go/v2"

	"rallylog/sinks/pack"
)

var insertSettings = chgo.Settings{
	// These size the parts that an insert makes.
	"min_insert_block_size_rows": 65_536, "min_insert_block_size_bytes": 128 << 20,
	"parallel_view_processing": 1,
	// Merges and IndexText build the text index. Until then a search reads the new parts.
	"exclude_materialize_skip_indexes_on_insert": "by_word",
}

// encodedColumn is a column that is already in the native format.
type encodedColumn struct {
	columnType string
	rows       int
	data       []byte
}

func (c *encodedColumn) Type() proto.ColumnType       { return proto.ColumnType(c.columnType) }
func (c *encodedColumn) Rows() int                    { return c.rows }
func (c *encodedColumn) EncodeColumn(b *proto.Buffer) { b.PutRaw(c.data) }
func (c *encodedColumn) WriteColumn(w *proto.Writer)  { w.ChainWrite(c.data) }

// insert sends blocks, until the channel is closed, as one statement on a connection of its own.
func (c *Client) insert(ctx context.Context, table pack.Table, round uint64, blocks <-chan piece) error {
	columns := make([]encodedColumn, len(table.Columns)+1)
	input := make(proto.Input, len(columns))
	for i, column := range append(table.Columns[:len(table.Columns):len(table.Columns)], pack.Column{Name: "round", Type: "UInt64"}) {
		columns[i].columnType = column.Type
		input[i] = proto.InputColumn{Name: column.Name, Data: &columns[i]}
	}
	var rounds []byte
	release := func() {}
	advance := func(ctx context.Context) error {
		release()
		var block piece
		select {
		case block = <-blocks:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		for i := range columns {
			columns[i].rows = block.Rows
		}
		if block.Rows == 0 {
			return io.EOF
		}
		for i, data := range block.Columns {
			columns[i].data = data
		}
		for len(rounds) < 8*block.Rows {
			rounds = binary.LittleEndian.AppendUint64(rounds, round)
		}
		columns[len(columns)-1].data, release = rounds[:8*block.Rows], block.release
		return nil
	}

	to := c.options.with(insertSettings)
	if to.Protocol == chgo.HTTP {
		return insertOverHTTP(ctx, to, table.Name, input, advance)
	}
	return insertNatively(ctx, to, table.Name, input, advance)
}

// insertNatively goes through ch-go, since clickhouse-go would take the columns apart into values.
func insertNatively(ctx context.Context, to target, table string, input proto.Input, advance func(context.Context) error) error {
	options := ch.Options{Database: to.Auth.Database, User: to.Auth.Username, Password: to.Auth.Password,
		Address: to.Addr[0], Dialer: dialer(to.dial), HandshakeTimeout: to.DialTimeout, ReadTimeout: ch.NoTimeout}
	if !to.embedded {
		options.Compression = ch.CompressionLZ4
	}
	for key, value := range to.Settings {
		options.Settings = append(options.Settings, ch.Setting{Key: key, Value: fmt.Sprint(value)})
	}
	conn, err := ch.Dial(ctx, options)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Do(ctx, ch.Query{Body: input.Into(table), Input: input, OnInput: advance})
}

func insertOverHTTP(ctx context.Context, to target, table string, input proto.Input, advance func(context.Context) error) error {
	client, err := to.open(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	body := &blockReader{ctx: ctx, input: input, advance: advance}
	return plain(client.conn.InsertFormat(ctx, "Native", "INSERT INTO "+table+" "+input.Columns(), body))
}

// blockReader gives an insert's blocks as a stream in the Native format.
type blockReader struct {
	ctx     context.Context
	input   proto.Input
	advance func(context.Context) error
	buffer  proto.Buffer
	unread  []byte
	err     error
}

func (r *blockReader) Read(into []byte) (int, error) {
	if len(r.unread) == 0 && r.err == nil {
		if r.err = r.advance(r.ctx); r.err == nil {
			r.buffer.Reset()
			r.err = proto.Block{Columns: len(r.input), Rows: r.input[0].Data.Rows()}.EncodeRawBlock(&r.buffer, 0, r.input)
			r.unread = r.buffer.Buf
		}
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

type dialer func(context.Context, string) (net.Conn, error)

func (d dialer) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	return d(ctx, address)
}
