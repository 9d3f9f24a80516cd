package queries

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Saved is a query that users run by name. Its file opens with:
//
//	-- title: One line
//	-- description: As many lines as it needs
//	-- param: limit = 50 -- what it is for
//
// A parameter takes its type from its {name:Type} placeholder, and is required if it has no default.
type Saved struct {
	Name, Title, Description string
	Params                   []Param
	SQL                      string
}

// Param is a value that a query takes.
type Param struct {
	Name, Type, Default, Help string
	Required                  bool
}

var (
	placeholderPattern = regexp.MustCompile(`\{(\w+):\s*([A-Z][^{}]*?)\s*\}`)
	// notCodePattern matches comments and quoted text, where braces mean nothing.
	notCodePattern = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|'(?:[^'\\]|\\.)*'`)
	paramPattern   = regexp.MustCompile(`^(\w+)\s*(=\s*(.*?))?\s*(?:--\s+(.*))?$`)
)

// All returns the built-in queries and those in folder, which may be "" and wins over them.
func All(folder string) ([]Saved, error) {
	found := builtIn(".")
	if folder != "" {
		own, err := readFolder(os.DirFS(folder), ".")
		if err != nil {
			return nil, fmt.Errorf("read the queries in %s: %w", folder, err)
		}
		found = append(found, own...)
	}
	byName := map[string]Saved{}
	for _, f := range found {
		byName[f.name] = Parse(f.name, f.text)
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Saved) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// BuiltIn returns the built-in query that has this name, which may start with a folder.
func BuiltIn(name string) Saved {
	text, err := files.ReadFile(name + ".sql")
	if err != nil {
		panic(err) // Callers name an embedded file.
	}
	return Parse(name, string(text))
}

// Parse reads a query's header and placeholders.
func Parse(name, text string) Saved {
	f := file{name, text}
	query := Saved{Name: name, Title: f.directive("title"), Description: f.directive("description"), SQL: text}
	for _, match := range placeholderPattern.FindAllStringSubmatch(notCodePattern.ReplaceAllString(text, " "), -1) {
		if query.Param(match[1]) == nil {
			query.Params = append(query.Params, Param{Name: match[1], Type: match[2], Required: true})
		}
	}
	for _, line := range f.directives("param") {
		if match := paramPattern.FindStringSubmatch(line); match != nil && query.Param(match[1]) != nil {
			param := query.Param(match[1])
			param.Required, param.Default, param.Help = match[2] == "", match[3], match[4]
			if len(param.Default) >= 2 && strings.HasPrefix(param.Default, "'") && strings.HasSuffix(param.Default, "'") {
				param.Default = param.Default[1 : len(param.Default)-1]
			}
		}
	}
	return query
}

// Param returns the parameter with this name, or nil.
func (q Saved) Param(name string) *Param {
	if at := slices.IndexFunc(q.Params, func(p Param) bool { return p.Name == name }); at >= 0 {
		return &q.Params[at]
	}
	return nil
}

// Bind returns a value for every parameter: the one given, or its default.
func (q Saved) Bind(given map[string]string) (map[string]any, error) {
	values := map[string]any{}
	var names []string
	for _, param := range q.Params {
		value, ok := given[param.Name]
		if !ok && param.Required {
			return nil, fmt.Errorf("%s needs --param %s=VALUE (%s)", q.Name, param.Name, cmp.Or(param.Help, param.Type))
		}
		if !ok {
			value = param.Default
		}
		values[param.Name], names = value, append(names, param.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if q.Param(name) == nil {
			return nil, fmt.Errorf("%s has no parameter %q; it takes %s", q.Name, name, cmp.Or(strings.Join(names, ", "), "none"))
		}
	}
	return values, nil
}
