package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"rallylog/internal/desk"
	"rallylog/internal/library"
	"rallylog/queries"
)

const (
	// grid is the format of the app's own pages.
	grid          = "grid"
	gridRows      = 10_000
	downloadBytes = 64 << 20
)

var mediaTypes = map[string]string{"json": "application/json", "jsonl": "application/jsonl", "csv": "text/csv; charset=utf-8", desk.Parquet: "application/vnd.apache.parquet"}

// download is held whole, so that a failure is never a file that merely ends early.
type download struct {
	format string
	body   bytes.Buffer
}

func (d *download) Write(p []byte) (int, error) {
	if d.body.Len()+len(p) > downloadBytes {
		return 0, fmt.Errorf("the answer is over %d MB: narrow it, or use the command line, which has no limit", downloadBytes>>20)
	}
	return d.body.Write(p)
}

func (d *download) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", cmp.Or(mediaTypes[d.format], "text/plain; charset=utf-8"))
	_, _ = d.body.WriteTo(w)
}

func ask(d *desk.Desk, r *http.Request, format string, question desk.Question) (any, error) {
	if format = cmp.Or(strings.ToLower(format), "json"); format == grid {
		return d.Grid(r.Context(), question, gridRows)
	}
	file := &download{format: format}
	return file, d.Print(r.Context(), file, format, question)
}

func listQueries(d *desk.Desk, _ *http.Request) (any, error) { return d.Own.Queries() }

// runSaved takes since, until and format, and any other key for a parameter.
func runSaved(d *desk.Desk, r *http.Request) (any, error) {
	query, err := d.Own.Query(r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	given := r.URL.Query()
	question := desk.Question{Query: query, Since: given.Get("since"), Until: given.Get("until"), Params: map[string]string{}}
	for name := range given {
		if name != "since" && name != "until" && name != "format" {
			question.Params[name] = given.Get(name)
		}
	}
	return ask(d, r, given.Get("format"), question)
}

func saveQuery(d *desk.Desk, r *http.Request) (any, error) {
	var draft library.Draft
	if err := json.NewDecoder(r.Body).Decode(&draft); err != nil {
		return nil, err
	}
	return map[string]string{"library": string(d.Own)}, d.Own.Save(draft)
}

// runSQL takes the page's range and bucket, and gives the statement those that it has a placeholder for.
func runSQL(shared *desk.Desk, r *http.Request) (any, error) {
	var body struct{ SQL, Format, Since, Until, Minutes string }
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return nil, err
	}
	question := desk.Question{Query: queries.Parse("the query", body.SQL)}
	if question.Query.Param("since") != nil {
		question.Since = body.Since
	}
	if question.Query.Param("until") != nil {
		question.Until = body.Until
	}
	if question.Query.Param("minutes") != nil && body.Minutes != "" {
		question.Params = map[string]string{"minutes": body.Minutes}
	}
	d, err := shared.Apart(r.Context())
	if err != nil {
		return nil, err
	}
	defer d.Close()
	answer, err := ask(d, r, body.Format, question)
	return answer, place(err, body.SQL)
}

// placedError is about a place in a statement, counted as a browser counts.
type placedError struct {
	error
	position int
}

var (
	positionPattern = regexp.MustCompile(`failed at position (\d+)`)
	unknownPattern  = regexp.MustCompile("(?i)(?:identifier|function with name|table expression) [`']([^`']+)[`']")
)

// place finds the position that ClickHouse names or, for an unknown name, that name's first use.
func place(err error, statement string) error {
	if err == nil {
		return nil
	}
	var offset int
	if match := positionPattern.FindStringSubmatch(err.Error()); match != nil {
		offset, _ = strconv.Atoi(match[1])
		offset = min(max(offset-1, 0), len(statement))
	} else if match := unknownPattern.FindStringSubmatch(err.Error()); match != nil {
		use := regexp.MustCompile(`\b` + regexp.QuoteMeta(strings.ToValidUTF8(match[1], "")) + `\b`).FindStringIndex(statement)
		if use == nil {
			return err
		}
		offset = use[0]
	} else {
		return err
	}
	return placedError{err, len(utf16.Encode([]rune(statement[:offset])))}
}
