package queries

import (
	"fmt"
	"strings"
)

// Step is one statement of those that bring the derived tables up to date. Its
// file is a SELECT under a line that says what becomes of the rows:
//
//	-- keep: NAME      they are a temporary table for later steps
//	-- append: TABLE   they are inserted
//	-- replace: TABLE  they replace the rows of a second SELECT, and only the difference is written
type Step struct {
	Name, SQL string
	// Keeps is the temporary table that it makes, if any.
	Keeps string
	// Needs is a temporary table without rows in which it has nothing to do.
	Needs string
}

// A row on one side only is new, or else retired. Of two with one key, the new one has the higher version.
const replaceTemplate = `INSERT INTO %s
SELECT * EXCEPT retired, {round:UInt64}, any(retired) FROM (
SELECT *, 0 AS retired FROM (
%s
) UNION ALL SELECT * EXCEPT (round, deleted), 1 FROM (
%s
)) GROUP BY ALL HAVING count() = 1`

// Steps returns the steps in the order in which they run. They take the
// parameters round, settled and until.
func Steps() (steps []Step) {
	for _, f := range builtIn("derive") {
		step := Step{Name: f.name, Keeps: f.directive("keep"), Needs: f.directive("needs")}
		switch {
		case step.Keeps != "":
			step.SQL = fmt.Sprintf("CREATE OR REPLACE TEMPORARY TABLE %s AS\n%s", step.Keeps, f.text)
		case f.directive("append") != "":
			step.SQL = fmt.Sprintf("INSERT INTO %s\n%s", f.directive("append"), f.text)
		default:
			fresh, stored, _ := strings.Cut(f.text, ";\n")
			step.SQL = fmt.Sprintf(replaceTemplate, f.directive("replace"), fresh, stored)
		}
		steps = append(steps, step)
	}
	return steps
}
