package desk

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"rallylog/internal/moment"
	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

// Question is a query, with its values as a person typed them.
type Question struct {
	Query queries.Saved
	// Since and Until may be empty, for an open end.
	Since, Until string
	Params       map[string]string
}

func (q Question) bind() (clickhouse.Params, error) {
	since, until, err := moment.Range(q.Since, q.Until, time.Now(), time.UTC)
	if err != nil {
		return nil, fmt.Errorf("--since and --until: %w", err)
	}
	given := map[string]string{}
	for name, bound := range map[string]struct {
		typed string
		at    time.Time
	}{"since": {q.Since, since}, "until": {q.Until, until}} {
		switch param := q.Query.Param(name); {
		case param == nil && bound.typed != "":
			return nil, fmt.Errorf("--%s has no effect: %s has no {%[1]s:DateTime64(3, 'UTC')} placeholder", name, q.Query.Name)
		case param != nil && (bound.typed != "" || param.Required):
			given[name] = timeParam(bound.at, param.Type)
		}
	}
	maps.Copy(given, q.Params)
	return q.Query.Bind(given)
}

// timeParam spells a time so that the server's own zone cannot shift it.
func timeParam(at time.Time, paramType string) string {
	switch {
	case strings.HasPrefix(paramType, "DateTime64"):
		return fmt.Sprintf("%010d.%03d", at.Unix(), at.Nanosecond()/1e6)
	case strings.HasPrefix(paramType, "DateTime"):
		return fmt.Sprintf("%010d", at.Unix())
	case strings.HasPrefix(paramType, "Date"):
		return at.Format(time.DateOnly)
	default:
		return at.Format(time.DateTime)
	}
}
