package output

import (
	"reflect"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Grid is a result in memory. Its cells are text, so that no number loses digits, or nil for NULL.
type Grid struct {
	Columns []Column    `json:"columns"`
	Rows    [][]*string `json:"rows"`
	// Truncated means that the result had more rows.
	Truncated bool `json:"truncated"`
}

// Column has a ClickHouse type.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// ReadGrid reads at most that many rows of a query's result, and closes it.
func ReadGrid(rows driver.Rows, most int) (Grid, error) {
	defer rows.Close()
	grid := Grid{Rows: [][]*string{}}
	for _, column := range rows.ColumnTypes() {
		grid.Columns = append(grid.Columns, Column{column.Name(), column.DatabaseTypeName()})
	}
	err := scan(rows, func(cells []cell) (bool, error) {
		if grid.Truncated = len(grid.Rows) == most; grid.Truncated {
			return false, nil
		}
		row := make([]*string, len(cells))
		for i, c := range cells {
			if c.class != null {
				row[i] = &c.text
			}
		}
		grid.Rows = append(grid.Rows, row)
		return true, nil
	})
	return grid, err
}

// scan gives each row to take, until it wants no more. The cells are valid only during the call.
func scan(rows driver.Rows, take func([]cell) (more bool, err error)) error {
	columns := rows.ColumnTypes()
	targets, layouts, cells := make([]any, len(columns)), make([]string, len(columns)), make([]cell, len(columns))
	for i, column := range columns {
		layouts[i], targets[i] = timeLayout(column.DatabaseTypeName()), new(any)
		if strings.HasPrefix(column.DatabaseTypeName(), "Nullable(Tuple") {
			targets[i] = new(nullableTuple)
		} else if scanType := column.ScanType(); scanType != nil {
			targets[i] = reflect.New(scanType).Interface()
		}
	}
	for rows.Next() {
		for _, target := range targets {
			reflect.ValueOf(target).Elem().SetZero() // Scanning a NULL may leave the last value in place.
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, target := range targets {
			cells[i] = cellOf(target, layouts[i])
		}
		if more, err := take(cells); !more || err != nil {
			return err
		}
	}
	return rows.Err()
}

// nullableTuple stands in for the type that the driver names, and cannot scan into. It stays nil for NULL.
type nullableTuple = []any
