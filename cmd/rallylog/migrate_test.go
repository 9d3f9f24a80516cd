package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/sinks/clickhouse"
)

// documentedUsers has rallylog, upkeep and admin, with the grants that the manual gives them and the password "pw".
func documentedUsers(t *testing.T) map[string]string {
	manual, err := os.ReadFile("../../docs/clusters.md")
	storetest.Must(t, err)
	var users strings.Builder
	for name, grantees := range map[string]string{"rallylog": "rallylog", "upkeep": "rallylog|upkeep", "admin": "admin"} {
		fmt.Fprintf(&users, "<%s><password>pw</password><profile>default</profile><grants>", name)
		for _, grant := range regexp.MustCompile(`(?m)^(GRANT .*) TO (?:`+grantees+`);$`).FindAllSubmatch(manual, -1) {
			fmt.Fprintf(&users, "<query>%s</query>", grant[1])
		}
		fmt.Fprintf(&users, "</grants></%s>", name)
	}
	return map[string]string{"users.d/documented.xml": "<clickhouse><users>" + users.String() + "</users></clickhouse>"}
}

// at returns the same person with another ClickHouse URL.
func (u *user) at(url string) *user {
	other := *u
	other.env = []string{"RALLYLOG_CLICKHOUSE=" + url}
	return &other
}

func TestARuntimeUserLoadsOnceThePrintedScriptHasRun(t *testing.T) {
	u, server := newUser(t), storetest.NewServer(t, documentedUsers(t))
	runtime := u.at(server.URL("rallylog", "pw"))
	h, played := sample.Generate(3, 20)
	storetest.Must(t, h.Write(u.folder))
	for _, command := range [][]string{{"import", "."}, {"migrate"}} {
		_, said := runtime.run(1, command...)
		mentions(t, said, "run `rallylog migrate` as")
	}

	// As clickhouse-client would: in one session, which starts in another database.
	admin, err := clickhouse.OpenWriter(t.Context(), clickhouse.Config{URL: strings.TrimSuffix(server.URL("admin", "pw"), "rallylog") + "system"})
	storetest.Must(t, err)
	defer admin.Close()
	session, err := admin.Session(t.Context(), "script")
	storetest.Must(t, err)
	defer session.Close()
	applyScript := func() string {
		script, _ := runtime.run(0, "migrate", "--print")
		for statement := range strings.SplitSeq(strings.TrimSuffix(script, ";\n\n"), ";\n\n") {
			storetest.Must(t, session.Exec(t.Context(), statement, nil))
		}
		return script
	}
	mentions(t, applyScript(), "CREATE DATABASE", "CREATE TABLE IF NOT EXISTS stored_events")
	script, said := runtime.run(0, "migrate", "--print")
	equal(t, script+said, "The tables and views are up to date.\n")
	runtime.run(0, "import", ".")
	runtime.expect("SELECT count() FROM rallies", fmt.Sprint(len(played)))

	// A release with other views is an upgrade like any other.
	storetest.Must(t, session.Exec(t.Context(), "INSERT INTO schema_history (migration, views_hash) VALUES (1, 1)", nil))
	_, said = runtime.run(1, "import", ".")
	mentions(t, said, "run `rallylog migrate` as")
	omits(t, applyScript(), "CREATE TABLE", "CREATE DATABASE")
	runtime.run(0, "import", ".")
}
