package clickhouse_test

import (
	"fmt"
	"strings"
	"testing"

	"rallylog/internal/storetest"
	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func writer(t *testing.T, url string) *clickhouse.Client {
	t.Helper()
	client, err := clickhouse.OpenWriter(t.Context(), clickhouse.Config{URL: url})
	storetest.Must(t, err)
	t.Cleanup(client.Close)
	return client
}

func expect(t *testing.T, client *clickhouse.Client, query, want string) {
	t.Helper()
	var got string
	storetest.Must(t, client.Scan(t.Context(), "SELECT toString(("+query+"))", nil, &got))
	if got != want {
		t.Errorf("%s: got %s, want %s", query, got, want)
	}
}

func refused(t *testing.T, err error, complaint string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), complaint) {
		t.Errorf("want %q, got %v", complaint, err)
	}
}

// oddClusters also has macros, which without a Keeper must not bring replicated engines.
const oddClusters = `<clickhouse>
    <macros><shard>1</shard><replica>a</replica></macros>
    <remote_servers>
        <elsewhere><shard><replica><host>127.0.0.1</host><port>1</port></replica></shard></elsewhere>
    </remote_servers>
</clickhouse>`

func TestLaterMigrationsReachEveryShard(t *testing.T) {
	t.Parallel()
	url, servers := storetest.Shards(t, map[string]string{"config.d/odd.xml": oddClusters})
	client := writer(t, url)
	storetest.Must(t, client.Migrate(t.Context(), nil))
	storetest.Must(t, client.RunAsMigration(t.Context(),
		"CREATE TABLE IF NOT EXISTS feed (n UInt64) ENGINE = Null",
		"-- Why.\nCREATE TABLE IF NOT EXISTS draft (n UInt64, at DateTime DEFAULT now()) ENGINE = ReplacingMergeTree ORDER BY n SETTINGS index_granularity = 8",
		"CREATE TABLE IF NOT EXISTS tens (ten UInt64) ENGINE = ReplacingMergeTree ORDER BY (ten) SETTINGS index_granularity = 8",
		"CREATE MATERIALIZED VIEW IF NOT EXISTS fill_draft TO draft AS SELECT n FROM feed",
		"CREATE MATERIALIZED VIEW IF NOT EXISTS fill_tens TO tens AS SELECT intDiv(n, 10) AS ten FROM draft",
		"ALTER TABLE draft MODIFY TTL at + INTERVAL 1 YEAR",
		"ALTER TABLE draft ADD INDEX IF NOT EXISTS by_at at TYPE minmax",
		"ALTER TABLE draft ADD COLUMN IF NOT EXISTS twice UInt64 DEFAULT 2 * n, MODIFY COLUMN n CODEC(ZSTD(1))",
		"INSERT INTO feed SELECT arrayJoin(range(100))",
		"INSERT INTO feed SELECT arrayJoin(range(100))",
		"CREATE TABLE IF NOT EXISTS kept (twice UInt64) ENGINE = ReplacingMergeTree ORDER BY twice SETTINGS index_granularity = 8",
		"INSERT INTO kept SELECT twice FROM draft",
		"INSERT INTO kept SELECT 2 * arrayJoin(range(100))",
		"ALTER TABLE kept DELETE WHERE twice IN (SELECT ten FROM tens) SETTINGS mutations_sync = 2, allow_nondeterministic_mutations = 1",
		"DROP VIEW IF EXISTS fill_draft", "DROP VIEW IF EXISTS fill_tens", "DROP TABLE IF EXISTS draft"))
	refused(t, client.RunAsMigration(t.Context(), "RENAME TABLE kept TO other"), "cannot run on a cluster")
	for _, server := range servers {
		client := writer(t, server.WriterURL()+"?cluster=pair")
		expect(t, client, "SELECT count() FROM tens FINAL", "10")
		expect(t, client, "SELECT count(), min(twice), uniqExact(_shard_num) FROM kept FINAL", "(95,10,2)")
		expect(t, client, "SELECT count() FROM system.tables WHERE name LIKE '%draft%' OR engine LIKE 'Replicated%'", "0")
	}

	for option, complaint := range map[string]string{"": "needs ?cluster=pair", "?cluster=elsewhere": "needs ?cluster=pair", "?cluster=a'b": "a name from system.clusters"} {
		config := clickhouse.Config{URL: servers[1].WriterURL() + option}
		_, err := clickhouse.OpenWriter(t.Context(), config)
		refused(t, err, complaint)
		_, err = clickhouse.OpenReader(t.Context(), config)
		refused(t, err, complaint)
	}
	for _, table := range []string{"schema_history", "schema_history_local"} {
		storetest.Must(t, client.Exec(t.Context(), fmt.Sprintf("ALTER TABLE %s MODIFY COMMENT 'cluster pair weights 1 replicated false'", table), nil))
	}
	_, err := clickhouse.OpenWriter(t.Context(), clickhouse.Config{URL: url})
	refused(t, err, "had shards of weights [1] when this store was made, and now has [1,1]")
}

func TestAClusterLeavesAServersOwnStoreAlone(t *testing.T) {
	t.Parallel()
	url, servers := storetest.Shards(t, map[string]string{"config.d/odd.xml": oddClusters})
	storetest.Must(t, writer(t, servers[1].WriterURL()).Migrate(t.Context(), nil))
	refused(t, writer(t, url).Migrate(t.Context(), nil), "has a store of its own")
	for url, complaint := range map[string]string{
		servers[1].WriterURL() + "?cluster=pair":      "was made on one server",
		servers[0].WriterURL() + "?cluster=typo":      "has no cluster typo",
		servers[0].WriterURL() + "?cluster=elsewhere": "is not in the cluster elsewhere",
	} {
		_, err := clickhouse.OpenWriter(t.Context(), clickhouse.Config{URL: url})
		refused(t, err, complaint)
	}
}

// The embedded engine has no Keeper, so this goes as far as it can without one.
func TestReplicatedDefinitionsLackOnlyAKeeper(t *testing.T) {
	t.Parallel()
	client := writer(t, storetest.NewServer(t, map[string]string{"config.d/odd.xml": oddClusters}).WriterURL())
	onCluster, onOne, err := clickhouse.ReplicatedStatements(queries.Views())
	storetest.Must(t, err)
	tables := 0
	for i, statement := range onCluster {
		storetest.Must(t, client.Exec(t.Context(), "SELECT formatQuery({text:String})", clickhouse.Params{"text": statement}))
		if strings.Contains(statement, "MergeTree") {
			tables++
			refused(t, client.Exec(t.Context(), onOne[i], nil), "Can't create replicated table without ZooKeeper")
		}
	}
	if tables < 30 {
		t.Errorf("only %d tables", tables)
	}
}
