package library

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"rallylog/alerts"
	"rallylog/dashboards"
	"rallylog/queries"
)

// A broken file must cost its user that file, and no other.
func FuzzDashboardsAndAlerts(f *testing.F) {
	f.Add("title = 'T'\n[[panel]]\nquery = 'totals'\ndraw = 'bars'\nx = 'a'\ny = ['b']\nparams = {thread = 1}")
	f.Add("query = 'totals'\nevery = '1m'\ncolumn = 'c'\nabove = 1.5")
	saved := []queries.Saved{queries.BuiltIn("totals")}
	builtInBoards, _ := dashboards.All("", saved)
	builtInRules, _ := alerts.Rules("")
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		written := os.WriteFile(filepath.Join(folder, "mine.toml"), []byte(text), 0o600)
		boards, boardsErr := dashboards.All(folder, saved)
		rules, rulesErr := alerts.Rules(folder)
		if err := errors.Join(written, boardsErr, rulesErr); err != nil || len(boards) != len(builtInBoards)+1 || len(rules) < len(builtInRules) {
			t.Errorf("%d dashboards, %d rules, %v", len(boards), len(rules), err)
		}
	})
}
