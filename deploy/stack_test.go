package deploy_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"rallylog/internal/sample"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

func TestMain(m *testing.M) {
	// A host starts with an empty environment, and analyst.xml reads this.
	os.Setenv("RALLYLOG_ANALYST_PASSWORD", secrets["RALLYLOG_ANALYST_PASSWORD"])
	storetest.Main(m)
}

// startNATS changes only the ports and the folder of the mounted configuration.
func startNATS(t *testing.T, s service) (address string) {
	t.Setenv("NATS_TOKEN", s.Environment["NATS_TOKEN"])
	options, err := server.ProcessConfigFile(s.mounted()[s.Command[1]])
	storetest.Must(t, err)
	if !options.SyncAlways || options.StoreDir != s.Volumes[0].Target {
		t.Errorf("JetStream does not sync each write to its volume: %t, %s", options.SyncAlways, options.StoreDir)
	}
	options.Host, options.Port, options.HTTPPort, options.StoreDir, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, server.RANDOM_PORT, t.TempDir(), true
	running, err := server.NewServer(options)
	storetest.Must(t, err)
	running.Start()
	t.Cleanup(running.Shutdown)
	if !running.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	awaitHealth(t, s, running.MonitorAddr().String())
	if stranger, err := nats.Connect(running.ClientURL()); err == nil {
		stranger.Close()
		t.Error("NATS asks for no token")
	}
	return running.Addr().String()
}

func startClickHouse(t *testing.T, s service) *storetest.Server {
	files := map[string]string{}
	for target, source := range s.mounted() {
		files[strings.TrimPrefix(target, "/etc/clickhouse-server/")] = read(t, source)
	}
	running := storetest.NewServer(t, files)
	awaitHealth(t, s, running.Host(services.ClickHouseHTTP))
	return running
}

// awaitHealth asks address for the path of the service's health check.
func awaitHealth(t *testing.T, s service, address string) {
	check, err := url.Parse(s.Healthcheck.Test[len(s.Healthcheck.Test)-1])
	storetest.Must(t, err)
	testkit.Eventually(t, check.String(), func() bool {
		status, _ := testkit.Get(address, check.Path)
		return status == http.StatusOK
	})
}

// inPlaceOf runs what a container would, with its names for things replaced by this machine's.
func inPlaceOf(t *testing.T, s service, local *strings.Replacer, program string, args ...string) *exec.Cmd {
	command := exec.Command(program)
	for _, arg := range args {
		command.Args = append(command.Args, local.Replace(arg))
	}
	for _, variable := range append(environ(s.Environment), "RALLYLOG_DATA=/var/lib/rallylog") {
		command.Env = append(command.Env, local.Replace(variable))
	}
	command.Dir, command.Stderr = t.TempDir(), t.Output()
	return command
}

func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	text, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, text)
	}
	return string(text)
}

