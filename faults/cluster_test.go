package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"rallylog/ingest"
	"rallylog/internal/pipeline"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/sinks/bus"
	"rallylog/sinks/clickhouse"
)

const (
	natsConfigVariable = "TEST_NATS_CONFIG"
	natsToken          = "made-up-for-tests"
	natsConfig         = `server_name: %s
listen: %q
authorization { token: %q }
jetstream { store_dir: %q, sync_interval: always }
cluster { name: three, listen: %q, routes: ["nats://%s"] }
`
)

// serveNATSIfAsked turns this process into a NATS server, which ends only when it is killed.
func serveNATSIfAsked() {
	path := os.Getenv(natsConfigVariable)
	if path == "" {
		return
	}
	options, err := server.ProcessConfigFile(path)
	if err != nil {
		panic(err)
	}
	nats, err := server.NewServer(options)
	if err != nil {
		panic(err)
	}
	nats.ConfigureLogger()
	nats.Start()
	select {}
}

// startNATSCluster returns three servers by name, and a URL for them all.
func startNATSCluster(t *testing.T) (servers map[string]*process, url string) {
	self, err := os.Executable()
	storetest.Must(t, err)
	servers, routes := map[string]*process{}, []string{lastingAddress(), lastingAddress(), lastingAddress()}
	var urls []string
	for i, route := range routes {
		name, address, folder := fmt.Sprint("nats-", i), lastingAddress(), t.TempDir()
		path := filepath.Join(folder, "nats.conf")
		storetest.Must(t, os.WriteFile(path, fmt.Appendf(nil, natsConfig, name, address, natsToken, folder, route, strings.Join(routes, `", "nats://`)), 0o600))
		servers[name], urls = newProcess(t, name, []string{natsConfigVariable + "=" + path}, self), append(urls, natsURL(natsToken, address))
		servers[name].awaitSaying("Server is ready", func() { servers[name].start() })
	}
	return servers, strings.Join(urls, ",")
}

// clusterRun has three NATS servers, two ClickHouse shards, two collectors and two loaders. Under load it
// kills the server that leads the queue, the collector that follows the sources, and the loader that loads.
func clusterRun(t *testing.T, program string, pieces []piece, seed uint64, clean views) {
	r := bareRig(t, program, pieces, seed, 4)
	natsServers, natsURLs := startNATSCluster(t)
	storeURL, shards := storetest.Shards(t)
	r.env = []string{"RALLYLOG_DATA=" + t.TempDir(), "RALLYLOG_NATS=" + natsURLs, "RALLYLOG_CLICKHOUSE=" + storeURL}
	r.observer = observer{t: t, queue: bus.Config{URL: natsURLs, Namespace: services.Database}}
	for _, shard := range shards {
		r.stores = append(r.stores, clickhouse.Config{URL: strings.Replace(storeURL, shards[0].WriterURL(), shard.WriterURL(), 1)})
	}
	for _, role := range []string{"collect", "collect", "load", "load"} {
		r.newRun(role).launch()
	}
	r.stopMerges()

	// kill waits until exactly one run is so, and ends it for good.
	kill := func(what string, is func(pipeline.Report) bool) {
		var found []pipeline.Report
		await(t, "one "+what, func() bool {
			found = slices.DeleteFunc(r.reports(), func(report pipeline.Report) bool { return !is(report) })
			return len(found) == 1
		})
		r.underLoad()
		i := slices.IndexFunc(r.runs, func(run *process) bool { return run.command.Process.Pid == found[0].Process.PID })
		r.runs[i].kill()
		r.runs = slices.Delete(r.runs, i, i+1)
	}
	kills := []func(){
		func() {
			leader := streamInfo(t, natsURLs, "rallylog_rallylog").Cluster.Leader
			r.underLoad()
			natsServers[leader].kill()
		},
		func() {
			kill("follower", func(report pipeline.Report) bool {
				return slices.ContainsFunc(report.Collectors, func(c ingest.Status) bool { return c.Name != "push" && c.State != ingest.Standby })
			})
		},
		func() {
			kill("active loader", func(report pipeline.Report) bool { return report.Roles.Has(pipeline.Load) && !report.Standby })
		},
	}
	r.feed()
	for _, i := range r.random.Perm(len(kills)) {
		kills[i]()
	}
	r.finish(clean)
	for _, prefix := range []string{"", "KV_", "OBJ_"} {
		if replicas := streamInfo(t, natsURLs, prefix+"rallylog_rallylog").Config.Replicas; replicas != 3 {
			t.Errorf("the stream %srallylog_rallylog has %d replicas", prefix, replicas)
		}
	}
	for _, run := range r.runs {
		if strings.Contains(run.said(), "the queue was deleted") {
			t.Errorf("%s took a new leader for a new queue", run.name)
		}
	}
}

func streamInfo(t *testing.T, url, name string) (info *jetstream.StreamInfo) {
	conn, err := nats.Connect(url)
	storetest.Must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	storetest.Must(t, err)
	await(t, "a leader of "+name, func() bool {
		stream, err := js.Stream(t.Context(), name)
		if err == nil {
			info = stream.CachedInfo()
		}
		return err == nil && info.Cluster.Leader != ""
	})
	return info
}
