package normalize

import "fmt"

// A reader skips what it cannot read, but not for ever. These bound what it does between two events.
const (
	maxBarrenBytes = 1 << 30
	maxBarrenSteps = 250_000
	// maxSearchCost, roughly in bytes scanned, bounds the search for records in the middle of damaged lines.
	maxSearchCost = 8 * MaxRecordBytes
)

// barren is the work done since the last event.
type barren struct{ bytes, steps, searchCost int }

// checkPatience ends an input that has stopped yielding records, such as a line with no end.
func (r *reader) checkPatience() {
	var amount string
	switch {
	case r.barren.bytes > maxBarrenBytes:
		amount = "1 GB"
	case r.barren.steps > maxBarrenSteps:
		amount = "250,000 lines"
	default:
		return
	}
	r.fail(fmt.Sprintf("no readable record in the %s up to line %d, so the rest was not read", amount, r.buf.line()),
		"cut that part out; a record may have 64 MB, nested 512 deep")
}

// effort estimates what the last scan cost.
func (d *document) effort() int {
	const perScan, perNode = 64, 32
	if len(d.nodes) == 0 {
		return perScan
	}
	return perScan + perNode*len(d.nodes) + max(d.stringPos, int(d.nodes[len(d.nodes)-1].start))
}
