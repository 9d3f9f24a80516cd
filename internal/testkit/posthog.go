package testkit

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

// What the PostHog stand-in accepts.
const (
	PostHogKey     = "phx_made_up_for_tests"
	PostHogProject = 42
)

// pagedQuery is the only shape of HogQL that the stand-in understands.
var pagedQuery = regexp.MustCompile(`(?s)^SELECT uuid, timestamp, event, distinct_id, properties FROM events.*` +
	`timestamp >= toDateTime\('(.*?)'\) AND timestamp < toDateTime\('(.*?)'\).*toString\(uuid\) > '(.*?)'.*LIMIT (\d+)$`)

// PostHog stands in for the query API.
type PostHog struct {
	*Link
	// URL goes through the Link.
	URL string

	mu       sync.Mutex
	events   []generation
	throttle string
	asked    []time.Time
}

type generation struct {
	uuid, properties string
	at               time.Time
}

// StartPostHog starts the stand-in.
func StartPostHog(t testing.TB) *PostHog {
	p := &PostHog{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/projects/"+strconv.Itoa(PostHogProject)+"/query/", p.query)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.Link = NewLink(t, server.Listener.Addr().String())
	p.URL = "http://" + p.Address
	return p
}

// Capture adds an $ai_generation. Its properties are a JSON object.
func (p *PostHog) Capture(uuid string, at time.Time, properties string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = append(p.events, generation{uuid, properties, at.Truncate(time.Microsecond)})
	slices.SortFunc(p.events, func(a, b generation) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.uuid, b.uuid)) })
}

// Throttle answers the next query with 429 and this Retry-After.
func (p *PostHog) Throttle(retryAfter string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.throttle = retryAfter
}

// Asked returns when each query came.
func (p *PostHog) Asked() []time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.asked)
}

func (p *PostHog) query(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked = append(p.asked, time.Now())
	var body struct{ Query struct{ Kind, Query string } }
	err := json.NewDecoder(r.Body).Decode(&body)
	parts := pagedQuery.FindStringSubmatch(body.Query.Query)
	switch {
	case r.Header.Get("Authorization") != "Bearer "+PostHogKey:
		http.Error(w, `{"detail":"the key is not valid"}`, http.StatusUnauthorized)
	case p.throttle != "":
		w.Header().Set("Retry-After", p.throttle)
		p.throttle = ""
		w.WriteHeader(http.StatusTooManyRequests)
	case err != nil || body.Query.Kind != "HogQLQuery" || parts == nil:
		http.Error(w, `{"detail":"unknown query"}`, http.StatusBadRequest)
	default:
		columns := []string{"uuid", "timestamp", "event", "distinct_id", "properties"}
		_ = json.NewEncoder(w).Encode(map[string]any{"columns": columns, "results": p.page(parts[1], parts[2], parts[3], parts[4])})
	}
}

func (p *PostHog) page(fromText, toText, after, limitText string) [][]string {
	from, _ := time.Parse(time.RFC3339Nano, fromText)
	to, _ := time.Parse(time.RFC3339Nano, toText)
	limit, _ := strconv.Atoi(limitText)
	// Times come back in the project's zone.
	zone := time.FixedZone("", -7*60*60)
	rows := [][]string{}
	for _, e := range p.events {
		if len(rows) < limit && e.at.Before(to) && (e.at.After(from) || e.at.Equal(from) && e.uuid > after) {
			rows = append(rows, []string{e.uuid, e.at.In(zone).Format(time.RFC3339Nano), "$ai_generation", "arbe", e.properties})
		}
	}
	return rows
}
