package normalize

import (
	"bytes"
	"unicode"
)

const kindCharge = "charge"

// chargeColumn is one of the things that a charge may state.
type chargeColumn uint8

const (
	columnID chargeColumn = iota
	columnTime
	columnCost
	columnTrace
	columnThread
	columnAgent
	columnHouse
	columnSeam
	columnKeySource
	columnModel
	columnProvider
	columnInputTokens
	columnOutputTokens
	columnCacheReadTokens
	chargeColumnCount
)

// chargeColumns says what each name stands for. A lower rank is preferred.
type chargeColumns struct {
	byName map[string]rankedColumn
	// first is the preferred name of each column, for messages.
	first [chargeColumnCount]string
}

type rankedColumn struct {
	column chargeColumn
	rank   uint8
}

func indexColumns(f ChargeFields) chargeColumns {
	index := chargeColumns{byName: map[string]rankedColumn{}}
	for column, names := range [chargeColumnCount][]string{
		f.ID, f.Time, f.Cost, f.Trace, f.Thread, f.Agent, f.House, f.Seam, f.KeySource,
		f.Model, f.Provider, f.InputTokens, f.OutputTokens, f.CacheReadTokens,
	} {
		for rank, name := range names {
			if rank == 0 {
				index.first[column] = name
			}
			for _, spelling := range [...]string{name, snake(name), camel(name), "properties." + snake(name)} {
				index.byName[spelling] = rankedColumn{chargeColumn(column), uint8(rank)}
			}
		}
	}
	return index
}

func (c *chargeColumns) has(row value, column chargeColumn) bool {
	for key := range row.members() {
		if found, ok := c.byName[string(key)]; ok && found.column == column {
			return true
		}
	}
	return false
}

// chargeRow is the values of a charge's columns.
type chargeRow struct {
	values [chargeColumnCount]value
	ranks  [chargeColumnCount]uint8
}

// gather takes, for each column, the best-ranked value that is not null.
func (row *chargeRow) gather(names *chargeColumns, object value) {
	for key, v := range object.members() {
		found, ok := names.byName[string(key)]
		if !ok {
			continue
		}
		if held := row.values[found.column]; held.kind() <= jsonNull || found.rank < row.ranks[found.column] && v.kind() > jsonNull {
			row.values[found.column], row.ranks[found.column] = v, found.rank
		}
	}
}

func (row *chargeRow) has(column chargeColumn) bool { return row.values[column].exists() }

func (row *chargeRow) text(column chargeColumn) []byte {
	if text := bytes.TrimSpace(row.values[column].display()); !isNull(text) {
		return text
	}
	return nil
}

func (r *reader) ledgerRow(v value) {
	var row chargeRow
	row.gather(&r.names.ledger, v)
	e := r.newEvent(Ledger, kindCharge, v.json())
	if !row.has(columnCost) && !row.has(columnSeam) {
		r.reject("the row has no "+r.names.ledger.first[columnCost], e.Raw)
		return
	}
	if !row.has(columnTrace) {
		e.Flags = Unjoinable
		r.note("the ledger export has no trace_id column, so its charges cannot be joined to rallies; add id and trace_id to the query")
	} else if !row.has(columnID) {
		r.note("the ledger export has no id column, so it gives way to any export with ids for the same time; add id to the query")
	}
	if r.describeRow(e, &row, &r.names.ledger) && r.describeCharge(e, &row, &r.names.ledger) {
		r.emitRow(e, &row)
	}
}

// describeRow fills in the time and the ids, or rejects the row.
func (r *reader) describeRow(e *Event, row *chargeRow, names *chargeColumns) bool {
	at, ok := r.timeOf(names.first[columnTime], row.text(columnTime), e.Raw)
	e.Time, e.Trace, e.Thread, e.Agent = at.millis, row.text(columnTrace), row.text(columnThread), row.text(columnAgent)
	if e.Flags&Unjoinable == 0 {
		e.Detail += 2
	}
	if at.fraction {
		e.Detail++
	}
	return ok
}

// describeCharge fills in the money and what it bought, or rejects the row.
func (r *reader) describeCharge(e *Event, row *chargeRow, names *chargeColumns) bool {
	cost, problem := r.money(row.text(columnCost))
	if problem != "" {
		r.reject(names.first[columnCost]+" "+quoted(row.text(columnCost))+" "+problem, e.Raw)
		return false
	}
	e.add("seam", row.text(columnSeam))
	e.add("key_source", row.text(columnKeySource))
	e.add("model", row.text(columnModel))
	e.add("provider", row.text(columnProvider))
	e.add("house_id", row.text(columnHouse))
	e.add("cost_usd", cost)
	for i, key := range [...]string{"input_tokens", "output_tokens", "cache_read_tokens"} {
		text := row.text(columnInputTokens + chargeColumn(i))
		count := r.wholeNumber(text)
		if e.add(key, count); len(count) == 0 && len(text) > 0 {
			r.note("some values of " + key + " are not whole numbers, and are kept in raw only")
		}
	}
	return true
}

func (r *reader) emitRow(e *Event, row *chargeRow) {
	id := r.identify(string(e.Source))
	if own := row.text(columnID); own != nil {
		e.ID = id.text(own).sum()
	} else {
		// Only the columns that every export has, so that one with more names the same rows.
		id.number(e.Time).word(e.Kind).text(e.Trace).text(e.attr("seam")).text(e.attr("key_source")).text(e.attr("cost_usd"))
		e.ID, e.Flags = r.repeats.distinguish(id.sum()), e.Flags|Anonymous
	}
	lowerKeywords(e)
	if e.Source == PostHog {
		r.hideClients(r.event[:])
	}
	r.emit(e)
	r.cover(e)
}

// lowerKeywords comes after the id, which is of the values as they came. A secret is only recognised in its own case.
func lowerKeywords(e *Event) {
	for i, attr := range e.Attrs {
		if (attr.Key == "seam" || attr.Key == "key_source") && bytes.ContainsFunc(attr.Value, unicode.IsUpper) && !hasSecret(e.Raw) {
			e.Attrs[i].Value = bytes.ToLower(attr.Value)
		}
	}
}
