package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"rallylog/internal/sample"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

// served is a web app that is up.
type served struct {
	*exec.Cmd
	t                   testing.TB
	link, origin, token string
}

var linkPattern = regexp.MustCompile(`(http://[\d.:]+)/\?token=(\w+)\s`)

func (u *user) serve() served {
	command := u.command("serve", "--listen", "127.0.0.1:0")
	return awaitLink(u.t, command, u.start(command))
}

func awaitLink(t testing.TB, command *exec.Cmd, said *transcript) served {
	t.Helper()
	testkit.Eventually(t, "the link", func() bool { return linkPattern.MatchString(said.String()) })
	match := linkPattern.FindStringSubmatch(said.String())
	return served{command, t, strings.TrimSpace(match[0]), match[1], match[2]}
}

func (s served) stop() {
	storetest.Must(s.t, s.Process.Signal(syscall.SIGTERM))
	storetest.Must(s.t, s.Wait())
}

// ask posts if there is a body. Headers are names and values in turn, and replace the token.
func (s served) ask(path, body string, headers ...string) (status int, answer string) {
	s.t.Helper()
	request, err := http.NewRequest(map[bool]string{true: "GET", false: "POST"}[body == ""], s.origin+path, strings.NewReader(body))
	storetest.Must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	storetest.Must(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	storetest.Must(s.t, err)
	return response.StatusCode, string(text) + response.Header.Get("Set-Cookie")
}

func (s served) sql(statement, format string) (status int, answer string) {
	return s.ask("/api/sql", string(sample.JSON(sample.Object{"sql": statement, "format": format})))
}

func TestTheAppLetsInOnlyItsOwn(t *testing.T) {
	u := newUser(t)
	u.write("rallylog.toml", `public_url = "http://logs.example"`)
	command := u.command("serve", "--listen", testkit.FreeAddress(t))
	command.Env = append(command.Env, tokenVariable+"=a-token-of-ones-own")
	said := u.start(command)
	u.await("true", func() string {
		return fmt.Sprint(strings.Contains(said.String(), "http://logs.example/?token=a-token-of-ones-own"))
	})
	s := served{t: t, origin: "http://" + command.Args[len(command.Args)-1], token: "a-token-of-ones-own"}

	status, signedIn := s.ask("/d/spend?last=1h&token="+s.token, "")
	mentions(t, fmt.Sprint(status, signedIn), "303", `href="/d/spend?last=1h"`, "HttpOnly", "SameSite=Strict")
	cookie := regexp.MustCompile(`rallylog_\w+=[^;]+`).FindString(signedIn)
	for _, c := range []struct {
		status  int
		headers []string
	}{
		{200, nil}, {200, []string{"Authorization", "", "Cookie", cookie}}, {200, []string{"Host", "localhost:1"}},
		{200, []string{"Host", "logs.example", "Origin", "http://logs.example"}},
		{401, []string{"Authorization", ""}}, {401, []string{"Authorization", "Bearer wrong"}}, {401, []string{"Authorization", "", "Cookie", cookie + "x"}},
		{401, []string{"Authorization", "", "Cookie", cookie, "Sec-Fetch-Site", "same-site"}},
		{403, []string{"Host", "rebound.example"}}, {403, []string{"Origin", "http://127.0.0.1:1"}}, {403, []string{"Origin", "null"}},
	} {
		for path, body := range map[string]string{"/api/queries/totals": "", "/api/sql": `{"sql": "SELECT 1"}`} {
			if status, answer := s.ask(path, body, c.headers...); status != c.status {
				t.Errorf("%s with %q: %d %s", path, c.headers, status, answer)
			}
		}
	}
}

func TestTheAPIAnswersAsTheCommandLineDoes(t *testing.T) {
	u, h := newUser(t), sample.New(1)
	h.Thread("thread").Chat("ann", "=1+1").Signal("skipped", "t1", "reason", "no_api_key")
	h.Thread("other").Chat("ann", "hi")
	u.load(h)
	s := u.serve()
	for _, format := range []string{"json", "jsonl", "csv", "markdown", "table", "parquet"} {
		want, _ := u.run(0, "query", "recent_rallies", "--since", "2026-06-03", "-p", "thread=thr", "--format", format)
		_, got := s.ask("/api/queries/recent_rallies?since=2026-06-03&thread=thr&format="+format, "")
		equal(t, got, want)
	}
	_, csv := s.sql("SELECT prompt FROM rallies WHERE thread_id = 'thread'", "csv")
	equal(t, csv, "prompt\n'=1+1\n")

	for statement, says := range map[string]string{
		"DROP VIEW rallies": "privileges", "SELECT 'é😀', FROM FROM rallies )": `"position":`, "SELECT 'é😀', nothing FROM rallies": `"position":14`,
		"SELECT repeat('x', 1000000) FROM numbers(100)": "over 64 MB", "SELECT 1 SETTINGS max_memory_usage = 0": "should not be changed",
	} {
		status, answer := s.sql(statement, "csv")
		mentions(t, fmt.Sprint(status, answer), "400", says)
	}
	_, endless := s.sql("SELECT number FROM numbers(100000000000)", "grid")
	mentions(t, endless, `["9999"]],"truncated":true`)

	// What one statement leaves in its session must not reach another.
	s.sql("CREATE TEMPORARY TABLE rallies (n UInt8)", "csv")
	_, count := s.sql("SELECT count() AS n FROM rallies", "csv")
	equal(t, count, "n\n2\n")

	kinds := func() string { _, answer := s.ask("/api/queries/findings_by_kind?format=csv", ""); return answer }
	mentions(t, kinds(), "no_api_key")
	h.Conduct("warn", "[loop] event loop frozen for ~9s")
	u.load(h)
	u.await("true", func() string { return fmt.Sprint(strings.Contains(kinds(), "conductor_frozen")) })
}

func TestSavingNeverReplacesNorLeavesTheLibrary(t *testing.T) {
	u := newUser(t)
	s := u.serve()
	for complaint, draft := range map[string]string{
		"lower-case": `"name": "../x"`, "digits": `"name": "x", "dashboard": "../x"`, "already named": `"name": "totals"`,
		"built-in dashboard": `"name": "x", "dashboard": "overview"`, "y must": `"name": "x", "dashboard": "x", "panel": {"draw": "bars"}`,
	} {
		_, answer := s.ask("/api/queries", `{"sql": "SELECT 1", `+draft+`}`)
		mentions(t, answer, complaint)
	}
	if _, err := os.Stat(filepath.Join(u.data, "library")); err == nil {
		t.Error("a refused query was saved")
	}
}

func TestConnectGivesAReadOnlyLoginOnFixedPorts(t *testing.T) {
	u := newUser(t)
	ports := []string{strings.Split(testkit.FreeAddress(t), ":")[1], strings.Split(testkit.FreeAddress(t), ":")[1]}
	u.write("rallylog.toml", fmt.Sprintf("clickhouse_native_port = %s\nclickhouse_http_port = %s\n", ports[0], ports[1]))
	s := u.serve()
	out, _ := u.run(0, "connect")
	mentions(t, out, "clickhouse-client --host 127.0.0.1 --port "+ports[0], "/?token="+s.token)
	equal(t, u.lines(0, "port", "connect"), strings.Join(ports, "\n"))

	password := strings.Fields(u.lines(0, "password", "connect"))[0]
	out, _ = u.run(0, "sql", "--format", "csv", "--clickhouse", "clickhouse://analyst:"+password+"@127.0.0.1:"+ports[0], "SELECT count() AS n FROM rallies")
	equal(t, out, "n\n0\n")
	overHTTP := served{t: t, origin: "http://127.0.0.1:" + ports[1]}
	_, refusal := overHTTP.ask("/?"+url.Values{"user": {"analyst"}, "password": {password}}.Encode(), "DROP VIEW rallylog.rallies", "Authorization", "")
	mentions(t, refusal, "privileges")
}

func TestEveryExportedGrafanaPanelRuns(t *testing.T) {
	u := newUser(t)
	u.run(0, "demo")
	u.run(0, "export", "grafana")
	s := u.serve()
	source, err := os.ReadFile(filepath.Join(u.folder, "grafana/provisioning/datasources/rallylog.yaml"))
	storetest.Must(t, err)
	mentions(t, string(source), `"username": "analyst"`, `"password": "$RALLYLOG_ANALYST_PASSWORD"`)

	// As the plugin and Grafana expand them, for 3 and 4 June.
	macros := strings.NewReplacer("$__fromTime_ms", "fromUnixTimestamp64Milli(1780444800000)", "$__toTime_ms", "fromUnixTimestamp64Milli(1780617600000)",
		"$__interval_s", "1200", "${thread:sqlstring}", "''", "${outcome:sqlstring}", "'failed'", "${bot:sqlstring}", "''", "${kind:sqlstring}", "''")
	paths, _ := filepath.Glob(filepath.Join(u.folder, "grafana/dashboards/*.json"))
	answers := map[string]string{}
	for _, path := range paths {
		var dashboard struct {
			Panels []struct {
				Title, Type string
				Targets     []struct{ RawSQL string }
			}
		}
		text, err := os.ReadFile(path)
		storetest.Must(t, err)
		storetest.Must(t, json.Unmarshal(text, &dashboard))
		for _, panel := range dashboard.Panels {
			status, answer := s.sql(macros.Replace(panel.Targets[0].RawSQL), "csv")
			if answers[panel.Title] = answer; status != http.StatusOK || panel.Type == "timeseries" && !strings.HasPrefix(answer, "time,") {
				t.Errorf("%s, %s: %.300s", filepath.Base(path), panel.Title, answer)
			}
		}
	}
	equal(t, answers["Went wrong"], "went_wrong\n8\n")
	equal(t, fmt.Sprint(strings.Count(answers["Recent rallies"], "\n"), strings.Count(answers["Recent rallies"], ",failed,")), "8 7")
	mentions(t, answers["Rallies by outcome"], "2026-06-04T12:00:00Z,failed,5\n")
}

func TestTheDemoServesInATerminal(t *testing.T) {
	command, said := newUser(t).command("demo"), new(transcript)
	terminal, err := pty.Start(command)
	storetest.Must(t, err)
	defer terminal.Close()
	go func() { _, _ = io.Copy(said, terminal) }()
	s := awaitLink(t, command, said)
	_, answer := s.ask("/api/threads/"+sample.DemoThread[:8], "")
	mentions(t, answer, `"outcome":"lost_terminal"`)
	s.stop()
}
