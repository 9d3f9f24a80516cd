package testkit

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// arbeSchema is what is known or assumed of arbe's database, and the role that the manual recommends.
const arbeSchema = `
CREATE TABLE usage_events (
  id text PRIMARY KEY DEFAULT gen_random_uuid(), created_at timestamptz NOT NULL DEFAULT now(),
  seam text, key_source text, cost_usd numeric, trace_id text, thread_id text, agent_id text, house_id text,
  model text, input_tokens bigint, output_tokens bigint);
CREATE INDEX ON usage_events (created_at);
CREATE TABLE threads (
  id text PRIMARY KEY, house_id text, environment_id text, sandbox_id text, parent_thread_id text,
  status text DEFAULT 'open', name text, deleted_at timestamptz);
CREATE TABLE agents (id text PRIMARY KEY, name text, model text, kind text, system_prompt text);
CREATE TABLE houses (id text PRIMARY KEY, name text);
CREATE TABLE environments (id text PRIMARY KEY, name text, deleted_at timestamptz);
CREATE TABLE sandboxes (id text PRIMARY KEY, environment_id text, status text, provider_ref text);
CREATE TABLE wf_conductors (id text PRIMARY KEY, heartbeat_at timestamptz);
CREATE TABLE secrets (id text PRIMARY KEY, value text);
CREATE SCHEMA absurd;
CREATE TABLE absurd.t_default (
  task_id text PRIMARY KEY, task_name text, params jsonb, state text, attempts int, enqueue_at timestamptz DEFAULT now());
CREATE ROLE rallylog LOGIN PASSWORD '` + PostgresPassword + `' BYPASSRLS;
GRANT USAGE ON SCHEMA absurd TO rallylog;
GRANT SELECT ON ALL TABLES IN SCHEMA public, absurd TO rallylog`

// PostgresPassword is the password of the role rallylog.
const PostgresPassword = "made-up-for-tests"

// Postgres is a real server that holds arbe's tables, empty.
type Postgres struct {
	*Link
	// URL logs in as rallylog, through the Link.
	URL string

	t     testing.TB
	admin string
}

// StartPostgres starts a server of the test's own.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	initdb, err := filepath.EvalSymlinks(Program(t, "initdb", "/usr/lib/postgresql/*/bin/initdb"))
	must(t, err)
	// Not t.TempDir, whose parent the server's user could not enter.
	dir, err := os.MkdirTemp("", "rallylog-postgres-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	owner := unprivileged(t, dir)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(initdb), name), append([]string{"-D", dir}, args...)...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	run(t, command("initdb", "--no-sync", "--username=postgres", "--encoding=UTF8", "--no-locale", "--auth=trust"))
	access := "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
	must(t, os.WriteFile(filepath.Join(dir, "pg_hba.conf"), []byte(access), 0o600))

	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	server := command("postgres", "-h", host, "-p", port, "-k", "", "-F", "-c", "timezone=Europe/Amsterdam")
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Process.Signal(syscall.SIGQUIT); _ = server.Wait() })

	p := &Postgres{Link: NewLink(t, address), t: t, admin: "postgres://postgres@" + address + "/postgres?sslmode=disable"}
	p.URL = fmt.Sprintf("postgres://rallylog:%s@%s/postgres?sslmode=disable", PostgresPassword, p.Address)
	Eventually(t, "Postgres to start", func() bool {
		conn, err := pgx.Connect(t.Context(), p.admin)
		return err == nil && conn.Close(t.Context()) == nil
	})
	p.Exec(arbeSchema)
	return p
}

// unprivileged gives dir to nobody if the test runs as root, which Postgres refuses.
func unprivileged(t testing.TB, dir string) *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	must(t, err)
	uid, err := strconv.Atoi(nobody.Uid)
	must(t, err)
	gid, err := strconv.Atoi(nobody.Gid)
	must(t, err)
	must(t, os.Chown(dir, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// Connect opens a session as the superuser, around the Link.
func (p *Postgres) Connect() *pgx.Conn {
	p.t.Helper()
	conn, err := pgx.Connect(p.t.Context(), p.admin)
	must(p.t, err)
	p.t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

// Exec runs SQL as the superuser.
func (p *Postgres) Exec(sql string, args ...any) {
	p.t.Helper()
	conn := p.Connect()
	defer conn.Close(p.t.Context())
	_, err := conn.Exec(p.t.Context(), sql, args...)
	must(p.t, err)
}
