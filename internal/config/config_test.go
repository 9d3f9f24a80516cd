package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"rallylog/ingest"
	"rallylog/ingest/conductor"
	"rallylog/ingest/postgres"
	"rallylog/ingest/posthog"
	"rallylog/ingest/push"
	"rallylog/ingest/streams"
	"rallylog/ingest/wrangler"
	"rallylog/normalize"
)

func load(t *testing.T, text string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), FileName)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func names(t *testing.T, text string) (*Config, []string) {
	t.Helper()
	c, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	set, err := c.Collectors(nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, collector := range set.Collectors {
		names = append(names, collector.Name())
	}
	return c, names
}

var uncommented = regexp.MustCompile(`(?m)^# `).ReplaceAllString(Template, "")

func TestTheTemplateTurnsNothingOn(t *testing.T) {
	if c, on := names(t, Template); len(on) > 0 || c.Listen != DefaultListen {
		t.Errorf("%v are on, and listen is %s", on, c.Listen)
	}
}

func TestTheTemplateUncommentedTurnsAllOnAndStatesTheDefaults(t *testing.T) {
	c, on := names(t, regexp.MustCompile(`tls_(cert|key) = .*`).ReplaceAllString(uncommented, ""))
	want := []string{"streams", "wrangler:my-worker", "wrangler:my-site:production", "conductor", "ledger", "tables", "posthog", "push", "files", "tether"}
	if !slices.Equal(on, want) {
		t.Errorf("got %v", on)
	}
	stated, _ := toml.Marshal(c.Mapping)
	defaults, _ := toml.Marshal(normalize.DefaultMapping())
	d := ingest.Lasting
	for _, pair := range [][2]any{
		{string(stated), string(defaults)}, {c.Listen, DefaultListen},
		{c.Streams.Prefix, streams.DefaultPrefix}, {int(c.Streams.Connections), streams.DefaultConnections},
		{c.Streams.ActiveFor, d(streams.DefaultActiveFor)}, {c.Streams.IdleCheck, d(streams.DefaultIdleCheck)},
		{c.Streams.DiscoverEvery, d(streams.DefaultDiscoverEvery)}, {int(c.Streams.ChecksPerSecond), streams.DefaultChecksPerSecond},
		{c.Wrangler[0].RenewAfter, d(wrangler.DefaultRenewAfter)}, {c.Wrangler[0].LongestInvocation, d(wrangler.DefaultLongestInvocation)},
		{c.Wrangler[1].DeploymentsEvery, d(wrangler.DefaultDeploymentsEvery)},
		{c.Conductor.App, conductor.DefaultApp}, {c.Conductor.Silence, d(conductor.DefaultSilence)},
		{*c.Postgres, postgres.Config{
			Schema: postgres.DefaultSchema, LedgerEvery: d(postgres.DefaultLedgerEvery),
			TablesEvery: d(postgres.DefaultTablesEvery), LateRows: d(postgres.DefaultLateRows),
		}},
		{c.PostHog.URL, posthog.DefaultURL}, {c.PostHog.Backfill, d(posthog.DefaultBackfill)},
		{c.PostHog.LateRows, d(posthog.DefaultLateRows)}, {int(c.PostHog.PageRows), posthog.DefaultPageRows},
		{*c.Push, push.Config{Listen: push.DefaultListen, MaxMiB: push.DefaultMaxMiB}},
	} {
		if pair[0] != pair[1] {
			t.Errorf("the template says %v, but the default is %v", pair[0], pair[1])
		}
	}
}

// keysOf yields the dotted name of every key under a struct.
func keysOf(kind reflect.Type, prefix string) (keys []string) {
	for field := range kind.Fields() {
		name, inner := field.Tag.Get("toml"), field.Type
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		switch {
		case field.Anonymous:
			keys = append(keys, keysOf(inner, prefix)...)
		case name == "" || name == "-":
		case inner.Kind() == reflect.Struct && inner != reflect.TypeFor[ingest.Duration]():
			keys = append(keys, keysOf(inner, prefix+name+".")...)
		default:
			keys = append(keys, prefix+name)
		}
	}
	return keys
}

func TestTheTemplateAndTheManualMentionEverything(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	var stated []string
	section := ""
	for line := range strings.Lines(uncommented) {
		if strings.HasPrefix(line, "[") {
			section = strings.Trim(line, "[]\n") + "."
		} else if key, _, ok := strings.Cut(line, " = "); ok {
			stated = append(stated, section+key)
		}
	}
	keys := keysOf(reflect.TypeFor[Config](), "")
	for _, key := range keys {
		if !slices.Contains(stated, key) {
			t.Errorf("the template lacks %s", key)
		}
	}
	for _, key := range slices.Concat(keys, secretNames) {
		if !strings.Contains(string(manual), "`"+key[strings.LastIndex(key, ".")+1:]+"`") {
			t.Errorf("the manual lacks %s", key)
		}
	}
}

func TestAnEmptySectionTurnsItsSourceOn(t *testing.T) {
	if _, on := names(t, "[conductor]\n[push]\n"); !slices.Equal(on, []string{"conductor", "push"}) {
		t.Errorf("got %v", on)
	}
}

func TestAnOverrideKeepsTheOtherDefaults(t *testing.T) {
	c, _ := names(t, "[mapping.ledger]\ncost = ['usd']\n[[files]]\npaths = ['*.log']")
	if ledger := c.Mapping.Ledger; !slices.Equal(ledger.Cost, []string{"usd"}) || len(ledger.Time) == 0 || len(c.Mapping.Yes) == 0 {
		t.Errorf("got %+v", c.Mapping)
	}
	if glob := c.Files[0].Paths[0]; !filepath.IsAbs(glob) {
		t.Errorf("%s should be beside the file", glob)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"[push]\n\ntoken = 'hunter2'":                                "rallylog.toml:3: unknown key push.token",
		"[postgres]\nurl = 'postgres://u:hunter2@db'":                "rallylog.toml:2: unknown key postgres.url",
		"[postgres]\n'-' = 'hunter2'":                                "rallylog.toml:2: unknown key",
		"[steams]":                                                   "rallylog.toml:1: unknown key steams",
		"\nlisten = ":                                                "rallylog.toml:2:",
		"tls_proxy = 'true'":                                         "rallylog.toml:1: this key takes a value of type bool, not a TOML string",
		"listen = '8686'":                                            "not a host and port",
		"[conductor]\nsilence = '2 minutes'":                         `rallylog.toml:2: "2 minutes" is not a length of time`,
		"[conductor]\nsilence = 120":                                 `"120" is not a length of time`,
		"[conductor]\nsilence = '-1s'":                               "above zero",
		"[streams]":                                                  "streams cannot be listed",
		"[streams]\nthreads = ['t']\nconnections = -1":               "rallylog.toml:3:",
		"[streams]\ndiscover = 'api'":                                "set arbe_url",
		"[streams]\nthreads = ['t']\nurl = 'https://u:hunter2@a.b/'": "no user, password or query",
		"[[wrangler]]":                                               "either worker or pages_project",
		"[[wrangler]]\nworker = 'a'\nrenew_after = '2h'":             "renew_after must be under",
		"[[wrangler]]\nworker = 'a'\n[[wrangler]]\nworker = 'a'":     "named twice",
		"[posthog]":                                                  "set project_id",
		"[[files]]\npaths = ['[']":                                   "syntax error in pattern",
		"[[files]]\npaths = ['a']\nsource = 'syslog'":                `no source "syslog"`,
		"[mapping]\ngate_pattern = '('":                              "gate_pattern",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
	if _, err := Load(filepath.Join(t.TempDir(), FileName)); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "rallylog init") {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestAProgramGetsOnlyItsOwnSecretAndErrorsHideIt(t *testing.T) {
	c, _ := names(t, `[conductor]
		command = ['/bin/sh', '-c', 'echo "fly=$FLY_API_TOKEN db=$DATABASE_URL cf=$CLOUDFLARE_API_TOKEN other=$OTHER" >&2; exit 1']`)
	set, err := c.Collectors([]string{"FLY_API_TOKEN=one-secret", "DATABASE_URL=two-secret", "CLOUDFLARE_API_TOKEN=three-secret", "OTHER=plain"})
	if err != nil {
		t.Fatal(err)
	}
	if err := set.Check(t.Context())[0].Err; err == nil || !strings.Contains(err.Error(), "fly=[secret] db= cf= other=plain") {
		t.Errorf("got %v", err)
	}
}
