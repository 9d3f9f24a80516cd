package queries

import (
	"strings"
	"testing"
)

func FuzzFile(f *testing.F) {
	f.Add("-- title: T\n-- severity: info\n-- param: n = 'a' -- help\nSELECT {n: Array(String)}, '{x:UInt8}\\'' /* {y:Date} */, {m:UInt8};")
	f.Add("{0:A'}'")
	f.Fuzz(func(t *testing.T, text string) {
		query, given := Parse("q", text), map[string]string{}
		for _, param := range query.Params {
			given[param.Name] = "1"
		}
		if values, err := query.Bind(given); err != nil || len(values) != len(query.Params) {
			t.Errorf("bound %v to %v: %v", values, query.Params, err)
		}
		query.Spliced(func(Param) string { return "1" })
		if kind, err := kindOf(file{"k", text}); err == nil && !strings.Contains(Union([]Kind{kind}), Quote(kind.Severity)) {
			t.Errorf("got %+v", kind)
		}
	})
}
