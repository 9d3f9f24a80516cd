package dashboards

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rallylog/queries"
)

func TestABrokenFileNamesItsFaultAndHidesNoOther(t *testing.T) {
	saved, err := queries.All("")
	if err != nil {
		t.Fatal(err)
	}
	for complaint, text := range map[string]string{
		"mine.toml:2: unknown key panel.colour": "[[panel]]\ncolour = 'red'", "panel 1: no query is named": "[[panel]]\nquery = 'nothing'",
		"draw is one of": "[[panel]]\nquery = 'totals'\ndraw = 'pie'", "x must name": "[[panel]]\nquery = 'totals'\ndraw = 'bars'\ny = ['rallies']",
		`no parameter "n"`: "[[panel]]\nquery = 'totals'\nparams = { n = 1 }", "": "\ufeff[[panel]]\r\nquery = 'Totals.sql'\r\ndraw = 'Table'\r\n",
	} {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, "mine.toml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		all, err := All(folder, saved)
		if err != nil || all[0].Name != "overview" {
			t.Fatal(all, err)
		}
		for _, d := range all {
			if broken := d.Name == "mine" && complaint != ""; broken != (d.Problem != "") || broken && !strings.Contains(d.Problem, complaint) {
				t.Errorf("%q: %s says %q", text, d.Name, d.Problem)
			}
		}
	}
}
