package bench

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"rallylog/dashboards"
	"rallylog/internal/sample"
	"rallylog/internal/services"
	"rallylog/internal/testkit"
	"rallylog/internal/testkit/browser"
	"rallylog/queries"
)

// reading is a loaded store whose services are up, and the day in the middle of its history.
type reading struct {
	store
	*engine
	history      history
	day          sample.Day
	since, until string
}

func newReading(b *testing.B) *reading {
	h := historyOf(b, *events)
	day := h.days[len(h.days)/2]
	midnight, err := time.Parse(time.DateOnly, day.Date)
	must(b, err)
	return &reading{store: storeIn(b, rallylog.loaded(b, h)), history: h, day: day,
		since: day.Date, until: midnight.AddDate(0, 0, 1).Format(time.DateOnly)}
}

func openReading(b *testing.B) *reading {
	r := newReading(b)
	r.engine = r.open(b)
	r.awaitQuiet()
	return r
}

func (r *reading) overDay(args ...string) []string {
	return append(args, "--since", r.since, "--until", r.until)
}

func (r *reading) smallQuery() []string { return r.overDay("query", "spend_by_day") }

func (r *reading) timeCommand(b *testing.B, args []string) figure {
	return timed(func() { run(b, r.command(args...)) })
}

func timeStoppedQuery(b *testing.B) {
	r := newReading(b)
	recordWarm(b, func() figure {
		defer func() { must(b, services.Stop(b.Context(), r.store.data)) }()
		return r.timeCommand(b, r.smallQuery())
	})
}

func (r *reading) timeCommands(b *testing.B) {
	for _, command := range []struct {
		name string
		args []string
	}{
		{"nothing", []string{"sql", "SELECT 1"}},
		{"query", r.smallQuery()},
		{"rally", []string{"rally", r.day.Rally}},
		{"trace", []string{"trace", r.day.Trace}},
		{"thread", []string{"query", "recent_rallies", "--param", "thread=" + r.day.Thread}},
		{"diagnose", []string{"diagnose", r.day.Thread, "--at", r.startOfRally(b)}},
		{"report", r.overDay("report")},
		// These come last, since the first search has the text index built.
		{"search_common", []string{"search", "credits"}},
		{"search_rare", []string{"search", r.day.Trace[:8], "dispatch"}},
	} {
		b.Run(command.name, func(b *testing.B) {
			r.timeCommand(b, command.args)
			r.in(b).awaitQuiet()
			record(b, *events, func() figure { return r.timeCommand(b, command.args) })
		})
	}
}

func (r *reading) startOfRally(b *testing.B) string {
	start, _ := r.in(b).ask("SELECT formatDateTime(started_at + 60, '%FT%TZ') FROM rallies WHERE rally_id = {rally:String}", map[string]any{"rally": r.day.Rally})
	return start
}

// timeSQL asks what an analyst would.
func (r *reading) timeSQL(b *testing.B) {
	within := func(column string) string {
		return fmt.Sprintf("%s >= '%s' AND %[1]s < '%[3]s'", column, r.since, r.until)
	}
	for _, query := range [][2]string{
		{"rally", "SELECT * FROM rallies WHERE rally_id = '" + r.day.Rally + "'"},
		{"rally_timeline", "SELECT * FROM timeline WHERE rally_id = '" + r.day.Rally + "' ORDER BY ts"},
		{"trace", "SELECT * FROM spend WHERE trace_id = '" + r.day.Trace + "'"},
		{"trace_events", "SELECT * FROM events WHERE trace_id = '" + r.day.Trace + "' ORDER BY ts"},
		{"thread", "SELECT * FROM rallies WHERE thread_id = '" + r.day.Thread + "' ORDER BY started_at"},
		{"thread_events", "SELECT * FROM events WHERE thread_id = '" + r.day.Thread + "' ORDER BY ts"},
		{"day_of_rallies", "SELECT outcome, count(), sum(cost_usd), avg(duration_ms) FROM rallies WHERE " + within("started_at") + " GROUP BY outcome"},
		{"day_of_spend", "SELECT status, count(), sum(cost_usd) FROM spend WHERE " + within("ts") + " GROUP BY status"},
	} {
		b.Run(query[0], func(b *testing.B) { r.timeQuery(b, query[1], nil) })
	}
}

func (r *reading) timeQuery(b *testing.B, sql string, params map[string]any) {
	recordWarm(b, func() figure {
		answer, cost := r.in(b).ask(sql, params)
		if answer == "" {
			b.Fatalf("no rows from %s", sql)
		}
		return cost
	})
}

// timeSaved times each query as a command, over the day if it takes a period, and counts the rows that its SQL reads.
func (r *reading) timeSaved(b *testing.B) {
	all, err := queries.All("")
	must(b, err)
	for _, query := range all {
		args, given := []string{"query", query.Name}, map[string]string{}
		for name, value := range map[string]string{"since": r.since, "until": r.until, "rally": r.day.Rally, "thread": r.day.Thread, "bot": sample.Bots[0]} {
			switch param := query.Param(name); {
			case param != nil && (name == "since" || name == "until"):
				args, given[name] = append(args, "--"+name, value), value
			case param != nil && param.Required:
				args, given[name] = append(args, "--param", name+"="+value), value
			}
		}
		if strings.HasPrefix(query.Name, "tether_") {
			continue // The history has no sessions of Tether's.
		}
		b.Run(query.Name, func(b *testing.B) {
			params, err := query.Bind(given)
			must(b, err)
			_, cost := r.in(b).ask(query.SQL, params)
			record(b, *events, func() figure { return figure{"wall": r.timeCommand(b, args)["wall"], "rows": cost["rows"]} })
		})
	}
}

func (r *reading) timeByDay(b *testing.B) {
	allTime := map[string]string{"since": "2000-01-01", "until": "2100-01-01"}
	b.Run("spend", func(b *testing.B) { r.timeBuiltIn(b, "spend_by_day", allTime) })
	allTime["minutes"] = "1440"
	b.Run("outcomes", func(b *testing.B) { r.timeBuiltIn(b, "outcomes", allTime) })
}

func (r *reading) timeBuiltIn(b *testing.B, name string, given map[string]string) {
	query := queries.BuiltIn(name)
	params, err := query.Bind(given)
	must(b, err)
	r.timeQuery(b, query.SQL, params)
}

// timePages times each from the start of a fresh navigation until all that it shows has loaded.
func (r *reading) timePages(b *testing.B) {
	saved, err := queries.All("")
	must(b, err)
	all, err := dashboards.All("", saved)
	must(b, err)
	paths := [][2]string{{"rally", "/rally/" + r.day.Rally}, {"thread", "/thread/" + r.day.Thread}}
	for _, d := range all {
		if d.Name != "thread" {
			paths = append(paths, [2]string{d.Name + "_day", "/d/" + d.Name}, [2]string{d.Name + "_all", "/d/" + d.Name + "?last=9999w"})
		}
	}
	address := testkit.FreeAddress(b)
	startServer(b, r.command("serve", "--listen", address)).await("the app to start", func() bool {
		status, _ := testkit.Get(address, "/healthz")
		return status == http.StatusOK
	})
	window := browser.Start(b)
	window.Open("http://" + address + "/?token=" + webToken)
	for _, path := range paths {
		b.Run(path[0], func(b *testing.B) {
			recordWarm(b, func() figure { return timed(func() { window.Open("http://" + address + path[1]) }) })
			expect(b, "the page's problems", window.Text(".problem"), "")
		})
	}
}
