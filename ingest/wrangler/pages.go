package wrangler

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"rallylog/ingest/internal/process"
)

const listTimeout = time.Minute

// notServing are the statuses of a deployment that takes no traffic. For one
// that succeeded, wrangler prints its age instead.
var notServing = []string{"Active", "Idle", "Failure", "Canceled", "Skipped"}

func (c *Collector) followsDeployments() bool {
	return c.cfg.PagesProject != "" && c.cfg.Deployment == ""
}

func (c *Collector) pages(args ...string) process.Program {
	return c.wrangler.With("pages", "deployment").With(args...).
		With("--project-name", c.cfg.PagesProject, "--environment", cmp.Or(c.cfg.Environment, "production"))
}

// deployment returns the Pages deployment to tail, or "" for a Worker.
func (c *Collector) deployment(ctx context.Context) (string, error) {
	if !c.followsDeployments() {
		return c.cfg.Deployment, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	printed, err := c.pages("list").With("--json").Output(ctx)
	if err != nil {
		return "", fmt.Errorf("list deployments: %w; %s", err, advice)
	}
	// Notices, such as the one about a proxy, come before the list.
	if start := bytes.Index(printed, []byte("\n[")); start >= 0 {
		printed = printed[start:]
	}
	var newestFirst []struct{ ID, Status string }
	if err := json.NewDecoder(bytes.NewReader(printed)).Decode(&newestFirst); err != nil {
		return "", fmt.Errorf("read wrangler's list of deployments: %w; update wrangler, or set `deployment`", err)
	}
	for _, d := range newestFirst {
		if !slices.Contains(notServing, d.Status) {
			return d.ID, nil
		}
	}
	return "", fmt.Errorf("%s has no successful deployment; check `environment`, or set `deployment`", c.cfg.PagesProject)
}
