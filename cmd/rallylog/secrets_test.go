package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"rallylog/internal/sample"
	"rallylog/internal/services"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
	"rallylog/sinks/pack"
)

const (
	knownSecret = "0a1b2c3d4e5f6a7b8c9d"
	ownSecret   = "hushhush"
	clientIP    = "203.0.113.77"
	clientCity  = "Skagen"
	// witness lies beside the secrets, and shows that a search would have found them.
	witness = "plainword"
	secrets = "sk-" + knownSecret + " acme_" + ownSecret + " " + witness
)

// planted has records and rejects of each source, by file name.
func planted(way string) map[string]string {
	request := fmt.Sprintf(`{"url":"https://a/","headers":{"cf-ray":%q,"x-real-ip":%q},"cf":{"colo":"AMS","city":%q}}`, way, clientIP, clientCity)
	item := fmt.Sprintf(`{"eventTimestamp":1780495509000,"logs":[{"message":["[dispatch.gate] %s %s"]}],"event":{"request":%s}}`, secrets, clientIP, request)
	return map[string]string{
		"tail.json":   item + "\n" + item[:len(item)-3] + "\n",
		"fly.json":    testkit.FlyRecord(secrets+" fly-client-ip="+clientIP, time.Now()) + "\nstray " + secrets + "\n",
		"stream.json": fmt.Sprintf(`{"id":%q,"threadId":"t","ts":1780495509000,"payload":{"type":"chat","text":%q}}`+"\n", way, secrets),
		"ledger.csv":  fmt.Sprintf("id,created_at,cost_usd,model\n%s,1780495509,1,%s\nb,1780495509,%[2]s,m\n", way, secrets),
		"posthog.csv": fmt.Sprintf("uuid,event,timestamp,properties.note,properties.$ip,properties.$geoip_city_name\n%s,e,1780495509,%s,%s,%s\nb,e,%[3]s,,,%[4]s\nc,%[3]s,%[4]s\n",
			way, secrets, clientIP, clientCity),
	}
}

// overhear returns all that crosses NATS from now on, with the packs decoded.
func (u *user) overhear() *transcript {
	dir, err := services.Open(u.data, u.t.Output())
	storetest.Must(u.t, err)
	u.t.Cleanup(dir.Close)
	address, err := dir.Address(u.t.Context(), services.NATS)
	storetest.Must(u.t, err)
	conn, err := nats.Connect(address, nats.Token(dir.NATS))
	storetest.Must(u.t, err)
	u.t.Cleanup(conn.Close)
	heard := new(transcript)
	_, err = conn.Subscribe(">", func(message *nats.Msg) {
		if p, err := pack.Decode(message.Data); err == nil {
			fmt.Fprintf(heard, "pack %s %s %s\n", p.Events.Columns, p.Rejects.Columns, p.Spans.Columns)
		} else {
			fmt.Fprintf(heard, "%s %s\n", message.Subject, message.Data)
		}
	})
	storetest.Must(u.t, err)
	storetest.Must(u.t, conn.Flush())
	return heard
}

func (u *user) everyTable() string {
	var selects []string
	for table := range strings.FieldsSeq(u.sql("SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree'")) {
		selects = append(selects, "SELECT toString(tuple(*)) FROM "+table)
	}
	return u.sql(strings.Join(selects, " UNION ALL ") + " SETTINGS asterisk_include_materialized_columns = 1")
}

func (u *user) everyFile() string {
	var all strings.Builder
	storetest.Must(u.t, filepath.WalkDir(u.data, func(path string, entry fs.DirEntry, _ error) error {
		// A merge may remove a file meanwhile.
		if entry.Type().IsRegular() {
			text, _ := os.ReadFile(path)
			all.Write(text)
		}
		return nil
	}))
	return all.String()
}

func TestPlantedSecretsAndAddressesAreNowhere(t *testing.T) {
	p := newPusher(t)
	p.write("rallylog.toml", fmt.Sprintf("listen = %q\n[push]\nlisten = %q\n[[files]]\npaths = ['followed/*']\n[masking]\npatterns = ['acme_\\w+']\n", p.listen, p.push))
	for _, way := range []string{"imported", "followed"} {
		for name, text := range planted(way) {
			p.write(filepath.Join(way, name), text)
		}
		p.write(filepath.Join(way, "undated.csv"), "created_at,cost_usd\n03/06/2026 10:00,1\n"+secrets+",1\n")
	}
	p.tether("imported/tether.db").Start(sample.TetherTask{ID: "s"}).Call("lookup "+secrets, secrets, "ok", secrets).Done(secrets)
	queue := p.overhear()
	r := p.startRun()
	p.send()

	var answers strings.Builder
	for _, text := range planted("pushed") {
		_, answer := served{t: t, origin: "http://" + p.push, token: testkit.PushToken}.ask("/ingest", text)
		mentions(t, answer, "records")
		answers.WriteString(answer)
	}
	for code, args := range map[int][]string{1: {"import", "-v", "imported"}, 0: {"import", "--source", "sandbox", "--thread", "t", p.write("run.log", secrets)}} {
		out, said := p.run(code, args...)
		answers.WriteString(out + said)
	}
	_, said := p.run(1, "import", secrets)
	mentions(t, said, witness)
	p.await("3,3,3,3", func() string {
		return p.sql("SELECT countIf(kind = 'invocation'), countIf(kind = 'chat'), countIf(source = 'ledger'), countIf(source = 'posthog') FROM events")
	})
	p.expect("SELECT uniq(source) FROM events WHERE raw LIKE '%"+witness+"%'", "7")
	_, metrics := testkit.Get(p.listen, "/metrics")
	status, _ := p.run(0, "status")
	r.stop()

	tables := p.everyTable()
	mentions(t, tables, witness, "stray sk-[masked] [masked]")
	mentions(t, queue.String(), "pack ", witness)
	for _, place := range []string{tables, queue.String(), p.everyFile(), r.said.String(), answers.String(), said, metrics, status} {
		omits(t, place, knownSecret, ownSecret, clientIP, clientCity, testkit.PushToken)
	}
}

func TestAddressesCanBeKept(t *testing.T) {
	u := newUser(t)
	u.write("rallylog.toml", "[masking]\nkeep_ip_and_location = true\n")
	u.run(4, "import", u.write("tail.json", planted("imported")["tail.json"]))
	stored := u.sql("SELECT raw FROM events")
	mentions(t, stored, clientIP, clientCity)
	omits(t, stored, knownSecret)
}
