// Package posthog backfills events through PostHog's query API. The steady
// flow comes from its webhook, through package push.
package posthog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"rallylog/ingest"
	"rallylog/normalize"
)

const (
	// DefaultURL is PostHog's US cloud.
	DefaultURL = "https://us.posthog.com"
	// DefaultBackfill is the furthest back that a start reads.
	DefaultBackfill = 7 * 24 * time.Hour
	// DefaultLateRows is how long an event may take to become queryable.
	DefaultLateRows = 5 * time.Minute
	// DefaultPageRows is modest, since a generation's properties can hold its whole prompt.
	DefaultPageRows = 2000

	maxPageRows = 50_000
	// pagePause keeps under 240 requests a minute.
	pagePause = 300 * time.Millisecond
	// handover is how far past the start the backfill reads, in multiples of
	// late_rows, so that its coverage meets the webhook's.
	handover = 2
)

// Config is the [posthog] section.
type Config struct {
	URL       string          `toml:"url"`
	ProjectID uint64          `toml:"project_id"`
	Backfill  ingest.Duration `toml:"backfill"`
	LateRows  ingest.Duration `toml:"late_rows"`
	PageRows  uint32          `toml:"page_rows"`
	// Every, if set, repeats the backfill for good, for an account with no webhook.
	Every ingest.Duration `toml:"every"`

	Key string `toml:"-"`
}

// Validate returns what is wrong with the section.
func (c Config) Validate() error {
	switch {
	case c.ProjectID == 0:
		return errors.New("set project_id to the number in PostHog's project settings")
	case c.PageRows > maxPageRows:
		return fmt.Errorf("page_rows is at most %d", maxPageRows)
	}
	return nil
}

// Collector reads what was missed since the last start, and then finishes.
type Collector struct {
	cfg      Config
	client   *http.Client
	endpoint string
	began    time.Time
}

// New returns the collector.
func New(cfg Config) *Collector {
	cfg.PageRows = cmp.Or(cfg.PageRows, DefaultPageRows)
	return &Collector{
		cfg:      cfg,
		client:   &http.Client{Timeout: queryTimeout},
		endpoint: fmt.Sprintf("%s/api/projects/%d/query/", strings.TrimRight(cmp.Or(cfg.URL, DefaultURL), "/"), cfg.ProjectID),
		began:    time.Now(),
	}
}

// Name implements ingest.Collector.
func (*Collector) Name() string { return "posthog" }

// Check implements ingest.Collector.
func (c *Collector) Check(ctx context.Context) error {
	_, err := c.fetch(ctx, place{Time: time.Now().Add(-time.Hour)}, time.Now(), 1)
	return err
}

// progress is the checkpoint.
type progress struct {
	After place
	// Covered is where the next span begins.
	Covered time.Time
}

// Run implements ingest.Collector.
func (c *Collector) Run(ctx context.Context, env *ingest.Env) error {
	key := fmt.Sprintf("posthog/%d", c.cfg.ProjectID)
	var p progress
	if err := env.Restore(ctx, key, &p); err != nil {
		return err
	}
	if oldest := c.began.Add(-c.cfg.Backfill.Or(DefaultBackfill)); p.After.Time.Before(oldest) {
		p = progress{After: place{Time: oldest}, Covered: oldest}
	}
	late := c.cfg.LateRows.Or(DefaultLateRows)
	coverage, since := ingest.NewCoverage(env.Out, normalize.Span{Source: normalize.PostHog}), p.Covered
	for {
		until := time.Now().Add(-late)
		page, err := c.fetch(ctx, p.After, until, c.cfg.PageRows)
		if err != nil {
			return err
		}
		if page.rows > 0 {
			in := normalize.Input{Name: "posthog query", Source: normalize.PostHog}
			if _, err := env.Read(bytes.NewReader(page.body), in, env.Out); err != nil {
				return err
			}
			p.After = page.last
		}
		pause := pagePause
		if !page.more {
			pause = c.cfg.Every.Or(late)
		}
		if !page.more && until.After(p.After.Time) {
			p.After, p.Covered = place{Time: until}, until
			if err := cmp.Or(coverage.Extend(since, until), coverage.Report()); err != nil {
				return err
			}
			env.CaughtUp(until)
		}
		if err := env.Commit(ctx, key, p); err != nil || c.cfg.Every.Or(0) == 0 && p.Covered.After(c.began.Add(handover*late)) {
			return err
		}
		if err := ingest.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
