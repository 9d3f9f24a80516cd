package testkit

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"rallylog/internal/sample"
)

// Platform is all that a run collects from: real servers for the streams and
// Postgres, and stand-ins for the rest.
type Platform struct {
	Streams  *Streams
	Postgres *Postgres
	Wrangler *Wrangler
	Fly      *Fly
	PostHog  *PostHog
	// Listen and PushListen are the run's own addresses.
	Listen, PushListen string
}

// StartPlatform starts them all. The stream server's long polls end after longPoll.
func StartPlatform(t testing.TB, longPoll time.Duration) *Platform {
	return &Platform{Streams: StartStreams(t, longPoll), Postgres: StartPostgres(t), Wrangler: StartWrangler(t), Fly: StartFly(t),
		PostHog: StartPostHog(t), Listen: FreeAddress(t), PushListen: FreeAddress(t)}
}

// Environment has the addresses and secrets.
func (p *Platform) Environment() []string {
	return []string{"DURABLE_STREAMS_URL=" + p.Streams.Direct, "DATABASE_URL=" + p.Postgres.URL,
		"POSTHOG_PERSONAL_API_KEY=" + PostHogKey, "RALLYLOG_PUSH_TOKEN=" + PushToken}
}

// Config turns every source on, with the defaults but for the lines that tuning adds to a section.
func (p *Platform) Config(tuning map[string]string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "listen = %q\n", p.Listen)
	for section, settings := range map[string]string{
		"[streams]":    `discover = "postgres"`,
		"[[wrangler]]": "worker = \"www\"\ncommand = " + string(sample.JSON(p.Wrangler.Command)),
		"[conductor]":  "command = " + string(sample.JSON(p.Fly.Command)),
		"[postgres]":   "",
		"[posthog]":    fmt.Sprintf("project_id = %d\nurl = %q", PostHogProject, p.PostHog.URL),
		"[push]":       fmt.Sprintf("listen = %q", p.PushListen),
	} {
		fmt.Fprintf(&text, "%s\n%s\n%s\n", section, settings, tuning[section])
	}
	return text.String()
}
