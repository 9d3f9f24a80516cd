package queries

import (
	"fmt"
	"strings"
)

// Step is one statement of those that bring the derived tables up to date. Its
// file is a SELECT under a line that says what becomes of the rows:
//
//	-- keep: NAME      they are a temporary table for the lane's later steps
//	-- append: TABLE   they are inserted
//	-- replace: TABLE  they replace the rows of a second SELECT, and only the difference is written
type Step struct {
	Name, SQL string
	// Keeps is the temporary table that it makes, if any. Refill does the same as SQL, with
	// less planning, once that table exists and is empty.
	Keeps, Refill string
	// Needs is a temporary table without rows in which it has nothing to do.
	Needs string
	// Settling, from the line "-- when: settling", lets it wait for a round that settles something.
	Settling bool
	// After names the steps of other lanes that it waits for: those that it reads,
	// or those on the way to rallies, which would otherwise end with a core idle.
	After []string
	// Shortcut, if set, does the same as SQL, but faster, when the temporary table Replaces is empty.
	Shortcut, Replaces string
}

const replacedPrefix = "replaced_"

// A row on one side only is new, or else retired. Of two with one key, the new one has the higher version.
const (
	differenceTemplate = `INSERT INTO %s
SELECT * EXCEPT retired, {round:UInt64}, any(retired) FROM (
SELECT *, 0 AS retired FROM (
%s
) UNION ALL SELECT * EXCEPT (round, deleted), 1 FROM %s
) GROUP BY ALL HAVING count() = 1`
	allNewTemplate = "INSERT INTO %s\nSELECT *, {round:UInt64}, 0 FROM (\n%s\n)"
)

// Lanes returns the folders of derive/. They run side by side, but for what their steps come after,
// and in a hurried round some trail the others.
func Lanes() (names []string) {
	folders, _ := files.ReadDir("derive")
	for _, folder := range folders {
		names = append(names, folder.Name())
	}
	return names
}

// Steps returns a lane's steps, to be run in order in one session. They take
// the parameters round, settled, ripe and until.
func Steps(lane string) (steps []Step) {
	for _, f := range builtIn("derive/" + lane) {
		step := Step{Name: lane + "/" + f.name, Needs: f.directive("needs"), Settling: f.directive("when") == "settling",
			After: strings.Fields(f.directive("after"))}
		switch table := f.directive("replace"); {
		case table != "":
			fresh, stored, _ := strings.Cut(f.text, ";\n")
			before := step.keeping(replacedPrefix+table, stored)
			before.Name += " (before)"
			steps = append(steps, before)
			step.Replaces = before.Keeps
			step.SQL, step.Shortcut = fmt.Sprintf(differenceTemplate, table, fresh, before.Keeps), fmt.Sprintf(allNewTemplate, table, fresh)
		case f.directive("append") != "":
			step.SQL = fmt.Sprintf("INSERT INTO %s\n%s", f.directive("append"), f.text)
		default:
			step = step.keeping(f.directive("keep"), f.text)
		}
		steps = append(steps, step)
	}
	return steps
}

func (s Step) keeping(table, rows string) Step {
	s.Keeps, s.SQL, s.Refill = table, fmt.Sprintf("CREATE TEMPORARY TABLE %s AS\n%s", table, rows), fmt.Sprintf("INSERT INTO %s\n%s", table, rows)
	return s
}

// Replay returns the steps that work out one thread's rallies as they stood at
// an earlier time, and write nothing. They take the parameters thread and
// until, and leave the temporary table courses.
func Replay() (steps []Step) {
	for _, step := range Steps("threads") {
		switch {
		case step.Keeps == "touched_threads": // It stands in for the steps before it too.
			steps = []Step{step.keeping(step.Keeps, BuiltIn("forensics/replayed_thread").SQL)}
		case step.Keeps != "" && !strings.HasPrefix(step.Keeps, replacedPrefix):
			steps = append(steps, step)
		}
	}
	return steps
}
