package clickhouse

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	chgo "github.com/ClickHouse/clickhouse-go/v2"
)

// clusterSettings have a subquery read all shards, once, and make a missing shard an error.
var clusterSettings = chgo.Settings{"distributed_product_mode": "global", "skip_unavailable_shards": 0}

func (l layout) writerSettings() chgo.Settings {
	settings := maps.Clone(writerSettings)
	if l.cluster != "" {
		maps.Copy(settings, clusterSettings)
		// An insert must not return before every shard has its rows, nor leave a row on the shard that read it.
		settings["distributed_foreground_insert"], settings["parallel_distributed_insert_select"] = 1, 0
	}
	if l.replicated {
		// Every replica of a shard has a row before the next step reads it from any of them.
		settings["insert_quorum"], settings["alter_sync"], settings["distributed_ddl_task_timeout"] = l.replicas(), 2, 3600
	}
	return settings
}

// assignments returns settings as SQL.
func assignments(settings chgo.Settings) string {
	var each []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		each = append(each, fmt.Sprintf("%s = '%v'", name, settings[name]))
	}
	return strings.Join(each, ", ")
}

// joinCluster opens a writer for that layout.
func (t target) joinCluster(ctx context.Context, l layout) (*Client, error) {
	client, err := t.with(l.writerSettings()).open(ctx)
	if err == nil {
		client.layout = l
	}
	return client, err
}

// Change runs an ALTER TABLE, DELETE FROM, TRUNCATE TABLE, OPTIMIZE TABLE or CREATE VIEW wherever its
// table really is, however long that takes. A subquery in it cannot read a temporary table.
func (c *Client) Change(ctx context.Context, text string, params Params) error {
	spreader, err := c.layout.spreaderAfter(c.options.Auth.Database, len(migrations()))
	if err != nil {
		return err
	}
	statements, err := spreader.spread(text)
	if err != nil {
		return err
	}
	return c.run(ctx, statements, params)
}

// run takes each statement to all of its servers before the next.
func (c *Client) run(ctx context.Context, statements []statement, params Params) error {
	servers := []target{c.options}
	for _, n := range c.layout.nodes {
		// ON CLUSTER needs a Keeper. Without one, rallylog goes to each server itself.
		if n.Local == 0 && !c.layout.replicated {
			other := c.options
			other.Protocol, other.Compression, other.Addr = chgo.Native, nil, []string{net.JoinHostPort(n.Host, strconv.Itoa(int(n.Port)))}
			servers = append(servers, other)
		}
	}
	clients := make([]*Client, len(servers))
	for _, s := range statements {
		text := s.head + s.tail
		if c.layout.replicated {
			text = s.onCluster(c.layout.cluster)
		}
		for i, server := range servers {
			var err error
			if clients[i] == nil {
				server.ReadTimeout = longestStatement // A server is silent while it waits for a mutation.
				if clients[i], err = server.openOrCreate(ctx); err == nil {
					defer clients[i].Close()
				}
			}
			if err == nil {
				err = clients[i].Exec(ctx, text, params)
			}
			if err != nil && i > 0 {
				return fmt.Errorf("on the shard %s: %w", server.Addr[0], err)
			}
			if err != nil {
				return err
			}
			if !s.everywhere {
				break
			}
		}
	}
	return nil
}
