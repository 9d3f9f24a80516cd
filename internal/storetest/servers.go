package storetest

import (
	"crypto/rand"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"testing"

	"rallylog/internal/services"
)

// Server is the embedded ClickHouse, standing in for an outside one until its test ends.
type Server struct {
	*services.Dir
	// Path is its data directory.
	Path string
	t    testing.TB
}

// NewServer starts one with more configuration files, such as "config.d/ports.xml" and
// "users.d/people.xml", which the engine merges into its own as any ClickHouse does.
func NewServer(t testing.TB, files map[string]string) *Server {
	return newServer(t, Dir(t), files)
}

func newServer(t testing.TB, path string, files map[string]string) *Server {
	for name, text := range files {
		name = filepath.Join(path, "clickhouse", name)
		Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		Must(t, os.WriteFile(name, []byte(text), 0o600))
	}
	dir, err := services.Open(path, t.Output())
	Must(t, err)
	t.Cleanup(dir.Close)
	server := &Server{dir, path, t}
	server.Host(services.ClickHouseNative)
	return server
}

// Host returns where port listens, and starts the server again if it has stopped.
func (s *Server) Host(port services.Port) string {
	address, err := s.Address(s.t.Context(), port)
	Must(s.t, err)
	return address
}

// URL logs in over the native protocol.
func (s *Server) URL(user, password string) string {
	return fmt.Sprintf("clickhouse://%s:%s@%s/%s", user, password, s.Host(services.ClickHouseNative), services.Database)
}

// WriterURL logs in with every right on the database.
func (s *Server) WriterURL() string { return s.URL(services.WriterUser, s.Writer) }

const shardConfig = `<clickhouse>
    <tcp_port>%d</tcp_port>
    <remote_servers><pair>
        <secret>%s</secret>
        <shard><replica><host>127.0.0.1</host><port>%d</port></replica></shard>
        <shard><replica><host>127.0.0.1</host><port>%d</port></replica></shard>
    </pair></remote_servers>
</clickhouse>`

// clusterGrants are what making a store on a cluster takes. An attribute keeps each from replacing one of the writer's own.
const clusterGrants = `<clickhouse><users><writer><grants>
    <query id="1">GRANT READ, WRITE ON REMOTE</query>
    <query id="2">GRANT SELECT ON system.clusters</query>
    <query id="3">GRANT SELECT ON system.macros</query>
    <query id="4">GRANT SELECT ON system.tables</query>
</grants></writer></users></clickhouse>`

// Shards starts two servers that form the cluster "pair". They have the same users, and keep
// their native ports when they restart. The URL leads to the first, and names the cluster.
func Shards(t testing.TB, files ...map[string]string) (url string, servers []*Server) {
	secret, ports := rand.Text(), []int{freePort(t), freePort(t)}
	for _, port := range ports {
		path := Dir(t)
		if len(servers) > 0 {
			Must(t, os.Link(filepath.Join(servers[0].Path, "credentials.json"), filepath.Join(path, "credentials.json")))
		}
		all := map[string]string{"config.d/cluster.xml": fmt.Sprintf(shardConfig, port, secret, ports[0], ports[1]), "users.d/cluster.xml": clusterGrants}
		for _, more := range files {
			maps.Copy(all, more)
		}
		servers = append(servers, newServer(t, path, all))
	}
	return servers[0].WriterURL() + "?cluster=pair", servers
}

// freePort is below the range from which the system hands out ports, so no other test is given it meanwhile.
func freePort(t testing.TB) int {
	for range 100 {
		port := 20_000 + mathrand.IntN(12_000)
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			Must(t, listener.Close())
			return port
		}
	}
	t.Fatal("no free port")
	return 0
}
