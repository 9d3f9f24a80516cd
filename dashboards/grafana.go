package dashboards

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"rallylog/queries"
	"rallylog/sinks/clickhouse"
)

// PasswordVariable is where Grafana finds the password, which no exported file holds.
const PasswordVariable = "RALLYLOG_ANALYST_PASSWORD"

type object = map[string]any

var (
	dataSource = object{"type": "grafana-clickhouse-datasource", "uid": "rallylog"}
	// macros are those of that plugin.
	macros        = map[string]string{"since": "$__fromTime_ms", "until": "$__toTime_ms", "minutes": "greatest(1, intDiv($__interval_s, 60))"}
	grafanaTypes  = map[string]string{"number": "stat", "series": "timeseries", "bars": "barchart", "table": "table"}
	grafanaUnits  = map[string]string{"usd": "currencyUSD", "ms": "ms", "percent": "percent", "": "short"}
	grafanaHeight = map[string]int{"number": 4, "series": 8, "bars": 8, "table": 10}
)

// Grafana returns provisioning files, by their paths within folder. JSON is valid YAML.
func Grafana(all []Dashboard, folder string, server clickhouse.Login) (map[string][]byte, error) {
	contents := map[string]object{
		"provisioning/datasources/rallylog.yaml": {"apiVersion": 1, "datasources": []object{{
			"name": "rallylog", "type": dataSource["type"], "uid": dataSource["uid"], "secureJsonData": object{"password": "$" + PasswordVariable},
			"jsonData": object{"host": server.Host, "port": server.Port, "protocol": server.Protocol, "secure": server.Secure,
				"username": server.User, "defaultDatabase": server.Database}}}},
		"provisioning/dashboards/rallylog.yaml": {"apiVersion": 1, "providers": []object{{
			"name": "rallylog", "folder": "rallylog", "type": "file", "options": object{"path": filepath.Join(folder, "dashboards")}}}},
	}
	for _, d := range all {
		if d.Problem != "" {
			return nil, errors.New(d.Problem)
		}
		contents["dashboards/"+d.Name+".json"] = d.forGrafana()
	}
	files := map[string][]byte{}
	for path, content := range contents {
		text, err := json.MarshalIndent(content, "", "  ")
		if err != nil {
			return nil, err
		}
		files[path] = append(text, '\n')
	}
	return files, nil
}

func (d Dashboard) forGrafana() object {
	variables, panels := []object{}, []object{}
	for _, filter := range d.Filters {
		variables = append(variables, object{"type": "textbox", "name": filter, "query": ""})
	}
	var x, y, rowHeight int
	for i, p := range d.Panels {
		width, height := 2*p.Width, grafanaHeight[p.Draw]
		if x+width > 2*Columns {
			x, y, rowHeight = 0, y+rowHeight, 0
		}
		panel := p.forGrafana(d.Filters)
		panel["id"], panel["gridPos"] = i+1, object{"x": x, "y": y, "w": width, "h": height}
		panels, x, rowHeight = append(panels, panel), x+width, max(rowHeight, height)
	}
	return object{"uid": fmt.Sprintf("rallylog-%016x", xxh3.HashString(d.Name)), "title": d.Title, "description": d.Description, "schemaVersion": 39,
		"timezone": "utc", "time": object{"from": "now-24h", "to": "now"}, "templating": object{"list": variables}, "panels": panels}
}

func (p Panel) forGrafana(filters []string) object {
	target := object{"refId": "A", "datasource": dataSource, "editorType": "sql", "queryType": "table", "format": 1, "rawSql": p.grafanaSQL(filters)}
	defaults := object{"unit": grafanaUnits[p.Unit], "noValue": "no data"}
	if p.Draw == "series" {
		target["queryType"], target["format"] = "timeseries", 0
		if !p.Lines {
			defaults["custom"] = object{"drawStyle": "bars", "fillOpacity": 80, "stacking": object{"mode": "normal"}}
		}
	}
	return object{"type": grafanaTypes[p.Draw], "title": p.Title, "description": p.About, "datasource": dataSource, "interval": "1m", "maxDataPoints": 120,
		"targets": []object{target}, "fieldConfig": object{"defaults": defaults}}
}

// grafanaSQL wraps the saved query, to give the columns that the panel draws.
func (p Panel) grafanaSQL(filters []string) string {
	fixed := p.Params.Text()
	inner := p.Saved.Spliced(func(param queries.Param) string {
		value, isFixed := fixed[param.Name]
		switch literal := queries.Quote(cmp.Or(value, param.Default)); {
		case !isFixed && macros[param.Name] != "":
			return macros[param.Name]
		case !isFixed && slices.Contains(filters, param.Name):
			return fmt.Sprintf("if(${%s:sqlstring} = '', %s, ${%[1]s:sqlstring})", param.Name, literal)
		default:
			return literal
		}
	})
	var columns []string
	var order string
	switch p.Draw {
	case "table":
		columns = []string{"*"}
		if len(p.Columns) > 0 {
			columns = nil
		}
		for _, column := range p.Columns {
			columns = append(columns, identifier(column))
		}
	case "series":
		columns, order = []string{fmt.Sprintf("toDateTime(%s, 'UTC') AS time", identifier(p.X))}, " ORDER BY time"
		if p.By != "" {
			columns = append(columns, converted("toString", p.By))
		}
	case "bars":
		columns = []string{converted("toString", p.X)}
	}
	if p.Draw != "table" {
		for _, column := range p.Y {
			columns = append(columns, converted("toFloat64", column))
		}
	}
	return fmt.Sprintf("SELECT %s FROM (\n%s\n)%s", strings.Join(columns, ", "), inner, order)
}

func converted(function, column string) string {
	return fmt.Sprintf("%s(%s) AS %[2]s", function, identifier(column))
}

func identifier(name string) string {
	return "`" + strings.NewReplacer("`", "\\`", `\`, `\\`).Replace(name) + "`"
}