func TestTheStackOnTheEmbeddedEngines(t *testing.T) {
	stack, err := composeConfig(t, secrets)
	storetest.Must(t, err)
	program := filepath.Join(t.TempDir(), "rallylog")
	output(t, exec.Command("go", "build", "-ldflags=-s -w -X main.version=v1.2.3", "-o", program, "../cmd/rallylog"))
	t.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH"))
	if got := output(t, exec.Command(program, "version")); !strings.HasPrefix(got, "rallylog v1.2.3 ") {
		t.Errorf("stamped as in a release, it says %s", got)
	}

	rallylog, clickhouse := stack["rallylog"], startClickHouse(t, stack["clickhouse"])
	web, push, volume, exported := testkit.FreeAddress(t), testkit.FreeAddress(t), storetest.Dir(t), t.TempDir()
	config := filepath.Join(t.TempDir(), "rallylog.toml")
	local := strings.NewReplacer(
		"nats:4222", startNATS(t, stack["nats"]),
		// The image's entry point makes that user.
		"rallylog:"+secrets["CLICKHOUSE_PASSWORD"]+"@clickhouse:9000", services.WriterUser+":"+clickhouse.Writer+"@"+clickhouse.Host(services.ClickHouseNative),
		"0.0.0.0:8686", web, "0.0.0.0:8687", push,
		"/etc/rallylog/rallylog.toml", config, "/var/lib/rallylog", volume, "/srv/grafana", exported)
	storetest.Must(t, os.WriteFile(config, []byte(local.Replace(read(t, rallylog.mounted()[rallylog.Environment["RALLYLOG_CONFIG"]]))), 0o600))

	run := inPlaceOf(t, rallylog, local, program, rallylog.Command...)
	storetest.Must(t, run.Start())
	defer func() {
		_ = run.Process.Signal(syscall.SIGTERM)
		storetest.Must(t, run.Wait())
	}()
	awaitHealth(t, rallylog, web)

	// Grafana's login is what the export wrote, with the variables of Grafana's container.
	export, grafana := stack["export"], stack["grafana"].Environment
	output(t, inPlaceOf(t, export, local, export.Entrypoint[0], export.Entrypoint[1:]...))
	var provisioned struct {
		Datasources []struct {
			JSONData struct {
				Host, Username, DefaultDatabase string
				Port                            int
			}
			SecureJSONData struct{ Password string }
		}
	}
	storetest.Must(t, json.Unmarshal([]byte(read(t, local.Replace(grafana["GF_PATHS_PROVISIONING"])+"/datasources/rallylog.yaml")), &provisioned))
	source := provisioned.Datasources[0].JSONData
	if source.Host != "clickhouse" || source.Port != 9000 {
		t.Errorf("the data source is %+v", source)
	}
	password := os.Expand(provisioned.Datasources[0].SecureJSONData.Password, func(name string) string { return grafana[name] })
	ask := func(password, statement string) string {
		address := fmt.Sprintf("http://%s:%s@%s/?database=%s", source.Username, password, clickhouse.Host(services.ClickHouseHTTP), source.DefaultDatabase)
		response, err := http.Post(address, "text/plain", strings.NewReader(statement))
		storetest.Must(t, err)
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return strings.TrimSpace(string(answer))
	}
	testkit.Eventually(t, "the views of an empty store", func() bool { return ask(password, "SELECT count() FROM rallies") == "0" })

	history, expected := sample.Generate(1, 40)
	captures := t.TempDir()
	storetest.Must(t, history.Write(captures))
	output(t, inPlaceOf(t, rallylog, local, program, "import", captures))
	if got := ask(password, "SELECT count() FROM rallies SETTINGS max_execution_time = 60"); got != fmt.Sprint(len(expected)) {
		t.Errorf("the analyst sees %s rallies, want %d", got, len(expected))
	}
	output(t, inPlaceOf(t, rallylog, local, program, "report", "--since", "2020-01-01", "--clickhouse", clickhouse.URL(source.Username, password)))

	if status := testkit.Push(push, []byte(`{"id":"pushed","created_at":"2026-06-01T00:00:00Z","seam":"pushed","cost_usd":1.5}`)); status/100 != 2 {
		t.Errorf("a push got %d", status)
	}
	testkit.Eventually(t, "the pushed charge", func() bool { return ask(password, "SELECT sum(cost_usd) FROM charges WHERE seam = 'pushed'") == "1.5" })

	for statement, refusal := range map[string]string{
		"DROP TABLE stored_events":                    "ACCESS_DENIED",
		"INSERT INTO stored_events (raw) VALUES ('')": "ACCESS_DENIED",
		"CREATE USER another":                         "ACCESS_DENIED",
		"SHOW CREATE USER default":                    "ACCESS_DENIED",
		"SELECT name FROM system.users":               "ACCESS_DENIED",
		"SELECT 1 SETTINGS readonly = 0":              "READONLY",
		"SELECT 1 SETTINGS max_memory_usage = 0":      "SETTING_CONSTRAINT_VIOLATION",
	} {
		if got := ask(password, statement); !strings.Contains(got, refusal) {
			t.Errorf("%s: got %q, want %s", statement, got, refusal)
		}
	}
	if got := ask("", "SELECT 1"); !strings.Contains(got, "Authentication failed") {
		t.Errorf("with no password: %s", got)
	}
}
