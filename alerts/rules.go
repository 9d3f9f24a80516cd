// Package alerts runs saved queries at intervals, and posts to a webhook when
// a row comes to meet a condition and when it no longer does.
package alerts

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"rallylog/ingest"
	"rallylog/internal/output"
	"rallylog/internal/tomlfile"
)

//go:embed *.toml
var builtIn embed.FS

const (
	defaultEvery = time.Minute
	// mostKeys bounds the posts that one rule makes at once.
	mostKeys = 50
)

// Rule is one file. With neither Above nor Below, any row fires it.
type Rule struct {
	Name     string          `toml:"-"`
	Title    string          `toml:"title"`
	Disabled bool            `toml:"disabled"`
	Query    string          `toml:"query"`
	Params   tomlfile.Params `toml:"params"`
	// Since is as for --since.
	Since string          `toml:"since"`
	Every ingest.Duration `toml:"every"`
	// Key, if set, is a column whose values each fire and recover on their own.
	Key    string   `toml:"key"`
	Column string   `toml:"column"`
	Above  *float64 `toml:"above"`
	Below  *float64 `toml:"below"`

	// problem is why the file cannot be used.
	problem error
}

// Rules returns the built-in rules and those in folder, which may be "" and wins over them.
func Rules(folder string) ([]Rule, error) {
	files, err := tomlfile.Overlay(builtIn, folder)
	var rules []Rule
	for _, file := range files {
		rule := Rule{Name: file.Name, Title: file.Name}
		rule.problem = tomlfile.Decode(file.Path, file.Text, &rule)
		if rule.problem == nil && (rule.Column == "") != (rule.Above == nil && rule.Below == nil) {
			rule.problem = errors.New("column goes with above or below")
		}
		if !rule.Disabled {
			rules = append(rules, rule)
		}
	}
	return rules, err
}

// matches describes the first row that meets the condition, for each key.
func (r Rule) matches(grid output.Grid) (map[string]string, error) {
	index := map[string]int{}
	for _, name := range []string{r.Key, r.Column} {
		index[name] = slices.IndexFunc(grid.Columns, func(c output.Column) bool { return c.Name == name })
		if name != "" && index[name] < 0 {
			return nil, fmt.Errorf("%s has no column %s", r.Query, name)
		}
	}
	if grid.Truncated && (r.Key != "" || r.Column != "") {
		return nil, fmt.Errorf("%s gives over %d rows", r.Query, len(grid.Rows))
	}
	found := map[string]string{}
	for _, row := range grid.Rows {
		if r.Column != "" {
			if met, err := r.met(row[index[r.Column]]); err != nil {
				return nil, err
			} else if !met {
				continue
			}
		}
		key := ""
		if r.Key != "" {
			key = fmt.Sprintf("%.200s", *cmp.Or(row[index[r.Key]], new("NULL")))
		}
		if _, seen := found[key]; !seen {
			found[key] = describe(grid.Columns, row)
		}
	}
	if len(found) > mostKeys {
		return nil, fmt.Errorf("%d values of %s meet the condition, and the limit is %d", len(found), r.Key, mostKeys)
	}
	return found, nil
}

// met is false for an unknown value.
func (r Rule) met(cell *string) (bool, error) {
	if cell == nil {
		return false, nil
	}
	value, err := decimal.NewFromString(*cell)
	if err != nil {
		return false, fmt.Errorf("the column %s is no number", r.Column)
	}
	number := value.InexactFloat64()
	return r.Above != nil && number > *r.Above || r.Below != nil && number < *r.Below, nil
}

func describe(columns []output.Column, row []*string) string {
	var lines []string
	for i, cell := range row {
		if cell != nil && *cell != "" {
			lines = append(lines, output.Line(fmt.Sprintf("%s: %.400s", columns[i].Name, *cell)))
		}
	}
	return strings.Join(lines, "\n")
}
