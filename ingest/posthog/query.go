package posthog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	"rallylog/ingest"
)

const (
	queryTimeout = 3 * time.Minute
	timeLayout   = "2006-01-02T15:04:05.000000Z"
)

// pageQuery pages by time and uuid, since the API refuses OFFSET. It orders
// uuids as text, because ClickHouse's own order for them is not the written one.
const pageQuery = `SELECT uuid, timestamp, event, distinct_id, properties FROM events
WHERE (event = '$ai_generation' OR event LIKE 'dispatch.%%')
AND timestamp >= toDateTime('%[1]s') AND timestamp < toDateTime('%[3]s')
AND (timestamp > toDateTime('%[1]s') OR toString(uuid) > '%[2]s')
ORDER BY timestamp, toString(uuid) LIMIT %[4]d`

// plainID admits only what is safe between quotes in the next query.
var plainID = regexp.MustCompile(`^[\w-]+$`)

// place is a point in the order of events. With no UUID it is just before Time.
type place struct {
	Time time.Time
	UUID string
}

type page struct {
	body []byte
	rows int
	last place
	more bool
}

func (c *Collector) fetch(ctx context.Context, after place, until time.Time, limit uint32) (page, error) {
	if c.cfg.Key == "" {
		return page{}, errors.New("set POSTHOG_PERSONAL_API_KEY to a personal API key with the query:read scope")
	}
	body, err := c.post(ctx, fmt.Sprintf(pageQuery, after.Time.UTC().Format(timeLayout), after.UUID, until.UTC().Format(timeLayout), limit))
	if err != nil {
		switch ingest.Refused(err).Status {
		case http.StatusUnauthorized, http.StatusForbidden:
			err = fmt.Errorf("%w; POSTHOG_PERSONAL_API_KEY needs the query:read scope, and `url` must be the project's region", err)
		case 0, http.StatusNotFound:
			err = fmt.Errorf("%w; check `url` and `project_id`", err)
		}
		return page{}, fmt.Errorf("query PostHog: %w", err)
	}
	p, err := parsePage(body, int(limit))
	if err != nil {
		return page{}, fmt.Errorf("read PostHog's answer: %w; check `url`", err)
	}
	return p, nil
}

func (c *Collector) post(ctx context.Context, query string) ([]byte, error) {
	request, err := json.Marshal(map[string]any{
		"query":   map[string]string{"kind": "HogQLQuery", "query": query},
		"refresh": "force_blocking",
		"name":    "rallylog backfill",
	})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(request))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := ingest.Send(c.client, req, c.cfg.Key)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}

func parsePage(body []byte, limit int) (page, error) {
	var answer struct {
		// Only the first two columns are decoded.
		Results [][2]string
		HasMore bool
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return page{}, err
	}
	if answer.Results == nil {
		return page{}, errors.New("it has no results")
	}
	p := page{body: body, rows: len(answer.Results)}
	if p.rows == 0 {
		return p, nil
	}
	last := answer.Results[p.rows-1]
	at, err := time.Parse(time.RFC3339Nano, last[1])
	if err != nil || !plainID.MatchString(last[0]) {
		return page{}, fmt.Errorf("a row has the uuid %q and the timestamp %q", last[0], last[1])
	}
	p.last, p.more = place{at, last[0]}, answer.HasMore || p.rows >= limit
	return p, nil
}
