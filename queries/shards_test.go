package queries_test

import (
	"math/rand/v2"
	"testing"

	"rallylog/internal/pipeline"
	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/normalize"
	"rallylog/queries"
)

// plainUser can change no setting, so rallylog's reads run as in any tool's session.
const plainUser = `<clickhouse>
    <profiles><plain><readonly>1</readonly></plain></profiles>
    <users><plain>
        <password>plain</password><profile>plain</profile>
        <grants><query>GRANT SELECT ON rallylog.*</query></grants>
    </plain></users>
</clickhouse>`

func TestShardsAnswerAsOneServerDoes(t *testing.T) {
	one := newStore(t)
	url, servers := storetest.Shards(t, map[string]string{"users.d/plain.xml": plainUser})
	at := func(url string) *storetest.Store {
		return storetest.Open(t, pipeline.Options{DataDir: storetest.Dir(t), ClickHouseURL: url})
	}
	sharded, plain := at(url), at(servers[1].URL("plain", "plain")+"?cluster=pair")

	h := sample.Demo()
	imports := append(deal(h, rand.New(rand.NewPCG(1, 1)), 3, false), h.Files())
	imports[0]["late.csv"] = []byte("id,created_at,seam,key_source,cost_usd,trace_id\n\nx,soon,gate,house,1,t9\n")
	for _, store := range []*storetest.Store{one, sharded} {
		for _, files := range imports {
			store.Import(files, normalize.Input{})
		}
		store.Tether(sample.TetherNew, h.Tether)
	}
	plain.Expect("SELECT count() FROM (SELECT _shard_num FROM stored_events GROUP BY ALL HAVING count() > 1000)", "2")

	same := func(t *testing.T, sql string, params ...string) {
		storetest.SameRows(t, sql, plain.In(t).Rows(sql, params...), one.In(t).Rows(sql, params...))
	}
	for _, view := range one.Rows("SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View' AND parameterized_view_parameters = []") {
		columns := map[bool]string{false: "*", true: "* EXCEPT ts"}[view == "rejects"] // A reject's time is that of its import.
		t.Run("view "+view, func(t *testing.T) { same(t, "SELECT "+columns+" FROM "+view) })
	}
	for _, sql := range []string{
		"SELECT event_id FROM timeline WHERE rally_id IN (SELECT rally_id FROM rallies WHERE outcome = 'failed')",
		"SELECT rally_id, countIf(kind = 'chat') FROM timeline FULL JOIN rallies USING (rally_id) GROUP BY ALL",
		"SELECT count() FROM events AS e JOIN charges AS c ON e.trace_id = c.trace_id WHERE c.trace_id != '' AND e.trace_id NOT IN (SELECT trace_id FROM gate_verdicts)",
	} {
		same(t, sql)
	}
	all, err := queries.All("")
	storetest.Must(t, err)
	required := map[string]string{
		"rally":   one.Rows("SELECT argMax(rally_id, (replies, rally_id)) FROM rallies")[0],
		"session": one.Rows("SELECT min(session_id) FROM tether_sessions")[0],
		"view":    "timeline",
	}
	for _, query := range all {
		var params []string
		for _, p := range query.Params {
			if value, ok := required[p.Name]; ok && (p.Required || p.Name == "view") {
				params = append(params, p.Name, value)
			}
		}
		t.Run("query "+query.Name, func(t *testing.T) {
			same(t, query.SQL, params...)
		})
	}
}
