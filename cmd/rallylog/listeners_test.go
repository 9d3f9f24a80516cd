package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/nats-io/nats.go"

	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

// service returns a listener of the user's embedded services.
func (u *user) service(port services.Port) (address string, credentials services.Credentials) {
	dir, err := services.Open(u.data, io.Discard)
	storetest.Must(u.t, err)
	u.t.Cleanup(dir.Close)
	address, err = dir.Address(u.t.Context(), port)
	storetest.Must(u.t, err)
	return address, dir.Credentials
}

// askClickHouse returns the refusal, if there is one.
func askClickHouse(t *testing.T, protocol clickhouse.Protocol, address, user, password, statement string) error {
	conn, err := clickhouse.Open(&clickhouse.Options{Protocol: protocol, Addr: []string{address}, Auth: clickhouse.Auth{Username: user, Password: password}})
	storetest.Must(t, err)
	defer conn.Close()
	return conn.Exec(t.Context(), statement)
}

func TestEveryListenerRefusesStrangersAndStaysUp(t *testing.T) {
	p := newPusher(t)
	fixedNative, fixedHTTP := testkit.FreeAddress(t), testkit.FreeAddress(t)
	p.write("rallylog.toml", fmt.Sprintf("listen = %q\nclickhouse_native_port = %s\nclickhouse_http_port = %s\n[push]\nlisten = %q\n",
		p.listen, strings.Split(fixedNative, ":")[1], strings.Split(fixedHTTP, ":")[1], p.push))
	p.startRun()
	p.send()
	p.awaitLoaded()
	queue, own := p.service(services.NATS)
	native, _ := p.service(services.ClickHouseNative)
	overHTTP, _ := p.service(services.ClickHouseHTTP)
	processes := func() string {
		return fmt.Sprint(testkit.ServicePID(t, p.data, "nats"), testkit.ServicePID(t, p.data, "clickhouse"))
	}
	before := processes()

	for _, address := range []string{p.listen, p.push, queue, native, overHTTP, fixedNative, fixedHTTP} {
		mentions(t, address, "127.0.0.1:")
		conn, err := net.Dial("tcp", address)
		storetest.Must(t, err)
		_, _ = conn.Write([]byte("\x00\xffnot this protocol\r\n\r\n"))
		conn.Close()
	}
	for _, token := range []string{"", "wrong", own.Analyst} {
		for _, call := range [][3]string{
			{p.push, "/ingest", testkit.FlyRecord("stranger", time.Now())},
			{p.listen, "/api/sql", `{"sql": "SELECT 1"}`}, {p.listen, "/api/queries", `{"name": "x", "sql": "SELECT 1"}`}, {p.listen, "/api/queries/totals", ""},
		} {
			status, _ := served{t: t, origin: "http://" + call[0], token: token}.ask(call[1], call[2])
			equal(t, fmt.Sprint(call[1], " ", status), call[1]+" 401")
		}
		_, err := nats.Connect(queue, nats.Token(token))
		mentions(t, fmt.Sprint(err), "Authorization Violation")
	}
	for address, protocol := range map[string]clickhouse.Protocol{native: clickhouse.Native, fixedNative: clickhouse.Native, overHTTP: clickhouse.HTTP, fixedHTTP: clickhouse.HTTP} {
		for _, login := range [][2]string{{"", ""}, {"default", "wrong"}, {"nobody", ""}, {"analyst", ""}, {"analyst", "wrong"}, {"writer", ""}, {"writer", own.Analyst}} {
			// The passwordless default user has one session, which the engine itself holds.
			if refusal := fmt.Sprint(askClickHouse(t, protocol, address, login[0], login[1], "SELECT 1")); !strings.Contains(refusal, "Authentication failed") && !strings.Contains(refusal, "session count") {
				t.Errorf("%v as %q: %s", protocol, login[0], refusal)
			}
		}
		storetest.Must(t, askClickHouse(t, protocol, address, "analyst", own.Analyst, "SELECT count() FROM rallylog.events"))
	}
	for _, address := range []string{overHTTP, fixedHTTP} {
		for _, session := range []string{"", "&session_id=s"} {
			_, answer := testkit.Get(address, "/?query=SELECT+1"+session)
			mentions(t, answer, "session count")
		}
	}
	p.send()
	p.awaitLoaded()
	equal(t, processes(), before)
}

// hasLandlock reports whether the kernel can forbid connections.
func hasLandlock() bool {
	const createRuleset, askVersion = 444, 1
	if runtime.GOOS != "linux" {
		return false
	}
	version, _, errno := syscall.Syscall(createRuleset, 0, 0, askVersion)
	return errno == 0 && version >= 4
}

