package clickhouse

import "context"

// Building the index redoes its whole month, so it waits until a quarter of that month lacks it.
const unindexedMonths = `SELECT groupArray(partition_id) FROM (
    SELECT partition_id FROM system.parts WHERE database = currentDatabase() AND table = 'stored_events' AND active
    GROUP BY partition_id HAVING sumIf(rows, level = 0 AND data_version = min_block_number) >= greatest({least:UInt64}, intDiv(sum(rows), 4))
) WHERE (SELECT count() FROM system.mutations WHERE database = currentDatabase() AND table = 'stored_events' AND NOT is_done) = 0`

// IndexText has the server build, in the background, the text index of each month
// with at least that many rows that no merge has indexed, as after a large import.
func (c *Client) IndexText(ctx context.Context, leastRows int) error {
	var months []string
	if err := c.Scan(ctx, unindexedMonths, Params{"least": leastRows}, &months); err != nil {
		return err
	}
	for _, month := range months {
		if err := c.Exec(ctx, "ALTER TABLE stored_events MATERIALIZE INDEX by_word IN PARTITION ID {month:String}", Params{"month": month}); err != nil {
			return err
		}
	}
	return nil
}
