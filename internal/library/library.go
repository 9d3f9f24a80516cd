// Package library reads a user's own files: a folder, fit to keep in git, whose
// files add to the built-in ones. It caches nothing, so a change shows at once.
package library

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"rallylog/alerts"
	"rallylog/dashboards"
	"rallylog/queries"
)

// Folder is a library's path. Neither it nor any of its parts need exist.
type Folder string

// part returns one of its folders, or "" if there is none.
func (l Folder) part(name string) string {
	folder := filepath.Join(string(l), name)
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return folder
}

// Queries returns the built-in queries and the user's, which win over them.
func (l Folder) Queries() ([]queries.Saved, error) { return queries.All(l.part("queries")) }

// Query finds one by name.
func (l Folder) Query(name string) (queries.Saved, error) {
	all, err := l.Queries()
	if err != nil {
		return queries.Saved{}, err
	}
	return queries.Find(all, name)
}

// Dashboards returns the built-in dashboards and the user's.
func (l Folder) Dashboards() ([]dashboards.Dashboard, error) {
	saved, err := l.Queries()
	if err != nil {
		return nil, err
	}
	return dashboards.All(l.part("dashboards"), saved)
}

// Alerts returns the built-in rules and the user's.
func (l Folder) Alerts() ([]alerts.Rule, error) { return alerts.Rules(l.part("alerts")) }

// Kinds returns the user's own kinds of finding, and whether they have a folder for them.
func (l Folder) Kinds() (kinds []queries.Kind, hasFolder bool, err error) {
	folder := l.part("findings")
	if folder == "" {
		return nil, false, nil
	}
	if kinds, err = queries.OwnKinds(folder); err != nil {
		err = fmt.Errorf("%s: %w", folder, err)
	}
	return kinds, true, err
}
