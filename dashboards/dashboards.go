// Package dashboards reads the files that list saved queries and how to draw them.
package dashboards

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rallylog/internal/tomlfile"
	"rallylog/queries"
)

//go:embed *.toml
var builtIn embed.FS

// Columns is the width of a page, in the unit of Panel.Width.
const Columns = 12

// Dashboard is one file.
type Dashboard struct {
	Name        string `toml:"-" json:"name"`
	Title       string `toml:"title" json:"title"`
	Description string `toml:"description" json:"description"`
	// Order places it in the menu. Those with none follow the others, and Hidden ones are not there.
	Order  int  `toml:"order" json:"-"`
	Hidden bool `toml:"hidden" json:"hidden"`
	// Filters are parameters that the viewer may set, for every panel whose query takes them.
	Filters []string `toml:"filters" json:"filters"`
	Panels  []Panel  `toml:"panel" json:"panels"`
	// Problem is why the file cannot be used, so that one broken file hides no other.
	Problem string `toml:"-" json:"problem"`
}

// Panel is a saved query, and how to draw it.
type Panel struct {
	Title string `toml:"title,omitempty" json:"title"`
	Query string `toml:"query" json:"query"`
	Draw  string `toml:"draw" json:"draw"`
	Width int    `toml:"width,omitempty" json:"width"`
	// X is the column of times or labels, and Y those of values. By splits a series.
	X    string   `toml:"x,omitempty" json:"x"`
	Y    []string `toml:"y,omitempty" json:"y"`
	By   string   `toml:"by,omitempty" json:"by"`
	Unit string   `toml:"unit,omitempty" json:"unit"`
	// Lines draws a series whose values do not add up, such as percentiles.
	Lines bool `toml:"lines,omitempty" json:"lines"`
	// Columns are those that a table shows, or else all.
	Columns []string `toml:"columns,omitempty" json:"columns"`
	// CoveredBy are the sources of its data. It is blind where all of them are.
	CoveredBy []string        `toml:"covered_by,omitempty" json:"covered_by"`
	Params    tomlfile.Params `toml:"params,inline,omitempty" json:"params"`

	// Saved is its query, and Takes the names of that query's parameters.
	Saved queries.Saved `toml:"-" json:"-"`
	Takes []string      `toml:"-" json:"takes"`
	About string        `toml:"-" json:"about"`
}

var (
	draws = []string{"number", "series", "bars", "table"}
	units = []string{"usd", "ms", "percent"}
)

// All returns the built-in dashboards and those in folder, which may be "" and wins over them.
func All(folder string, saved []queries.Saved) ([]Dashboard, error) {
	files, err := tomlfile.Overlay(builtIn, folder)
	all := make([]Dashboard, len(files))
	for i, file := range files {
		if err := all[i].read(file, saved); err != nil {
			all[i].Problem, all[i].Panels = err.Error(), nil
		}
	}
	slices.SortStableFunc(all, func(a, b Dashboard) int { return cmp.Compare(cmp.Or(a.Order, 1000), cmp.Or(b.Order, 1000)) })
	return all, err
}

func (d *Dashboard) read(file tomlfile.File, saved []queries.Saved) error {
	d.Name, d.Title = file.Name, file.Name
	if err := tomlfile.Decode(file.Path, file.Text, d); err != nil {
		return err
	}
	for i := range d.Panels {
		if err := d.Panels[i].Complete(saved); err != nil {
			return fmt.Errorf("%s: panel %d: %w", file.Path, i+1, err)
		}
	}
	return nil
}

// Complete checks the panel, and fills in its query and defaults.
func (p *Panel) Complete(saved []queries.Saved) (err error) {
	if p.Saved, err = queries.Find(saved, p.Query); err != nil {
		return err
	}
	p.Title, p.About, p.Draw = cmp.Or(p.Title, p.Saved.Title, p.Saved.Name), p.Saved.Description, cmp.Or(strings.ToLower(p.Draw), "table")
	p.Width = cmp.Or(p.Width, map[string]int{"number": Columns / 4, "table": Columns}[p.Draw], Columns/2)
	for _, param := range p.Saved.Params {
		p.Takes = append(p.Takes, param.Name)
	}
	for name := range p.Params {
		if p.Saved.Param(name) == nil {
			return fmt.Errorf("%s has no parameter %q", p.Query, name)
		}
	}
	switch {
	case !slices.Contains(draws, p.Draw):
		return fmt.Errorf("draw is one of %s", strings.Join(draws, ", "))
	case p.Unit != "" && !slices.Contains(units, p.Unit):
		return fmt.Errorf("unit is one of %s", strings.Join(units, ", "))
	case p.Width < 1 || p.Width > Columns:
		return fmt.Errorf("width is from 1 to %d", Columns)
	case p.Draw != "table" && len(p.Y) == 0:
		return errors.New("y must list the columns of values")
	case (p.Draw == "series" || p.Draw == "bars") && p.X == "":
		return errors.New("x must name the column of times or labels")
	}
	return nil
}
