package config

import (
	"cmp"
	"fmt"
	"slices"

	"rallylog/ingest"
	"rallylog/ingest/conductor"
	"rallylog/ingest/follow"
	"rallylog/ingest/postgres"
	"rallylog/ingest/posthog"
	"rallylog/ingest/push"
	"rallylog/ingest/streams"
	"rallylog/ingest/tether"
	"rallylog/ingest/wrangler"
)

// Collectors builds the sources that are on, given os.Environ(). It contacts
// nothing. A missing secret is the failure of its own collector, and of no other.
func (c *Config) Collectors(environ []string) (ingest.Set, error) {
	env := environment(environ)
	set := ingest.Set{Mapping: c.Mapping, Secrets: env.secrets()}
	add := func(collectors ...ingest.Collector) { set.Collectors = append(set.Collectors, collectors...) }

	database := *cmp.Or(c.Postgres, &postgres.Config{})
	database.URL = env.first(databaseURL...)
	if c.Streams != nil {
		s := *c.Streams
		s.URL = cmp.Or(s.URL, env.first(streamsURL))
		if err := checkURL(streamsURL, s.URL); err != nil {
			return ingest.Set{}, err
		}
		s.Secret, s.ArbeToken, s.Postgres = env.first(streamsSecret...), env.first(arbeToken...), postgres.NewDirectory(database)
		add(streams.New(s))
	}
	tails := slices.Clone(c.Wrangler)
	for i := range tails {
		tails[i].Env = env.keeping(cloudflareSecrets)
	}
	add(wrangler.New(tails)...)
	if c.Conductor != nil {
		section := *c.Conductor
		section.Env = env.keeping(flySecrets)
		add(conductor.New(section))
	}
	if c.Postgres != nil {
		add(postgres.NewLedger(database), postgres.NewTables(database))
	}
	if c.PostHog != nil {
		section := *c.PostHog
		section.Key = env.first(posthogKey...)
		add(posthog.New(section))
	}
	if c.Push != nil {
		section := *c.Push
		// Not the collector's own failure: a run that went on without it would lose what is pushed.
		if err := section.Check(cmp.Or(section.Listen, push.DefaultListen)); err != nil {
			return ingest.Set{}, fmt.Errorf("[push]: %w", err)
		}
		section.Token = env.first(pushToken...)
		add(push.New(section))
	}
	if len(c.Files) > 0 {
		add(follow.New(c.Files))
	}
	if c.Tether != nil {
		add(tether.New(*c.Tether))
	}
	return set, nil
}
