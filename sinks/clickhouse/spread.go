package clickhouse

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// statement is SQL. If every server of a cluster must run it, it is cut where ON CLUSTER goes.
type statement struct {
	head, tail string
	everywhere bool
}

func (s statement) onCluster(cluster string) string {
	if !s.everywhere {
		return s.head + s.tail
	}
	return s.head + " ON CLUSTER " + identifier(cluster) + s.tail
}

// spreader turns statements that are written for one server into those for a layout.
//
// On a cluster, a MergeTree table X becomes X_local and a Distributed X on every server. The
// sharding key is a function of the sort key, so rows that replace one another meet on one shard.
type spreader struct {
	layout
	database string
	// shardedBy holds what is hashed for each MergeTree table so far.
	shardedBy map[string]string
}

const (
	localSuffix = "_local"
	// byEvent shards each table that has it in its sort key, so all the rows of one event share a shard.
	byEvent = "event_id"
)

// perShardViews relate only rows of the same event, so each shard works out its own part.
// Otherwise a filter could not reach the events' index through their join.
var perShardViews = []string{"events", "timeline"}

var (
	leadingComments = regexp.MustCompile(`^(?:\s|--.*)*`)
	statementHead   = regexp.MustCompile(`^(CREATE|ALTER|DROP|TRUNCATE|OPTIMIZE|DELETE)(?: OR REPLACE)? (TABLE|VIEW|MATERIALIZED VIEW|FROM)(?: IF(?: NOT)? EXISTS)?\s+(\w+)`)
	mergeTree       = regexp.MustCompile(`(?s)(ENGINE = (\w*MergeTree)(?:\(([^)]*)\))?).*?\sORDER BY (.*?)\s+(?:PARTITION BY|PRIMARY KEY|TTL|SETTINGS)\s`)
	viewParts       = regexp.MustCompile(`(?s)^(.*?\n\) AS\n)(.*)(\nCOMMENT '.*)$`)
	tableRead       = regexp.MustCompile(`\b(?:FROM|JOIN)\s+\w+`)
	columnChange    = regexp.MustCompile(`\b(ADD|DROP|MODIFY|RENAME) COLUMN\b`)
	// subqueryUse also matches strings and comments, so that what is in them is passed over.
	subqueryUse = regexp.MustCompile(`'(?:\\.|[^'\\])*'|--.*|\b(?:GLOBAL )?(?:(?:NOT )?IN (?:\(\s*SELECT|[a-z_]+)|(?:(?:ANY|ALL|ASOF|SEMI|ANTI|INNER|LEFT|RIGHT|FULL|OUTER|CROSS|ARRAY) )*JOIN\b)`)
	eventColumn = regexp.MustCompile(`\b` + byEvent + `\b`)
)

// spread must be given statements in the order in which they run, since it notes which tables exist.
func (s *spreader) spread(texts ...string) (all []statement, err error) {
	for _, text := range texts {
		text = strings.TrimSpace(leadingComments.ReplaceAllString(text, ""))
		statements := []statement{{head: text}}
		if s.cluster != "" && !strings.HasPrefix(text, "INSERT INTO") && !strings.HasPrefix(text, "SELECT") {
			if statements, err = s.definition(text); err != nil {
				return nil, fmt.Errorf("%w, so this cannot run on a cluster: %.80s", err, text)
			}
		}
		all = append(all, statements...)
	}
	return all, nil
}

func (s *spreader) definition(text string) ([]statement, error) {
	match := statementHead.FindStringSubmatch(text)
	if match == nil {
		return nil, errors.New("the kind of statement is unknown")
	}
	verb, kind, name := match[1], match[2], match[3]
	given := statement{match[0], text[len(match[0]):], true}
	local := statement{given.head + localSuffix, given.tail, true}
	switch _, sharded := s.shardedBy[name]; {
	case verb == "CREATE" && kind == "VIEW":
		return s.view(name, given)
	case verb == "CREATE" && strings.Contains(text, "MergeTree"):
		return s.table(name, local)
	case !sharded:
		return []statement{given}, nil
	case verb == "DROP":
		delete(s.shardedBy, name)
		local.tail = strings.TrimSuffix(local.tail, " SYNC") + " SYNC" // Frees its path in Keeper for a successor.
		return []statement{given, local}, nil
	case columnChange.MatchString(text):
		return []statement{local, s.distributed(name, name)}, nil
	}
	return []statement{local}, nil
}

func (s *spreader) table(name string, local statement) ([]statement, error) {
	match := mergeTree.FindStringSubmatch(local.tail)
	if match == nil {
		return nil, errors.New("the table lacks ENGINE, ORDER BY and SETTINGS in that order")
	}
	engine, family, arguments, sortKey := match[1], match[2], match[3], match[4]
	if s.shardedBy[name] = sortKey; eventColumn.MatchString(sortKey) {
		s.shardedBy[name] = byEvent
	}
	if s.replicated {
		arguments = strings.TrimSuffix("'/clickhouse/tables/{shard}/{database}/{table}', '{replica}', "+arguments, ", ")
		local.tail = strings.Replace(local.tail, engine, fmt.Sprintf("ENGINE = Replicated%s(%s)", family, arguments), 1)
	}
	return []statement{local, s.distributed(name, name)}, nil
}

// view keeps every view a plain one that carries its settings, so any session may ask it anything.
func (s *spreader) view(name string, given statement) (statements []statement, err error) {
	parts := viewParts.FindStringSubmatch(given.tail)
	if parts == nil {
		return nil, errors.New("the view lacks `) AS` and a COMMENT on lines of their own")
	}
	columns, rows, comment := parts[1], parts[2], parts[3]
	define := func(suffix, rows string) statement {
		return statement{given.head + suffix, columns + "SELECT * FROM (\n" + rows + "\n) SETTINGS " + assignments(clusterSettings) + comment, true}
	}
	if !slices.Contains(perShardViews, name) {
		return []statement{define("", global(rows))}, nil
	}
	rows = tableRead.ReplaceAllStringFunc(rows, func(read string) string {
		if s.shardedBy[strings.Fields(read)[1]] == byEvent {
			return read + localSuffix
		}
		return read
	})
	return []statement{define(localSuffix, rows), s.distributed(name+"_shards", name), define("", "SELECT * FROM "+name+"_shards")}, nil
}

// global has each subquery worked out once and sent to the shards. Unlike a setting, that also holds for a user who may change none.
func global(query string) string {
	return subqueryUse.ReplaceAllStringFunc(query, func(use string) string {
		if strings.ContainsAny(use[:1], "'-") || strings.HasPrefix(use, "GLOBAL") || strings.Contains(use, "ARRAY") {
			return use
		}
		return "GLOBAL " + use
	})
}

func (s *spreader) distributed(name, over string) statement {
	arguments := []string{identifier(s.cluster), identifier(s.database), over + localSuffix}
	if key, ok := s.shardedBy[over]; ok {
		arguments = append(arguments, "cityHash64("+key+")")
	}
	return statement{"CREATE OR REPLACE TABLE " + name, fmt.Sprintf(" AS %s ENGINE = Distributed(%s)", over+localSuffix, strings.Join(arguments, ", ")), true}
}