func TestTheAnalystOnlyReadsTheViews(t *testing.T) {
	u := newUser(t)
	u.run(0, "import", u.write("fly.json", testkit.FlyRecord("hello", time.Now())))
	native, own := u.service(services.ClickHouseNative)
	overHTTP, _ := u.service(services.ClickHouseHTTP)
	var calls atomic.Int32
	bait := httptest.NewUnstartedServer(http.NotFoundHandler())
	bait.Config.ConnState = func(net.Conn, http.ConnState) { calls.Add(1) }
	bait.Start()
	defer bait.Close()
	file := filepath.Join(u.folder, u.write("private.csv", "private\n"))
	targets := strings.NewReplacer("$URL", "'"+bait.URL+"/b/k.csv'", "$HOST", "'"+bait.Listener.Addr().String()+"'", "$FILE", "'"+file+"'")

	refused := regexp.MustCompile(`privileges|readonly|should not be changed|getcwd failed`)
	for statement := range strings.Lines(targets.Replace(`INSERT INTO rallylog.rounds SELECT * FROM rallylog.rounds
		ALTER TABLE rallylog.stored_events DELETE WHERE 1
		TRUNCATE TABLE rallylog.stored_events
		DROP VIEW rallylog.rallies
		CREATE TABLE rallylog.t (n UInt8) ENGINE = Memory
		CREATE FUNCTION f AS x -> x
		CREATE USER stranger
		GRANT ALL ON *.* TO analyst
		SYSTEM STOP MERGES rallylog.stored_events
		SELECT 1 SETTINGS readonly = 0
		SELECT * FROM system.users
		SELECT * FROM file($FILE, CSV, 'a String')
		SELECT file($FILE)
		SELECT file($FILE, 'or this') SETTINGS enable_analyzer = 0
		SELECT 1 SETTINGS format_template_resultset = $FILE, format_template_row_format = '${0:CSV}' FORMAT Template
		SELECT 1 SETTINGS format_template_row = $FILE FORMAT Template
		SELECT formatRow('Protobuf', 1) SETTINGS format_schema = $FILE
		SELECT formatRow('Protobuf', 1) SETTINGS output_format_schema = $FILE
		SELECT * FROM format(CSV, 'n UInt8', 'x') SETTINGS input_format_allow_errors_num = 1, input_format_record_errors_file_path = $FILE
		SELECT * FROM format(AvroConfluent, 'n UInt8', '\0\0\0\0\x01\x02') SETTINGS format_avro_schema_registry_url = $URL
		DESCRIBE file($FILE, CSV)
		INSERT INTO FUNCTION file($FILE, CSV) SELECT 1
		CREATE TEMPORARY TABLE t (a String) ENGINE = File(CSV, $FILE)
		SELECT * FROM url($URL, CSV, 'a String')
		DESCRIBE url($URL, CSV)
		EXPLAIN SELECT * FROM url($URL, CSV)
		CREATE TEMPORARY TABLE t (a String) ENGINE = URL($URL, CSV)
		CREATE TEMPORARY TABLE t ENGINE = Memory AS SELECT * FROM url($URL, CSV)
		SELECT * FROM remote($HOST, system.one)
		DESCRIBE remote($HOST, system.one)`)) {
		for address, protocol := range map[string]clickhouse.Protocol{native: clickhouse.Native, overHTTP: clickhouse.HTTP} {
			refusal := fmt.Sprint(askClickHouse(t, protocol, address, "analyst", own.Analyst, strings.TrimSpace(statement)))
			if !refused.MatchString(refusal) {
				t.Errorf("%v: %s: %.300s", protocol, statement, refusal)
			}
		}
	}
	// A subquery's settings escape the constraints, so here only the kernel refuses.
	for _, subquery := range []string{
		`format(AvroConfluent, 'n UInt8', '\0\0\0\0\x01\x02') SETTINGS format_avro_schema_registry_url = $URL`,
		`format(CSV, 'n UInt8', '1\nx') SETTINGS input_format_allow_errors_num = 1, input_format_record_errors_file_path = $FILE`,
	} {
		if hasLandlock() {
			_ = askClickHouse(t, clickhouse.Native, native, "analyst", own.Analyst, targets.Replace("SELECT * FROM (SELECT * FROM "+subquery+")"))
		}
	}
	// The engine is also its own client, which is the side that writes an OUTFILE.
	testkit.Get(overHTTP, "/?"+url.Values{"user": {"analyst"}, "password": {own.Analyst}, "query": {targets.Replace("SELECT 1 INTO OUTFILE $FILE TRUNCATE")}}.Encode())
	text, err := os.ReadFile(file)
	beside, _ := filepath.Glob(file + "?*")
	equal(t, fmt.Sprint(string(text), err, calls.Load(), beside), "private\n<nil> 0 []")
	u.expect("SELECT count() FROM events", "1")
}
