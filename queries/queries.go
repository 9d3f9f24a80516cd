// Package queries holds rallylog's SQL: the steps that derive rallies and
// spend, the views, the findings, and the saved queries.
package queries

import (
	"embed"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

//go:embed derive views findings forensics *.sql
var files embed.FS

// file is a .sql file. Its opening comment may hold "-- key: value" lines.
type file struct {
	name, text string
}

var directivePattern = regexp.MustCompile(`(?m)^-- ([a-z]+): *(.*?)\s*$`)

// directives returns the value of each "-- key:" line.
func (f file) directives(key string) (values []string) {
	for _, match := range directivePattern.FindAllStringSubmatch(f.text, -1) {
		if match[1] == key {
			values = append(values, match[2])
		}
	}
	return values
}

func (f file) directive(key string) string { return strings.Join(f.directives(key), " ") }

// readFolder returns a folder's .sql files in the order of their names.
func readFolder(fsys fs.FS, dir string) ([]file, error) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return nil, err
	}
	var found []file
	for _, entry := range entries {
		extension := path.Ext(entry.Name())
		if entry.IsDir() || !strings.EqualFold(extension, ".sql") || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		text, err := fs.ReadFile(fsys, path.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		found = append(found, file{strings.TrimSuffix(entry.Name(), extension), strings.TrimPrefix(string(text), "\ufeff")})
	}
	return found, nil
}

func builtIn(dir string) []file {
	found, err := readFolder(files, dir)
	if err != nil {
		panic(err) // The folder is embedded.
	}
	return found
}

// Views returns the statements that define the views, each after those that it reads.
func Views() (statements []string) {
	for _, view := range builtIn("views") {
		statements = append(statements, view.text)
	}
	return append(statements, findingsViews()...)
}
