package library

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"rallylog/dashboards"
	"rallylog/queries"
)

var namePattern = regexp.MustCompile(`^[a-z0-9_]{1,60}$`)

// Draft is a query to save.
type Draft struct {
	Name, Title, SQL string
	// Dashboard, if set, gets Panel. It is made if need be.
	Dashboard string
	Panel     dashboards.Panel
}

// Save adds a query, and never replaces one.
func (l Folder) Save(draft Draft) error {
	if !namePattern.MatchString(draft.Name) || draft.Dashboard != "" && !namePattern.MatchString(draft.Dashboard) {
		return errors.New("a name is made of lower-case letters, digits and _")
	}
	saved, err := l.Queries()
	if err != nil {
		return err
	}
	if _, err := queries.Find(saved, draft.Name); err == nil {
		return fmt.Errorf("a query is already named %s: choose another name, or edit its file in %s", draft.Name, l)
	}
	text := strings.TrimSpace(draft.SQL) + "\n"
	if title := strings.Join(strings.Fields(draft.Title), " "); title != "" {
		text = "-- title: " + title + "\n" + text
	}
	var dashboard []byte
	if draft.Dashboard != "" {
		if dashboard, err = l.addition(draft, append(saved, queries.Parse(draft.Name, text))); err != nil {
			return err
		}
	}
	if err := l.write("queries", draft.Name+".sql", os.O_EXCL, []byte(text)); err != nil || dashboard == nil {
		return err
	}
	return l.write("dashboards", draft.Dashboard+".toml", os.O_APPEND, dashboard)
}

// addition is the text that adds the draft's panel to its dashboard's file.
func (l Folder) addition(draft Draft, saved []queries.Saved) ([]byte, error) {
	draft.Panel.Query = draft.Name
	checked := draft.Panel
	if err := checked.Complete(saved); err != nil {
		return nil, err
	}
	builtIn, err := dashboards.All("", saved)
	if err != nil {
		return nil, err
	}
	_, err = os.Stat(filepath.Join(string(l), "dashboards", draft.Dashboard+".toml"))
	if errors.Is(err, fs.ErrNotExist) && slices.ContainsFunc(builtIn, func(d dashboards.Dashboard) bool { return d.Name == draft.Dashboard }) {
		return nil, fmt.Errorf("%s is a built-in dashboard: choose a name for one of your own", draft.Dashboard)
	}
	text, err := toml.Marshal(map[string]any{"panel": []dashboards.Panel{draft.Panel}})
	return append([]byte("\n"), text...), err
}

func (l Folder) write(part, name string, flag int, text []byte) error {
	folder := filepath.Join(string(l), part)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|flag, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Sync(), file.Close())
}
