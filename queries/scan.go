package queries

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// scan is one pass over some rows, which finds one kind or several.
type scan struct {
	from string
	// needs names the parts without rows in which it finds nothing, and asks those without rows in which it is simpler.
	needs, asks []string
	// values has an expression for each column of findings that it gives.
	values map[string]string
}

// pick is a SELECT that only chooses and words the rows of a part, which gives the columns that it leaves out:
//
//	SELECT ... AS summary FROM ($part) WHERE ...
//
// All the picks from one part make one scan, since ClickHouse would plan and read the part again for each.
type pick struct {
	where  string
	values map[string]string
}

var aliasPattern = regexp.MustCompile(` AS (ts|ended_at|summary|advice)\b,?`)

// pickOf returns no part if the SELECT is not a pick.
func pickOf(code string) (from string, p pick) {
	list, rest, _ := strings.Cut(code, "FROM ($")
	from, p.where, _ = strings.Cut(rest, ") WHERE ")
	if p.where == "" || !strings.HasPrefix(list, "SELECT") {
		return "", p
	}
	p.values = outputsOf(part(from).code())
	start := len("SELECT")
	for _, at := range aliasPattern.FindAllStringSubmatchIndex(list, -1) {
		p.values[list[at[2]:at[3]]], start = strings.TrimSpace(list[start:at[0]]), at[1]
	}
	return from, p
}

// outputsOf returns the columns of findings that are given by the last SELECT to start a line, as its FROM must too. Each is its own value.
func outputsOf(code string) map[string]string {
	list, _, _ := strings.Cut(code[strings.LastIndex("\n"+code, "\nSELECT"):], "\nFROM")
	outputs := map[string]string{}
	for item := range strings.SplitSeq(list, ",") {
		if name := item[strings.LastIndex(item, " ")+1:]; slices.Contains(findingNames, name) {
			outputs[name] = name
		}
	}
	return outputs
}

// scans returns those of the built-in kinds. Each SELECT of a file's own UNION ALL stands by itself.
var scans = sync.OnceValue(func() (all []scan) {
	picks := map[string][]pick{}
	for _, kind := range Kinds() {
		headed := func(values map[string]string) map[string]string {
			values["kind"], values["severity"], values["advice"] = Quote(kind.Name), Quote(kind.Severity), cmp.Or(values["advice"], Quote(kind.Advice))
			return values
		}
		for text := range strings.SplitSeq(kind.text, "\nUNION ALL\n") {
			f := file{kind.Name, text}
			if from, p := pickOf(f.code()); from != "" {
				picks[from] = append(picks[from], pick{p.where, headed(p.values)})
			} else {
				all = append(all, scan{"(" + f.code() + ")", f.directives("needs"), nil, headed(outputsOf(f.code()))})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(picks)) {
		all = append(all, sharedScan(name, picks[name]))
	}
	return all
})

// sharedScan repeats each row of a part for every pick that takes it.
func sharedScan(name string, picks []pick) scan {
	var numbers []string
	for i, p := range picks {
		numbers = append(numbers, fmt.Sprintf("if(%s, %d, 0)", p.where, i+1))
	}
	source := part(name)
	sc := scan{fmt.Sprintf("($%s) ARRAY JOIN arrayFilter(n -> n > 0, [%s]) AS pick", name, strings.Join(numbers, ", ")),
		source.directives("needs"), source.directives("asks"), map[string]string{}}
	for column := range picks[0].values {
		var values, cases []string
		for i, p := range picks {
			values, cases = append(values, p.values[column]), append(cases, fmt.Sprintf("pick = %d, %s", i+1, p.values[column]))
		}
		switch {
		case !slices.ContainsFunc(values, func(value string) bool { return value != values[0] }):
			sc.values[column] = values[0]
		case !slices.ContainsFunc(values, func(value string) bool { return value[0] != '\'' }):
			sc.values[column] = "[" + strings.Join(values, ", ") + "][pick]"
		default:
			sc.values[column] = "multiIf(" + strings.Join(cases[:len(cases)-1], ", ") + ", " + values[len(values)-1] + ")"
		}
	}
	return sc
}
