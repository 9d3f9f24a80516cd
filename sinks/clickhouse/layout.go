package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// layout is how a store's tables are spread. The zero value is one server.
type layout struct {
	cluster string
	// weights, one for each shard, decide which shard holds an event.
	weights    string
	replicated bool
	// nodes are the cluster's servers as they are now. They are not stored.
	nodes []node
}

// node is a row of system.clusters.
type node struct {
	Shard       uint32 `ch:"shard_num"`
	Weight      uint32 `ch:"shard_weight"`
	Replica     uint32 `ch:"replica_num"`
	Host        string `ch:"host_name"`
	Port        uint16 `ch:"port"`
	Local       uint8  `ch:"is_local"`
	Replicating uint8  `ch:"internal_replication"`
}

// layoutFormat is the comment of schema_history in a store on a cluster.
const layoutFormat = "cluster %s weights %s replicated %t"

func (l layout) comment() string {
	if l.cluster == "" {
		return ""
	}
	return fmt.Sprintf(" COMMENT '"+layoutFormat+"'", l.cluster, l.weights, l.replicated)
}

const layoutQuery = `SELECT max(comment), toBool(count()) FROM system.tables
WHERE database = currentDatabase() AND name IN ('schema_history', 'schema_history` + localSuffix + `')`

// storedLayout fails if the store exists and the URL disagrees with it.
func (c *Client) storedLayout(ctx context.Context) (stored layout, exists bool, err error) {
	var comment string
	if err := c.Scan(ctx, layoutQuery, nil, &comment, &exists); err != nil {
		return stored, false, err
	}
	_, _ = fmt.Sscanf(comment, layoutFormat, &stored.cluster, &stored.weights, &stored.replicated) // One server has no comment.
	switch {
	case !exists || stored.cluster == c.options.cluster:
	case stored.cluster == "":
		err = errors.New("this store was made on one server: take cluster= out of the ClickHouse URL, or back it up and restore it into a new database on the cluster")
	default:
		err = fmt.Errorf("this store is spread over a cluster: the ClickHouse URL needs ?cluster=%s", stored.cluster)
	}
	return stored, exists, err
}

// findLayout returns the store's layout, or the one that a new store gets.
func (c *Client) findLayout(ctx context.Context) (layout, error) {
	stored, exists, err := c.storedLayout(ctx)
	if err != nil || c.options.cluster == "" {
		return stored, err
	}
	l := layout{cluster: c.options.cluster, replicated: stored.replicated}
	err = c.Select(ctx, &l.nodes, `SELECT shard_num, shard_weight, replica_num, host_name, port, is_local, internal_replication
FROM system.clusters WHERE cluster = {name:String} ORDER BY shard_num, replica_num`, Params{"name": l.cluster})
	if err == nil && !exists {
		l.replicated, err = c.canReplicate(ctx)
	}
	if err != nil {
		return l, fmt.Errorf("look up the cluster %s: %w", l.cluster, adviseMigrate(err))
	}
	var weights []string
	for _, n := range l.nodes {
		if n.Replica == 1 {
			weights = append(weights, fmt.Sprint(n.Weight))
		}
	}
	if l.weights = strings.Join(weights, ","); exists && l.weights != stored.weights {
		return l, fmt.Errorf("the cluster %s had shards of weights [%s] when this store was made, and now has [%s]: an event would be stored twice. "+
			"Define that cluster as it was; to spread the store anew, back it up and restore it into a new database on another", l.cluster, stored.weights, l.weights)
	}
	return l, l.check()
}

func (l layout) check() error {
	some := func(is func(node) bool) bool { return slices.ContainsFunc(l.nodes, is) }
	switch {
	case len(l.nodes) == 0:
		return fmt.Errorf("ClickHouse has no cluster %s: system.clusters lists those that it has", l.cluster)
	case !some(func(n node) bool { return n.Local != 0 }):
		return fmt.Errorf("this ClickHouse is not in the cluster %s: put one of that cluster's servers in the URL", l.cluster)
	case len(l.nodes) != int(l.replicas()*l.nodes[len(l.nodes)-1].Shard):
		return fmt.Errorf("the shards of the cluster %s need the same number of replicas", l.cluster)
	case some(func(n node) bool { return n.Replica > 1 && (!l.replicated || n.Replicating == 0) }):
		return fmt.Errorf("the cluster %s has replicas, which need internal_replication, Keeper, and the macros shard and replica from before the store is made", l.cluster)
	}
	return nil
}

// canReplicate relies on system.zookeeper, which only a server with a Keeper has.
func (c *Client) canReplicate(ctx context.Context) (bool, error) {
	var macros uint64
	if err := c.Scan(ctx, "SELECT count() FROM system.macros WHERE macro IN ('shard', 'replica')", nil, &macros); err != nil || macros < 2 {
		return false, err
	}
	err := c.Exec(ctx, "SELECT name FROM system.zookeeper WHERE path = '/' LIMIT 1", nil)
	if errorCode(err) == codeUnknownTable {
		return false, nil
	}
	return err == nil, err
}

func (l layout) replicas() uint32 {
	return slices.MaxFunc(l.nodes, func(a, b node) int { return cmp.Compare(a.Replica, b.Replica) }).Replica
}
