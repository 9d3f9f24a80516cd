// Package library reads a user's own files: a folder, fit to keep in git, whose
// files add to the built-in ones. It caches nothing, so a change shows at once.
package library

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"rallylog/queries"
)

// Library is the folder's path. Neither it nor any of its parts need exist.
type Library string

// part returns one of its folders, or "" if there is none.
func (l Library) part(name string) string {
	folder := filepath.Join(string(l), name)
	if _, err := os.Stat(folder); l == "" || errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return folder
}

// Queries returns the built-in queries and the user's, which win over them.
func (l Library) Queries() ([]queries.Saved, error) { return queries.All(l.part("queries")) }

// Query finds one by name, whatever its case, dashes or extension.
func (l Library) Query(name string) (queries.Saved, error) {
	all, err := l.Queries()
	if err != nil {
		return queries.Saved{}, err
	}
	plain := strings.NewReplacer("-", "_", ".sql", "").Replace
	wanted := plain(strings.ToLower(name))
	var near []string
	for _, query := range all {
		if have := plain(strings.ToLower(query.Name)); have == wanted {
			return query, nil
		} else if strings.Contains(have, wanted) {
			near = append(near, query.Name)
		}
	}
	if len(near) > 0 {
		return queries.Saved{}, fmt.Errorf("no query is named %q; there is %s", name, strings.Join(near, ", "))
	}
	return queries.Saved{}, fmt.Errorf("no query is named %q; `rallylog query` lists them", name)
}

// Kinds returns the user's own kinds of finding, and whether they have a folder for them.
func (l Library) Kinds() (kinds []queries.Kind, hasFolder bool, err error) {
	folder := l.part("findings")
	if folder == "" {
		return nil, false, nil
	}
	if kinds, err = queries.OwnKinds(folder); err != nil {
		err = fmt.Errorf("%s: %w", folder, err)
	}
	return kinds, true, err
}
