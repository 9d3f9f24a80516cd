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
	Name        string  `json:"name"`
	Title       string  `json:"title"`
	Description string  `json:"description"`
	Params      []Param `json:"params"`
	SQL         string  `json:"sql"`
}

// Param is a value that a query takes.
type Param struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Default  string `json:"default"`
	Help     string `json:"help"`
	Required bool   `json:"required"`
}

var (
	placeholderPattern = regexp.MustCompile(`\{(\w+):\s*([A-Z][^{}]*?)\s*\}`)
	// notCodePattern matches comments and quoted text, where braces mean nothing.
	notCodePattern  = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|'(?:[^'\\]|\\.)*'`)
	codePartPattern = regexp.MustCompile(notCodePattern.String() + "|" + placeholderPattern.String())
	paramPattern    = regexp.MustCompile(`^(\w+)\s*(=\s*(.*?))?\s*(?:--\s+(.*))?$`)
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

// Find picks a query by name, whatever its case, dashes or extension.
func Find(all []Saved, name string) (Saved, error) {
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
		return Saved{}, fmt.Errorf("no query is named %q; there is %s", name, strings.Join(near, ", "))
	}
	return Saved{}, fmt.Errorf("no query is named %q; `rallylog query` lists them", name)
}

// BuiltIn returns the built-in query that has this name, which may start with a folder.
func BuiltIn(name string) Saved { return Parse(name, builtInFile(name).text) }

// Parse reads a query's header and placeholders.
func Parse(name, text string) Saved {
	f := file{name, text}
	query := Saved{Name: name, Title: f.directive("title"), Description: f.directive("description"), SQL: text}
	for _, match := range codePartPattern.FindAllStringSubmatch(text, -1) {
		if match[1] != "" && query.Param(match[1]) == nil {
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

// Spliced returns the SQL, without its comments, for a tool that cannot bind: each placeholder gives way to an expression.
func (q Saved) Spliced(expression func(Param) string) string {
	return strings.Trim(codePartPattern.ReplaceAllStringFunc(q.SQL, func(part string) string {
		switch part[0] {
		case '\'':
			return part
		case '{':
			param := q.Param(placeholderPattern.FindStringSubmatch(part)[1])
			return fmt.Sprintf("CAST(%s AS %s)", expression(*param), param.Type)
		}
		return ""
	}), "; \t\r\n")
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
