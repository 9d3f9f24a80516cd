// Package wrangler follows worker logs through `wrangler tail` and
// `wrangler pages deployment tail`. Neither can replay, so there is no checkpoint.
package wrangler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"rallylog/ingest"
	"rallylog/ingest/internal/process"
)

const (
	// DefaultRenewAfter is well before a tail's silent expiry, at about an hour.
	DefaultRenewAfter = 45 * time.Minute
	// DefaultLongestInvocation allows for a request and the 30 s of waitUntil after it.
	DefaultLongestInvocation = time.Minute
	// DefaultDeploymentsEvery is how often Pages is asked for its newest deployment.
	DefaultDeploymentsEvery = time.Minute

	// trustedFor is the age at which a tail may have expired.
	trustedFor = 55 * time.Minute
	advice     = "check the name, and set CLOUDFLARE_API_TOKEN and CLOUDFLARE_ACCOUNT_ID or run `wrangler login`"
)

// Config is one [[wrangler]] section. It names a Worker or a Pages project.
type Config struct {
	Worker       string `toml:"worker"`
	PagesProject string `toml:"pages_project"`
	// Environment is wrangler's --env for a Worker, and production or preview for Pages.
	Environment string `toml:"environment"`
	// Deployment pins a Pages tail, which otherwise follows the newest.
	Deployment        string          `toml:"deployment"`
	Command           []string        `toml:"command"`
	RenewAfter        ingest.Duration `toml:"renew_after"`
	LongestInvocation ingest.Duration `toml:"longest_invocation"`
	DeploymentsEvery  ingest.Duration `toml:"deployments_every"`

	// Env is the environment that wrangler runs in.
	Env []string `toml:"-"`
}

// Validate returns what is wrong with the section.
func (c Config) Validate() error {
	switch {
	case (c.Worker == "") == (c.PagesProject == ""):
		return errors.New("set either worker or pages_project")
	case c.Worker != "" && c.Deployment != "":
		return errors.New("deployment applies to pages_project only")
	case c.PagesProject != "" && c.Environment != "" && c.Environment != "production" && c.Environment != "preview":
		return errors.New(`the environment of a Pages project is "production" or "preview"`)
	case c.RenewAfter.Or(DefaultRenewAfter) >= trustedFor:
		return fmt.Errorf("renew_after must be under %s, since a tail expires silently after about an hour", trustedFor)
	}
	return nil
}

// Collector supervises the tails of one Worker or Pages project.
type Collector struct {
	cfg      Config
	wrangler process.Program
	coverage *jointCoverage
}

// New returns a collector for each section. They report coverage together.
func New(configs []Config) []ingest.Collector {
	coverage := &jointCoverage{members: len(configs), stretches: map[*Collector]stretch{}}
	var collectors []ingest.Collector
	for _, cfg := range configs {
		wrangler := process.Program{Command: cfg.Command, Env: environment(cfg.Env)}
		if len(wrangler.Command) == 0 {
			wrangler.Command = []string{"wrangler"}
		}
		collectors = append(collectors, &Collector{cfg, wrangler, coverage})
	}
	return collectors
}

// Name implements ingest.Collector.
func (c *Collector) Name() string {
	name := "wrangler:" + cmp.Or(c.cfg.Worker, c.cfg.PagesProject)
	if c.cfg.Environment != "" {
		name += ":" + c.cfg.Environment
	}
	return name
}

// Check opens a tail, and closes it as soon as it connects.
func (c *Collector) Check(ctx context.Context) error {
	deployment, err := c.deployment(ctx)
	if err != nil {
		return err
	}
	if err := probe(ctx, c.tailCommand(deployment)); err != nil {
		return fmt.Errorf("%w; %s", err, advice)
	}
	return nil
}

func (c *Collector) tailCommand(deployment string) process.Program {
	if c.cfg.PagesProject != "" {
		return c.pages("tail", deployment).With("--format", "json")
	}
	tail := c.wrangler.With("tail", c.cfg.Worker, "--format", "json")
	if c.cfg.Environment != "" {
		tail = tail.With("--env", c.cfg.Environment)
	}
	return tail
}
