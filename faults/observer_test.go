package faults

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"rallylog/ingest"
	"rallylog/internal/pipeline"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/queries"
	"rallylog/sinks/bus"
	"rallylog/sinks/clickhouse"
)

// observer looks at a store from outside its runs. Unlike a command, it never loads what they have left.
type observer struct {
	t     testing.TB
	queue bus.Config
	// stores has each ClickHouse server. The first is asked for the views.
	stores []clickhouse.Config
}

func observe(t testing.TB, servers *services.Dir, namespace string) observer {
	return observer{t, bus.Config{URL: natsURL(servers.NATS, "127.0.0.1"), Dial: servers.Dialer(services.NATS), Namespace: namespace},
		[]clickhouse.Config{{URL: clickhouseURL(servers.Writer, "127.0.0.1"), Dial: servers.Dialer(services.ClickHouseNative)}}}
}

// onQueue is false if NATS fails.
func (o observer) onQueue(holds func(*bus.Bus) bool) bool {
	queue, err := bus.Connect(o.t.Context(), o.queue)
	if err != nil {
		return false
	}
	defer queue.Close()
	return holds(queue)
}

func (o observer) queueIsEmpty() bool {
	return o.onQueue(func(queue *bus.Bus) bool {
		backlog, err := queue.Backlog(o.t.Context())
		return err == nil && backlog.Packs == 0
	})
}

// reports are those of the runs that answer.
func (o observer) reports() (reports []pipeline.Report) {
	o.onQueue(func(queue *bus.Bus) bool {
		members, _ := queue.Members(o.t.Context())
		for _, member := range members {
			if report := (pipeline.Report{}); json.Unmarshal(member.Answer, &report) == nil {
				reports = append(reports, report)
			}
		}
		return true
	})
	return reports
}

// caughtUp reports whether each source has been read as it stood after that time.
func (o observer) caughtUp(after time.Time) bool {
	read := map[string]bool{}
	for _, report := range o.reports() {
		for _, c := range report.Collectors {
			read[c.Name] = read[c.Name] || c.State == ingest.Running && c.CaughtUp.After(after) && report.Congestion == ""
		}
	}
	return read["files"] && read["tether"]
}

// onStore is false if ClickHouse fails.
func (o observer) onStore(store clickhouse.Config, holds func(*clickhouse.Client) bool) bool {
	client, err := clickhouse.OpenWriter(o.t.Context(), store)
	if err != nil {
		return false
	}
	defer client.Close()
	return holds(client)
}

func (o observer) migrated() bool {
	return o.onStore(o.stores[0], func(client *clickhouse.Client) bool {
		current, _ := client.Current(o.t.Context(), queries.Views())
		return current
	})
}

// stopMerges keeps repeats from collapsing on disk, until the server restarts.
func (o observer) stopMerges() {
	await(o.t, "the tables", o.migrated)
	for _, store := range o.stores {
		await(o.t, "merges to stop", func() bool {
			return o.onStore(store, func(client *clickhouse.Client) bool {
				return client.Exec(o.t.Context(), "SYSTEM STOP MERGES", nil) == nil
			})
		})
	}
}

// views has the rows of each view, by its name.
type views map[string][]string

const byOrder = "EXCEPT position, rank() OVER (PARTITION BY source, thread_id, ts ORDER BY position)"

// exceptions leave out when and where a reject was read. Of a position, only the order counts.
var exceptions = map[string]string{"rejects": "EXCEPT (ts, origin)", "timeline": byOrder, "transcript": byOrder}

func (o observer) views() views {
	client, err := clickhouse.OpenWriter(o.t.Context(), o.stores[0])
	storetest.Must(o.t, err)
	defer client.Close()
	all := views{"event ids": o.column(client, "SELECT toString(event_id) FROM events")}
	for _, name := range o.column(client, "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View' AND parameterized_view_parameters = []") {
		all[name] = o.column(client, fmt.Sprintf("SELECT formatRowNoNewline('TSV', * %s) FROM %s", exceptions[name], name))
	}
	return all
}

func (o observer) column(client *clickhouse.Client, query string) (values []string) {
	rows, err := client.Query(o.t.Context(), query, nil)
	storetest.Must(o.t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		storetest.Must(o.t, rows.Scan(&value))
		values = append(values, value)
	}
	storetest.Must(o.t, rows.Err())
	return values
}
